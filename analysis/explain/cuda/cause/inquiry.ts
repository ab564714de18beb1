import type { Lane } from '../../../../parsers/cuda-core/threads'
import { magnitude } from '../../../../parsers/sorted'
import { addressBits, instructionOf } from '../../../isa/address-terms'
import type { Access } from '../../../isa/values/value'
import type { AddressSpace } from '../../../machine/address-space'
import { wholeAddress } from '../../../machine/dump/addresses'
import { accessAt, addressAt, pointOf } from '../../../machine/dump/recovery'
import { resolveGeneric } from '../../../machine/dump/snapshot'
import type { Step } from '../../../machine/executor/step'
import { hasLane, lanesIn } from '../../../machine/executor/vector'
import type { Change, Dependence, Source } from '../../../machine/trace/dependence'
import type { ValuePlace } from '../../../model/causes'
import type { Confidence } from '../../../model/claims'
import type { GuiltyInstruction, Reach, Subject } from '../../../model/facts/causes'
import type { Dim3 } from '../../../model/faults'
import { sourcePlace } from '../../../model/format'
import { isLibraryPath } from '../../../model/host-frames'
import { judgeAddress, type Scene } from '../fault/judge'
import { FAR } from '../fault/outliers'
import { formulaOf } from './formula'
import type { Origin, Origins } from './origins'
import { readingOf } from './readings'

const MOST_SOURCES = 24

/** What the dump says of a bad access, apart from the run that is being looked at. */
export interface Circumstances extends Scene {
  lane: Lane
  space: AddressSpace
  grid: Dim3 | null
  /** True if so many warps faulted here that they can hardly each have a bad index of their own. */
  isWidespread: boolean
  /** False if the lane that is looked at is not known to have faulted, and only stands for its warp. */
  isCulpritKnown: boolean
}

/** One lane's bad address in one run, taken apart. */
export class Inquiry {
  readonly access: Access
  readonly dependence: Dependence
  readonly address: bigint | null
  /** The pointer that the address is made from. Null for shared and local memory, and where no pointer stands out. */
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
    this.access = accessAt(step, scene.access)
    const dependence = (this.dependence = origins.recovery.dependence(addressAt(step, this.access, origins.lane)))
    const base = origins.baseOf(dependence)
    this.address = dependence.value
    this.base = base && origins.of(base)
    // Code that chooses between a parameter and shared memory shows only the parameter, so the run must not have ruled that out.
    const isWithoutPointer =
      !base && scene.access.space === 'generic' && dependence.sources.every(({ leaf }) => leaf.kind !== 'lost')
    const inCode = this.base?.place || isWithoutPointer ? null : origins.pointerInCode(step, scene.access.space)
    this.array = this.base?.place ?? inCode?.place ?? null
    this.start = inCode ? inCode.value : base && dependence.valueOf(base)
    this.others = dependence.sources
      .filter((source) => source !== base)
      .slice(0, MOST_SOURCES)
      .map((source) => origins.of(source))
  }

  get distance(): bigint | null {
    return this.address === null || this.start === null ? null : BigInt.asIntN(64, this.address - this.start)
  }

  /** Lists the lane's earlier executions of this access, as far as the run has them. */
  get earlier(): Step[] {
    const { recovery, lane } = this.origins
    return recovery.executions.filter(
      (each) => each.position < this.step.position && hasLane(each.lanesOf(this.access), lane),
    )
  }

  /**
   * Whether a loop walked the address out of bounds: the lane executed this access repeatedly, and at least half of the
   * final offset was added after the first execution.
   */
  get isMovedByLoop(): boolean {
    const { earlier, address, distance } = this
    const first = earlier.length > 1 ? earlier[0]!.addressOf(this.access, this.origins.lane) : null
    return first !== null && distance !== null && 2n * magnitude(address! - first) >= magnitude(distance)
  }

  get reach(): Reach {
    const { direction, space } = this.scene.access
    // For shared or local memory, only the base of the whole space is known, not the start of the array. So no distance
    // from the array's start is reported.
    const { inWindow } = this
    return { direction, space: inWindow?.space ?? space, array: this.array, distance: inWindow ? null : this.distance }
  }

  /**
   * For an access to shared or local memory, gives that space and the offset in it. Null for global memory. A generic
   * address is classified by its base pointer, so an overrun of a shared array still counts as shared even if it has
   * left the shared window.
   */
  get inWindow(): { space: 'shared' | 'local'; address: bigint | null } | null {
    const { start, address, scene } = this
    const { space } = scene.access
    if (space !== 'generic') return space === 'global' ? null : { space, address }
    const anchor = start ?? address
    const placed = anchor === null ? null : resolveGeneric(scene.lane.warp, anchor)
    // If the base pointer comes from a kernel argument, it points to global memory, since the host cannot pass a
    // pointer to shared or local memory.
    if (!placed || placed.space === 'global' || (start !== null && this.array !== null)) return null
    return { space: placed.space, address: address === null ? null : address - anchor! + placed.address }
  }

  /** Whether the run has followed every source back to an argument, a coordinate or an array. */
  get isTraced(): boolean {
    const isNamed = ({ source, place }: Origin): boolean =>
      place !== null || source.leaf.kind === 'constant' || source.leaf.kind === 'special'
    return this.others.every(isNamed) && (!this.base || isNamed(this.base))
  }

  subject(origin: Origin, dependence = this.dependence): Subject {
    const bits = dependence.valueOf(origin.source)
    return { place: origin.place, value: bits === null ? null : readingOf(dependence, origin, bits).text }
  }

  /**
   * Computes the address with some sources changed. An unknown constant is taken as 1, since most are sizes of the
   * launch.
   */
  addressWith(...changes: Change[]): bigint {
    const { dependence } = this
    const sizes = this.others.filter(
      ({ source }) => source.leaf.kind === 'constant' && dependence.valueOf(source) === null,
    )
    return dependence.given(...sizes.map((each): Change => [each.source, 1n]), ...changes)
  }

  /** Gives how far a source moves the address from where it would be if the source were `instead`. */
  shareOf(source: Source, instead = 0n): bigint | null {
    const value = this.dependence.valueOf(source)
    if (value === null) return null
    return BigInt.asIntN(
      addressBits(this.scene.access),
      this.addressWith([source, value]) - this.addressWith([source, instead]),
    )
  }

  /**
   * Says whether the fault would go away with another address. If the dump does not say what is mapped, an address
   * counts as sound only if it lies near its pointer while the bad one lies far from it, or below it.
   */
  isSound(address: bigint): boolean {
    const judgement = judgeAddress(this.scene, this.scene.lane, wholeAddress(address))
    if (judgement && !(judgement.isBad && this.scene.lacksMemory)) return !judgement.isBad
    const { start, distance } = this
    // A dump without stacks still shows an address that has left the local window.
    if (this.scene.access.space === 'local')
      return judgeAddress(this.scene, this.scene.lane, wholeAddress(this.address ?? address))?.isBad === true
    return (
      distance !== null &&
      magnitude(address - start!) < FAR / 4n &&
      (magnitude(distance) >= FAR || (distance < 0n && address >= start!))
    )
  }

  /**
   * Checks a proposed cause. The cause is derived only if running the lane's instructions on these values gives the
   * lane's address, the registers allow no other value for the guilty source, and `mended`, the address with a sound
   * value, would not fault.
   */
  confirm(guilty: Origin | null, mended: bigint | null): Confidence {
    const { dependence } = this
    const isBorneOut = !guilty || (guilty.isPlaceSure && guilty.source.terms.every(({ isSure }) => isSure))
    const isRun = dependence.isSure && dependence.isReproduced && !dependence.restsOnGuess
    return isBorneOut && isRun && (mended === null || this.isSound(mended)) ? 'derived' : 'suspected'
  }

  /** Whether a source is the same in all threads: an argument, or loaded from a place that no thread's index leads to. */
  isCommon({ leaf }: Source, depth = 0): boolean {
    if (leaf.kind !== 'memory' || depth > MOST_SOURCES) return leaf.kind === 'constant'
    return this.origins.recovery
      .plainDependence(leaf.load.start)
      .sources.every((each) => this.isCommon(each, depth + 1))
  }

  /** Says whether the first, the middle and the last lane of the warp all have their addresses from one source. */
  isWarpWide({ terms }: Source): boolean {
    const { step, access, origins } = this
    const lanes = lanesIn(step.lanes)
    return [lanes[0]!, lanes[lanes.length >> 1]!, lanes.at(-1)!].every((lane) =>
      origins.recovery.plainDependence(addressAt(step, access, lane)).slice.find(terms[0]!.key),
    )
  }

  guiltyInstruction(step: Step): GuiltyInstruction {
    const point = pointOf(step)
    const { offset, text } = instructionOf(point)
    const { kernel } = this.origins.program
    const fn =
      kernel?.name === point.sass.name
        ? kernel
        : kernel?.module.functions().find(({ name }) => name === point.sass.name)
    const frame = fn?.frames(offset).find(({ file }) => file !== null && !isLibraryPath(file))
    const isElsewhere = point.sass.name !== pointOf(this.step).sass.name
    return { offset, text, source: frame ? sourcePlace(frame) : null, isElsewhere }
  }

  formula(guilty: Origin | null): string | null {
    return this.base && formulaOf(this.dependence, this.base, this.others, guilty, this.scene.access.size)
  }
}
