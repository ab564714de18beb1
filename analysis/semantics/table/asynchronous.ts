import type { Instruction } from '../../../parsers/sass/model'
import { type Family, NO_RESULT, numberInModifier, type Signature } from '../signature'

const dimensions = (instruction: Instruction): number => numberInModifier(instruction, /^(\d)D$/) ?? 1

/** The first operand is a block of uniform registers: `leading` addresses, then a coordinate for each dimension. */
function tensorCopy(leading: number): Signature {
  return {
    results: '',
    sourceWidths: [(instruction) => leading + dimensions(instruction), 2],
    handleWidths: { desc: 2 },
  }
}

export const BULK_COPY: Family = {
  UTMALDG: tensorCopy(2),
  'UTMASTG UTMAREDG': tensorCopy(1),
  UTMAPF: tensorCopy(2),
  'UBLKCP UBLKRED': { results: '', sourceWidths: [2, 2], handleWidths: { desc: 2 } },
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
