import { filled, remember } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import { ownLoops } from '../../isa/values/lane-loops'
import { LANE_SETS, UNKNOWN, type Value, type ValueOf } from '../../isa/values/value'
import { lowestLane } from '../../isa/values/words'
import { blockSpecial, type Launch, threadSpecial } from '../launch'
import { type Accessor, copy, load, store, update } from './accesses'
import type { Block } from './block'
import { computed, merge, operate } from './compute'
import type { Forwarded } from './memory'
import { type Node, type Plan, planOf, plansOf, Step } from './step'
import { ALL_LANES, ALWAYS, hasLane, NEVER, SPREAD, UNIFORM, Vector } from './vector'

/** How a vector came about. A step is missing only for what a register held before the run. */
export interface Origin {
  readonly vector: Vector
  readonly value: Value
  readonly inputs: readonly Vector[]
  readonly step: Step | null
  readonly forwarded: readonly (Forwarded | undefined)[] | null
}

/** Keeps the history of a run that is to be asked afterwards where its values came from. */
export interface Tracer {
  of(warp: Warp): WarpTracer
}

/** Is told all that one warp does. */
export interface WarpTracer {
  stepped(step: Step): void
  made(origin: Origin): void
  wrote(step: Step, register: RegisterId, vector: Vector): void
}

export interface WarpSetting {
  readonly tracer: Tracer | null
  readonly hasCompany: boolean
  /**
   * The constants that have been read, by `constantKey`. All warps share them, so that what is learnt of a constant
   * holds for all.
   */
  readonly constants: Map<number, Vector>
}

// In a trace, these two stand for the steps that the executor adds: a write under a guard, and a copy from one lane to
// a uniform register.
const GUARDED: Value = { kind: 'select', inputs: [], isGuard: true }
const BROADCAST: Value = { kind: 'shuffle', inputs: [] }

export const constantKey = (bank: number, offset: number): number => bank * 2 ** 32 + (offset >>> 0)

const NO_INPUTS: readonly Vector[] = []

/**
 * A warp's registers, and what an instruction does to them and to memory. Its `Scheduler` decides where the lanes go
 * next.
 */
export class Warp implements Accessor {
  readonly registers: (Vector | undefined)[]
  readonly isTraced: boolean
  readonly hasCompany: boolean
  /** The lanes that the run has lost, which may still take part in a vote. */
  lost = 0
  /** How many steps the warp has made. */
  steps = 0
  /** Gives what a register held before the run. */
  initial: (register: RegisterId) => Vector | null = () => null
  private readonly starts = new Map<RegisterId, Vector>()
  private readonly specials = new Map<string, Vector>()
  private readonly tracer: WarpTracer | null
  /**
   * In a traced run, the latest step of each instruction. An operation whose inputs are the same vectors as in that step
   * reuses its result, which keeps the values that a loop does not change out of the trace.
   */
  private readonly latest = new Map<Plan, Step>()
  /** The words that the latest atomic found in memory. */
  private found: Vector[] = []
  private lastMask = { lanes: 0, vector: NEVER }
  private program: Program
  private plans: (Plan | null)[]

  constructor(
    readonly block: Block,
    readonly number: number,
    /** The lanes that are still running. */
    public live: number,
    private readonly setting: WarpSetting,
  ) {
    this.tracer = setting.tracer?.of(this) ?? null
    this.isTraced = setting.tracer !== null
    this.hasCompany = setting.hasCompany
    this.program = block.device.launch.program
    this.plans = plansOf(this.program)
    // The array gets its full length now, because V8 turns an array into a slow dictionary after a write far beyond its
    // end.
    this.registers = filled(this.program.registerCount, undefined)
  }

  register(id: RegisterId): Vector {
    const vector = (this.registers[id] ??= this.isTraced ? this.atStart(id) : this.unset(id))
    vector.isPrivate = false
    return vector
  }

  /** Forgets the registers of a warp whose run is over, so that the next run can use their vectors. */
  release(): void {
    const { registers } = this
    for (let id = 0; id < registers.length; id++) if (registers[id]?.isPrivate) registers[id]!.recycle()
    registers.length = 0
  }

  /** What a register held before the run. */
  atStart(id: RegisterId): Vector {
    return remember(this.starts, id, () => this.note(this.unset(id), UNKNOWN, NO_INPUTS, null))
  }

  private unset(id: RegisterId): Vector {
    return this.initial(id) ?? Vector.unknown(this.program.isUniform(id) ? UNIFORM : SPREAD)
  }

  /** Executes an instruction in some lanes. Null if the program has no instruction there that can be followed. */
  execute(program: Program, index: number, lanes: number): Step | null {
    if (program !== this.program) [this.program, this.plans] = [program, plansOf(program)]
    const plan = index < program.length ? (this.plans[index] ??= planOf(program, index)) : null
    if (!plan) return null
    const step = this.newStep(program, index, plan, lanes)
    const { outputs } = plan
    const earlier = this.isTraced ? this.replaceLatest(plan, step) : null
    this.evaluateNodes(plan.forGuard, step, earlier)
    const guard = plan.guard < 0 ? null : step.vectors[plan.guard]!
    step.executing = guard ? guard.nonZero(lanes) : lanes
    step.uncertain = guard ? lanes & guard.unknown : 0
    step.voters = this.lost | step.uncertain ? 0 : step.executing
    const isSkipped = (step.executing | step.uncertain) === 0
    // A traced run computes the values even if no lane executes the instruction, to tell what another guard would have
    // led to.
    if (isSkipped && !this.isTraced) return step
    this.evaluateNodes(plan.afterGuard, step, earlier)
    for (let nth = 0; nth < outputs.length; nth++) {
      const { register, isUniform, position } = outputs[nth]!
      this.write(step, register, isUniform, step.vectors[position]!, guard)
    }
    if (plan.disturbsMemory && !isSkipped) this.block.doubt('generic', this.number, lanes)
    return step
  }

  /**
   * Makes a step for code that some lanes pass in an unknown way. The registers that the code may write become unknown.
   */
  skip(program: Program, index: number, lanes: number, registers: readonly RegisterId[]): Step {
    const step = this.newStep(program, index, null, lanes)
    step.executing = lanes
    for (const id of registers) {
      const isUniform = program.isUniform(id)
      this.write(
        step,
        id,
        isUniform,
        this.note(Vector.unknown(isUniform ? UNIFORM : SPREAD), UNKNOWN, NO_INPUTS, step),
        null,
      )
    }
    return step
  }

  /** Sets a register in the lanes of a step for which a guard holds. */
  write(step: Step, id: RegisterId, isUniform: boolean, value: Vector, guard: Vector | null): void {
    const { lanes, executing, uncertain } = step
    let result = value
    if (isUniform && value.spread !== UNIFORM)
      result = this.derive(BROADCAST, [value, Vector.of(lowestLane(executing || lanes))], step)
    // A uniform register is written if any lane executes the instruction.
    const condition = isUniform && guard?.spread ? Vector.of(executing ? 1 : uncertain ? null : 0) : guard
    if (condition && (this.isTraced || executing !== lanes || condition.unsure & lanes))
      result = this.derive(GUARDED, [condition, result, this.register(id)], step)
    if (!isUniform && (this.live & ~lanes) !== 0) {
      if (this.registers[id]?.isPrivate && this.registers[id].overwrite(lanes, result)) return
      const old = this.register(id)
      const inputs = this.isTraced ? [this.maskVector(lanes), result, old] : NO_INPUTS
      result = this.note(merge(lanes, result, old), GUARDED, inputs, step)
    }
    this.registers[id] = result
    this.tracer?.wrote(step, id, result)
  }

  /** Gives a vector with 1 in some lanes and 0 in the others. Many steps in a row ask for the same one. */
  private maskVector(lanes: number): Vector {
    if (lanes !== this.lastMask.lanes) this.lastMask = { lanes, vector: merge(lanes, ALWAYS, NEVER) }
    return this.lastMask.vector
  }

  private newStep(program: Program, index: number, plan: Plan | null, lanes: number): Step {
    const step = new Step(this, program, index, plan, lanes, this.steps++)
    this.tracer?.stepped(step)
    return step
  }

  private note(
    vector: Vector,
    value: Value,
    inputs: readonly Vector[],
    step: Step | null,
    forwarded: Origin['forwarded'] = null,
  ): Vector {
    this.tracer?.made({ vector, value, inputs, step, forwarded })
    return vector
  }

  private derive(value: Value, inputs: readonly Vector[], step: Step): Vector {
    return this.note(computed(value, inputs, step)!, value, inputs, step)
  }

  /** Notes a step as the latest of its instruction, and returns the vectors of the one before, if that had the same lanes. */
  private replaceLatest(plan: Plan, step: Step): readonly Vector[] | null {
    const earlier = this.latest.get(plan)
    this.latest.set(plan, step)
    return earlier?.lanes === step.lanes ? earlier.vectors : null
  }

  private evaluateNodes(nodes: readonly Node[], step: Step, earlier: readonly Vector[] | null): void {
    const { vectors } = step
    for (let nth = 0; nth < nodes.length; nth++) {
      const node = nodes[nth]!
      const { register, operation, position } = node
      if (register >= 0) vectors[position] = this.register(register)
      else if (operation && earlier && areSame(node.inputs, vectors, earlier)) vectors[position] = earlier[position]!
      else if (operation && !this.isTraced)
        vectors[position] = operate(
          operation,
          (node.loops ??= ownLoops(operation, node.inputs.length)),
          vectors,
          node.inputs,
          step.lanes,
        )
      else vectors[position] = this.evaluate(node, step)
    }
  }

  private evaluate({ value, inputs: positions }: Node, step: Step): Vector {
    const inputs = step.vectorsAt(positions)
    switch (value.kind) {
      case 'special':
        return this.special(value, step.lanes, step)
      case 'constant':
        return this.constant(value, inputs[0]!, step)
      case 'load': {
        const forwarded = this.isTraced ? [] : null
        return this.note(load(this, value, inputs, step, forwarded), value, inputs, step, forwarded)
      }
      case 'store':
        return store(this, value, inputs, step)
      case 'atomic':
        this.found = update(this, value, inputs, step)
        return this.note(this.found[0]!, value, inputs, step)
      case 'atomic-word':
        return this.note(this.found[value.word]!, value, inputs, step)
      case 'copy':
        copy(this, value, inputs, step)
        return inputs[0]!
      case 'unknown':
        return this.note(Vector.unknown(SPREAD), value, inputs, step)
      default:
        return this.derive(value, inputs, step)
    }
  }

  special(value: ValueOf<'special'>, lanes: number, step: Step | null): Vector {
    const { name } = value
    if (name === LANE_SETS.active || name === LANE_SETS.live)
      return Vector.of(name === LANE_SETS.live ? this.live : lanes)
    const known = this.specials.get(name)
    // A register that is not known may be a clock, which gives something else each time.
    if (known) return known.unknown === 0 ? known : this.note(Vector.of(null), value, NO_INPUTS, step)
    const vector = specialOf(this.block, this.number, name)
    this.specials.set(name, vector.unknown === 0 ? vector : Vector.of(null))
    return this.note(vector, value, NO_INPUTS, step)
  }

  constant(value: ValueOf<'constant'>, offset: Vector, step: Step | null): Vector {
    const key = offset.spread === UNIFORM && offset.open === 0 ? constantKey(value.bank, offset.get(0)) : null
    const known = key !== null && this.setting.constants.get(key)
    if (known) return known
    const vector = constantOf(this.block.device.launch, value.bank, offset)
    if (key !== null) this.setting.constants.set(key, vector)
    return this.note(vector, value, [offset], step)
  }
}

function areSame(positions: readonly number[], now: readonly Vector[], earlier: readonly Vector[]): boolean {
  for (let nth = 0; nth < positions.length; nth++) if (now[positions[nth]!] !== earlier[positions[nth]!]) return false
  return true
}

function specialOf({ device: { launch }, index }: Block, warp: number, name: string): Vector {
  const ofThread = threadSpecial(launch, name)
  return ofThread
    ? Vector.from((lane) => ofThread(warp * WARP_SIZE + lane))
    : Vector.of(blockSpecial(launch, index, name))
}

function constantOf(launch: Launch, bank: number, offset: Vector): Vector {
  const wordAt = (lane: number): number | null =>
    hasLane(offset.unknown, lane) || offset.get(lane) & 3 ? null : launch.constant(bank, offset.get(lane) >>> 0)
  if (offset.spread !== UNIFORM || offset.open !== 0)
    return Object.assign(Vector.from(wordAt), { unsure: offset.unsure })
  const known = wordAt(0)
  const vector = Vector.of(known ?? launch.standIn?.(bank, offset.get(0)) ?? null)
  if (known === null) vector.unsure = ALL_LANES
  return vector
}
