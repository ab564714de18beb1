import { remember } from '../../parsers/lazy'
import type { RecordedModule } from '../../parsers/record/definitions'
import type { SourceFrame } from '../../parsers/sass/model'
import type { Decode } from '../workspace/host-services'
import type { Workspace } from '../workspace/workspace'
import { callInFunction } from './guessed-lines/call-in-function'
import { type CheckedLine, checkedLine } from './guessed-lines/error-check'
import { readModule } from './modules'

type Symbolizer = (address: bigint) => SourceFrame[]

/** Symbolises the return addresses in a record, using the programs and libraries that the record names. */
export class NativeFrames {
  private readonly symbolizers = new Map<string, Symbolizer | null>()
  private readonly guesses = new Map<string, CheckedLine | null>()
  private decode: Decode | null = null

  constructor(
    private readonly workspace: Workspace,
    private readonly ownFiles: () => string[],
  ) {}

  async loadDisassembler(): Promise<void> {
    this.decode = await this.workspace.services.host.decoder('x86-64')
  }

  /** The likely line of a call in code that has no debug info. Null until the disassembler is loaded. */
  guess(module: RecordedModule, returnAddress: bigint): CheckedLine | null {
    const { workspace, decode } = this
    if (!decode) return null
    return remember(this.guesses, `${module.buildId} ${module.path} ${returnAddress}`, () =>
      readModule(workspace, module, (image) => {
        const checked = checkedLine(image, decode, returnAddress)
        if (!checked) return callInFunction(workspace, image, decode, returnAddress, this.ownFiles())
        // `__FILE__` is relative to the directory that the compiler ran in, so the full path is taken from the line
        // info.
        const tail = `/${checked.file.replace(/^(?:\.\.?\/)+/, '')}`
        return { ...checked, file: this.ownFiles().find((path) => path.endsWith(tail)) ?? checked.file }
      }),
    )
  }

  /**
   * Gives the frames of a return address, innermost first and with demangled names. Null if no file of exactly that
   * build is found.
   */
  at(module: RecordedModule, returnAddress: bigint): SourceFrame[] | null {
    const symbolize = remember(this.symbolizers, `${module.buildId} ${module.path}`, () =>
      readModule(this.workspace, module, (image) => image.symbolizer(this.workspace.services.host.inflate)),
    )
    const { services } = this.workspace
    // A return address points after the call, so the byte before it is looked up.
    const frames = symbolize?.(returnAddress - 1n)
    return frames?.map((frame) => ({ ...frame, function: frame.function && services.demangle(frame.function) })) ?? null
  }
}
