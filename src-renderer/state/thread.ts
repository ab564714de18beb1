import { create } from 'zustand'
import type { LaneDetails } from '../../analysis/views/lane'
import type { WarpId } from '../../analysis/model/claims'
import type { WarpView } from '../../analysis/views/gpu-map'
import type { MemoryRequest } from '../../analysis/views/memory'
import type { ThreadRef } from '../../analysis/views/recovered-runs'
import type { RunStep } from '../../analysis/views/run-steps'
import { recall, watchInputs } from '../engine/ask'
import { formatOfSize } from '../ui/numbers'
import { attempt, showTab } from './frame'
import { usePreferences } from './preferences'

export interface MemoryPlace extends Pick<MemoryRequest, 'space' | 'bank' | 'address'> {
  /** The size in bytes of the value that is pointed at, if that is known. */
  size?: number
}

/** The thread of a dump that is being looked at. */
interface Thread {
  warp: WarpView | null
  lane: number
  /** Null for a lane that had exited. */
  state: LaneDetails | null
  /** The index of the kernel argument that is highlighted. */
  argument: number | null
  /** What the memory view shows. If null, it shows the address of the lane's faulting access. */
  memory: MemoryPlace | null
  /** Where the user has stepped to in the lane's recovered run. */
  step: RunStep | null
  /** Counts how often a thread was chosen, so that views react even if the same thread is chosen again. */
  choices: number
}

export const useThread = create<Thread>(() => ({
  warp: null,
  lane: 0,
  state: null,
  argument: null,
  memory: null,
  step: null,
  choices: 0,
}))

let latestChoice = 0

/** Chooses a lane of a warp or, with no lane given, the warp's first active one. */
export function chooseThread(warpId: WarpId, wanted: number | null): Promise<void> {
  return attempt(async () => {
    const choice = ++latestChoice
    const isCurrent = watchInputs()
    const warp = await recall('warp', warpId)
    const lane = wanted ?? (warp.lanes.find(({ isActive }) => isActive) ?? warp.lanes[0])?.lane ?? 0
    const state = warp.lanes.some((each) => each.lane === lane) ? await recall('lane', warpId, lane) : null
    if (choice !== latestChoice || !isCurrent()) return
    useThread.setState(({ warp: before, argument, choices }) => ({
      warp,
      lane,
      state,
      step: null,
      argument: before?.id === warpId ? argument : null,
      choices: choices + 1,
    }))
  })
}

/** Chooses a later or an earlier lane. It wraps around, and skips lanes that have exited. */
export async function stepLane(by: number): Promise<void> {
  const { warp, lane } = useThread.getState()
  const lanes = warp?.lanes.map((each) => each.lane) ?? []
  const next = lanes.at((Math.max(lanes.indexOf(lane), 0) + by) % lanes.length)
  if (warp && next !== undefined) await chooseThread(warp.id, next)
}

/** Gives the thread of a fault, or the sample thread of a wait. Null unless that thread is in a dump. */
export function threadOf(holder: { warpId: WarpId | null; lane: number | null } | null | undefined): ThreadRef | null {
  return holder?.warpId ? { warpId: holder.warpId, lane: holder.lane ?? 0 } : null
}

/** Chooses a thread, and then calls `show`. If no thread is given, the current choice stays. */
export async function inThread(thread: ThreadRef | null | undefined, show: () => unknown): Promise<void> {
  if (thread) await chooseThread(thread.warpId, thread.lane)
  const { warp, lane } = useThread.getState()
  // The choice may have failed, or been superseded by a later one.
  if (!thread || (warp?.id === thread.warpId && lane === thread.lane)) await show()
}

export function showMemory(place: MemoryPlace): void {
  usePreferences.setState(({ memoryFormat }) => ({ memoryFormat: formatOfSize(memoryFormat, place.size) }))
  // A new object makes the view scroll back even if it already has this address.
  useThread.setState({ memory: { ...place } })
  showTab('memory')
}
