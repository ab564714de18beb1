import type { Instruction } from '../../../parsers/sass/model'
import { accessWidth, type Family, NO_RESULT, numberInModifier, ONE_RESULT, type Signature } from '../signature'

const LOAD: Signature = { results: 'pr', resultWidths: [accessWidth] }
const STORE: Signature = { results: '', sourceWidths: [1, accessWidth] }
const ATOMIC: Signature = { results: 'pr', resultWidths: [accessWidth], sourceWidths: [1, accessWidth, accessWidth] }

/** A 256-bit access names two runs of four. */
const LOAD_256: Signature = { results: 'prr', resultWidths: [4, 4], global: true }
const STORE_256: Signature = { results: '', sourceWidths: [1, 4, 4], global: true }

const matrixCount = (instruction: Instruction): number => numberInModifier(instruction, /^([24])$/) ?? 1

export const MEMORY: Family = {
  'LDC ULDC LDCU LDS LDL': LOAD,
  'STS STL': STORE,
  'LDG LD': ({ modifiers }) =>
    modifiers.includes('256') ? LOAD_256 : { ...LOAD, global: true, hiddenDescriptorBit: 32 },
  'STG ST RED REDG': ({ modifiers }) =>
    modifiers.includes('256') ? STORE_256 : { ...STORE, global: true, hiddenDescriptorBit: 64 },
  'ATOM ATOMG': { ...ATOMIC, global: true, hiddenDescriptorBit: 64 },
  // The store-and-test form returns only whether it succeeded.
  ATOMS: ({ modifiers }) => (modifiers.includes('CAST') ? { ...ATOMIC, resultWidths: [1] } : ATOMIC),
  LDGMC: { ...LOAD, global: true },
  // The size is that of the copy, and only the second address is global.
  LDGSTS: { results: '', global: true, hiddenDescriptorBit: 64 },
  'STAS REDAS': STORE,
  LDSM: { results: 'r', resultWidths: [matrixCount] },
  STSM: { results: '', sourceWidths: [1, matrixCount] },
  QSPC: { results: 'pr', global: true },
  CCTL: { results: '', global: true },
  'CCTLL CCTLT MEMBAR FENCE ERRBAR CGAERRBAR LDGDEPBAR ARRIVES': NO_RESULT,
  MOVM: ONE_RESULT,
}
