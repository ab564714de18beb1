import { INSTRUCTION_SIZE, type Operand } from '../../../parsers/sass/model'
import type { BarrierControl } from '../action'
import { isSameRegister } from '../idioms'
import { isPredicateOperand, type RegisterId } from '../registers'
import { inAnyLane } from '../values/lanes'
import { operandWords, truthOf, understand } from '../values/statement'
import { apply, LANE_SETS, number, ONE, register, select, special, UNKNOWN, type Value, ZERO } from '../values/value'
import { inverted, joined, not } from '../values/words'
import { assigned, BARRIER_RESULT, type Behaviour, convergenceRegister, type Parts } from './behaviour'

const ALL_LANES = number(-1)

/** Control instructions can have a predicate of their own, before their other operands. */
const conditionOf = ({ instruction }: Parts): Value => truthOf(instruction.operands[0])
const otherOperands = ({ instruction }: Parts): Operand[] =>
  instruction.operands.filter((each) => !isPredicateOperand(each))

function maskIn(operand: Operand | undefined): Value {
  if (!operand) return ALL_LANES
  const [word] = operandWords(operand, 1) as [Value]
  return operand.kind === 'register' && operand.inverted ? inverted(word) : word
}

/**
 * `.DIV` branches if some live lanes of a mask have diverged, and `.CONV` if none have. With `.ANY`, all active lanes
 * branch if the condition holds in any one.
 */
export const branching: Behaviour = (parts) => {
  const { guard, modifiers, operands } = parts.instruction
  const [target, own] = [number(parts.target), joined('AND', conditionOf(parts), truthOf(operands[1]))]
  if (modifiers.includes('ANY'))
    return { guard: ONE, control: { kind: 'branch', condition: inAnyLane(joined('AND', truthOf(guard), own)), target } }
  if (!modifiers.includes('DIV') && !modifiers.includes('CONV'))
    return { control: { kind: 'branch', condition: own, target } }
  const isSplit = apply(
    (mask, live, active) => (mask & live & ~active ? 1 : 0),
    maskIn(otherOperands(parts).at(-2)),
    special(LANE_SETS.live),
    special(LANE_SETS.active),
  )
  const condition = joined('AND', own, modifiers.includes('DIV') ? isSplit : not(isSplit))
  return { control: { kind: 'branch', condition, target } }
}

const indexAt = (offset: Value, base: number): Value =>
  apply((bytes) => ((bytes + base) % INSTRUCTION_SIZE ? -1 : (bytes + base) / INSTRUCTION_SIZE), offset)

/** An indirect branch. Its target is the register plus the immediate, counted from the next instruction. */
export const branchingIndirectly: Behaviour = (parts) => {
  const { offset, opcode } = parts.instruction
  const [pointer, extra] = otherOperands(parts)
  const base = offset + INSTRUCTION_SIZE + (extra?.kind === 'integer' ? Number(BigInt.asIntN(32, extra.value)) : 0)
  const target = opcode.startsWith('BRX') && pointer ? indexAt(operandWords(pointer, 1)[0]!, base) : UNKNOWN
  return { control: { kind: 'branch', condition: conditionOf(parts), target } }
}

/** A call to code outside the function is not followed. */
export const calling: Behaviour = (parts) => {
  understand(parts.instruction.targets !== null)
  return { control: { kind: 'call', condition: conditionOf(parts), target: number(parts.target) } }
}

export const returning: Behaviour = (parts) => {
  const [pointer] = otherOperands(parts)
  const isLocal = pointer && parts.instruction.modifiers.includes('REL')
  const target = isLocal ? indexAt(operandWords(pointer, 1)[0]!, 0) : UNKNOWN
  return { control: { kind: 'return', condition: conditionOf(parts), target } }
}

export const exiting: Behaviour = (parts) => ({ control: { kind: 'exit', condition: conditionOf(parts) } })

export const trapping: Behaviour = ({ instruction }) =>
  instruction.modifiers.includes('TRAP') ? { control: { kind: 'trap', condition: ONE } } : {}

function convergenceBarrierOf({ instruction }: Parts): RegisterId {
  const operand = instruction.operands.find((each) => each.kind === 'register' && each.file === 'B')
  understand(operand?.kind === 'register')
  return convergenceRegister(operand.index)
}

// Each lane keeps its own copy of a convergence barrier, since diverged lanes can use the same barrier register for
// different reconvergence points.

export const opening: Behaviour = (parts) => ({
  outputs: assigned([convergenceBarrierOf(parts)], [special(LANE_SETS.active)]),
})

export const closing: Behaviour = (parts) => ({
  outputs: assigned([convergenceBarrierOf(parts)], [ZERO]),
  control: { kind: 'rejoin', mask: register(convergenceBarrierOf(parts)), isMutual: true },
})

export const leaving: Behaviour = (parts) => {
  const barrier = convergenceBarrierOf(parts)
  return { outputs: assigned([barrier], [select(conditionOf(parts), ZERO, register(barrier), true)]) }
}

/** BMOV can move other hardware state too, but only moves to or from a convergence barrier are modelled. */
export const movingState: Behaviour = (parts) => {
  const barrier = convergenceBarrierOf(parts)
  const [destination, source] = parts.instruction.operands
  if (destination?.kind === 'register' && destination.file === 'B')
    return { outputs: assigned([barrier], [maskIn(source)]) }
  const cleared = parts.instruction.modifiers.includes('CLEAR') ? [ZERO] : []
  return { outputs: [...assigned(parts.results, [register(barrier)]), ...assigned([barrier], cleared)] }
}

export const gathering: Behaviour = (parts) => ({
  guard: joined('AND', truthOf(parts.instruction.guard), conditionOf(parts)),
  control: {
    kind: 'rejoin',
    mask: maskIn(parts.instruction.modifiers.includes('ALL') ? undefined : otherOperands(parts)[0]),
    isMutual: false,
  },
})

/**
 * If both operands are the same register, it holds the barrier's id in its low bits and the thread count in its upper
 * half.
 */
export const atBlockBarrier: Behaviour = (parts) => {
  const { modifiers, operands } = parts.instruction
  const [first, second] = otherOperands(parts)
  understand(first !== undefined && !modifiers.includes('SCAN'))
  const [id, count] = [maskIn(first), second ? maskIn(second) : ZERO]
  const result = modifiers.includes('POPC') ? 'count' : modifiers.includes('AND') ? 'all' : 'any'
  const control: BarrierControl = {
    kind: 'barrier',
    scope: 'block',
    id: apply((word) => word & 15, id),
    count: isSameRegister(first, second) ? apply((word) => word >>> 16, count) : count,
    arrives: true,
    waits: !modifiers.includes('ARV'),
    vote: modifiers.includes('RED') ? { value: truthOf(operands.at(-1)), result, register: BARRIER_RESULT } : undefined,
  }
  return { control, outputs: control.vote ? assigned([BARRIER_RESULT], [UNKNOWN]) : [] }
}

export const readingBarrierResult: Behaviour = ({ instruction, results, predicates }) => {
  understand(instruction.modifiers.includes('RESULT'))
  return { outputs: [results, predicates].flatMap((each) => assigned(each, [register(BARRIER_RESULT)])) }
}

export const atClusterBarrier =
  (waits: boolean): Behaviour =>
  () => ({ control: { kind: 'barrier', scope: 'cluster', id: ZERO, count: ZERO, arrives: !waits, waits } })
