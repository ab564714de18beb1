import { remember } from '../../../parsers/lazy'
import type { Step } from '../../machine/executor/step'
import { Slice, type Term } from '../../machine/trace/slice'
import type { Trace, Word } from '../../machine/trace/trace'
import { Trial } from '../../machine/trace/trial'

// ptxas reorders and fuses, so no instruction has a counterpart. Two words can still be told to be the same quantity, by
// the inputs that they were computed from.

const MOST_TRIALS = 3000
const MOST_LOADS_FOLLOWED = 4

/** A word of a traced run. */
export interface Traced {
  trace: Trace
  word: Word
}

/** Where the two sides first compute different things on the way to a word. */
export interface Parting {
  sass: Step
  /** Null if no word of the PTX could be matched with it. */
  ptx: Step | null
  /** The lanes that computed the two words. They can be other threads' than the one in which the difference shows. */
  lanes: { sass: number; ptx: number }
  expected: number | null
  got: number | null
}

/** Names a parameter, a memory location or a thread index in a way that is equal in the PTX run and the SASS run. */
function leafName({ leaf, key, value }: Term): string {
  if (leaf?.kind === 'special') return `${leaf.name} ${value}`
  return leaf?.kind === 'memory' && leaf.load.value.access.space !== 'local' ? `${leaf.load.address}` : String(key)
}

export function sliceOf({ trace, word }: Traced): { slice: Slice; result: Term } {
  const slice = new Slice(trace)
  return { slice, result: slice.add(word) }
}

/** For each term, a bit for each of the leaves that both sides have and that it rests on. */
function leavesUnder({ terms }: Slice, bits: Map<string, bigint>): bigint[] {
  const sets: bigint[] = []
  for (const term of terms)
    sets.push(term.leaf ? (bits.get(leafName(term)) ?? 0n) : term.inputs.reduce((all, { at }) => all | sets[at]!, 0n))
  return sets
}

/** The earliest SASS word that the PTX never computes, and that mends the result if it is what the PTX has from the same inputs. */
export function findParting(inPtx: Traced, inSass: Traced, depth = 0): Parting | null {
  const [ptx, sass] = [sliceOf(inPtx), sliceOf(inSass)]
  const [ptxNames, sassNames] = [ptx, sass].map(
    ({ slice }) => new Set(slice.terms.filter(({ leaf }) => leaf).map(leafName)),
  ) as [Set<string>, Set<string>]

  const loadOutside = ({ terms }: Slice, names: Set<string>): Word | undefined =>
    terms.flatMap((term) =>
      term.leaf?.kind === 'memory' && term.isSure && !names.has(leafName(term)) ? term.leaf.load.start[0]! : [],
    )[0]
  const [due, made] = [loadOutside(ptx.slice, sassNames), loadOutside(sass.slice, ptxNames)]
  // Each side loaded a cell that the other did not, so they parted on the way to its address.
  if (due && made && depth < MOST_LOADS_FOLLOWED)
    return findParting({ ...inPtx, word: due }, { ...inSass, word: made }, depth + 1)

  const bits = new Map(
    [...ptxNames].filter((name) => sassNames.has(name)).map((name, nth) => [name, 1n << BigInt(nth)]),
  )
  const [ptxSets, sassSets] = [leavesUnder(ptx.slice, bits), leavesUnder(sass.slice, bits)]
  const alike = new Map<bigint, Term[]>()
  for (const term of ptx.slice.terms) if (term.value !== null) remember(alike, ptxSets[term.at]!, () => []).push(term)

  const asRun = Trial.of(sass.slice)
  const wanted = BigInt((ptx.result.value ?? 0) >>> 0)
  let trials = 0
  // A selection can give a value that the PTX has too, though not there. So those are tried as well, but last.
  for (const mayBeFamiliar of [false, true])
    for (const term of sass.slice.terms) {
      const others = alike.get(sassSets[term.at]!) ?? []
      if (term.leaf || !term.step) continue
      if (others.some(({ value, leaf }) => value === term.value && !leaf) !== mayBeFamiliar) continue
      const mending = others.findLast(
        ({ value, leaf }) =>
          !leaf &&
          value !== term.value &&
          trials++ < MOST_TRIALS &&
          asRun.with([[term, value!]]).valueOf([sass.result]) === wanted,
      )
      // Where the right value was there to be chosen, it is the condition that went wrong.
      const [condition, ...ways] = term.inputs
      if (
        mending &&
        term.choice &&
        condition!.step &&
        (ways.some(({ value }) => value === mending.value) || condition!.value === 0)
      )
        return {
          sass: condition!.step,
          ptx: mending.step,
          lanes: { sass: condition!.lane, ptx: mending.lane },
          expected: null,
          got: null,
        }
      if (mending)
        return {
          sass: term.step,
          ptx: mending.step,
          lanes: { sass: term.lane, ptx: mending.lane },
          expected: mending.value,
          got: term.value,
        }
    }
  const { step, value, leaf } = sass.result
  // A word that is only passed on was not computed wrongly. The thread went another way.
  return leaf
    ? null
    : step && {
        sass: step,
        ptx: ptx.result.step,
        lanes: { sass: sass.result.lane, ptx: ptx.result.lane },
        expected: ptx.result.value,
        got: value,
      }
}
