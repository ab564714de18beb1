import { remember } from '../../../parsers/lazy'
import type { Operation, ValueOf } from '../../isa/values/value'
import { extended } from '../../isa/values/words'
import type { Step } from '../executor/step'
import { hasLane, lanesIn, UNIFORM } from '../executor/vector'
import type { Origin } from '../executor/warp'
import type { Quantity, Trace, Word } from './trace'

/** A lane's read of memory, or one word of a wide one. */
export interface Load {
  step: Step
  lane: number
  value: ValueOf<'load' | 'atomic'>
  /** The offset of this word from the start of the access. */
  byte: number
  size: number
  /** The address at which the whole access starts. */
  start: Quantity
  /** The address of this word of the access, or null if that is unknown. */
  address: bigint | null
}

/** The origin of a word that no instruction of the run computed. */
export type Leaf =
  | { kind: 'constant'; bank: number; offset: number }
  | { kind: 'special'; name: string }
  | { kind: 'memory'; load: Load }
  | { kind: 'lost' }

/** One word in a slice. */
export interface Term extends Word {
  /** This term's index in its slice's `terms`. */
  at: number
  /**
   * Identifies the value across all slices of a trace. Two reads of one constant, or of one global address, share a
   * key.
   */
  key: string | number
  step: Step | null
  /**
   * One of `leaf`, `operation` and `choice` is set, unless the word is a number in the code. A choice's first input
   * picks one of the other two.
   */
  leaf: Leaf | null
  operation: Operation | null
  choice: 'guard' | 'data' | null
  /** True if the operation joins all the inputs, two at a time. */
  isReduction: boolean
  inputs: Term[]
  /** The word as the trace has it, signed, or null if it is unknown. */
  value: number | null
  isSure: boolean
  /** True if the word came through memory, past a store whose address or guard is not known. */
  isDoubtful: boolean
}

/** Words beyond this many count as lost, which bounds the time of each trial. */
const MOST_TERMS = 20_000

const LOST: Leaf = { kind: 'lost' }

/** All the words that some quantities were computed from, each after its inputs. Copies are passed through. */
export class Slice {
  readonly terms: Term[] = []
  private readonly byKey = new Map<Term['key'], Term>()
  private readonly followers = new Map<string, Term[]>()
  private readonly byWord = new Map<number, Term>()

  constructor(readonly trace: Trace) {}

  find(key: Term['key']): Term | undefined {
    return this.byKey.get(key)
  }

  /**
   * Gives the terms that are computed from those at some places, in order. Many values are tried in one place, so the
   * list is kept.
   */
  following(places: readonly number[]): Term[] {
    return remember(this.followers, `${this.terms.length} ${places.join()}`, () => {
      const reached = new Uint8Array(this.terms.length)
      for (const at of places) reached[at] = 1
      return this.terms.filter(
        ({ at, inputs }) => !reached[at] && inputs.some((each) => reached[each.at]) && ++reached[at]!,
      )
    })
  }

  /**
   * Adds a word and all that it was computed from. A pointer that is stepped in a loop makes a chain of any length, so
   * this does not recurse.
   */
  add(wanted: Word): Term {
    const pending = [this.begin(wanted)]
    for (;;) {
      const top = pending.at(-1)!
      const next = top.inputs[top.term.inputs.length]
      if (next) {
        pending.push(this.begin(next))
        continue
      }
      pending.pop()
      if (top.term.at < 0) top.term.at = this.terms.push(top.term) - 1
      if (pending.length === 0) return top.term
      pending.at(-1)!.term.inputs.push(top.term)
    }
  }

  /** The term of a word, with the words of its inputs if it is new. */
  private begin(given: Word): { term: Term; inputs: Word[] } {
    let word = given
    for (let copied; (copied = this.copiedFrom(word));) word = copied
    const { vector, lane } = word
    const id = vector.id * 32 + (vector.spread === UNIFORM ? 0 : lane)
    const known = vector.id >= 0 && this.byWord.get(id)
    if (known) return { term: known, inputs: [] }

    const origin = this.trace.originOf(vector)
    const term: Term = {
      vector,
      lane,
      at: -1,
      key: id,
      step: origin?.step ?? null,
      leaf: null,
      operation: null,
      choice: null,
      isReduction: false,
      inputs: [],
      value: hasLane(vector.unknown, lane) ? null : vector.get(lane),
      isSure: !hasLane(vector.open, lane),
      isDoubtful: false,
    }
    if (!origin) return { term, inputs: [] }
    const inputs = this.byWord.size < MOST_TERMS ? describe(term, origin) : ((term.leaf = LOST), [])
    // A cell that is loaded twice is one value of the program.
    const same = this.byKey.get(term.key)
    if (same && term.isSure && !same.isSure) Object.assign(same, { vector, lane, value: term.value, isSure: true })
    this.byWord.set(id, same ?? term)
    if (!same) this.byKey.set(term.key, term)
    return { term: same ?? term, inputs }
  }

  private copiedFrom({ vector, lane }: Word): Word | null {
    const { value, inputs, forwarded, step } = this.trace.originOf(vector) ?? {}
    const [first, second, third] = inputs ?? []
    // A condition that no instruction computed only says which lanes were at the write, so the word is a plain copy.
    if (value?.kind === 'select' && first!.id < 0 && first!.unknown === 0)
      return { vector: first!.get(lane) ? second! : third!, lane }
    const from = value?.kind === 'shuffle' ? (second!.valueIn(lane) ?? 32) : 32
    if (from < 32 && hasLane(step!.lanes, from)) return { vector: first!, lane: from }
    const found = value?.kind === 'load' && value.size === 4 ? forwarded?.[lane] : null
    return found && !found.isDoubtful ? { vector: found.store.data, lane: found.lane } : null
  }
}

/** Fills in how a term was made, and gives the words of its inputs. */
function describe(term: Term, origin: Origin): Word[] {
  const { value, inputs, forwarded, step } = origin
  const { lane } = term
  const own = inputs.map((vector) => ({ vector, lane }))
  const found = forwarded?.[lane]
  if (value.kind === 'operation') term.operation = value.operation
  else if (value.kind === 'select') term.choice = value.isGuard ? 'guard' : 'data'
  else if (value.kind === 'reduction' && step!.voters !== 0) {
    term.operation = { compute: value.join }
    term.isReduction = true
    return lanesIn(step!.voters).map((each) => ({ vector: inputs[0]!, lane: each }))
  } else if (value.kind === 'load' && found) {
    term.operation = { compute: (word) => extended(word >>> found.shift, 8 * value.size, false) }
    term.isDoubtful = found.isDoubtful
    return [{ vector: found.store.data, lane: found.lane }]
  } else {
    term.leaf = leafOf(origin, lane)
    term.key = keyOf(term.leaf, step) ?? term.key
    return []
  }
  return own
}

function leafOf({ value, inputs, step }: Origin, lane: number): Leaf {
  const [low, high] = inputs.map((input) => input.valueIn(lane))
  if (value.kind === 'special') return { kind: 'special', name: value.name }
  if (value.kind === 'constant' && low !== null) return { kind: 'constant', bank: value.bank, offset: low! }
  if (value.kind !== 'load' && value.kind !== 'atomic') return LOST
  const [byte, size] = value.kind === 'load' ? [value.byte, value.size] : [0, Math.min(value.access.size, 4)]
  const address = low === null || high === null ? null : (BigInt(high!) << 32n) + BigInt(low! + byte)
  const start = inputs.slice(0, 2).map((vector) => ({ vector, lane }))
  return { kind: 'memory', load: { step: step!, lane, value, byte, size, start, address } }
}

function keyOf(leaf: Leaf, step: Step | null): string | null {
  if (leaf.kind === 'constant') return `c${leaf.bank} ${leaf.offset}`
  if (leaf.kind === 'special')
    return leaf.name.startsWith('SR_CTAID') ? `${leaf.name} ${step!.warp.block.index.join()}` : null
  if (leaf.kind !== 'memory') return null
  const { value, address, size } = leaf.load
  return value.access.space === 'global' && !value.access.isVolatile && address !== null ? `${address} ${size}` : null
}
