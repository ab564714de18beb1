import type { Instruction } from '../../parsers/sass/model'

/** Turns machine code into instructions. */
export interface Disassembler {
  /** For reports, such as `nvdisasm`. */
  readonly name: string
  /**
   * Decodes each piece as code that starts at offset 0; several at once is much cheaper than one by one.
   * Words that are no instruction come back as `UNDECODED`. Rejects with `NoDisassembly` if it cannot work at all.
   * `onIncomplete` hears of each piece with `UNDECODED` words that may yet be instructions.
   */
  disassemble(
    arch: number,
    pieces: readonly Uint8Array[],
    signal?: AbortSignal,
    onIncomplete?: (piece: number, why: NoDisassembly) => void,
  ): Promise<Instruction[][]>
}

/** No instruction text can be had for some code. Everything else about it is still known. */
export class NoDisassembly extends Error {
  override readonly name = 'NoDisassembly'

  constructor(
    readonly because: string,
    readonly remedy: string,
  ) {
    super(`${because}. ${remedy}`)
  }
}
