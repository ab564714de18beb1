import type { Lane } from '../../../parsers/cuda-core/threads'
import { type CodePoint, instructionOf } from '../../isa/address-terms'
import type { LinkedProgram } from '../../isa/linked-program'
import { type MemoryUse, memoryUsesOf } from '../../isa/memory-uses'
import { isPredicate, REGISTER_COUNT, type RegisterId } from '../../isa/registers'
import type { SassProgram } from '../../isa/sass-program'
import type { Access } from '../../isa/values/value'
import type { Confidence } from '../../model/claims'
import type { Step } from '../executor/step'
import { hasLane, type Vector } from '../executor/vector'
import type { Warp } from '../executor/warp'
import { Dependence, type Source } from '../trace/dependence'
import { Inference } from '../trace/inference'
import { solve } from '../trace/solver'
import { inLane, type Quantity, type Trace, type WarpTrace } from '../trace/trace'
import type { Known } from './lane-values'
import { registersOf } from './snapshot'

/** At most this many sources of a quantity are solved for, since each costs some hundred trials. */
const MOST_SOLVED = 12

/** Gives the function that a step's instruction lies in, and its index there. That differs from `step.index` in a callee. */
export const pointOf = ({ program, index }: Pick<Step, 'program' | 'index'>): CodePoint =>
  (program as SassProgram | LinkedProgram).pointAt(index)

/** The access that a step makes for one of its instruction's memory uses. */
export const accessAt = (step: Step, use: MemoryUse): Access =>
  step.action!.accesses[memoryUsesOf(instructionOf(pointOf(step))).indexOf(use)]!

/** Gives a lane's address in a step as a quantity. A shared or a local address has only one word. */
export function addressAt(step: Step, { space, low, high }: Access, lane: number): Quantity {
  return inLane(
    lane,
    ...(space === 'shared' || space === 'local' ? [low] : [low, high]).map((value) => step.vectorOf(value)),
  )
}

/** Gives the predicate that says whether a lane takes a step's branch or, if the step is no branch, carries it out. */
export function outcomeAt(step: Step, lane: number): Quantity | null {
  const { control, guard } = step.action ?? {}
  const condition = control && 'condition' in control ? control.condition : guard
  return condition && condition.kind !== 'number' ? inLane(lane, step.vectorOf(condition)) : null
}

const mayReadShared = ({ space, direction }: Access): boolean =>
  direction !== 'write' && (space === 'shared' || space === 'generic')

/** A traced run of one warp of a dump, with all that the dump's registers add to it. */
export class Recovery {
  readonly inference: Inference
  readonly log: WarpTrace
  /** The executions of the instruction in focus, in order. */
  executions: Step[] = []
  /** For the lanes whose registers are those of the dump, the position in the log at which they stopped. */
  readonly stops = new Map<number, number>()
  /** False if the instruction in focus can have run more often than `executions` shows, so that their order is not known. */
  isWhole = false
  /** How sure it is that the lanes took the same path on the GPU as in this run. */
  confidence: Confidence = 'derived'
  private readonly tried = new Set<string | number>()

  constructor(
    readonly trace: Trace,
    warp: Warp,
    private readonly parameterSizeAt: (offset: number) => number | null,
  ) {
    this.inference = new Inference(trace)
    this.log = trace.of(warp)
  }

  /** Whether the warp may have read shared memory, which the other warps of its block can have written. */
  get readsOthers(): boolean {
    return this.log.steps.some(
      ({ action, executing, uncertain }) => executing | uncertain && action?.accesses.some(mayReadShared),
    )
  }

  /** Takes some of the dump's registers as the values that some lanes held at a position. */
  stopAt(lanes: readonly Lane[], position: number, registers: readonly RegisterId[]): void {
    const vectors = registers.map((id) => this.log.before(position, id))
    for (const lane of lanes) {
      this.stops.set(lane.id, position)
      const dumped = registersOf(lane)
      for (let nth = 0; nth < vectors.length; nth++) {
        const vector = vectors[nth]!
        const known = hasLane(vector.open, lane.id) && registers[nth]! < REGISTER_COUNT && dumped(registers[nth]!)
        if (known) this.inference.tell({ vector, lane: lane.id }, known.value, known.confidence === 'recorded')
      }
    }
  }

  /** Gives a lane's word, which is only suspected if it rests on memory that can have changed. */
  known(vector: Vector, lane: number): Known | null {
    const value = vector.valueIn(lane)
    if (value === null) return null
    const isSure = !hasLane(vector.unsure, lane) || this.plainDependence([{ vector, lane }]).isSure
    return { value, confidence: isSure ? 'derived' : 'suspected' }
  }

  /**
   * Finds what a quantity was computed from, using only the run's own values. Unlike `dependence`, it solves for
   * nothing.
   */
  plainDependence(quantity: Quantity, read?: (words: bigint) => bigint): Dependence {
    return new Dependence(this.trace, quantity, this.parameterSizeAt, read)
  }

  /**
   * Finds what a quantity was computed from. Each source that is unknown, or known only from memory, is first checked
   * against the dump's registers. Solving one source can make another solvable.
   */
  dependence(quantity: Quantity, read?: (words: bigint) => bigint): Dependence {
    for (;;) {
      const dependence = this.plainDependence(quantity, read)
      const open = dependence.sources.filter(
        ({ terms }) => terms.some(({ isSure }) => !isSure) && !this.tried.has(terms[0]!.key),
      )
      if (open.slice(0, MOST_SOLVED).some((source) => this.solve(source, quantity))) continue
      for (const { terms } of open) this.tried.add(terms[0]!.key)
      return dependence
    }
  }

  /**
   * Works the value of `source` back from the dump's registers, and returns true if that changed what is known. An
   * intermediate result can be given as the source too.
   */
  solve(source: Source, explained: Quantity): boolean {
    const lanes = new Set([explained[0]!.lane, source.terms[0]!.lane])
    const hasChanged = solve(
      this.inference,
      source,
      explained,
      [...lanes].flatMap((lane) => this.registersAtStop(lane)),
    )
    if (hasChanged) this.tried.add(source.terms[0]!.key)
    return hasChanged
  }

  /**
   * Lists a lane's registers at its stop, singly and as aligned pairs. Floats are slow to compute and cannot be worked
   * back, so they are left out.
   */
  private registersAtStop(lane: number): Quantity[] {
    const position = this.stops.get(lane)
    if (position === undefined) return []
    const held = (id: RegisterId): Vector | null => {
      const vector = this.log.writerOf(id, position) && this.log.before(position, id)
      const value = vector && this.trace.originOf(vector)?.value
      return value && value.kind !== 'unknown' && !(value.kind === 'operation' && value.operation.isFloat)
        ? vector
        : null
    }
    return this.log.written().flatMap((id) => {
      const [low, high] = [held(id), id % 2 === 0 && !isPredicate(id) ? held(id + 1) : null]
      return !low ? [] : high ? [inLane(lane, low, high), inLane(lane, low)] : [inLane(lane, low)]
    })
  }
}
