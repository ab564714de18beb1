import { viewOf } from '../../../parsers/bytes/cursor'
import { lowestLane } from '../../isa/values/words'
import type { Step } from '../../machine/executor/step'
import { lanesIn } from '../../machine/executor/vector'
import { Slice, type Term } from '../../machine/trace/slice'
import { Trace } from '../../machine/trace/trace'
import { Trial } from '../../machine/trace/trial'
import type { KernelPair } from '../kernel-pair'
import { play } from '../running/conduct'
import { EDGE_WORDS, FILLINGS, mix } from './data'
import { type Scenario, worldOf } from './scenario'
import type { Survey } from './survey'

// To reach new code, a launch is run again with a trace, and other values are tried for the inputs of a decision.

const MOST_SOURCES = 8
const MOST_TERMS = 600
/** How many of the operations nearest to a decision are taken for its comparison. */
const NEAREST_OPERATIONS = 6
const GUESSES = 12

/** A word of a scenario that can be changed: a parameter's, or one in global memory. */
function isFree({ leaf, value }: Term, pair: KernelPair, { pointers }: Survey): boolean {
  if (!leaf || value === null) return false
  if (leaf.kind === 'memory') return leaf.load.value.kind === 'load' && (leaf.load.address ?? 0n) >> 32n > 0n
  const offset = leaf.kind === 'constant' && leaf.bank === 0 ? leaf.offset - pair.parametersOffset : -1
  return offset >= 0 && !pointers.has(offset - (offset % 8))
}

/** What the compared values are, and how far apart. The small ones come first, since a large count makes a long run. */
function candidatesFor(source: Term, terms: readonly Term[], { constants }: Survey): number[] {
  const compared = terms
    .filter(({ operation, inputs }) => operation && inputs.length > 1)
    .slice(-NEAREST_OPERATIONS)
    .map(({ inputs }) => inputs.map(({ value }) => value ?? 0))
  const gaps = compared.map((values) => values[1]! - values[values.length > 3 ? 3 : 0]!)
  const near = [...compared.flat(), ...gaps.flatMap((gap) => [1, -1, 2, 4, 16].map((by) => source.value! + by * gap))]
  const guesses = Array.from({ length: GUESSES }, (_, nth) =>
    FILLINGS[nth % 2 ? 'floats' : 'mixed'](mix(source.at, nth), false, constants),
  )
  const all = [...near.flatMap((value) => [value, value + 1, value - 1]), ...EDGE_WORDS, 512, 4096, ...guesses]
  return [...new Set(all.map((value) => value >>> 0))].sort((a, b) => a - b)
}

function changed(
  scenario: Scenario,
  pair: KernelPair,
  { leaf }: Term,
  word: number,
  current: (address: number) => number,
): Scenario {
  if (leaf?.kind === 'memory') {
    const address = Number(leaf.load.address)
    const [first, shift] = [address - (address % 4), 8 * (address % 4)]
    const mask = (-1 >>> (32 - 8 * leaf.load.size)) << shift
    return {
      ...scenario,
      cells: new Map(scenario.cells).set(first, (current(first) & ~mask) | ((word << shift) & mask)),
    }
  }
  const parameters = scenario.parameters.slice()
  const offset = leaf?.kind === 'constant' ? leaf.offset - pair.parametersOffset : 0
  parameters.set(
    new Uint8Array(Uint32Array.of(word).buffer, 0, Math.max(0, Math.min(4, parameters.length - offset))),
    Math.min(offset, parameters.length),
  )
  return { ...scenario, parameters }
}

/** Variants of a scenario in each of which one of some decisions goes the other way, with the steps that finding them took. */
export function steer(
  pair: KernelPair,
  survey: Survey,
  scenario: Scenario,
  decisions: ReadonlySet<number>,
  mostSteps: number,
): { variants: Scenario[]; steps: number } {
  const world = worldOf(scenario, pair)
  const trace = new Trace()
  const firsts = new Map<number, Step>()
  // One block is enough to see the decisions.
  const { steps } = play(
    pair.ptxLaunch(world.shape),
    { ...world, blocks: world.blocks.slice(0, 1) },
    {
      mostSteps,
      tracer: trace,
      isOver: () => firsts.size === decisions.size,
      arrived: (step) => decisions.has(step.index) && !firsts.has(step.index) && firsts.set(step.index, step),
    },
  )
  const current = (address: number): number =>
    viewOf(world.space.contents(BigInt(address), 4)[0]!.bytes).getInt32(0, true)
  // One change often turns several decisions, and is worth running only once.
  const variants = new Map<string, Scenario>()
  for (const [index, step] of firsts) {
    const { control } = step.plan!
    const vector = control && 'condition' in control ? step.vectorOf(control.condition) : step.vectorOfGuard()
    const slice = new Slice(trace)
    const result = slice.add({ vector, lane: index % 2 ? lowestLane(step.lanes) : lanesIn(step.lanes).at(-1)! })
    if (slice.terms.length > MOST_TERMS) continue
    const trial = Trial.of(slice)
    for (const source of slice.terms.filter((term) => isFree(term, pair, survey)).slice(-MOST_SOURCES)) {
      const word = candidatesFor(source, slice.terms, survey).find(
        (each) => Number(trial.with([[source, each]]).valueOf([result])) !== result.value,
      )
      if (word === undefined) continue
      variants.set(`${source.key} ${word}`, changed(scenario, pair, source, word, current))
      break
    }
  }
  return { variants: [...variants.values()], steps }
}
