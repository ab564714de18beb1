import { filled, remember } from '../../../parsers/lazy'
import type { Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import { type LaneLoops, ownLoops, sharedLoops } from '../../isa/values/lane-loops'
import type { DoubleOperation, Operation, Value } from '../../isa/values/value'
import { type Node, type Plan, planOf, plansOf } from './step'
import { NEVER, Vector } from './vector'

// An instruction's `Plan` consists of dozens of objects, so the plans of a long kernel do not fit in the CPU's cache.
// This file encodes arithmetic and branch instructions in one array of numbers, which the `Skimmer` runs. Intermediate
// results and immediates are kept in numbered slots.

/**
 * The offsets of the fields in an encoded instruction's header. After the header come the nodes of its plan, which are
 * its elementary operations, and then a register and a slot for each output. An operand, such as `GUARD` or
 * `CONDITION`, is a register number if it is 0 or more, and otherwise `~slot`.
 */
export const [KIND, GUARD, CONDITION, TARGET, GUARD_END, NODES_END, END, HEADER_SIZE] = [0, 1, 2, 3, 4, 5, 6, 7]

/**
 * The values of `KIND`. For `OTHER` and `OTHER_CONTROL` only the guard predicate is encoded, so the `Skimmer` can get
 * past such an instruction only if its guard is false in every lane.
 */
export const [ARITHMETIC, BRANCH, OTHER, OTHER_CONTROL] = [0, 1, 2, 3]

/**
 * This many slots are reserved for the current instruction's intermediate results. The slots after them hold
 * immediates.
 */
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

/** One elementary operation. A node is encoded as an index into `routines`, followed by an operand for each input. */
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

  /** Gives the index in `code` at which an instruction is encoded, or -1 if only `Warp.execute` can run it. */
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
      // Several nodes refer to the halves of one double. The first computes both halves into two slots, and the rest
      // reuse those.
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
    // A move copies its source into a slot first, because an earlier output of the instruction may overwrite that
    // register.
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
