import type { Dim3, Lane, Warp } from '../../../parsers/cuda-core/threads'
import { lazy } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { WARP_SIZE } from '../../isa/abi'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'
import type { CodePoint } from '../history'
import type { Replay } from '../replay'
import { laneSpecial, snapshotOf } from '../snapshot'
import type { LaneSnapshot } from '../values'
import { BlockMemory } from './block-memory'
import { WarpLog } from './warp-log'
import { type Guide, WarpRunner } from './warp-runner'

/** A kernel's block, run again from its entry. One warp is of interest; the others run only when it reads their stores. */
export class BlockRun {
  readonly memory: BlockMemory
  readonly runner: WarpRunner

  constructor(dump: OpenedDump, lane: Lane, focus: CodePoint, guide: Guide, replay: Replay | null) {
    const { warp } = lane
    const snapshot = snapshotOf(dump, lane)
    const memory = (this.memory = memoryFor(warp, snapshot, focus.sass, replay))
    const [width, height, depth] = gridOf(warp)!.blockSize
    const threads = width * height * depth
    const start = (nth: number, own: Guide): WarpRunner => {
      const count = Math.min(WARP_SIZE, threads - nth * WARP_SIZE)
      return new WarpRunner(
        logFor(memory, snapshot, warp, nth, null),
        focus.sass,
        (-1 >>> (WARP_SIZE - count)) | 0,
        memory.values,
        own,
      )
    }
    const own = warpNumber(lane)
    this.runner = start(own, guide)
    const others = lazy(() =>
      Array.from({ length: Math.ceil(threads / WARP_SIZE) }, (_, nth) =>
        nth === own ? this.runner : start(nth, { goalOf: () => focus.index, guesses: guide.guesses }),
      ),
    )
    let reached = -1
    memory.others = (epoch) => {
      // All go through one epoch before any starts the next, so that none has to wait for another.
      while (reached < epoch) {
        const next = ++reached
        for (const runner of others()) if (runner !== this.runner) runner.run(next)
      }
      return others().map(({ log }) => log)
    }
  }
}

/** Among the warps of its block. */
export function warpNumber({ thread: [x, y, z], warp }: Lane): number {
  const [width = 0, height = 0] = gridOf(warp)?.blockSize ?? []
  return Math.floor((x + width * (y + height * z)) / WARP_SIZE)
}

export function memoryFor(
  warp: Warp,
  snapshot: LaneSnapshot,
  kernel: SassFunction,
  replay: Replay | null,
): BlockMemory {
  return new BlockMemory(warp, snapshot, kernel.parameters ?? [], (bank, offset) => {
    const known = replay?.before(0).constant(bank, offset)
    return known && known.confidence !== 'suspected' ? known.value : null
  })
}

/** The log of a block's `nth` warp. Its lanes need not be in the dump any more. */
export function logFor(
  memory: BlockMemory,
  snapshot: LaneSnapshot,
  warp: Warp,
  nth: number,
  faulting: CodePoint | null,
): WarpLog {
  const [width = 1, height = 1] = gridOf(warp)?.blockSize ?? []
  function specialOf(name: string, lane: number): number | null {
    const thread = nth * WARP_SIZE + lane
    const index: Dim3 = [thread % width, Math.floor(thread / width) % height, Math.floor(thread / width / height)]
    return laneSpecial(name, lane, index) ?? snapshot.special(name)?.value ?? null
  }
  return new WarpLog(memory, specialOf, faulting)
}
