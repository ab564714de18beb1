import { Slab } from '../../../parsers/bytes/slab'
import { lowestLane } from '../../isa/values/words'
import type { Contents } from '../address-space'
import type { Vector } from './vector'

/** These say what is known of a byte. The state of several bytes is the AND of their states. */
export const [UNKNOWN, UNSURE, SURE] = [0, 1, 3]

const PAGE_SIZE = 512
const PAGE_WORDS = PAGE_SIZE / 4
const EACH_BYTE = 0x01010101

interface Page {
  /**
   * An array that many pages share. This page's data starts at index `first`, and is followed by as many words again,
   * which mark each byte of the data as UNKNOWN, UNSURE or SURE.
   */
  cells: Int32Array
  first: number
  /** How many writes to unknown addresses there had been when the page was last used. */
  doubts: number
  /** In a traced run, the store that starts at each byte. */
  stores: (Forwarded | undefined)[] | null
}

const NO_PAGE: Page = { cells: new Int32Array(), first: 0, doubts: 0, stores: null }
const NO_STORES = Array.from({ length: PAGE_SIZE }, () => undefined)

/** What a traced run remembers of one lane's store, so that a later load can be followed back to it. */
export interface Forwarded {
  data: Vector
  lane: number
  size: number
  /** The lower word of the store's address. */
  address: Vector
  /** The value of `Memory.doubts` at the time of the store, or -1 if the store may not have happened. */
  doubts: number
  /** For a load that finds the store, how many bits of the stored word lie below those that it reads. */
  shift: number
  /** For such a load, true if the store may not have happened, or another may have come between. */
  isDoubtful: boolean
}

const maskOfBytes = (size: number): number => (size === 4 ? -1 : (1 << (8 * size)) - 1)

/** One address space, in pages that come into being when they are first touched. No access may cross a word. */
export class Memory {
  /** Whether the result of the latest `read` is UNKNOWN, UNSURE or SURE. */
  state = UNKNOWN
  /** How often something has been written at an address that is not known. */
  doubts = 0
  private readonly pages = new Map<number, Page>()
  private asGiven: Memory | null = null
  private lastNumber = -1
  private lastPage = NO_PAGE

  constructor(
    private readonly contents: Contents,
    private readonly stateOfContents: number,
    /** Counts the pages of a whole run. */
    private readonly usage: { pages: number },
    /**
     * Supplies the room for pages. A memory that is ever `reset` needs its own slab, or the live pages of another
     * memory would keep its dropped pages from being freed.
     */
    private readonly slab = new Slab(),
  ) {}

  read(address: number, size: number): number {
    return this.readIn(this.pageAt(address), address & (PAGE_SIZE - 1), size)
  }

  write(address: number, size: number, value: number, state: number): void {
    this.writeIn(this.pageAt(address), address & (PAGE_SIZE - 1), size, value, state)
  }

  /**
   * Loads into `result` for lanes whose addresses all lie in one page. `address` is the lowest lane's address, and
   * `low` has the lower 32 bits of every lane's. A lane that reads unknown bytes is left unknown.
   */
  readLanes(address: number, size: number, low: Vector, lanes: number, result: Vector): void {
    const page = this.pageAt(address)
    const origin = (address & (PAGE_SIZE - 1)) - low.get(lowestLane(lanes))
    let [known, unsure] = [0, 0]
    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest)
      const word = this.readIn(page, (origin + low.get(lane)) & (PAGE_SIZE - 1), size)
      if (this.state === UNKNOWN) continue
      result.set(lane, word)
      known |= 1 << lane
      if (this.state === UNSURE) unsure |= 1 << lane
    }
    result.unknown &= ~result.bitsOf(known)
    result.unsure |= result.bitsOf(unsure | (known & low.unsure))
  }

  /**
   * Stores `data` for lanes whose addresses are given as for `readLanes`. `unknown` and `unsure` are masks of the lanes
   * whose bytes are to be marked so.
   */
  writeLanes(
    address: number,
    size: number,
    low: Vector,
    lanes: number,
    data: Vector,
    unknown: number,
    unsure: number,
  ): void {
    const page = this.pageAt(address)
    const origin = (address & (PAGE_SIZE - 1)) - low.get(lowestLane(lanes))
    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest)
      const state = (unknown >> lane) & 1 ? UNKNOWN : (unsure >> lane) & 1 ? UNSURE : SURE
      this.writeIn(page, (origin + low.get(lane)) & (PAGE_SIZE - 1), size, data.get(lane), state)
    }
  }

  /** The same memory as it was given to the run, without what the run has stored there. */
  get untouched(): Memory {
    return (this.asGiven ??= new Memory(this.contents, this.stateOfContents, { pages: 0 }))
  }

  /** Makes whole words unknown. */
  forget(address: number, size: number): void {
    for (let at = address, end = address + size; at < end; at += PAGE_SIZE - (at & (PAGE_SIZE - 1))) {
      const [{ cells, first, stores }, byte] = [this.pageAt(at), at & (PAGE_SIZE - 1)]
      const last = Math.min(PAGE_WORDS, (byte >> 2) + Math.ceil((end - at) / 4))
      cells.fill(UNKNOWN, first + PAGE_WORDS + (byte >> 2), first + PAGE_WORDS + last)
      stores?.fill(undefined, byte, byte + end - at)
    }
  }

  /** Notes where the bytes that were just written came from. */
  attribute(address: number, store: Forwarded): void {
    const page = this.pageAt(address)
    // The list takes four times the room of the page itself.
    if (!page.stores) this.usage.pages += 4
    page.stores ??= NO_STORES.slice()
    page.stores[address & (PAGE_SIZE - 1)] = store
  }

  /** The one store that wrote all of some bytes. */
  storeOf(address: number, size: number): Forwarded | null {
    const { stores } = this.pageAt(address)
    for (let before = 0; stores && before <= (address & 3); before++) {
      const store = stores[(address & (PAGE_SIZE - 1)) - before]
      if (!store || store.size < before + size) continue
      const isDoubtful = store.doubts !== this.doubts
      return before === 0 && !isDoubtful ? store : { ...store, shift: 8 * before, isDoubtful }
    }
    return null
  }

  /** Notes a write that may have gone anywhere. What was written before stays, but is no longer sure. */
  doubt(): void {
    this.doubts++
    this.lastNumber = -1
  }

  /** Forgets all that the run has written. */
  reset(): void {
    for (const { stores } of this.pages.values()) this.usage.pages -= stores ? 5 : 1
    this.pages.clear()
    this.lastNumber = -1
  }

  private readIn({ cells, first }: Page, byte: number, size: number): number {
    const word = first + (byte >> 2)
    const shift = 8 * (byte & 3)
    const mask = maskOfBytes(size)
    const states = (cells[PAGE_WORDS + word]! >> shift) | ~mask
    this.state = states & (states >> 8) & (states >> 16) & (states >> 24) & SURE
    return (cells[word]! >> shift) & mask
  }

  private writeIn({ cells, first, stores }: Page, byte: number, size: number, value: number, state: number): void {
    const word = first + (byte >> 2)
    const shift = 8 * (byte & 3)
    const mask = maskOfBytes(size) << shift
    cells[word] = (cells[word]! & ~mask) | ((value << shift) & mask)
    cells[PAGE_WORDS + word] = (cells[PAGE_WORDS + word]! & ~mask) | ((state * EACH_BYTE) & mask)
    for (let at = byte & ~3; stores && at < byte + size; at++)
      if (at + (stores[at]?.size ?? 0) > byte) stores[at] = undefined
  }

  private pageAt(address: number): Page {
    const number = Math.floor(address / PAGE_SIZE)
    if (number === this.lastNumber) return this.lastPage
    const page = this.pages.get(number) ?? this.newPage(number)
    if (page.doubts !== this.doubts)
      for (let at = PAGE_WORDS; at < 2 * PAGE_WORDS; at++) page.cells[page.first + at]! &= UNSURE * EACH_BYTE
    page.doubts = this.doubts
    this.lastNumber = number
    return (this.lastPage = page)
  }

  private newPage(number: number): Page {
    const first = this.slab.take(2 * PAGE_WORDS)
    const { words: cells, bytes: view } = this.slab
    const page = { cells, first, doubts: 0, stores: null }
    for (const { offset, bytes } of this.contents(BigInt(number * PAGE_SIZE), PAGE_SIZE)) {
      const start = 4 * first + offset
      view.set(bytes, start)
      view.fill(this.stateOfContents, PAGE_SIZE + start, PAGE_SIZE + start + bytes.length)
    }
    this.usage.pages++
    this.pages.set(number, page)
    return page
  }
}
