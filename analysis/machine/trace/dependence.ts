import { lazy } from '../../../parsers/lazy'
import { magnitude } from '../../../parsers/sorted'
import { type Leaf, Slice, type Term } from './slice'
import type { Quantity, Trace } from './trace'
import { FILLED, GUESSED, Trial, UNSURE_LEAF } from './trial'

/** A value that went into a quantity, of one word or two. */
export interface Source {
  leaf: Leaf
  /** The source's words, the lowest first. */
  terms: Term[]
  bits: number
}

export type Change = readonly [Source, bigint]

export const sourceOf = (term: Term): Source => ({
  leaf: term.leaf ?? { kind: 'lost' },
  terms: [term],
  bits: term.leaf?.kind === 'memory' ? 8 * term.leaf.load.size : 32,
})

export const isSameSource = (a: Source, b: Source): boolean => a.terms[0]!.key === b.terms[0]!.key

export function wordChanges(changes: readonly Change[]): [Term, number][] {
  return changes.flatMap(([{ terms, bits }, value]) =>
    terms.map((term, nth): [Term, number] => [
      term,
      Number(BigInt.asUintN(Math.min(bits, 32), value >> BigInt(32 * nth))),
    ]),
  )
}

/** How a quantity depends on the values that it is made from, found by trying others in their place. */
export class Dependence {
  readonly slice: Slice
  /** The terms that hold the quantity itself, low word first. */
  readonly results: Term[]
  /**
   * The terms that go into the quantity, each after its inputs. Terms that only a guard reads, or that lie on a way
   * that was not taken, are left out.
   */
  readonly terms: Term[]
  readonly sources: Source[]
  readonly asRun: Trial
  private readonly fromLeaves = lazy(() => Trial.of(this.slice, true))

  /** `parameterSizeAt` gives the size of the kernel's parameter that holds an offset of bank 0. `read` makes one number of the quantity's words. */
  constructor(
    readonly trace: Trace,
    readonly quantity: Quantity,
    private readonly parameterSizeAt: (offset: number) => number | null,
    private readonly read = (words: bigint): bigint => words,
  ) {
    this.slice = new Slice(trace)
    this.results = quantity.map((word) => this.slice.add(word))
    this.asRun = Trial.of(this.slice)
    const used = new Set(this.results)
    for (const term of used) for (const input of this.inputsOf(term)) used.add(input)
    this.terms = [...used].sort((a, b) => a.at - b.at)
    this.sources = this.paired(this.terms.filter(({ leaf }) => leaf))
  }

  /** True if a guard on the way is not known, or a store may have come between. */
  get restsOnGuess(): boolean {
    return (this.fromLeaves().flagsOf(this.results) & GUESSED) !== 0
  }

  /** The quantity's value in the traced run, or null if it is unknown there. */
  get value(): bigint | null {
    const words = this.valueOf({ terms: this.results })
    return words === null ? null : this.read(words)
  }

  /** Whether the value is the GPU's. An approximation on the way does no harm if its last bit makes no difference. */
  get isSure(): boolean {
    const { asRun, results, slice } = this
    if (results.every(({ isSure }) => isSure)) return true
    if (this.value === null || asRun.flagsOf(results) & (FILLED | GUESSED | UNSURE_LEAF)) return false
    const rough = slice.terms.filter(({ operation, isSure }) => operation?.isApproximate && !isSure)
    return [-1, 1].every(
      (error) => this.resultIn(asRun.with(rough.map((term) => [term, term.value! + error]))) === this.value,
    )
  }

  /** Whether running the slice's instructions on the values of its sources gives the quantity that the trace has. */
  get isReproduced(): boolean {
    return !(this.fromLeaves().flagsOf(this.results) & FILLED) && this.resultIn(this.fromLeaves()) === this.value
  }

  /** Gives the terms that a term is computed from, leaving out guards and the way that was not taken. */
  inputsOf(term: Term): Term[] {
    if (!term.choice) return term.inputs
    const [condition, ...ways] = term.inputs as [Term, Term, Term]
    if (term.choice === 'guard') return [this.asRun.chosenBy(term)]
    return [condition, ...(condition.value === null ? ways : [this.asRun.chosenBy(term)])]
  }

  /** Recomputes the quantity with some sources changed. Any other source that is unknown counts as zero. */
  given(...changes: Change[]): bigint {
    return this.resultIn(this.asRun.with(wordChanges(changes)))
  }

  /** Like `given`, but returns null if the result depends on a source that is unknown. */
  exactly(...changes: Change[]): bigint | null {
    const trial = this.asRun.with(wordChanges(changes))
    return trial.flagsOf(this.results) & FILLED ? null : this.resultIn(trial)
  }

  /** A source's value as an unsigned number, or null if any of its words is unknown. */
  valueOf({ terms }: Pick<Source, 'terms'>): bigint | null {
    const own = terms.map((term) => this.slice.find(term.key) ?? term)
    return own.some(({ value }) => value === null)
      ? null
      : own.reduceRight((high, { value }) => (high << 32n) | BigInt(value! >>> 0), 0n)
  }

  /** How much the quantity grows, as a signed number, when a source goes up by `step` from where it is. */
  slopeOf(source: Source, step = 1n): bigint {
    const value = this.valueOf(source) ?? 0n
    return BigInt.asIntN(64, this.given([source, value + step]) - this.given([source, value]))
  }

  private resultIn(trial: Trial): bigint {
    return this.read(trial.valueOf(this.results))
  }

  /**
   * Makes sources of the leaves. Two words that lie side by side are one value if the quantity goes on smoothly where
   * the lower carries into the upper.
   */
  private paired(leaves: Term[]): Source[] {
    const uppers = new Set<Term>()
    const sources = leaves.map((low, nth) => {
      const high = nth < MOST_PAIRED && leaves.find((other) => liesAbove(other.leaf!, low.leaf!))
      if (!high || this.isFloatApart(low, high)) return sourceOf(low)
      const pair = { leaf: low.leaf!, terms: [low, high], bits: 64 }
      const size = pair.leaf.kind === 'constant' && pair.leaf.bank === 0 ? this.parameterSizeAt(pair.leaf.offset) : null
      if (size !== 8 && ((size ?? 8) < 8 || !this.carries(pair))) return sourceOf(low)
      uppers.add(high)
      return pair
    })
    return sources.filter(({ terms }) => !uppers.has(terms[0]!))
  }

  /**
   * Whether two adjacent words are separate floats, and not the halves of a double. Trying values cannot tell, but an
   * operation on a double reads both words.
   */
  private isFloatApart(low: Term, high: Term): boolean {
    const chosen = (term: Term): Term => (term.choice ? chosen(this.asRun.chosenBy(term)) : term)
    return this.terms.some(({ operation, inputs }) => {
      const read = operation?.isFloat ? inputs.map(chosen) : []
      return read.includes(low) && !read.includes(high)
    })
  }

  private carries(pair: Source): boolean {
    const results = new Map([0n, 1n, 0xffffffffn, 1n << 32n].map((value) => [value, this.given([pair, value])]))
    const distance = (from: bigint, to: bigint): bigint =>
      magnitude(BigInt.asIntN(64, results.get(to)! - results.get(from)!))
    const [step, span, gap] = [distance(0n, 1n), distance(0n, 1n << 32n), distance(0xffffffffn, 1n << 32n)]
    // If changing the two words has no effect, the trials cannot show whether they form one 64-bit value. Two words
    // from memory are then paired only if the same load read both.
    const [low, high] = pair.terms as [Term, Term]
    if (span === 0n) return step === 0n && gap === 0n && (low.leaf!.kind !== 'memory' || low.step === high.step)
    return gap <= (span >> 16n) + (span > 1n ? step : 0n)
  }
}

/** Only this many leaves are tried as halves of a pair, since a sum over a whole array has thousands. */
const MOST_PAIRED = 128

function liesAbove(high: Leaf, low: Leaf): boolean {
  if (low.kind === 'constant' && high.kind === 'constant')
    return low.bank === high.bank && low.offset % 8 === 0 && high.offset === low.offset + 4
  if (low.kind !== 'memory' || high.kind !== 'memory' || low.load.size !== 4) return false
  const [a, b] = [low.load, high.load]
  if (a.address !== null && b.address !== null) return a.address % 8n === 0n && b.address === a.address + 4n
  return a.step === b.step && a.lane === b.lane && a.byte % 8 === 0 && b.byte === a.byte + 4
}

/** Finds the least value from 0 up to `end` at which a test holds, given that it holds for all larger values too. */
export function firstWhere(holds: (value: bigint) => boolean, end: bigint): bigint {
  let high = 1n
  while (high < end && !holds(high)) high *= 2n
  let low = high === 1n ? 0n : high / 2n
  while (low < high) {
    const middle = (low + high) / 2n
    if (holds(middle)) high = middle
    else low = middle + 1n
  }
  return high
}
