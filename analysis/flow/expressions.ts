import { lazy, remember } from '../../parsers/lazy'
import type { Instruction, Operand, SassFunction } from '../../parsers/sass/model'
import { effectsOf, operandRoles } from '../isa/effects'
import type { Passing } from '../isa/opcode'
import { opcodeOf } from '../isa/opcodes'
import { perFunction } from '../isa/per-function'
import { isPredicateOperand, REGISTER_COUNT, type RegisterId, registerRun } from '../isa/registers'
import { flowOf } from './flow'
import { reachableFrom } from './solver'

/** What one instruction leaves in one register. */
export class Expression {
  readonly instruction: Instruction

  constructor(
    private readonly graph: ExpressionGraph,
    readonly index: number,
    readonly register: RegisterId,
  ) {
    this.instruction = graph.fn.instructions[index]!
  }

  /** False for an unknown instruction or a call, which only may have changed the register. */
  get isWritten(): boolean {
    return effectsOf(this.graph.fn, this.index).writes.includes(this.register)
  }

  /** The inputs are all that the expression's instruction reads, the guard included. */
  readonly inputs = lazy(() => this.graph.inputsOf(this.index))

  /** The sources that are copied or added into it, word for word. */
  readonly terms = lazy((): Term[] => {
    const { instruction, index, register, graph } = this
    const { passes } = opcodeOf(instruction)
    const roles = passes && !graph.fn.relocations.has(instruction.offset) ? operandRoles(graph.fn, index) : null
    const [result, ...sources] = instruction.operands.flatMap((operand, at) => (isPredicateOperand(operand) ? [] : at))
    const word = roles?.[result!]?.registers.indexOf(register) ?? -1
    if (word < 0) return []
    const operands = sources.map((at) => instruction.operands[at]!)
    return passes!(operands, instruction.modifiers).flatMap((passing, nth) =>
      passing === 'computed' || !operands[nth] ? [] : { passing, ...graph.wordOf(index, operands[nth], word) },
    )
  })
}

/** The expressions of which a register holds one, at some place. */
export interface Reaching {
  kind: 'register'
  register: RegisterId
  expressions: Expression[]
  /** True if the register may also hold what it held on entry, or where control came from code that the input lacks. */
  fromEntry: boolean
}

/** One word of an operand. A constant's offset has the `plus` registers added to it. */
type OperandWord =
  | Reaching
  | { kind: 'constant'; bank: number; offset: number; plus: RegisterId[] }
  | { kind: 'number'; value: number }
  | { kind: 'other' }

export type Term = OperandWord & { passing: Passing }

/** Where each value of a function comes from, on any path. Loops make it cyclic. It is built as it is walked. */
class ExpressionGraph {
  private readonly expressions = new Map<number, Expression>()

  constructor(readonly fn: SassFunction) {}

  /** Just before an instruction, in the lanes that execute it. */
  reaching(index: number, register: RegisterId): Reaching {
    const { indices, fromEntry } = flowOf(this.fn).definitionsOf(index, register)
    const expressions = indices.map((writer) =>
      remember(this.expressions, writer * REGISTER_COUNT + register, () => new Expression(this, writer, register)),
    )
    return { kind: 'register', register, expressions, fromEntry }
  }

  inputsOf(index: number, registers = effectsOf(this.fn, index).reads): Reaching[] {
    return registers.map((register) => this.reaching(index, register))
  }

  wordOf(index: number, operand: Operand, word: number): OperandWord {
    if (operand.kind === 'integer')
      return { kind: 'number', value: Number(BigInt.asUintN(32, operand.value >> BigInt(32 * word))) }
    if (!('negated' in operand) || operand.negated || operand.inverted) return { kind: 'other' }
    if (operand.kind === 'register') {
      const register = registerRun(operand, word + 1)[word]
      return register === undefined ? { kind: 'number', value: 0 } : this.reaching(index, register)
    }
    const { bank, registers, displacement, symbolic } = operand
    if (typeof bank !== 'number' || symbolic) return { kind: 'other' }
    const plus = registers.flatMap((term) => registerRun(term, 1))
    return { kind: 'constant', bank, offset: displacement + 4 * word, plus }
  }
}

export const expressionsOf = perFunction((fn) => new ExpressionGraph(fn))

/** The expressions that some values are made of, nearest first. `follow` says which inputs of each to go on to. */
export function walkBack(
  start: readonly OperandWord[],
  follow: (expression: Expression) => readonly OperandWord[],
  most = Infinity,
): Expression[] {
  const within = (leaves: readonly OperandWord[]): Expression[] =>
    leaves.flatMap((leaf) => (leaf.kind === 'register' ? leaf.expressions : []))
  return [...reachableFrom(within(start), (expression) => within(follow(expression)), undefined, most)]
}

/** The terms of which an expression is one, unchanged. Empty if it computes its value. */
export function copiesOf(expression: Expression): Term[] {
  const copied = expression.terms().filter(({ passing }) => passing === 'copied')
  return copied.some(({ kind }) => kind === 'other') ? [] : copied
}
