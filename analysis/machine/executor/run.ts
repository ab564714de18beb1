import { remember } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { Dim3 } from '../../model/faults'
import type { AddressSpace } from '../address-space'
import { type Launch, pointIn, volumeOf } from '../launch'
import { Barrier } from './barrier'
import { Block, Device, type OnChipContents } from './block'
import { type Observer, Scheduler } from './scheduler'
import type { Vector } from './vector'
import { constantKey, type Tracer, Warp, type WarpSetting } from './warp'

export interface RunOptions {
  observer?: Observer
  /** Without a tracer, the run keeps no history. */
  tracer?: Tracer
  /** True if threads outside the run can write global memory. */
  hasCompany?: boolean
  onChip?: OnChipContents
  /**
   * How many steps a warp runs before the next has its turn. A warp that polls uses up its whole turn, so a short one
   * saves steps there.
   */
  turn?: number
}

/**
 * How a run ended. It is `stuck` if lanes are left and all of them wait. `steps` and `memory` name the limit that it
 * reached.
 */
export type Ending = 'ended' | 'stuck' | 'steps' | 'memory'

/** How long a warp runs before the next has its turn. */
const TURN = 2000
/** A run may touch this many pages of memory, each of which takes a kilobyte. */
const MOST_PAGES = 1 << 17

/** The executor. It runs some blocks of a launch over one global memory, with unknown values allowed. */
export class Run {
  readonly device: Device
  /** There is a scheduler for each warp that has been started, until the whole run has ended. */
  schedulers: Scheduler[] = []
  /** How many instructions all the warps together have executed so far. */
  steps = 0
  private readonly setting: WarpSetting
  private readonly barriers = new Map<object, Map<number, Barrier>>()

  constructor(
    readonly launch: Launch,
    space: AddressSpace,
    private readonly options: RunOptions = {},
  ) {
    this.device = new Device(launch, space, options.onChip)
    this.setting = { tracer: options.tracer ?? null, hasCompany: options.hasCompany ?? false, constants: new Map() }
  }

  /** Puts all warps of a block at the kernel's entry, and with `hasCluster` those of the other blocks of its cluster. */
  startBlock(index: Dim3, hasCluster = true): Scheduler[] {
    const { cluster: size, block: shape } = this.launch
    const corner = index.map((each, axis) => each - (each % size[axis]!))
    const peers = Array.from(
      { length: volumeOf(size) },
      (_, rank) => pointIn(size, rank).map((each, axis) => each + corner[axis]!) as Dim3,
    )
    const cluster: Block[] = []
    return (hasCluster ? peers : [index]).flatMap((each) => {
      const block = new Block(this.device, each, cluster, true)
      return Array.from({ length: Math.ceil(volumeOf(shape) / WARP_SIZE) }, (_, number) => this.start(block, number))
    })
  }

  /**
   * Puts one warp at the entry, without the rest of its block. Barriers do not hold the warp, and what the others would
   * have written is unknown.
   */
  startWarp(index: Dim3, number: number): Scheduler {
    return this.start(new Block(this.device, index, [], false), number)
  }

  /** Adds a warp whose lanes stand nowhere yet. The caller sends them where they are to start. */
  addWarp(block: Block, number: number, lanes: number): Scheduler {
    const warp = new Warp(block, number, lanes, this.setting)
    const barrierAt = (scope: 'block' | 'cluster', id: number): Barrier => {
      const isMember = (other: Warp): boolean =>
        scope === 'block' ? other.block === block : other.block.cluster === block.cluster
      const members = (): Warp[] => this.schedulers.map((each) => each.warp).filter(isMember)
      const own = remember(this.barriers, scope === 'block' ? block : block.cluster, () => new Map<number, Barrier>())
      return remember(own, id, () => new Barrier(members))
    }
    const scheduler = new Scheduler(warp, this.launch.program, barrierAt, this.options.observer ?? { skims: true })
    this.schedulers.push(scheduler)
    return scheduler
  }

  /** Runs the warps in turn, for at most so many more steps. */
  finish(mostSteps: number): Ending {
    for (const limit = this.steps + mostSteps; this.schedulers.some(({ warp }) => warp.live !== 0);) {
      const before = this.steps
      for (const scheduler of this.schedulers)
        this.steps += scheduler.run(Math.min(this.options.turn ?? TURN, limit - this.steps))
      const hasOpened = this.allBarriers().filter((barrier) => barrier.update()).length > 0
      if (this.device.usage.pages > MOST_PAGES) return 'memory'
      if (this.steps >= limit) return 'steps'
      if (this.steps === before && !hasOpened) return 'stuck'
    }
    this.schedulers = []
    this.barriers.clear()
    return 'ended'
  }

  /**
   * Lets every waiting lane go on. A run needs that if it has passed over some code, and its warps are therefore out of
   * step.
   */
  releaseAll(): void {
    for (const barrier of this.allBarriers()) barrier.open(false)
    for (const { warp, awaited } of this.schedulers) {
      warp.block.shared.doubt()
      awaited.fill(0)
    }
  }

  /** Gives the vector of a constant that the run has read. */
  constantAt(bank: number, offset: number): Vector | undefined {
    return this.setting.constants.get(constantKey(bank, offset))
  }

  private allBarriers(): Barrier[] {
    return [...this.barriers.values()].flatMap((each) => [...each.values()])
  }

  private start(block: Block, number: number): Scheduler {
    const threads = Math.min(WARP_SIZE, volumeOf(this.launch.block) - number * WARP_SIZE)
    const scheduler = this.addWarp(block, number, (-1 >>> (WARP_SIZE - threads)) | 0)
    scheduler.send(0, scheduler.warp.live)
    return scheduler
  }
}
