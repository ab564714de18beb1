import { viewOf } from '../../../parsers/bytes/cursor'
import { hex } from '../../../parsers/bytes/hex'
import { codeAddressOperand } from '../../../parsers/sass/instruction'
import type { Instruction, SassFunction } from '../../../parsers/sass/model'

const TEXT_WIDTH = 64
const INDENT = ' '.repeat(8)

/** A name from a binary may hold anything, and must stay one word on one line. */
const asWord = (name: string): string => name.replace(/[^\w$.]/g, '_')
const labelOf = (offset: number): string => `.L_${hex(offset)}`

function indirectTargets(instruction: Instruction): readonly number[] {
  return codeAddressOperand(instruction) ? [] : (instruction.targets ?? [])
}

/** A function as cuobjdump lays it out, with nvdisasm's notes of what the text alone would lose. */
export function listingText(fn: SassFunction): string {
  const name = asWord(fn.name ?? '')
  const words = viewOf(fn.code ?? new Uint8Array())
  const encoding = (at: number): string =>
    at + 8 > words.byteLength ? '' : `/* 0x${words.getBigUint64(at, true).toString(16).padStart(16, '0')} */`
  const locals = new Map(fn.localFunctions.map((local) => [local.offset, asWord(local.name)]))
  const labelled = new Set(fn.instructions.flatMap(indirectTargets))

  const lines = [
    `\tcode for sm_${fn.arch}`,
    `\t\tFunction : ${name}`,
    fn.kind === 'kernel' ? `\t.other\t${name},@"STO_CUDA_ENTRY"` : `\t.size\t${name},${words.byteLength}`,
  ]
  for (const instruction of fn.instructions) {
    const { offset, text } = instruction
    if (locals.has(offset)) lines.push(`${locals.get(offset)}:`)
    if (labelled.has(offset)) lines.push(`${labelOf(offset)}:`)
    const targets = indirectTargets(instruction).map(labelOf)
    const note = targets.length > 0 ? ` (*"BRANCH_TARGETS ${targets.join(',')}"*)` : ''
    const start = `${INDENT}/*${offset.toString(16).padStart(4, '0')}*/  ${`${text}${note} ;`.padEnd(TEXT_WIDTH)} `
    lines.push(start + encoding(offset), ' '.repeat(start.length) + encoding(offset + 8))
  }
  return `${lines.join('\n')}\n\n`
}
