import { signalsMbarrier, testsMbarrier } from '../../../isa/barriers'
import { effectsOf } from '../../../isa/effects'
import { REGISTER_COUNT, type RegisterId } from '../../../isa/registers'
import { type Guide, GuidedRun, settingOf } from '../../../machine/dump/guided-run'
import { registersOf, threadNumber } from '../../../machine/dump/snapshot'
import { hasLane } from '../../../machine/executor/vector'
import { inLane } from '../../../machine/trace/trace'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isLoaded } from '../cause/origins'
import type { Waiter } from './waiter'

const MOST_STEPS = 4000

/**
 * Says whether some lanes are in their first ever wait on an mbarrier, and have signalled none. If so, a run from the
 * kernel's entry up to that wait gives the registers that the dump has. A later round would show in the loop's
 * counters.
 */
export function isInFirstWait(dump: OpenedDump, { lanes: [lane], polling, party: { point, loop } }: Waiter): boolean {
  if (!lane || !polling?.mbarrier || point?.sass.kind !== 'kernel' || !loop) return false
  const { sass } = point
  let [hasSignalled, position] = [false, -1]
  const guide: Guide = {
    goalOf: () => polling.index,
    skipped: () => (hasSignalled = true),
    arrive({ warp: { steps: length } }, index, lanes) {
      const instruction = sass.instructions[index]
      if (!instruction || position >= 0 || length > MOST_STEPS) return 0
      if (hasLane(lanes, lane.id) && testsMbarrier(instruction)) position = length
      else hasSignalled ||= signalsMbarrier(instruction)
      return testsMbarrier(instruction) ? 0 : lanes
    },
  }
  const manner = { guesses: false, hasBlock: false }
  const setting = settingOf(dump, lane.warp, sass)
  const { recovery } = GuidedRun.fromEntry(setting, threadNumber(lane), guide, manner, polling.index)
  const inLoop = new Set([...loop.indices].flatMap((index) => effectsOf(sass, index).writes))
  function agrees(id: RegisterId): boolean {
    const [vector, dumped] = [recovery.log.before(position, id), id < REGISTER_COUNT ? registersOf(lane!)(id) : null]
    if (inLoop.has(id) || dumped?.confidence !== 'recorded') return true
    // A counter that starts at a loaded value does not show its round.
    if (hasLane(vector.unknown, lane!.id))
      return !recovery.plainDependence(inLane(lane!.id, vector)).sources.some(isLoaded)
    return vector.valueIn(lane!.id) === dumped.value
  }
  return position >= 0 && !hasSignalled && recovery.log.written().every(agrees)
}
