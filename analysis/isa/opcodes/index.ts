import type { Instruction, Pattern } from '../../../parsers/sass/model'
import { OLDEST_ARCHITECTURE } from '../abi'
import { type ControlKind, type Convergence, type Family, forForm, type MemoryEffect, type Opcode } from '../opcode'
import type { Signature } from '../signature'
import { ASYNCHRONOUS } from './asynchronous'
import { CONTROL } from './control'
import { FLOAT } from './float'
import { INTEGER } from './integer'
import { MATRIX } from './matrix'
import { MEMORY } from './memory'
import { TEXTURE } from './texture'
import { WARP } from './warp'

const FLOATS = Object.fromEntries(Object.entries(FLOAT).map(([key, opcode]) => [key, { isFloat: true, ...opcode }]))
const FAMILIES: readonly Family[] = [INTEGER, FLOATS, MEMORY, MATRIX, ASYNCHRONOUS, TEXTURE, CONTROL, WARP]
const UNKNOWN: Opcode = { about: '', signature: null }
const INDEPENDENT: Convergence = {}

export const OPCODES = new Map<string, Opcode>()
for (const [key, opcode] of FAMILIES.flatMap((family) => Object.entries(family))) {
  const names = key.split(' ')
  const twin = { ...opcode, about: `${opcode.about} It runs once for the warp, on uniform registers.` }
  for (const name of names) OPCODES.set(name, name.startsWith('U') && names.includes(name.slice(1)) ? twin : opcode)
}

/** Gives an opcode's record, which is empty for an unknown opcode. */
export function opcodeOf({ opcode }: Pick<Instruction, 'opcode'>): Opcode {
  return OPCODES.get(opcode) ?? UNKNOWN
}

/** Null if the table does not know the instruction. */
export function signatureOf(pattern: Pattern, arch: number | null): Signature | null {
  return arch !== null && arch < OLDEST_ARCHITECTURE ? null : forForm(opcodeOf(pattern).signature, pattern)
}

export function memoryEffectOf(pattern: Pattern): MemoryEffect | undefined {
  return forForm(opcodeOf(pattern).memory, pattern)
}

export function controlOf(pattern: Pattern): ControlKind | null {
  return forForm(opcodeOf(pattern).control, pattern) ?? null
}

export function convergenceOf(instruction: Instruction): Convergence {
  return forForm(opcodeOf(instruction).convergence, instruction) ?? INDEPENDENT
}
