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

/** Libraries of the system, the toolkit and Python's packages. Their symbols would cost much, and tell little. */
const INSTALLED_MODULE =
  /^(?:\/usr)?\/lib(?:64)?\/|\/(?:site|dist)-packages\/|\/(?:lib(?:cuda|cudart|c)\.so|ld-linux)[^/]*$/
/** What the toolkit links into a program, or instantiates there. */
const LINKED_FUNCTION =
  /^(?:[\w:<>, *&]+ )?(?:std|cub|thrust|cuda|cutlass|__gnu_cxx)::|^(?:_start$|__|cuda[A-Z]|cu[A-Z]|libcudart_|cudart::)/

/** A file that lies loose in `/tmp` is code that a library has generated, unless the program itself starts there. */
function withoutTemporaries(frames: HostFrame[]): HostFrame[] {
  const isTemporary = ({ file }: HostFrame): boolean => /^\/tmp\/[^/]+$/.test(file ?? '')
  const start = frames.findLast(({ isOwn }) => isOwn)
  return !start || isTemporary(start)
    ? frames
    : frames.map((each) => (isTemporary(each) ? { ...each, isOwn: false } : each))
}

/** Spells out the stacks of a record, and tells the user's own frames from the rest. */
export class Stacks {
  private readonly spelled = new Map<number, HostFrame[]>()
  /** The frames whose lines come from no debug info. */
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

  /** A call in a backward pass has no Python stack, and so stands for the call in the forward pass that it undoes. */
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
    // torch.compile replaces a function by code that has no line but the first of its definition.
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
