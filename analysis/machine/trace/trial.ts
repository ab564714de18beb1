import { computeWith } from '../../isa/values/value'
import type { Slice, Term } from './slice'

/**
 * These flags say what a word of a trial rests on: a changed value, an unknown leaf that is taken as zero, a guess at a
 * guard or a store, or an unsure leaf.
 */
export const [CHANGED, FILLED, GUESSED, UNSURE_LEAF] = [1, 2, 4, 8]

/** The inputs of the word that is being computed. A reduction has one for each lane. */
const given = Array.from({ length: 32 }, () => 0)

/**
 * Runs the instructions of a slice again, for one lane, with some words changed. An unknown leaf counts as zero, and a guard
 * that depends on one as true. Trying values in this way tells how an address depends on them, however the compiler spelled it.
 */
export class Trial {
  private constructor(
    private readonly slice: Slice,
    private readonly words: number[],
    private readonly flags: number[],
  ) {}

  /**
   * Makes the trial in which nothing is changed. With `fromLeaves`, every word is computed. Otherwise a word that the
   * trace knows is taken from there.
   */
  static of(slice: Slice, fromLeaves = false): Trial {
    const { terms } = slice
    const trial = new Trial(
      slice,
      terms.map(() => 0),
      terms.map(() => 0),
    )
    for (const term of terms) {
      if (term.inputs.length > 0) trial.compute(term)
      else trial.put(term, term.value ?? 0, term.value === null ? FILLED : term.isSure ? 0 : UNSURE_LEAF)
      if (!fromLeaves && term.value !== null)
        trial.put(term, term.value, term.isSure ? 0 : trial.flags[term.at]! & ~FILLED)
    }
    return trial
  }

  /** Makes a trial with some words changed. If `needed` is given, only those terms and the ones before them are computed. */
  with(changes: Iterable<readonly [Term, number]>, needed?: readonly Term[]): Trial {
    const { slice } = this
    const trial = new Trial(slice, this.words.slice(), this.flags.slice())
    const changed: number[] = []
    for (const [{ key }, word] of changes) {
      const term = slice.find(key)
      if (!term) continue
      trial.put(term, word, CHANGED)
      changed.push(term.at)
    }
    const last = needed ? Math.max(...needed.map(({ at }) => at)) : Infinity
    for (const term of slice.following(changed)) {
      if (term.at > last) break
      trial.compute(term)
      if (!(trial.flags[term.at]! & CHANGED)) trial.put(term, this.words[term.at]!, this.flags[term.at]!)
    }
    return trial
  }

  /** Joins the words of some terms into an unsigned number, the lowest first. */
  valueOf(terms: readonly Term[]): bigint {
    return terms.reduceRight((high, { at }) => (high << 32n) | BigInt(this.words[at]! >>> 0), 0n)
  }

  flagsOf(terms: readonly Term[]): number {
    return terms.reduce((all, { at }) => all | this.flags[at]!, 0)
  }

  /** The input that a choice takes. */
  chosenBy({ inputs: [condition, first, second] }: Term): Term {
    return this.flags[condition!.at]! & FILLED || this.words[condition!.at] !== 0 ? first! : second!
  }

  private put({ at }: Term, word: number, flags: number): void {
    this.words[at] = word | 0
    this.flags[at] = flags
  }

  private compute(term: Term): void {
    const { words, flags } = this
    const { inputs, operation, choice } = term
    if (choice) {
      const condition = flags[inputs[0]!.at]!
      const isGuessed = choice === 'guard' && (condition & FILLED) !== 0
      const { at } = isGuessed || words[inputs[0]!.at] !== 0 ? inputs[1]! : inputs[2]!
      return this.put(term, words[at]!, flags[at]! | (isGuessed ? GUESSED : condition))
    }
    let [all, open] = [term.isDoubtful ? GUESSED : 0, 0]
    given[1] = given[2] = given[3] = given[4] = given[5] = 0
    for (let nth = 0; nth < inputs.length; nth++) {
      const { at } = inputs[nth]!
      given[nth] = words[at]!
      all |= flags[at]!
      if (flags[at]! & FILLED) open |= 1 << nth
    }
    if (open !== 0 && operation!.isSettled?.(open, given[0]!, given[1]!, given[2]!)) all &= ~FILLED
    const word = term.isReduction
      ? given.slice(0, inputs.length).reduce((a, b) => computeWith(operation!, [a, b]))
      : operation!.compute(given[0]!, given[1]!, given[2]!, given[3]!, given[4]!, given[5]!)
    this.put(term, word, Number.isNaN(word) ? all | FILLED : all)
  }
}
