import type { Instruction } from '../../../parsers/sass/model'
import { accessWidth, countBits, type Family, NO_RESULT, numberInModifier, pairWith, type Signature } from '../opcode'

const LOAD: Signature = { results: 'pr', resultWidths: [accessWidth] }
const STORE: Signature = { results: '', sourceWidths: [1, accessWidth] }
const GLOBAL_LOAD: Signature = { ...LOAD, global: true, hiddenDescriptorBit: 32 }
const GLOBAL_STORE: Signature = { ...STORE, global: true, hiddenDescriptorBit: 64 }
const ATOMIC: Signature = { results: 'pr', resultWidths: [accessWidth], sourceWidths: [1, accessWidth, accessWidth] }

/** A 256-bit access names two runs of up to four words, which a mask picks. */
const lowHalf = (instruction: Instruction): number => countBits(wordMask(instruction) & 0x0f)
const highHalf = (instruction: Instruction): number => countBits(wordMask(instruction) & 0xf0)
const LOAD_256: Signature = { results: 'prr', resultWidths: [highHalf, lowHalf], global: true }
const STORE_256: Signature = { results: '', sourceWidths: [1, lowHalf, highHalf], global: true }

function wordMask({ operands }: Instruction): number {
  const mask = operands.find((operand) => operand.kind === 'integer')
  return mask ? Number(mask.value & 0xffn) : 0xff
}

/** A matrix takes one register, or two if it is 16×16. */
function matrixWidth(instruction: Instruction): number {
  return (numberInModifier(instruction, /^([24])$/) ?? 1) * (instruction.modifiers.includes('MT1616') ? 2 : 1)
}

export const MEMORY: Family = {
  'LDC ULDC LDCU LDS LDL': LOAD,
  'STS STL': STORE,
  'LDG LD': ({ modifiers }) => (modifiers.includes('256') ? LOAD_256 : GLOBAL_LOAD),
  'STG ST RED REDG': ({ modifiers }) => (modifiers.includes('256') ? STORE_256 : GLOBAL_STORE),
  'ATOM ATOMG': { ...ATOMIC, global: true, hiddenDescriptorBit: 64 },
  ATOMS: ATOMIC,
  'USTGR UREDGR': { results: '', sourceWidths: [2, accessWidth] },
  LDGMC: { ...LOAD, global: true },
  // The size is that of the copy, and only the second address is global.
  LDGSTS: { results: '', global: true, hiddenDescriptorBit: 64 },
  'STAS REDAS': STORE,
  LDSM: { results: 'r', resultWidths: [matrixWidth] },
  STSM: { results: '', sourceWidths: [1, matrixWidth] },
  QSPC: { results: 'pr', global: true },
  CCTL: { results: '', global: true },
  'CCTLL MEMBAR FENCE ERRBAR CGAERRBAR LDGDEPBAR ARRIVES': NO_RESULT,
  MOVM: { results: 'r', resultWidths: [pairWith('U4TO8')] },
}
