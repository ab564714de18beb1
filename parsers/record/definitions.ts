import type { Cursor } from '../bytes/cursor'
import { InputError } from '../errors'
import { lazy, remember } from '../lazy'
import type { Parameter } from '../sass/model'
import { entryAt, type Section, usedBytes } from './sections'

const Kind = { string: 1, pythonFrame: 2, nativeFrame: 3, module: 4, stack: 5, kernel: 6, backward: 7, code: 8 }
const MOST_FRAMES = 4096
const MOST_PARAMETERS = 8192
const LONGEST_STRING = 1 << 16
const utf8 = new TextDecoder()

/** A program or a shared library. */
export interface RecordedModule {
  path: string
  /** The GNU build ID in hexadecimal. */
  buildId: string | null
}

export type RecordedFrame =
  | { kind: 'python'; file: string | null; function: string | null; line: number | null }
  /** `address` is the return address, as the module was linked. */
  | { kind: 'native'; module: RecordedModule | null; address: bigint }

export interface RecordedKernel {
  /** The mangled name. */
  name: string | null
  /**
   * Each parameter's offset and size. Offsets count from the start of the first parameter, not from the start of
   * constant bank 0.
   */
  parameters: Parameter[]
}

/**
 * Where a kernel's code is: a fatbin at a link-time address in a file, or the bytes of a cubin or fatbin that was in no
 * file.
 */
export type CodePlace = { module: RecordedModule; address: bigint } | { bytes: Uint8Array }

/** The node of PyTorch's autograd graph that a thread was evaluating. */
export interface RecordedBackward {
  /** The mangled name of the node's C++ type. */
  node: string | null
  /** The id of the stack that created the node in the forward pass. */
  forwardStack: number
}

/** The strings, stacks and kernels that events refer to by number. The number 0 stands for unknown. */
export class Definitions {
  private readonly bytes = lazy(() => usedBytes(this.section))
  private readonly strings = new Map<number, string>()
  private readonly kernels = new Map<number, RecordedKernel>()

  constructor(private readonly section: Section) {}

  private bodyOf(id: number, kind: number): Cursor {
    const entry = entryAt(this.bytes(), id, this.section.what)
    if (entry.kind !== kind)
      throw new InputError('damaged', `${this.section.what} are damaged: the one at byte ${id} is of the wrong kind`)
    return entry.body
  }

  string(id: number): string | null {
    if (id === 0) return null
    return remember(this.strings, id, () => {
      const body = this.bodyOf(id, Kind.string)
      return utf8.decode(body.bytes(Math.min(body.u32(), LONGEST_STRING)))
    })
  }

  /** Gives a stack's frames, innermost first. */
  stack(id: number): RecordedFrame[] {
    const frames: RecordedFrame[] = []
    for (let depth = 0, next = id; next !== 0 && depth < MOST_FRAMES; depth++) {
      const body = this.bodyOf(next, Kind.stack)
      const frame = body.u32()
      if (frame !== 0) frames.push(this.frame(frame))
      next = body.u32()
    }
    return frames
  }

  private frame(id: number): RecordedFrame {
    if (entryAt(this.bytes(), id, this.section.what).kind === Kind.pythonFrame) {
      const body = this.bodyOf(id, Kind.pythonFrame)
      return {
        kind: 'python',
        file: this.string(body.u32()),
        function: this.string(body.u32()),
        line: body.u32() || null,
      }
    }
    const body = this.bodyOf(id, Kind.nativeFrame)
    const module = this.module(body.u32())
    body.skip(4)
    return { kind: 'native', module, address: body.u64() }
  }

  private module(id: number): RecordedModule | null {
    if (id === 0) return null
    const body = this.bodyOf(id, Kind.module)
    const [path, buildId] = [this.string(body.u32()), this.string(body.u32())]
    return path === null ? null : { path, buildId }
  }

  kernel(id: number): RecordedKernel {
    return remember(this.kernels, id, () => {
      if (id === 0) return { name: null, parameters: [] }
      const body = this.bodyOf(id, Kind.kernel)
      const name = this.string(body.u32())
      const length = Math.min(body.u32(), MOST_PARAMETERS)
      return { name, parameters: Array.from({ length }, () => ({ offset: body.u32(), size: body.u32() })) }
    })
  }

  code(id: number): CodePlace | null {
    if (id === 0) return null
    const body = this.bodyOf(id, Kind.code)
    const [module, size, address] = [this.module(body.u32()), body.u32(), body.u64()]
    return module ? { module, address } : { bytes: body.bytes(size) }
  }

  backward(id: number): RecordedBackward | null {
    if (id === 0) return null
    const body = this.bodyOf(id, Kind.backward)
    return { node: this.string(body.u32()), forwardStack: body.u32() }
  }
}
