import { remember } from '../../parsers/lazy'
import type { SourceFrame } from '../../parsers/sass/model'
import { joinBytes } from '../elf-writer'

/** The lines of one code section. */
export interface CodeLines {
  /** The index of the function's symbol. `address` is that symbol's value. */
  symbol: number
  address: bigint
  /** A row for each offset at which the source line changes, in ascending order. Empty `frames` end a sequence. */
  rows: { offset: number; frames: readonly SourceFrame[] }[]
}

export interface NewLineTable {
  bytes: Uint8Array
  /** The names of inlined functions, for `.debug_str`. */
  names: Uint8Array
  /** Where each function's address is stored. */
  relocations: { offset: number; symbol: number }[]
}

/**
 * The fields of the header from `minimum_instruction_length` to `standard_opcode_lengths`, as ptxas writes them for
 * DWARF 2.
 */
const ENCODING = [1, 1, 0xfb, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1]
const Opcode = { extended: 0, copy: 1, advancePc: 2, advanceLine: 3, setFile: 4 }
/** DWARF's extended opcodes. `inlinedCall` is NVIDIA's addition. */
const Extended = { endSequence: 1, setAddress: 2, inlinedCall: 0x90 }

const encoded = (text: string): Uint8Array => new TextEncoder().encode(`${text}\0`)
const word = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer)

function leb(value: number, isSigned = false): number[] {
  const [low, rest] = [((value % 128) + 128) % 128, Math.floor(value / 128)]
  const isLast = isSigned && low >= 64 ? rest === -1 : rest === 0
  return isLast ? [low] : [low + 128, ...leb(rest, isSigned)]
}

const extended = (opcode: number, operands: ArrayLike<number> = []): number[] => [
  Opcode.extended,
  ...leb(operands.length + 1),
  opcode,
  ...Array.from(operands),
]

/**
 * Writes a DWARF line table with NVIDIA's extension for inlined calls. `sizeOf` gives a source file's size at build
 * time.
 */
export function writeLineTable(code: readonly CodeLines[], sizeOf: (file: string) => number): NewLineTable {
  const files = new Map<string, number>()
  const names = new Map<string, number>()
  let namesSize = 0
  const nameAt = (name: string): number =>
    remember(names, name, () => (namesSize += encoded(name).length) - encoded(name).length)
  const program: number[] = []
  const addresses: NewLineTable['relocations'] = []

  for (const { symbol, address, rows } of code) {
    let state: { offset: number; line: number; call: string; count: number } | null = null
    /**
     * Maps each source location, with its chain of inlined calls, to the number of a row that was written for it. An
     * inlined call refers to its caller by that number.
     */
    const numbers = new Map<string, number>()
    for (const { offset, frames } of rows) {
      if (!state && frames.length === 0) continue
      if (!state) {
        program.push(...extended(Extended.setAddress, new Uint8Array(BigUint64Array.of(address).buffer)))
        addresses.push({ offset: program.length - 8, symbol })
        state = { offset: 0, line: 1, call: '0,0', count: 0 }
        numbers.clear()
      }
      program.push(Opcode.advancePc, ...leb(offset - state.offset))
      state.offset = offset
      let caller = 0
      for (const [depth, { function: name, file, line }] of [...frames.entries()].reverse()) {
        const call = [caller, caller === 0 ? 0 : nameAt(name ?? '')] as const
        const number = file === null ? 0 : remember(files, file, () => files.size + 1)
        const key = [...call, number, line].join()
        if (depth === 0 || !numbers.has(key)) {
          if (call.join() !== state.call)
            program.push(
              ...extended(
                Extended.inlinedCall,
                call.flatMap((each) => leb(each)),
              ),
            )
          program.push(Opcode.setFile, ...leb(number), Opcode.advanceLine, ...leb((line ?? 0) - state.line, true))
          program.push(Opcode.copy)
          Object.assign(state, { line: line ?? 0, call: call.join() })
          numbers.set(key, ++state.count)
        }
        caller = numbers.get(key)!
      }
      if (frames.length > 0) continue
      program.push(...extended(Extended.endSequence))
      state = null
    }
  }

  const fileList = [...files.keys()].flatMap((file) => [encoded(file), [0, 0, ...leb(sizeOf(file))]])
  // The header has an empty list of directories, then the files, then the offset of the function names in `.debug_str`.
  const header = joinBytes([ENCODING, [0], ...fileList, [0], names.size > 0 ? word(0) : []])
  const start = joinBytes([[2, 0], word(header.length), header])
  return {
    bytes: joinBytes([word(start.length + program.length), start, program]),
    names: joinBytes([...names.keys()].map(encoded)),
    relocations: addresses.map(({ offset, symbol }) => ({ offset: 4 + start.length + offset, symbol })),
  }
}
