import { CONSTANT_REGISTER, type Instruction, INSTRUCTION_SIZE } from '../../parsers/sass/model'
import { ALWAYS, conditionOf, type Conditions, guardOf, opposite } from './conditions'
import { neverExecutes } from './effects'

/** How an instruction can pass control on, other than to the next one. */
export interface Transfer {
  kind: 'branch' | 'call' | 'return' | 'exit'
  /** Whether it can also go on to the next instruction without doing so. */
  conditional: boolean
  /** What holds in a lane that takes it. */
  takenIf: Conditions
  /** What holds in a lane that does not. */
  skippedIf: Conditions
}

const KINDS = new Map<string, Transfer['kind']>([
  ...['BRA', 'BRX', 'BRXU', 'JMP', 'JMX', 'JMXU'].map((opcode) => [opcode, 'branch'] as const),
  ['CALL', 'call'],
  ['RET', 'return'],
  ['EXIT', 'exit'],
  ['KILL', 'exit'],
  ['BPT', 'exit'],
])

/** These test whether the warp is converged. */
export function testsConvergence({ opcode, modifiers }: Instruction): boolean {
  return opcode === 'BRA' && (modifiers.includes('DIV') || modifiers.includes('CONV'))
}

/** Null for an instruction that always goes on to the next, which a call to code outside this function does too. */
export function transferOf(instruction: Instruction, next: Instruction | undefined): Transfer | null {
  const { opcode, modifiers, operands, targets } = instruction
  const kind = KINDS.get(opcode)
  if (!kind || neverExecutes(instruction)) return null
  if (kind === 'call' && targets === null) return null
  if (opcode === 'BPT' && !modifiers.includes('TRAP')) return null

  const [first] = operands
  if (first?.kind === 'register' && first.file.endsWith('P') && first.index === CONSTANT_REGISTER && first.inverted)
    return null
  const [guard, operand] = [guardOf(instruction), conditionOf(first)]
  // A vote over the warp, or a test of convergence, says nothing of one lane's predicate.
  const isOpaque = testsConvergence(instruction) || modifiers.includes('ANY')
  const takenIf = isOpaque ? ALWAYS : guard | operand
  const hasOneCondition = guard === ALWAYS || operand === ALWAYS
  return {
    kind: kind === 'call' && isLoopExit(instruction, next) ? 'branch' : kind,
    conditional: testsConvergence(instruction) || (guard | operand) !== ALWAYS,
    takenIf,
    skippedIf: hasOneCondition ? opposite(takenIf) : ALWAYS,
  }
}

/** ptxas leaves some long loops by a CALL over the branch back, and never returns. */
function isLoopExit({ offset, targets }: Instruction, next: Instruction | undefined): boolean {
  return next?.opcode === 'BRA' && next.guard === null && targets?.[0] === offset + 2 * INSTRUCTION_SIZE
}
