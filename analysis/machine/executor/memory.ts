import { Slab } from '../../../parsers/bytes/slab'
import { WARP_SIZE } from '../../isa/abi'
import { lowestLane } from '../../isa/values/words'
import type { Contents } from '../address-space'
import { hasLane, type Vector } from './vector'

/** These say what is known of a byte. The state of several bytes is the AND of their states. */
export const [UNKNOWN, UNSURE, SURE] = [0, 1, 3]

const PAGE_SIZE = 512
const PAGE_WORDS = PAGE_SIZE / 4
/** For the memory limit, a page's `tags` array counts as this many extra pages. */
const PAGES_OF_TAGS = 2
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
  /**
   * In a traced run, a tag for each byte that says who wrote it: 32 × (the store's index in `stores` + 1) + the lane. It is
   * 0 if no store did.
   */
  tags: Int32Array | null
}

const NO_PAGE: Page = { cells: new Int32Array(), first: 0, doubts: 0, tags: null }

/** What a traced run remembers of a store, so that a later load can be followed back to it. */
export interface Store {
  data: Vector
  size: number
  /** The lower word of the store's address. */
  address: Vector
  /** A mask of the lanes for which it is unknown whether the store executed. */
  doubtful: number
  /**
   * The value of the counter `Memory.doubts` when the store ran. If the counter has risen since, an untracked write may
   * have overwritten the stored value.
   */
  doubts: number
}

/** The store that one lane of a load read from. */
export interface Forwarded {
  store: Store
  /** The lane that made the store. */
  lane: number
  /** How many bits of the stored word lie below those that the load reads. */
  shift: number
  /** True if the store may not have happened, or another may have come between. */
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
  private stores: Store[] = []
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
    this.writeIn(this.pageAt(address), address & (PAGE_SIZE - 1), size, value, state, 0)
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

  /** Carries out a store for lanes whose addresses are given as for `readLanes`. `unsure` is a mask of lanes. */
  writeLanes(address: number, lanes: number, store: Store, unsure: number, isTraced: boolean): void {
    const { data, size, address: low, doubtful } = store
    const page = this.pageAt(address)
    const origin = (address & (PAGE_SIZE - 1)) - low.get(lowestLane(lanes))
    const unknown = doubtful | data.unknown
    if (isTraced && !page.tags) {
      page.tags = new Int32Array(PAGE_SIZE)
      this.usage.pages += PAGES_OF_TAGS
    }
    const firstTag = isTraced ? this.stores.push(store) * WARP_SIZE : 0
    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest)
      const state = (unknown >> lane) & 1 ? UNKNOWN : (unsure >> lane) & 1 ? UNSURE : SURE
      this.writeIn(page, (origin + low.get(lane)) & (PAGE_SIZE - 1), size, data.get(lane), state, firstTag + lane)
    }
  }

  /** The same memory as it was given to the run, without what the run has stored there. */
  get untouched(): Memory {
    return (this.asGiven ??= new Memory(this.contents, this.stateOfContents, { pages: 0 }))
  }

  /** Makes whole words unknown. */
  forget(address: number, size: number): void {
    for (let at = address, end = address + size; at < end; at += PAGE_SIZE - (at & (PAGE_SIZE - 1))) {
      const [{ cells, first, tags }, byte] = [this.pageAt(at), at & (PAGE_SIZE - 1)]
      const last = Math.min(PAGE_WORDS, (byte >> 2) + Math.ceil((end - at) / 4))
      cells.fill(UNKNOWN, first + PAGE_WORDS + (byte >> 2), first + PAGE_WORDS + last)
      tags?.fill(0, byte, byte + end - at)
    }
  }

  /** Finds the store of a traced run that wrote all of some bytes, or null if no single one did. */
  storeOf(address: number, size: number): Forwarded | null {
    const { tags } = this.pageAt(address)
    const byte = address & (PAGE_SIZE - 1)
    const tag = tags ? tags[byte]! : 0
    if (tag === 0) return null
    for (let at = byte + 1; at < byte + size; at++) if (tags![at] !== tag) return null
    const lane = tag % WARP_SIZE
    const store = this.stores[(tag - lane) / WARP_SIZE - 1]!
    const isDoubtful = store.doubts !== this.doubts || hasLane(store.doubtful, lane)
    return { store, lane, shift: 8 * (byte & (store.size - 1)), isDoubtful }
  }

  /** Notes a write that may have gone anywhere. What was written before stays, but is no longer sure. */
  doubt(): void {
    this.doubts++
    this.lastNumber = -1
  }

  /** Forgets all that the run has written. */
  reset(): void {
    for (const { tags } of this.pages.values()) this.usage.pages -= tags ? 1 + PAGES_OF_TAGS : 1
    this.stores = []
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

  private writeIn(
    { cells, first, tags }: Page,
    byte: number,
    size: number,
    value: number,
    state: number,
    tag: number,
  ): void {
    const word = first + (byte >> 2)
    const shift = 8 * (byte & 3)
    const mask = maskOfBytes(size) << shift
    cells[word] = (cells[word]! & ~mask) | ((value << shift) & mask)
    cells[PAGE_WORDS + word] = (cells[PAGE_WORDS + word]! & ~mask) | ((state * EACH_BYTE) & mask)
    if (tags) for (let at = byte; at < byte + size; at++) tags[at] = tag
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
    const page = { cells, first, doubts: 0, tags: null }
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
