import { remember } from '../../../parsers/lazy'
import { MBARRIER_UPDATE } from '../../isa/values/updates'
import type { Update } from '../../isa/values/value'
import type { Memory } from '../../machine/executor/memory'
import type { Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import type { Warp } from '../../machine/executor/warp'
import { mix } from '../inputs/data'
import { eachPlace, type Transfer, transfersOf } from '../running/accesses'
import { Ordering } from './ordering'

interface Touch {
  warp: Warp
  lane: number
  /** Among the steps of its warp. */
  position: number
  /** A bit for each byte of the word. */
  bytes: number
  /** Two touches with the same manner can come in either order. Null agrees with no other. */
  manner: string | null
  isAtomic: boolean
}

const READING = 'read'
/** Of two lanes that used a word, at least one is not the lane that comes next. */
const MOST_ALIKE = 2

const manners = new WeakMap<Update, string | null>()

/** Names an update by what it does to some probes. Null if their order matters, as it does to a sum of floats. */
function mannerOf(update: Update, words: number, operands: number): string | null {
  return remember(manners, update, () => {
    const results: number[] = []
    for (let seed = 0; seed < 64; seed++) {
      // Every other round has only two values, so that a compare-and-swap finds what it expects.
      const word = (nth: number): number => (seed % 2 ? mix(seed, nth) & 1 : mix(seed, nth) & 0xc1ffc1ff)
      const list = (first: number, length: number): number[] => Array.from({ length }, (_, nth) => word(first + nth))
      const [one, other] = [list(0, words), list(0, words)]
      for (const first of [16, 32]) update(one, list(first, operands))
      for (const first of [32, 16]) update(other, list(first, operands))
      if (one.join() !== other.join()) return null
      results.push(one[0]!)
    }
    return `atomic ${results.reduce(mix)}`
  })
}

/** Finds the words that two threads use with nothing to order them. Where it cannot tell, it errs towards a race. */
export class Races {
  /** True if a thread read a word whose value is open to a race. Anything may then follow. */
  wasRead = false
  private readonly ordering = new Ordering()
  private readonly touches = new Map<Memory, Map<number, { writers: Touch[]; readers: Touch[] }>>()
  private readonly contested = new Map<Memory, Set<number>>()
  private readonly signals = new Map<Memory, Map<number, object>>()

  /**
   * `trustsAtomics` is for a launch whose result is known not to depend on the order of its atomics. They then clash only with
   * plain stores, and a lock or a flag that is made of them orders the threads that pass it.
   */
  constructor(private readonly trustsAtomics = false) {}

  isContested(memory: Memory, word: number): boolean {
    return this.contested.get(memory)?.has(word) ?? false
  }

  watch(step: Step, warp: Warp): void {
    this.ordering.pass(step, warp)
    for (const transfer of transfersOf(step))
      if (transfer.access.space !== 'local') this.watchTransfer(step, warp, transfer)
  }

  private watchTransfer(step: Step, warp: Warp, transfer: Transfer): void {
    const { ordering, trustsAtomics } = this
    const { value, size, byte } = transfer
    const isAtomic = value.kind === 'atomic'
    const isTest = isPhaseTest(step, transfer)
    let last = { memory: null as Memory | null, address: 0, manner: null as string | null, lanes: 0 }
    eachPlace(step, warp.block, transfer, (lane, memory, address) => {
      if (!memory) return
      if (isAtomic && value.update === MBARRIER_UPDATE)
        return ordering.signal(step, warp, this.signalAt(memory, address))
      // A test reads only the upper word of an mbarrier, and can come before the first arrival.
      if (isTest) return ordering.observe(warp, this.signalAt(memory, address - byte))
      const manner = mannerAt(step, transfer, lane, address)
      if (memory !== last.memory || address !== last.address || manner !== last.manner)
        last = { memory, address, manner, lanes: 0 }
      // Further lanes that do the same at one place, as all do while they wait for a lock, add nothing.
      if (++last.lanes > MOST_ALIKE) return
      if (trustsAtomics && mayAcquire(step, transfer, manner)) ordering.observe(warp, this.signalAt(memory, address))
      if (trustsAtomics && isAtomic) ordering.signal(step, warp, this.signalAt(memory, address))
      const bytes = size >= 4 ? 0xf : ((1 << size) - 1) << (address % 4)
      for (let word = address - (address % 4); word < address + size; word += 4)
        this.touch(memory, word, { warp, lane, position: step.position, bytes, manner, isAtomic })
    })
  }

  private signalAt(memory: Memory, address: number): object {
    return remember(
      remember(this.signals, memory, () => new Map<number, object>()),
      address,
      () => ({}),
    )
  }

  private touch(memory: Memory, word: number, touch: Touch): void {
    const words = remember(this.touches, memory, () => new Map<number, { writers: Touch[]; readers: Touch[] }>())
    const cell = remember(words, word, () => ({ writers: [], readers: [] }))
    const isOpen = ({ warp, lane, position }: Touch): boolean =>
      (warp !== touch.warp || lane !== touch.lane) && !this.ordering.isBefore(warp, position, touch.warp)
    const isTrusted = ({ isAtomic, manner }: Touch): boolean => this.trustsAtomics && (isAtomic || manner === READING)
    const agrees = (other: Touch): boolean =>
      (touch.manner !== null && other.manner === touch.manner) || (isTrusted(touch) && isTrusted(other))
    const clashes = (other: Touch): boolean => (other.bytes & touch.bytes) !== 0 && !agrees(other) && isOpen(other)
    if (touch.manner === READING) {
      this.wasRead ||= cell.writers.some(clashes) || this.isContested(memory, word)
      cell.readers = kept(cell.readers, touch, isOpen)
      return
    }
    this.wasRead ||= cell.readers.some(clashes)
    if (cell.writers.some(clashes)) remember(this.contested, memory, () => new Set()).add(word)
    cell.writers = kept(cell.writers, touch, isOpen)
  }
}

function mannerAt(step: Step, { value, inputs, size }: Transfer, lane: number, address: number): string | null {
  if (value.kind === 'load') return READING
  if (value.kind === 'copy') return null
  if (value.kind === 'atomic') return mannerOf(value.update, Math.ceil(size / 4), inputs.length - 3)
  const data = step.vectors[inputs[3]!]!
  return hasLane(data.unknown, lane) ? null : `${size} at ${address % 4}: ${data.get(lane) << (32 - 8 * size)}`
}

/** A thread takes a lock by an exchange or a compare-and-swap whose result it reads, and waits for a flag by a volatile load. */
const mayAcquire = ({ plan }: Step, { kind, access }: Transfer, manner: string | null): boolean =>
  kind === 'load' ? access.isVolatile === true : kind === 'atomic' && manner === null && plan!.outputs.length > 0

const isPhaseTest = (step: Step, { kind, access, byte }: Transfer): boolean =>
  kind === 'load' && access.isVolatile === true && byte === 4 && transfersOf(step).length === 1

/** The touches that a later one can still clash with. Of those that are alike, each warp keeps a few. */
function kept(earlier: readonly Touch[], touch: Touch, isOpen: (other: Touch) => boolean): Touch[] {
  const isAlike = (other: Touch): boolean =>
    other.warp === touch.warp && other.bytes === touch.bytes && other.isAtomic === touch.isAtomic
  const rest = earlier.filter((other) => !isAlike(other) || isOpen(other))
  return rest.filter(isAlike).length >= MOST_ALIKE ? rest : [...rest, touch]
}
