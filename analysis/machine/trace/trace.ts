import { remember } from '../../../parsers/lazy'
import { lastAtOrBefore } from '../../../parsers/sorted'
import type { RegisterId } from '../../isa/registers'
import type { Step } from '../executor/step'
import type { Vector } from '../executor/vector'
import type { Origin, Tracer, Warp, WarpTracer } from '../executor/warp'

/** One lane's word of a vector. */
export interface Word {
  vector: Vector
  lane: number
}

/** Something of one word or two that a run computed, such as an address. The low word comes first. */
export type Quantity = readonly Word[]

export const inLane = (lane: number, ...vectors: Vector[]): Quantity => vectors.map((vector) => ({ vector, lane }))

/** Gives a quantity as an unsigned number, or null if a word of it is unknown. */
export function valueOf(quantity: Quantity): bigint | null {
  return quantity.reduceRight<bigint | null>((high, { vector, lane }) => {
    const word = vector.valueIn(lane)
    return high === null || word === null ? null : (high << 32n) | BigInt(word)
  }, 0n)
}

export const isSure = (quantity: Quantity): boolean =>
  quantity.every(({ vector, lane }) => ((vector.open >>> lane) & 1) === 0)

interface Write {
  step: Step
  position: number
  vector: Vector
}

const NO_WRITES: readonly Write[] = []
const positionOf = ({ position }: Write): number => position

/** What one warp of a trace did, in order. */
export class WarpTrace implements WarpTracer {
  readonly steps: Step[] = []
  private readonly writes = new Map<RegisterId, Write[]>()

  constructor(
    readonly warp: Warp,
    private readonly origins: Origin[],
    private readonly keepsSteps: boolean,
  ) {}

  stepped(step: Step): void {
    if (this.keepsSteps) this.steps.push(step)
  }

  made(origin: Origin): void {
    origin.vector.id = this.origins.push(origin) - 1
  }

  wrote(step: Step, register: RegisterId, vector: Vector): void {
    if (!this.keepsSteps) return
    const write = { step, position: Math.max(step.position, this.steps.length - 1), vector }
    if (!this.writes.get(register)?.push(write)) this.writes.set(register, [write])
  }

  /** The registers that have been written. */
  written(): RegisterId[] {
    return [...this.writes.keys()]
  }

  /** What a register holds just before a position. */
  before(position: number, register: RegisterId): Vector {
    return this.writeNear(register, position, 0)?.vector ?? this.warp.atStart(register)
  }

  /** The step that last changed a register before a position, or may have. */
  writerOf(register: RegisterId, position: number): Step | null {
    return this.writeNear(register, position, 0)?.step ?? null
  }

  /** The step that first changes a register at or after a position, or may. */
  nextWriterOf(register: RegisterId, position: number): Step | null {
    return this.writeNear(register, position, 1)?.step ?? null
  }

  /** The last write before a position if `later` is 0, and the one after that if it is 1. */
  private writeNear(register: RegisterId, position: number, later: number): Write | undefined {
    const writes = this.writes.get(register) ?? NO_WRITES
    const nth = lastAtOrBefore(writes, position - 1, positionOf) + later
    return nth < 0 ? undefined : writes[nth]
  }
}

/** The history of a run: every step, and how each vector came about. */
export class Trace implements Tracer {
  /** The origin of each vector, by its id. Each comes after the origins of its inputs. */
  readonly origins: Origin[] = []
  private readonly warps = new Map<object, WarpTrace>()

  /**
   * If `keepsSteps` is false for a warp, the trace records only how its values were computed, and not its list of
   * steps, which is faster.
   */
  constructor(private readonly keepsSteps: (warp: Step['warp']) => boolean = () => true) {}

  of(warp: Step['warp']): WarpTrace {
    return remember(this.warps, warp, () => new WarpTrace(warp as Warp, this.origins, this.keepsSteps(warp)))
  }

  /** Gives how a vector came about, or null if it is a number in the code. */
  originOf({ id }: Vector): Origin | null {
    return id < 0 ? null : this.origins[id]!
  }
}
