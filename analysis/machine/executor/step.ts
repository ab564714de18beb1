import { remember } from '../../../parsers/lazy'
import { type Action, type Control, controlValues, type Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import type { LaneLoops } from '../../isa/values/lane-loops'
import { type Access, ONE, type Operation, type Value } from '../../isa/values/value'
import { ALWAYS, Vector } from './vector'

/** One value that an instruction computes, with its place in the order of evaluation. */
export interface Node {
  readonly value: Value
  /** The node's own position in the plan, and those of its inputs. */
  readonly position: number
  readonly inputs: readonly number[]
  /** A value has many shapes, which V8 is slow to tell apart, so the commonest kinds have a field here. Otherwise these are -1 and null. */
  readonly register: RegisterId
  readonly operation: Operation | null
  /** Caches what `ownLoops` gives for this node's operation. It stays null in runs that keep a trace. */
  loops: LaneLoops | null
}

/** An action's values in an order in which each comes after its inputs, those of the guard first. */
export interface Plan {
  readonly action: Action
  readonly control: Control | null
  readonly disturbsMemory: boolean
  readonly values: readonly Value[]
  readonly nodes: readonly Node[]
  /** A step's `vectors` start as a copy of this list, which has the numbers in the code filled in. */
  readonly numbers: readonly Vector[]
  /** The nodes that are left to work out: those that the guard needs, and the rest. */
  readonly forGuard: readonly Node[]
  readonly afterGuard: readonly Node[]
  /** The guard's position, or -1 if there is no guard. */
  readonly guard: number
  readonly outputs: readonly { register: RegisterId; isUniform: boolean; position: number }[]
}

const NOT_COMPUTED = Vector.of(null)

const plans = new WeakMap<Program, (Plan | null)[]>()

/** By instruction, the plans that all runs of a program share. Each is null until a run first needs it. */
export const plansOf = (program: Program): (Plan | null)[] =>
  remember(plans, program, () => Array<Plan | null>(program.length).fill(null))

/** Makes an instruction's plan, or gives null if the instruction cannot be followed. */
export function planOf(program: Program, index: number): Plan | null {
  const action = program.action(index)
  if (!action) return null
  const values: Value[] = []
  const nodes: Node[] = []
  function add(value: Value): number {
    // Two words that are unknown need not be equal, so what is learnt of one must not hold for the other.
    const known = value.kind === 'unknown' ? -1 : values.indexOf(value)
    if (known >= 0) return known
    const inputs = value.inputs.map(add)
    nodes.push({
      value,
      position: nodes.length,
      inputs,
      register: value.kind === 'register' ? value.id : -1,
      operation: value.kind === 'operation' ? value.operation : null,
      loops: null,
    })
    return values.push(value) - 1
  }
  const { control, disturbsMemory } = action
  const guard = action.guard === ONE ? -1 : add(action.guard)
  for (const { low, high, enabled } of action.accesses) [low, high, enabled].forEach(add)
  action.effects.forEach(add)
  const outputs = action.outputs.map(({ register, value }) => ({
    register,
    isUniform: program.isUniform(register),
    position: add(value),
  }))
  controlValues(control).forEach(add)
  const numbers = values.map((value) => (value.kind === 'number' ? Vector.of(value.value) : NOT_COMPUTED))
  const left = nodes.filter(({ value }) => value.kind !== 'number')
  const forGuard = left.filter(({ position }) => position <= guard)
  const afterGuard = left.slice(forGuard.length)
  return { action, control, disturbsMemory, values, nodes, numbers, forGuard, afterGuard, guard, outputs }
}

/** Names the warp that a step belongs to. */
export interface WarpName {
  readonly number: number
  readonly block: { readonly index: readonly [number, number, number] }
}

/**
 * One execution of an instruction by some lanes of a warp. A step with no plan stands for a stretch of code that they
 * passed in an unknown way.
 */
export class Step {
  /** The lanes whose guard held, and those for which that is not known. */
  executing = 0
  uncertain = 0
  /** The executing lanes, or 0 if it is not known who else would have taken part in a vote. */
  voters = 0
  /**
   * The step's values, by their position in the plan. In an untraced step that no lane executes, only those of the
   * guard are known.
   */
  readonly vectors: Vector[]

  constructor(
    readonly warp: WarpName,
    readonly program: Program,
    readonly index: number,
    readonly plan: Plan | null,
    /** A bit for each lane that came here. */
    readonly lanes: number,
    /** The step's number among the steps of its warp. */
    readonly position: number,
  ) {
    this.vectors = plan ? plan.numbers.slice() : []
  }

  get action(): Action | null {
    return this.plan?.action ?? null
  }

  /** Gives what an operand or a result of the instruction came to in each lane, in this execution of it. */
  vectorOf(value: Value): Vector {
    return this.vectors[this.plan!.values.indexOf(value)]!
  }

  vectorsAt(positions: readonly number[]): Vector[] {
    // oxlint-disable-next-line unicorn/no-new-array -- A call of `map` would cost more than the rest of most steps.
    const vectors = new Array<Vector>(positions.length)
    for (let nth = 0; nth < positions.length; nth++) vectors[nth] = this.vectors[positions[nth]!]!
    return vectors
  }

  vectorOfGuard(): Vector {
    return this.plan && this.plan.guard >= 0 ? this.vectors[this.plan.guard]! : ALWAYS
  }

  /** The lanes that make an access, or may. */
  lanesOf(access: Access): number {
    const guard = this.vectorOfGuard()
    const lanes = this.lanes & (guard.nonZero() | guard.unknown)
    const enabled = lanes && this.vectorOf(access.enabled)
    return enabled && lanes & (enabled.nonZero() | enabled.unknown)
  }

  /** Gives the address of an access in one lane, or null if it is unknown. */
  addressOf({ low, high }: Access, lane: number): bigint | null {
    const [lower, upper] = [this.vectorOf(low).valueIn(lane), this.vectorOf(high).valueIn(lane)]
    return lower === null || upper === null ? null : (BigInt(upper) << 32n) | BigInt(lower)
  }
}
