import type { Instruction } from '../../../parsers/sass/model'
import { type Family, NO_RESULT, numberInModifier, type Signature } from '../opcode'

/** One for each dimension, or a column and four rows. */
function coordinates(instruction: Instruction): number {
  if (instruction.modifiers.some((modifier) => modifier === 'GATHER4' || modifier === 'SCATTER4')) return 5
  return numberInModifier(instruction, /^(\d)D$/) ?? 1
}

/** The first operand is a block of uniform registers: `leading` addresses, then the coordinates. */
function tensorCopy(leading: number): Signature {
  return {
    results: '',
    sourceWidths: [(instruction) => leading + coordinates(instruction), 2],
    handleWidths: { desc: 2 },
  }
}

export const BULK_COPY: Family = {
  UTMALDG: tensorCopy(2),
  'UTMASTG UTMAREDG': tensorCopy(1),
  UTMAPF: tensorCopy(0),
  // The second operand is a global address, or a shared one whose barrier goes with the first.
  'UBLKCP UBLKRED': ({ modifiers }) => ({
    results: '',
    sourceWidths: [2, modifiers[1] === 'G' ? 2 : 1],
    handleWidths: { desc: 2 },
  }),
  UBLKPF: { results: '', sourceWidths: [2], handleWidths: { desc: 2 } },
  UTMACCTL: { results: '', sourceWidths: [2] },
  'UTMACMDFLUSH UMEMSETS': NO_RESULT,
}

export const MBARRIER: Family = {
  SYNCS: ({ modifiers }) => {
    if (modifiers.includes('PHASECHK')) return { results: 'p' }
    if (modifiers.includes('EXCH')) return { results: 'r', resultWidths: [2], sourceWidths: [1, 2] }
    return { results: 'r', resultWidths: [2] }
  },
}
