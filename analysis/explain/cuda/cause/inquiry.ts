import type { Warp } from '../../../../parsers/cuda-core/threads'
import { addressBits } from '../../../machine/addresses'
import { Dependence, type Source } from '../../../machine/run/sources'
import { lanesIn, type Step } from '../../../machine/run/words'
import type { Cause, ValuePlace } from '../../../model/causes'
import type { Evidence } from '../../../model/claims'
import type { Told } from '../../../model/facts'
import type { Reach, Subject } from '../../../model/facts/causes'
import type { CodeFunction } from '../../../workspace/code/catalog'
import type { Scene } from '../fault/judge'
import { formulaOf } from './formula'
import type { Origin, Origins } from './origins'
import { readingOf } from './readings'

const MOST_SOURCES = 24

/** What the dump says of a bad access, apart from the run that is being looked at. */
export interface Circumstances extends Scene {
  warp: Warp
  kernel: CodeFunction | null
  /** Those among its arguments. */
  pointers: bigint[]
  /** True if so many warps faulted here that they hardly can each have a bad index of their own. */
  isWidespread: boolean
  /** False if the lane that is looked at only stands for its warp. */
  isCulpritKnown: boolean
}

/** One lane's bad address in one run, taken apart. */
export class Inquiry {
  readonly dependence: Dependence
  readonly address: bigint | null
  /** Null for shared and local memory, and where no pointer stands out. */
  readonly base: Origin | null
  /** The base's place and value. They can be known from the code where the run has lost the base itself. */
  readonly array: ValuePlace | null
  readonly start: bigint | null
  /** The sources other than the base. */
  readonly others: Origin[]

  constructor(
    readonly scene: Circumstances,
    readonly origins: Origins,
    readonly step: Step,
  ) {
    const dependence = (this.dependence = origins.dependence(step.log.address(step, scene.access, origins.lane)))
    const base = origins.baseOf(dependence)
    this.address = dependence.quantity(origins.recovery.values)
    this.base = base && origins.of(base)
    const inCode = this.base?.place ? null : origins.pointerInCode(step, scene.access)
    this.array = this.base?.place ?? inCode?.place ?? null
    this.start = inCode ? inCode.start : base && dependence.valueOf(base)
    this.others = dependence.sources
      .filter((source) => source !== base)
      .slice(0, MOST_SOURCES)
      .map((source) => origins.of(source))
  }

  get distance(): bigint | null {
    return this.address === null || this.start === null ? null : BigInt.asIntN(64, this.address - this.start)
  }

  get reach(): Reach {
    const { direction, space } = this.scene.access
    return { direction, space, array: this.array, distance: this.distance }
  }

  subject(origin: Origin, dependence = this.dependence): Subject {
    const bits = dependence.valueOf(origin.source)
    return { place: origin.place, value: bits === null ? null : readingOf(dependence, origin, bits).text }
  }

  /** How far a source moves the address from where it would be with `instead`. */
  shareOf(source: Source, instead = 0n): bigint | null {
    const { dependence } = this
    const value = dependence.valueOf(source)
    if (value === null) return null
    // A size of the launch that the dump lacks is at least 1.
    const sizes = this.others.filter(
      (each) => each.source.leaf.kind === 'constant' && dependence.valueOf(each.source) === null,
    )
    const at = (tried: bigint): bigint | null =>
      dependence.given(...sizes.map((each): [Source, bigint] => [each.source, 1n]), [source, tried])
    const [real, other] = [at(value), at(instead)]
    return real === null || other === null ? null : BigInt.asIntN(addressBits(this.scene.access), real - other)
  }

  /** Whether a source is the same in all threads: an argument, or loaded from a place that no thread's index leads to. */
  isCommon({ leaf }: Source): boolean {
    if (leaf.kind !== 'memory') return leaf.kind === 'constant'
    const { step, use, lane } = leaf.load
    return new Dependence(this.origins.recovery, step.log.address(step, use, lane)).sources.every((each) =>
      this.isCommon(each),
    )
  }

  /** Whether lanes from all over the warp have their address from a source. */
  isWarpWide({ words }: Source): boolean {
    const { step, scene, origins } = this
    const lanes = lanesIn(step.lanes)
    return [lanes[0]!, lanes[lanes.length >> 1]!, lanes.at(-1)!].every((lane) =>
      new Dependence(origins.recovery, step.log.address(step, scene.access, lane)).words.includes(words[0]!),
    )
  }

  formula(guilty: Origin | null): string | null {
    return this.base && formulaOf(this.dependence, this.base, this.others, guilty, this.scene.access.size)
  }
}

/** A cause with what is to be said of it. */
export interface Found extends Told {
  cause: Cause | null
}

export function evidenceFor(place: ValuePlace | null): Evidence | null {
  return place && place.argument !== null ? { kind: 'argument', index: place.argument } : null
}
