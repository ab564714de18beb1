import { signalsMbarrier, testsMbarrier } from '../../../isa/barriers'
import { effectsOf } from '../../../isa/effects'
import type { RegisterId } from '../../../isa/registers'
import { BlockRun } from '../../../machine/run/block-run'
import { Dependence } from '../../../machine/run/sources'
import type { Guide } from '../../../machine/run/warp-runner'
import { joined } from '../../../machine/run/words'
import { snapshotOf } from '../../../machine/snapshot'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isLoaded } from '../cause/origins'
import type { Waiter } from './block-waits'

const MOST_STEPS = 4000

/**
 * Whether some lanes are in the first wait on an mbarrier that they ever came to, having signalled none. Run from the
 * kernel's entry up to there, they must have the registers that the dump has: a later round would show in its counters.
 */
export function isInFirstWait(dump: OpenedDump, { lanes: [lane], polling, party: { point, loop } }: Waiter): boolean {
  if (!lane || !polling?.mbarrier || point?.sass.kind !== 'kernel' || !loop) return false
  const { sass } = point
  let [hasSignalled, position] = [false, -1]
  const guide: Guide = {
    goalOf: () => polling.index,
    skipped: () => (hasSignalled = true),
    arrive({ index, lanes }) {
      const instruction = sass.instructions[index]
      const { length } = run.runner.log.steps
      if (!instruction || position >= 0 || length > MOST_STEPS) return 0
      if ((lanes >>> lane.id) & 1 && testsMbarrier(instruction)) position = length
      else hasSignalled ||= signalsMbarrier(instruction)
      return testsMbarrier(instruction) ? 0 : lanes
    },
  }
  const run = new BlockRun(dump, lane, { sass, index: polling.index }, guide, null)
  const {
    runner,
    memory: { values },
  } = run
  const inLoop = new Set([...loop.indices].flatMap((index) => effectsOf(sass, index).writes))
  const snapshot = snapshotOf(dump, lane)
  function agrees(id: RegisterId): boolean {
    const [word, dumped] = [runner.log.before(position, id, lane!.id), snapshot.register(id)]
    if (inLoop.has(id) || dumped?.confidence !== 'recorded') return true
    const value = values.of(word)
    // A counter that starts at a loaded value does not show its round.
    return value === null
      ? !new Dependence({ values, stops: new Map() }, joined([word])).sources.some(isLoaded)
      : value === dumped.value
  }
  return (
    values.bounded(() => (runner.run(), position >= 0 && !hasSignalled && runner.log.written().every(agrees))) === true
  )
}
