import type { CudaDump } from '../../../../parsers/cuda-core/dump'
import type { Grid } from '../../../../parsers/cuda-core/launches'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { remember } from '../../../../parsers/lazy'
import { gridOf } from '../../../workspace/opened-dump'

/** The threads of one launch that stand at one PC. */
export interface ThreadGroup {
  grid: Grid | null
  sample: Lane
  threads: number
  warps: number
  /** How many of the threads are in a warp that has lanes at another PC too. */
  diverged: number
  /** The blocks that have such threads, each by a number that is unique in the dump, with one of those threads. */
  blocks: Map<number, Lane>
}

function emptyGroup(grid: Grid | null, sample: Lane): ThreadGroup {
  return { grid, sample, threads: 0, warps: 0, diverged: 0, blocks: new Map() }
}

export function groupThreads(dump: CudaDump, onProgress: (done: number, total: number) => void): ThreadGroup[] {
  const groups = new Map<Grid | null, Map<bigint, ThreadGroup>>()
  const sms = dump.devices.flatMap((device) => device.sms())
  let blockNumber = 0
  for (const [done, sm] of sms.entries()) {
    onProgress(done, sms.length)
    for (const block of sm.blocks()) {
      blockNumber++
      const grid = sm.device.grid(block.gridId)
      const byPc = remember(groups, grid, () => new Map<bigint, ThreadGroup>())
      for (const warp of block.warps()) {
        const lanesByGroup = new Map<ThreadGroup, number>()
        let group: ThreadGroup | undefined
        for (const lane of warp.lanes()) {
          if (group?.sample.pc !== lane.pc) group = remember(byPc, lane.pc, () => emptyGroup(grid, lane))
          if (!lanesByGroup.has(group) && !group.blocks.has(blockNumber)) group.blocks.set(blockNumber, lane)
          lanesByGroup.set(group, (lanesByGroup.get(group) ?? 0) + 1)
        }
        for (const [each, lanes] of lanesByGroup) {
          each.threads += lanes
          each.warps++
          if (lanesByGroup.size > 1) each.diverged += lanes
        }
      }
    }
  }
  return [...groups.values()].flatMap((byPc) => [...byPc.values()])
}

/** Gives a key that the threads of one group share, and no others have. */
export const groupKey = ({ warp, pc }: Lane): string => `${warp.device.row.index} ${gridOf(warp)?.id} ${pc}`
