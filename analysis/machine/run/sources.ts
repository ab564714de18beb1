import { magnitude } from '../../../parsers/sorted'
import { isPredicate, type RegisterId } from '../../isa/registers'
import { isFloatResult, type Recovery } from './recover'
import { Trial } from './values'
import { joined, type Leaf, type Quantity, type Word } from './words'

/** A value that went into a quantity, of one word or two. */
export interface Source {
  leaf: Leaf
  /** Low word first. */
  words: Word[]
  bits: number
}

/** How a quantity depends on the values that it is made from, found by trying others in their place. */
export class Dependence {
  readonly sources: Source[]
  /** Every word that goes into it, inputs first. */
  readonly words: Word[]
  /** True if a guard on the way is not known, or a store may have come between. */
  readonly restsOnGuess: boolean

  constructor(
    readonly recovery: Pick<Recovery, 'values' | 'stops'>,
    readonly quantity: Quantity,
  ) {
    // An unknown factor that counted as zero would hide the other.
    const trial = new Trial(recovery.values, new Map(), 1)
    this.restsOnGuess = trial.ask(quantity).guess
    this.words = [...trial.results.keys()]
    this.sources = this.paired([...trial.leaves])
  }

  /** With some sources changed, and every other unknown one as zero. */
  given(...changes: [Source, bigint][]): bigint | null {
    return this.quantity(new Trial(this.recovery.values, wordChanges(changes)))
  }

  /** Null if that needs a source that is unknown. */
  exactly(...changes: [Source, bigint][]): bigint | null {
    const { value, unknown } = new Trial(this.recovery.values, wordChanges(changes)).ask(this.quantity)
    return unknown ? null : value
  }

  /** Unsigned. */
  valueOf({ words }: Source): bigint | null {
    return joined(words)(this.recovery.values)
  }

  /** How much the quantity grows, as a signed number, when a source goes up by `step` from where it is. */
  slopeOf(source: Source, step = 1n): bigint | null {
    const value = this.valueOf(source) ?? 0n
    const [from, to] = [this.given([source, value]), this.given([source, value + step])]
    return from === null || to === null ? null : BigInt.asIntN(64, to - from)
  }

  /** The same for any word that goes into the quantity. */
  slopeAt(word: Word): bigint | null {
    return this.slopeOf({ leaf: { kind: 'lost' }, words: [word], bits: 32 })
  }

  /** Two words that lie side by side are one value if the quantity goes on smoothly where the lower carries into the upper. */
  private paired(leaves: Word[]): Source[] {
    const single = (word: Word): Source => ({
      leaf: word.leaf!,
      words: [word],
      bits: word.leaf!.kind === 'memory' ? 8 * word.leaf!.load.size : 32,
    })
    const uppers = new Set<Word>()
    const sources = leaves.map((low) => {
      const high = leaves.find((other) => liesAbove(other, low))
      if (!high) return single(low)
      const pair = { leaf: low.leaf!, words: [low, high], bits: 64 }
      if (!(pair.leaf.kind === 'constant' && pair.leaf.parameterSize === 8) && !this.carries(pair)) return single(low)
      uppers.add(high)
      return pair
    })
    return sources.filter(({ words }) => !uppers.has(words[0]!))
  }

  private carries(pair: Source): boolean {
    const [zero, one, below, above] = [0n, 1n, 0xffffffffn, 1n << 32n].map(
      (value) => this.given([pair, value]) ?? 0n,
    ) as [bigint, bigint, bigint, bigint]
    const [step, span, gap] = [one - zero, above - zero, above - below].map((each) =>
      magnitude(BigInt.asIntN(64, each)),
    ) as [bigint, bigint, bigint]
    return span === 0n ? step === 0n && gap === 0n : gap <= (span >> 16n) + (span > 1n ? step : 0n)
  }

  /**
   * Works an unknown source back from the quantity, if that is known, and from a lane's registers at its stop.
   * It is pinned, and returned, only if no other value fits them.
   */
  solve(source: Source, lane: number): bigint | null {
    const { values, stops } = this.recovery
    const changed = (value: bigint): Trial => new Trial(values, wordChanges([[source, value]]))
    const own = this.quantity(values)
    const loader = source.leaf.kind === 'memory' ? source.leaf.load.lane : lane
    const atZero = changed(0n)
    const observations = [
      ...(own === null ? [] : [{ quantity: this.quantity, value: own, bits: own >> 32n ? 64 : 32 }]),
      ...[...new Set([lane, loader])].flatMap((each) => observationsIn(stops.get(each))),
    ].filter(({ quantity }) => {
      const { value, change, unknown, guess } = atZero.ask(quantity)
      return value !== null && change && !unknown && (!guess || quantity === this.quantity)
    })
    const fits = (value: bigint): boolean => {
      const trial = changed(value)
      return observations.every(({ quantity, value: seen }) => quantity(trial) === seen)
    }
    const candidates = observations.flatMap((each) =>
      guessesFor(each, (value) => each.quantity(changed(value)), source.bits),
    )
    const found = [...new Set(candidates.map((value) => BigInt.asUintN(source.bits, value)))].find(fits)
    if (found === undefined) return null
    // The top bits of a 64-bit index fall out of any address, and are taken to follow the sign.
    const flips = Array.from(
      { length: Math.min(source.bits, SIGNIFICANT_BITS) },
      (_, bit) => found ^ (1n << BigInt(bit)),
    )
    if ([found + 1n, found - 1n, ...flips].some(fits)) return null
    for (const [word, value] of wordChanges([[source, found]])) values.pin(word, value)
    return found
  }
}

const SIGNIFICANT_BITS = 40

interface Observation {
  quantity: Quantity
  value: bigint
  bits: number
}

export function wordChanges(changes: [Source, bigint][]): Map<Word, number> {
  return new Map(
    changes.flatMap(([{ words, bits }, value]) =>
      words.map((word, nth) => [word, Number(BigInt.asUintN(Math.min(bits, 32), value >> BigInt(32 * nth)))]),
    ),
  )
}

function liesAbove({ leaf: high, step }: Word, { leaf: low, step: lowStep }: Word): boolean {
  if (low?.kind === 'constant' && high?.kind === 'constant')
    return (
      (low.parameterSize ?? 8) >= 8 && low.bank === high.bank && low.offset % 8 === 0 && high.offset === low.offset + 4
    )
  if (low?.kind !== 'memory' || high?.kind !== 'memory' || low.load.size !== 4) return false
  const [a, b] = [low.load, high.load]
  if (a.address !== null && b.address !== null) return a.address % 8n === 0n && b.address === a.address + 4n
  return step === lowStep && a.lane === b.lane && a.byte % 8 === 0 && b.byte === a.byte + 4
}

/** Each register of a stop, and each aligned pair. Floats are long to evaluate and cannot be worked back, so they are left out. */
function observationsIn(stop: Map<RegisterId, Word> | undefined): Observation[] {
  const useful = (word: Word | undefined): word is Word =>
    !!word?.step && !word.step.isSkipped && !isFloatResult(word.step)
  return [...(stop ?? [])].flatMap(([id, word]) => {
    if (!useful(word)) return []
    const high = id % 2 === 0 && !isPredicate(id) ? stop!.get(id + 1) : undefined
    const alone = { quantity: joined([word]), value: BigInt(word.pinned!), bits: 32 }
    return useful(high)
      ? [{ quantity: joined([word, high]), value: (BigInt(high.pinned!) << 32n) | alone.value, bits: 64 }, alone]
      : [alone]
  })
}

/** Values of a source that may give what was seen: by the slope if the quantity is linear in it, else by bisection. */
function guessesFor(
  { value: seen, bits }: Observation,
  at: (value: bigint) => bigint | null,
  sourceBits: number,
): bigint[] {
  const [zero, one] = [at(0n), at(1n)]
  if (zero === null || one === null) return []
  const slope = BigInt.asIntN(bits, one - zero)
  const distances = [BigInt.asIntN(bits, seen - zero), BigInt.asUintN(bits, seen - zero)]
  const linear =
    slope === 0n ? [] : distances.filter((distance) => distance % slope === 0n).map((distance) => distance / slope)
  if (linear.some((value) => at(value) === seen)) return linear
  const beyond = (value: bigint): boolean => (at(value) ?? seen) >= seen
  return [seen, firstWhere(beyond, 1n << BigInt(sourceBits - 1))]
}

/** The least value from 0 up to `end` at which a test holds, if it holds from there on. */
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
