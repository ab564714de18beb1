import { CONSTANT_REGISTER, type Instruction, type Operand, type Pattern } from '../../parsers/sass/model'
import { isBarrierResetTest } from '../../parsers/sass/prologue'
import { WARP_SIZE } from './abi'
import { countBits } from './values/words'

// This file recognises idioms in the code that ptxas generates, so that no other folder has to test for an opcode by
// name.

/** The truth tables of `a & b` and `a | b` in LOP3. */
const LUT_AND = 0xc0
const LUT_OR = 0xfc

/** An integer operand as an unsigned 32-bit word. */
export function wordOf(operand: Operand | undefined): number | null {
  return operand?.kind === 'integer' ? Number(BigInt.asUintN(32, operand.value)) : null
}

export function isSameRegister(first: Operand | null | undefined, second: Operand | null | undefined): boolean {
  return (
    first?.kind === 'register' &&
    second?.kind === 'register' &&
    first.file === second.file &&
    first.index === second.index
  )
}

export function isZero(operand: Operand | undefined): boolean {
  return operand?.kind === 'register' && operand.index === CONSTANT_REGISTER && !operand.inverted
}

export const isPadding = ({ opcode }: Instruction): boolean => opcode === 'NOP'

export const readsSpecial = ({ operands }: Pattern): boolean => operands[1]?.kind === 'special'

/**
 * Whether an instruction is one that ptxas uses to load a constant. If it reads no register, its result is always the
 * same.
 */
export const loadsConstant = ({ text }: Instruction): boolean =>
  /^(U?MOV|IMAD\.MOV|HFMA2|U?LDCU?|CS2R \w+, SRZ)\b/.test(text)

/** The number that an instruction puts into a register, if that is all that it does. */
export const movedNumber = ({ opcode, operands }: Instruction): number | null =>
  opcode === 'MOV' ? wordOf(operands[1]) : null

/** On sm_87 a kernel opens by testing a flag that the launch sets, to see whether to reset the convergence barriers. */
export function opensWithBarrierReset([test, , reset]: readonly Instruction[]): boolean {
  return reset?.opcode === 'BMOV' && isBarrierResetTest(test!.text)
}

/** Whether an instruction only moves a value, in any of the spellings that ptxas uses. */
export function isCopy({ opcode, modifiers, operands }: Instruction): boolean {
  if (opcode === 'IMAD') return modifiers.includes('MOV') || (!modifiers.includes('X') && isZero(operands[1]))
  return opcode === 'MOV' || opcode === 'UMOV' || opcode === 'R2UR'
}

/**
 * When ptxas runs out of predicate registers, it spills them to single bits of a general register, and sets or clears
 * each bit in place. This recognises those instructions.
 */
export function parksPredicate(instruction: Instruction): boolean {
  const { opcode } = instruction
  if (opcode !== 'LOP3' && opcode !== 'ULOP3') return opcode === 'P2R' || opcode === 'UP2UR'
  const { operands } = instruction
  const [mask, table] = [wordOf(operands[2]), wordOf(operands[4])]
  if (mask === null || !isSameRegister(operands[0], operands[1])) return false
  return (table === LUT_AND && countBits(~mask) === 1) || (table === LUT_OR && countBits(mask) === 1)
}

export const permutesBytes = ({ opcode }: Pattern): boolean => opcode === 'PRMT' || opcode === 'UPRMT'

/** For each byte of a PRMT's result, which of the eight source bytes it takes. Null unless the selector is constant. */
function permutedBytes({ modifiers, operands }: Instruction): number[] | null {
  const selector = wordOf(operands[2])
  if (selector === null || modifiers.length > 0) return null
  return [0, 4, 8, 12].map((shift) => (selector >> shift) & 7)
}

/**
 * ptxas inserts a narrow value into a register with a PRMT that leaves the other bytes in place, even if they were
 * never initialised. This says whether the operand at position `at` contributes nothing but such preserved bytes.
 */
export function keepsOtherBytes(instruction: Instruction, at: number): boolean {
  const bytes = permutesBytes(instruction) ? permutedBytes(instruction) : null
  if (!bytes) return false
  const { operands } = instruction
  const first = at === 1 ? 0 : 4
  const taken = bytes.flatMap((byte, to) => (byte >= first && byte < first + 4 ? [byte - first === to] : []))
  return taken.length === 0 || (taken.length < 4 && taken.every(Boolean) && isSameRegister(operands[0], operands[at]))
}

/** Whether an instruction can restore predicates that were spilled to the bits of a general register. */
export const unparksPredicate = ({ opcode }: Pattern): boolean => opcode === 'R2P' || opcode === 'LOP3'

export const picksLane = ({ opcode, modifiers }: Pattern): boolean => opcode === 'SHFL' && modifiers.includes('IDX')

/** For a shuffle from one lane to the whole warp, the operand that picks the lane. */
export function broadcastLane(shuffle: Instruction): Operand | undefined {
  return picksLane(shuffle) && wordOf(shuffle.operands[4]) === WARP_SIZE - 1 ? shuffle.operands[3] : undefined
}

/** A cheap filter for `ignoresLaneBits`: false if no instruction of this pattern can pass that test. */
export function mayIgnoreLaneBits({ opcode, operands }: Pattern): boolean {
  return ['SHF', 'LOP3', 'ISETP'].includes(opcode) && operands.some(({ kind }) => kind === 'integer')
}

/**
 * Whether an instruction ignores the lowest five bits of its register source, which in a thread index are the lane.
 * Examples are `tid >> 5`, `tid & ~31` and `tid < 64`.
 */
export function ignoresLaneBits(instruction: Instruction): boolean {
  const { opcode, modifiers } = instruction
  const [constant, second] = instruction.operands.map(wordOf).filter((word) => word !== null)
  if (constant === undefined) return false
  switch (opcode) {
    case 'SHF':
      return modifiers.includes('R') && 2 ** constant >= WARP_SIZE
    case 'LOP3':
      return second === LUT_AND && constant % WARP_SIZE === 0
    case 'ISETP':
      if (modifiers.includes('LT') || modifiers.includes('GE')) return constant % WARP_SIZE === 0
      return (modifiers.includes('GT') || modifiers.includes('LE')) && (constant + 1) % WARP_SIZE === 0
    default:
      return false
  }
}

/** Whether an instruction's results are bits of its sources, copied, picked or packed, with no arithmetic. */
export function onlyMoves(instruction: Instruction): boolean {
  return (
    isCopy(instruction) ||
    parksPredicate(instruction) ||
    /^(?:[UF]?SEL|U?PRMT|SHFL|R2P|UR2UP)$/.test(instruction.opcode)
  )
}

/**
 * Whether an instruction inserts some bits into a register, and passes the `kept` bits through whatever they hold.
 * Extending a narrow value to a whole register does not count.
 */
export function setsPartOfRegister(instruction: Instruction, kept: number): boolean {
  const widens = (kept & 1) === 1 && instruction.operands.some(isZero)
  return (permutesBytes(instruction) && !widens) || parksPredicate(instruction)
}

/** When ptxas runs out of registers, it spills one to the warp's return address or to a convergence barrier. */
export const savesState = ({ opcode }: Instruction): boolean => opcode === 'RPCMOV' || opcode === 'BMOV'
