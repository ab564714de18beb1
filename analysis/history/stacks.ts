import { remember } from '../../parsers/lazy'
import type { RecordedFrame } from '../../parsers/record/definitions'
import type { CallSite } from '../../parsers/record/events'
import type { ProcessRecord } from '../../parsers/record/record'
import { baseName } from '../model/format'
import type { HostFrame } from '../model/frames'
import { type HostSite, isLibraryPath, namedFrames } from '../model/host-frames'
import { sourceStatement } from '../workspace/code/frames'
import type { Workspace } from '../workspace/workspace'
import type { NativeFrames } from './native-frames'

/**
 * Matches the libraries of the system, the CUDA toolkit and Python packages. They are not symbolised, because that
 * would be slow and would tell the user little.
 */
const INSTALLED_MODULE =
  /^(?:\/usr)?\/lib(?:64)?\/|\/(?:site|dist)-packages\/|\/(?:lib(?:cuda|cudart|c)\.so|ld-linux)[^/]*$/
/**
 * Matches the functions that the toolkit links into a program, or that are instantiated there from library templates.
 */
const LINKED_FUNCTION =
  /^(?:[\w:<>, *&]+ )?(?:std|cub|thrust|cuda|cutlass|__gnu_cxx)::|^(?:_start$|__|cuda[A-Z]|cu[A-Z]|libcudart_|cudart::)/

/**
 * Marks frames in files directly under `/tmp` as not the user's own, since libraries put generated code there. It does
 * nothing if the user's program itself starts in such a file.
 */
function withoutTemporaries(frames: HostFrame[]): HostFrame[] {
  const isTemporary = ({ file }: HostFrame): boolean => /^\/tmp\/[^/]+$/.test(file ?? '')
  const start = frames.findLast(({ isOwn }) => isOwn)
  return !start || isTemporary(start)
    ? frames
    : frames.map((each) => (isTemporary(each) ? { ...each, isOwn: false } : each))
}

/** Resolves a record's stacks to functions and lines, and marks which frames are the user's own code. */
export class Stacks {
  private readonly spelled = new Map<number, HostFrame[]>()
  /** The frames whose lines were guessed, because their code has no debug info. */
  private readonly guessed = new WeakSet<HostFrame>()
  /** The user's programs and libraries whose frames have no lines, and why. */
  readonly withoutLines = new Map<string, 'notFound' | 'noDebugInfo'>()

  constructor(
    private readonly workspace: Workspace,
    private readonly record: ProcessRecord,
    private readonly native: NativeFrames,
  ) {}

  /** Call this before a stack is asked for. A Python program has its lines in the record, and needs no disassembler. */
  async prepare(): Promise<void> {
    if (!this.record.hasPython) await this.native.loadDisassembler()
  }

  /**
   * Finds the source location of a call. A call from autograd's backward pass has no Python stack, so it is attributed
   * to the matching call in the forward pass.
   */
  siteOf({ stack, backward }: CallSite): HostSite {
    const frames = this.frames(stack)
    const node = frames.some(({ isOwn }) => isOwn) ? null : this.record.definitions.backward(backward)
    if (node) return { frames: this.frames(node.forwardStack), isBackward: true }
    return { frames, isBackward: false, isGuessed: namedFrames(frames).some((each) => this.guessed.has(each)) }
  }

  /** Innermost first. */
  frames(stack: number): HostFrame[] {
    return remember(this.spelled, stack, () =>
      withoutTemporaries(this.record.definitions.stack(stack).flatMap((frame) => this.spell(frame))),
    )
  }

  private spell(frame: RecordedFrame): HostFrame[] {
    if (frame.kind === 'python') return [this.withText(frame)]
    const { module, address } = frame
    if (!module) return []
    const name = baseName(module.path)
    const place = { function: `${name}+0x${address.toString(16)}`, file: null, line: null, text: null }
    if (INSTALLED_MODULE.test(module.path)) return [{ ...place, isOwn: false }]
    const frames = this.native.at(module, address)
    if (!frames) this.withoutLines.set(name, 'notFound')
    return (frames ?? [place]).map((each) => {
      const isOwn = frames !== null && each.function !== null && !LINKED_FUNCTION.test(each.function)
      if (each.file !== null) return this.withText(each, isOwn)
      if (isOwn) this.withoutLines.set(name, 'noDebugInfo')
      const line = isOwn && this.native.guess(module, address)
      if (!line) return { ...place, function: each.function ?? place.function, isOwn }
      const guessed = this.withText({ ...each, ...line })
      this.guessed.add(guessed)
      return guessed
    })
  }

  private withText({ function: name, file, line }: HostFrame, mayBeOwn = true): HostFrame {
    const { directory } = this.record
    const path = file !== null && directory !== null && !/^[/<]/.test(file) ? `${directory}/${file}` : file
    const text = path === null || line === null ? null : sourceStatement(this.workspace, path, line)
    // torch.compile replaces a function with generated code, whose only line is the first of the definition. Such a
    // frame does not count as the user's own.
    const isReplaced = /^(?:@|def .*:$)/.test(text ?? '')
    return {
      function: name,
      file: path,
      line,
      text,
      isOwn: mayBeOwn && !isReplaced && path !== null && !isLibraryPath(path),
    }
  }
}
