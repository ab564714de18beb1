import { hex } from '../../../parsers/bytes/hex'
import { SURE } from '../../machine/executor/memory'
import type { LaunchPlan, MemoryPlace } from '../../model/reproducer'
import { Races } from '../../verify/evidence/races'
import type { KernelPair } from '../../verify/kernel-pair'
import { compare } from '../../verify/running/compare'
import { play } from '../../verify/running/conduct'
import type { Counterexample } from '../../verify/trials'

const MOST_OTHER_WORDS = 256
const OTHER_GARBAGE = [1, 2, 3]

/** True if the SASS is right as long as the lanes of a warp keep together. Which lanes go wrong is then up to the GPU. */
export function restsOnDivergence(pair: KernelPair, { world, playing }: Counterexample): boolean {
  const { mostSteps, schedule } = playing
  const ptx = play(pair.ptxLaunch(world.shape), world, { mostSteps, schedule })
  const together = play(pair.sassLaunch(world.shape), world, { ...playing, keepsApart: false })
  return compare(ptx, together, false).differences.length === 0
}

/** The words that the PTX defines, among those that one of its instructions writes. */
function wordsWrittenBy(pair: KernelPair, { world, playing }: Counterexample, index: number): [number, number][] {
  const races = new Races()
  const watch = races.watch.bind(races)
  const ptx = play(pair.ptxLaunch(world.shape), world, { mostSteps: playing.mostSteps, watch })
  return ptx.writes.words().flatMap((address): [number, number][] => {
    const deed = ptx.writes.at(address)!
    const word = ptx.memory.read(address, 4) >>> 0
    const isDefined = ptx.memory.state === SURE && ptx.isSteady(deed) && !races.isContested(ptx.memory, address)
    return deed.step.index === index && isDefined ? [[address, word]] : []
  })
}

/** What the script of a witness reads back from the GPU, and what it should find. */
export function resultOf(
  pair: KernelPair,
  counterexample: Counterexample,
  placeAt: (address: number) => MemoryPlace,
): LaunchPlan['result'] {
  const { world, playing, difference, isMadeUp } = counterexample
  if (difference.kind !== 'value') return null
  const { address, size, expected, got, inPtx } = difference
  if (isMadeUp) return { ...placeAt(address), size, expected: null, predicted: null }

  // A wrong value that rests on garbage, an approximation or the timing of lanes will be another one on a GPU.
  const isTimed = restsOnDivergence(pair, counterexample)
  const isForeseen =
    !isTimed &&
    OTHER_GARBAGE.every((more) => {
      const { memory } = play(pair.sassLaunch(world.shape), world, { ...playing, garbage: playing.garbage! + more })
      return memory.read(address, size) >>> 0 === got && memory.state === SURE
    })
  const others = isTimed && inPtx ? wordsWrittenBy(pair, counterexample, inPtx.step.index) : []
  return {
    ...placeAt(address),
    size,
    expected: hex(expected),
    predicted: isForeseen ? hex(got) : null,
    others: others.slice(0, MOST_OTHER_WORDS).map(([at, word]) => ({ ...placeAt(at), size: 4, expected: hex(word) })),
  }
}
