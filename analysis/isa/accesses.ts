import type { Instruction } from '../../parsers/sass/model'
import type { Access } from '../model/faults'

export type AddressSpace = 'global' | 'shared' | 'local' | 'generic'

/** One address that an instruction uses in each lane. */
export interface MemoryAccess {
  /** The index of the operand that holds it. */
  operand: number
  space: AddressSpace
  direction: NonNullable<Access['direction']>
  /** In bytes. The address must be a multiple of it. */
  size: number
  /** Only lanes below this supply an address. */
  lanes: number
}

type Use = [AddressSpace, MemoryAccess['direction']]

/** By opcode, what each of its bracketed operands is for. */
const USES: Partial<Record<string, Use[]>> = {
  LDG: [['global', 'read']],
  STG: [['global', 'write']],
  ATOMG: [['global', 'atomic']],
  REDG: [['global', 'atomic']],
  RED: [['generic', 'atomic']],
  LD: [['generic', 'read']],
  ST: [['generic', 'write']],
  ATOM: [['generic', 'atomic']],
  LDS: [['shared', 'read']],
  STS: [['shared', 'write']],
  ATOMS: [['shared', 'atomic']],
  LDSM: [['shared', 'read']],
  STSM: [['shared', 'write']],
  SYNCS: [['shared', 'atomic']],
  LDL: [['local', 'read']],
  STL: [['local', 'write']],
  LDGSTS: [
    ['shared', 'write'],
    ['global', 'read'],
  ],
}

const WARP_SIZE = 32
const MATRIX_ROWS = 8
const MATRIX_ROW_SIZE = 16
const MBARRIER_SIZE = 8

function isMatrixAccess({ opcode }: Instruction): boolean {
  return opcode === 'LDSM' || opcode === 'STSM'
}

function accessSize(instruction: Instruction): number {
  if (isMatrixAccess(instruction)) return MATRIX_ROW_SIZE
  if (instruction.opcode === 'SYNCS') return MBARRIER_SIZE
  const sizes = instruction.modifiers.flatMap((modifier) => {
    const [, bits, count = 1] = /^(?:[US]|B?F)?(8|16|32|64|128|256)(?:x(\d))?$/.exec(modifier) ?? []
    return bits ? (Number(bits) / 8) * Number(count) : []
  })
  return sizes.length > 0 ? Math.max(...sizes) : 4
}

/** Empty for an instruction that takes no address per lane, bulk and tensor copies among them. */
export function accessesOf(instruction: Instruction): MemoryAccess[] {
  const uses = USES[instruction.opcode]
  if (!uses) return []
  const operands = instruction.operands.flatMap(({ kind }, index) => (kind === 'memory' ? index : []))
  if (operands.length !== uses.length) return []
  const matrices = Number(instruction.modifiers.find((modifier) => modifier === '2' || modifier === '4') ?? 1)
  const lanes = isMatrixAccess(instruction) ? matrices * MATRIX_ROWS : WARP_SIZE
  return uses.map(([space, direction], at) => ({
    operand: operands[at]!,
    space,
    direction,
    size: accessSize(instruction),
    lanes,
  }))
}
