import { indexAtOffset } from '../../../parsers/sass/instruction'
import type { SourceFrame } from '../../../parsers/sass/model'
import { holds } from '../../history/buffers'
import type { History } from '../../history/history'
import type { Rerun, Stray } from '../../history/rerun'
import { WARP_SIZE } from '../../isa/abi'
import { programOf } from '../../machine/dump/arguments/program'
import { type Guide, GuidedRun } from '../../machine/dump/guided-run'
import { addressAt, pointOf } from '../../machine/dump/recovery'
import type { Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import { numberIn } from '../../machine/launch'
import type { Quantity } from '../../machine/trace/trace'
import type { Argument } from '../../model/arguments'
import { newCause } from '../../model/causes'
import { fact } from '../../model/facts'
import { isLibraryPath } from '../../model/host-frames'
import { cellOf, evidenceFor, type Found } from '../cuda/cause/found'
import { isLoaded, Origins } from '../cuda/cause/origins'
import { readingOf } from '../cuda/cause/readings'
import { placeOf } from './story'

/**
 * Finds the loaded index that sends an access out of its buffer, by replaying the thread with a trace. It is the only
 * loaded value that would bring the address back in bounds if it were 0. Null if no value, or more than one, does that.
 */
export function strayIndex(history: History, rerun: Rerun, stray: Stray, all: Argument[]): Found | null {
  const { sass, launch, space, fn } = rerun
  const [index, thread] = [indexAtOffset(sass, stray.offset), numberIn(launch.block, stray.thread)]
  const lane = thread % WARP_SIZE
  let address: Quantity | undefined
  const guide: Guide = {
    goalOf: () => index,
    arrive: (_, __, lanes) => (address ? 0 : lanes),
    executed(step: Step) {
      for (const access of step.index === index && hasLane(step.executing, lane) ? step.action!.accesses : [])
        if (step.addressOf(access, lane) === stray.address) address = addressAt(step, access, lane)
    },
  }
  const setting = { sass, launch, space, block: stray.block }
  const run = GuidedRun.fromEntry(setting, thread, guide, { guesses: false, hasBlock: false }, index)
  if (!address) return null

  const dependence = run.recovery.plainDependence(address)
  const [source, other] = dependence.sources.filter(
    (each) => isLoaded(each) && holds(stray.pointer.owner.buffer, dependence.given([each, 0n])),
  )
  const bits = source && !other ? dependence.valueOf(source) : null
  if (bits === null || source?.leaf.kind !== 'memory') return null
  const origin = new Origins(programOf(history.workspace, fn, all), run.recovery, lane).of(source)
  const subject = { place: origin.place, value: readingOf(dependence, origin, bits).text }
  const reach = {
    direction: stray.direction,
    space: 'global' as const,
    array: placeOf(stray.pointer, all),
    distance: stray.address - stray.pointer.address,
  }
  const ownLine = (offset: number): SourceFrame | undefined =>
    fn.frames(offset).find(({ file }) => file !== null && !isLibraryPath(file))
  const [loaded, used] = [sass.instructions[pointOf(source.leaf.load.step).index]!.offset, stray.offset].map(ownLine)
  return {
    cause: newCause('index', 'suspected', origin.place, { value: subject.value }),
    badValue: cellOf(source),
    facts: [
      fact('badIndex', 'suspected', { ...subject, ...reach }, evidenceFor(origin.place)),
      ...(loaded && loaded.line !== used?.line ? [fact('readAt', 'suspected', { frame: loaded })] : []),
    ],
    gaps: [],
  }
}
