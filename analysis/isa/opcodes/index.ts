import type { Instruction } from '../../../parsers/sass/model'
import type { Family, Signature } from '../opcode'
import { CONVERSION, FLOAT, INTEGER, PREDICATE } from './arithmetic'
import { BULK_COPY, MBARRIER } from './asynchronous'
import { CONTROL, WARP } from './control'
import { MATRIX, TENSOR_MEMORY } from './matrix'
import { MEMORY } from './memory'
import { TEXTURE } from './texture'

/** Earlier architectures use some of the same opcodes for other operands. */
export const OLDEST_ARCHITECTURE = 70

const FAMILIES: readonly Family[] = [
  INTEGER,
  FLOAT,
  CONVERSION,
  PREDICATE,
  MEMORY,
  MATRIX,
  TENSOR_MEMORY,
  BULK_COPY,
  MBARRIER,
  TEXTURE,
  CONTROL,
  WARP,
]

const BY_OPCODE = new Map(
  FAMILIES.flatMap((family) =>
    Object.entries(family).flatMap(([opcodes, entry]) => opcodes.split(' ').map((opcode) => [opcode, entry] as const)),
  ),
)

/** Null if the table does not know the instruction. */
export function signatureOf(instruction: Instruction, arch: number | null): Signature | null {
  if (arch !== null && arch < OLDEST_ARCHITECTURE) return null
  const entry = BY_OPCODE.get(instruction.opcode) ?? null
  return typeof entry === 'function' ? entry(instruction) : entry
}
