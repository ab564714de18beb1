import { filled, remember } from '../../../parsers/lazy'
import type { Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import { type LaneLoops, ownLoops, sharedLoops } from '../../isa/values/lane-loops'
import type { DoubleOperation, Operation, Value } from '../../isa/values/value'
import { type Node, type Plan, planOf, plansOf } from './step'
import { NEVER, Vector } from './vector'

// A plan is some dozens of objects, and a long kernel's plans do not fit in the processor's cache. This file packs the
// instructions that only compute registers or branch into one array of numbers, for `skim` to run.

/**
 * Each instruction starts with these fields. Its nodes follow, and then its outputs as pairs of a register and a slot.
 * `GUARD` and `CONDITION` are operands. An operand is a register's number, or the bitwise complement of a slot's.
 */
export const [KIND, GUARD, CONDITION, TARGET, GUARD_END, NODES_END, END, HEADER_SIZE] = [0, 1, 2, 3, 4, 5, 6, 7]

/** Of the last two kinds only the guard is packed, so they can be passed only if no lane carries them out. */
export const [ARITHMETIC, BRANCH, OTHER, OTHER_CONTROL] = [0, 1, 2, 3]

/** The first slots hold the results of an instruction's nodes, in their order. The rest hold the numbers in the code. */
const RESULT_SLOTS = 31

const PACKABLE: ReadonlySet<Value['kind']> = new Set([
  'number',
  'register',
  'operation',
  'select',
  'constant',
  'special',
  'unknown',
] as const)

/** What a node does. In the code, a node is the index of one of these, and then an operand for each of its inputs. */
export interface Routine {
  readonly value: Value
  readonly inputs: number
  readonly operation: Operation | null
  readonly loops: LaneLoops
}

const slotsFor = (nodes: readonly Node[]): number =>
  nodes.reduce((slots, { operation }) => slots + (operation?.wordOf ? 2 : 1), 0)

function kindOf({ action, control, nodes }: Plan): number {
  const isPure =
    action.isExact &&
    !action.isStandIn &&
    action.accesses.length + action.effects.length === 0 &&
    slotsFor(nodes) <= RESULT_SLOTS &&
    nodes.every(({ value }) => PACKABLE.has(value.kind))
  if (!control) return isPure ? ARITHMETIC : OTHER
  const isDirect = control.kind === 'branch' && control.target.kind === 'number' && control.target.value >= 0
  return isPure && isDirect && action.outputs.length === 0 ? BRANCH : OTHER_CONTROL
}

export class PackedCode {
  private static readonly all = new WeakMap<Program, PackedCode>()
  /** The first entry is not used, so that 0 in `starts` can stand for an instruction that has not been packed yet. */
  readonly code = [0]
  readonly routines: Routine[] = []
  readonly slots = Array.from({ length: RESULT_SLOTS }, () => NEVER)
  readonly deadAfter: readonly (readonly RegisterId[] | undefined)[]
  private readonly starts: Int32Array
  private readonly startsByKey = new Map<string, number>()
  private readonly numberSlots = new Map<number, number>()

  private constructor(private readonly program: Program) {
    this.starts = new Int32Array(program.length)
    this.deadAfter = program.deadAfter?.() ?? filled(program.length, undefined)
  }

  static of(program: Program): PackedCode {
    return remember(PackedCode.all, program, () => new PackedCode(program))
  }

  /** Gives the place of an instruction in `code`, or -1 if it always needs a full step. */
  startOf(index: number): number {
    return index < this.starts.length ? this.starts[index]! || (this.starts[index] = this.find(index)) : -1
  }

  private find(index: number): number {
    const key = this.program.keyOf?.(index) ?? null
    return key === null ? this.pack(index) : remember(this.startsByKey, key, () => this.pack(index))
  }

  private pack(index: number): number {
    const { code, program } = this
    const plans = plansOf(program)
    const plan = plans[index] ?? planOf(program, index)
    if (!plan) return -1
    const [kind, start] = [kindOf(plan), code.length]
    if (kind !== ARITHMETIC) plans[index] = plan
    const isWhole = kind === ARITHMETIC || kind === BRANCH
    const isGuardPure =
      slotsFor(plan.forGuard) <= RESULT_SLOTS && plan.forGuard.every(({ value }) => PACKABLE.has(value.kind))
    if (!isWhole && (plan.guard < 0 || !isGuardPure)) return -1

    const operands = plan.values.map((value) =>
      value.kind === 'number' ? this.numberOperand(value.value) : value.kind === 'register' ? value.id : 0,
    )
    let results = 0
    const doubles = new Map<DoubleOperation, number>()
    const add = ({ value, position, inputs, operation }: Node): void => {
      const { double, isUpper = false } = operation?.wordOf ?? {}
      const slot = (double && doubles.get(double)) ?? results
      operands[position] = ~(slot + Number(isUpper))
      // The first node for a word of a double works out both words, into two slots.
      if (slot < results) return
      if (double) doubles.set(double, results++)
      results++
      const loops = operation ? ownLoops(operation, inputs.length) : sharedLoops(0)
      code.push(this.routines.push({ value, inputs: inputs.length, operation, loops }) - 1)
      for (const input of inputs) code.push(operands[input]!)
    }
    code.push(kind, 0, 0, 0, 0, 0, 0)
    for (const node of plan.forGuard) if (node.register < 0) add(node)
    code[start + GUARD] = plan.guard < 0 ? this.numberOperand(1) : operands[plan.guard]!
    code[start + GUARD_END] = code.length
    if (!isWhole) return start

    for (const node of plan.afterGuard) if (node.register < 0) add(node)
    // A register that is only moved gets a node too, so that it is read before any output is written.
    for (const { position } of plan.outputs) if (operands[position]! >= 0) add(plan.nodes[position]!)
    code[start + NODES_END] = code.length
    for (const { register, isUniform, position } of plan.outputs)
      code.push(isUniform ? ~register : register, ~operands[position]!)
    code[start + END] = code.length
    if (plan.control?.kind === 'branch' && plan.control.target.kind === 'number') {
      code[start + CONDITION] = operands[plan.values.indexOf(plan.control.condition)]!
      code[start + TARGET] = plan.control.target.value
    }
    return start
  }

  private numberOperand(word: number): number {
    return ~remember(this.numberSlots, word, () => this.slots.push(Vector.of(word)) - 1)
  }
}
