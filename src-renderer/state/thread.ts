import { create } from 'zustand'
import type { LaneDetails } from '../../analysis/views/lane'
import type { WarpId } from '../../analysis/model/claims'
import type { WarpView } from '../../analysis/views/gpu-map'
import type { ViewedSpace } from '../../analysis/views/memory'
import type { Hex } from '../../parsers/bytes/hex'
import { recall, watchInputs } from '../engine/ask'
import { attempt, showTab } from './frame'

/** The thread of a dump that is being looked at. */
interface Thread {
  warp: WarpView | null
  lane: number
  /** Null for a lane that had exited. */
  state: LaneDetails | null
  /** The kernel argument that is pointed out. */
  argument: number | null
  /** What the memory view shows. Null follows the lane's faulting access. */
  memory: { space: ViewedSpace; address: Hex | null } | null
}

export const useThread = create<Thread>(() => ({ warp: null, lane: 0, state: null, argument: null, memory: null }))

let latestChoice = 0

/** With no lane given, the warp's first active one. */
export function chooseThread(warpId: WarpId, wanted: number | null): Promise<void> {
  return attempt(async () => {
    const choice = ++latestChoice
    const isCurrent = watchInputs()
    const warp = await recall('warp', warpId)
    const lane = wanted ?? (warp.lanes.find(({ isActive }) => isActive) ?? warp.lanes[0])?.lane ?? 0
    const state = warp.lanes.some((each) => each.lane === lane) ? await recall('lane', warpId, lane) : null
    if (choice === latestChoice && isCurrent()) useThread.setState({ warp, lane, state })
  })
}

/** Wraps round, and passes over lanes that have exited. */
export async function stepLane(by: number): Promise<void> {
  const { warp, lane } = useThread.getState()
  const lanes = warp?.lanes.map((each) => each.lane) ?? []
  const next = lanes.at((Math.max(lanes.indexOf(lane), 0) + by) % lanes.length)
  if (warp && next !== undefined) await chooseThread(warp.id, next)
}

export function showMemory(space: ViewedSpace, address: Hex | null): void {
  useThread.setState({ memory: { space, address } })
  showTab('memory')
}
