import { lazy, remember } from '../../parsers/lazy'
import type { Instruction, Operand, SassFunction } from '../../parsers/sass/model'
import { effectsOf, operandRoles } from '../isa/effects'
import type { Passing } from '../isa/opcode'
import { opcodeOf } from '../isa/opcodes'
import { perFunction } from '../isa/per-function'
import { isPredicateOperand, REGISTER_COUNT, type RegisterId, registerRun } from '../isa/registers'
import { flowOf } from './flow'
import { reachableFrom } from './solver'

/** The value that one instruction writes to one register. */
export class Expression {
  readonly instruction: Instruction

  constructor(
    private readonly graph: ExpressionGraph,
    readonly index: number,
    readonly register: RegisterId,
  ) {
    this.instruction = graph.fn.instructions[index]!
  }

  /** False for an unknown instruction or a call, which may have changed the register but is not known to. */
  get isWritten(): boolean {
    return effectsOf(this.graph.fn, this.index).writes.includes(this.register)
  }

  /** The inputs are all that the expression's instruction reads, the guard included. */
  readonly inputs = lazy(() => this.graph.inputsOf(this.index))

  /**
   * The source operands that are copied or added into the result. Of a 64-bit operand, only the matching 32-bit word is
   * given.
   */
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

/** The reaching definitions of a register: at some instruction, the register holds one of these expressions. */
export interface Reaching {
  kind: 'register'
  register: RegisterId
  expressions: Expression[]
  /** True if the register may also hold what it held on entry, or where control came from code that the input lacks. */
  fromEntry: boolean
}

/** One 32-bit word of an operand. For a constant, the registers in `plus` are added to `offset`. */
type OperandWord =
  | Reaching
  | { kind: 'constant'; bank: number; offset: number; plus: RegisterId[] }
  | { kind: 'number'; value: number }
  | { kind: 'other' }

export type Term = OperandWord & { passing: Passing }

/**
 * The data-flow graph of a function: where each value comes from, on any path. Loops make it cyclic. Its nodes are
 * created on demand.
 */
class ExpressionGraph {
  private readonly expressions = new Map<number, Expression>()

  constructor(readonly fn: SassFunction) {}

  /** Gives the definitions of a register that reach an instruction, in the lanes that execute that instruction. */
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

/**
 * Lists the expressions that some values are computed from, nearest first. `follow` picks the inputs of each expression
 * at which the walk continues.
 */
export function walkBack(
  start: readonly OperandWord[],
  follow: (expression: Expression) => readonly OperandWord[],
  most = Infinity,
): Expression[] {
  const within = (leaves: readonly OperandWord[]): Expression[] =>
    leaves.flatMap((leaf) => (leaf.kind === 'register' ? leaf.expressions : []))
  return [...reachableFrom(within(start), (expression) => within(follow(expression)), undefined, most)]
}

/**
 * If an expression is a move or a select, gives the sources that it may be a copy of. Empty if it computes a new value.
 */
export function copiesOf(expression: Expression): Term[] {
  const copied = expression.terms().filter(({ passing }) => passing === 'copied')
  return copied.some(({ kind }) => kind === 'other') ? [] : copied
}
