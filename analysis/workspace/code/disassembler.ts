import type { Decoder } from '../../../parsers/sass/decoder/decoder'
import { resolveNumericTarget } from '../../../parsers/sass/instruction'
import { type Instruction, INSTRUCTION_SIZE, UNDECODED } from '../../../parsers/sass/model'

/** Turns machine code into instructions. */
export interface Disassembler {
  /** The name that reports show, such as `nvdisasm`. */
  readonly name: string
  /**
   * Decodes each piece as code that starts at offset 0. Passing several at once is much cheaper than one by one. Words
   * that are not valid instructions come back as `UNDECODED`. Rejects with `NoDisassembly` if it cannot work at all.
   * `onIncomplete` is called for each piece whose `UNDECODED` words may in fact be valid instructions.
   */
  disassemble(
    arch: number,
    pieces: readonly Uint8Array[],
    signal?: AbortSignal,
    onIncomplete?: (piece: number, why: NoDisassembly) => void,
  ): Promise<Instruction[][]>
}

/** The error for code that cannot be disassembled. Everything else about that code is still known. */
export class NoDisassembly extends Error {
  override readonly name = 'NoDisassembly'

  constructor(
    readonly because: string,
    readonly remedy: string,
  ) {
    super(`${because}. ${remedy}`)
  }
}

/** Decodes by the built-in tables, and hands `fallback` only the words and architectures that they do not know. */
export function builtInDisassembler(
  decoderFor: (arch: number) => Decoder | null,
  fallback: Disassembler,
): Disassembler {
  return {
    name: 'the machine code',
    async disassemble(arch, pieces, signal, onIncomplete) {
      const decoder = decoderFor(arch)
      if (!decoder)
        return fallback.disassemble(arch, pieces, signal).catch((error: unknown) => {
          throw explained(error, `the built-in decoder has no table for sm_${arch}`)
        })

      const decoded = pieces.map((piece) => decoder.decode(piece))
      const unknown: { piece: number; offset: number }[] = []
      decoded.forEach((instructions, piece) => {
        for (const { opcode, offset } of instructions) if (opcode === UNDECODED) unknown.push({ piece, offset })
      })
      if (unknown.length === 0) return decoded
      try {
        const words = unknown.map(({ piece, offset }) => pieces[piece]!.subarray(offset, offset + INSTRUCTION_SIZE))
        const found = await fallback.disassemble(arch, words, signal)
        unknown.forEach(({ piece, offset }, index) => {
          const instruction = found[index]![0]!.copy({ offset })
          resolveNumericTarget(instruction, BigInt(-offset))
          decoded[piece]![offset / INSTRUCTION_SIZE] = instruction
        })
      } catch (error) {
        const why = explained(error, `the built-in decoder does not know some sm_${arch} words`)
        for (const piece of new Set(unknown.map((word) => word.piece))) onIncomplete?.(piece, why)
      }
      return decoded
    },
  }
}

/** Adds to the fallback's error the reason why the fallback was needed. Any other kind of error is rethrown. */
function explained(error: unknown, reason: string): NoDisassembly {
  if (!(error instanceof NoDisassembly)) throw error
  return new NoDisassembly(`${reason}, and ${error.because}`, error.remedy)
}
