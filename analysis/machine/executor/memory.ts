import type { Contents } from '../address-space'
import type { Vector } from './vector'

/** What is known of a byte. The state of several is the AND of theirs. */
export const [UNKNOWN, UNSURE, SURE] = [0, 1, 3]

const PAGE_SIZE = 512
const PAGE_WORDS = PAGE_SIZE / 4
const EACH_BYTE = 0x01010101

/** A page's words, then the states of their bytes, then how often the memory had been doubted when it was last used. */
type Page = Int32Array
const DOUBTS = 2 * PAGE_WORDS

const NO_PAGE: Page = new Int32Array()

/** What a traced run remembers of a store. */
export interface Stored {
  data: Vector
  lane: number
  size: number
  /** The lower word of its address. */
  address: Vector
  /** As `Memory.doubts` was then, or -1 if the store may not have happened. */
  doubts: number
}

/** A word that a load found where the same run had stored it. */
export interface Forwarded {
  stored: Stored
  /** How many bits of the stored word lie below it. */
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
  private readonly stores = new Map<number, Stored>()
  private asGiven: Memory | null = null
  private lastNumber = -1
  private lastPage = NO_PAGE

  constructor(
    private readonly contents: Contents,
    private readonly stateOfContents: number,
    /** Counts the pages of a whole run. */
    private readonly usage: { pages: number },
  ) {}

  read(address: number, size: number): number {
    const page = this.pageAt(address)
    const word = (address & (PAGE_SIZE - 1)) >> 2
    const shift = 8 * (address & 3)
    const mask = maskOfBytes(size)
    const states = (page[PAGE_WORDS + word]! >> shift) | ~mask
    this.state = states & (states >> 8) & (states >> 16) & (states >> 24) & SURE
    return (page[word]! >> shift) & mask
  }

  write(address: number, size: number, value: number, state: number): void {
    const page = this.pageAt(address)
    const word = (address & (PAGE_SIZE - 1)) >> 2
    const shift = 8 * (address & 3)
    const mask = maskOfBytes(size) << shift
    page[word] = (page[word]! & ~mask) | ((value << shift) & mask)
    page[PAGE_WORDS + word] = (page[PAGE_WORDS + word]! & ~mask) | ((state * EACH_BYTE) & mask)
    if (this.stores.size === 0) return
    const first = address - (address & 3)
    for (let at = first; at < address + size; at++)
      if (at >= address || at + (this.stores.get(at)?.size ?? 0) > address) this.stores.delete(at)
  }

  /** The same memory as it was given to the run, without what the run has stored there. */
  get untouched(): Memory {
    return (this.asGiven ??= new Memory(this.contents, this.stateOfContents, { pages: 0 }))
  }

  /** Makes whole words unknown. */
  forget(address: number, size: number): void {
    for (let at = address, end = address + size; at < end; at += PAGE_SIZE - (at & (PAGE_SIZE - 1))) {
      const first = PAGE_WORDS + ((at & (PAGE_SIZE - 1)) >> 2)
      this.pageAt(at).fill(UNKNOWN, first, Math.min(DOUBTS, first + Math.ceil((end - at) / 4)))
    }
    for (const at of this.stores.keys()) if (at >= address && at < address + size) this.stores.delete(at)
  }

  /** Notes where the bytes that were just written came from. */
  attribute(address: number, stored: Stored): void {
    this.stores.set(address, stored)
  }

  /** The one store that wrote all of some bytes. */
  storeOf(address: number, size: number): Forwarded | null {
    for (let before = 0; this.stores.size > 0 && before <= (address & 3); before++) {
      const stored = this.stores.get(address - before)
      if (stored && stored.size >= before + size)
        return { stored, shift: 8 * before, isDoubtful: stored.doubts !== this.doubts }
    }
    return null
  }

  /** For a write that may have gone anywhere. What was written before stays, but is no longer sure. */
  doubt(): void {
    this.doubts++
    this.lastNumber = -1
  }

  /** Forgets all that the run has written. */
  reset(): void {
    this.usage.pages -= this.pages.size
    this.pages.clear()
    this.stores.clear()
    this.lastNumber = -1
  }

  private pageAt(address: number): Page {
    const number = Math.floor(address / PAGE_SIZE)
    if (number === this.lastNumber) return this.lastPage
    const page = this.pages.get(number) ?? this.newPage(number)
    if (page[DOUBTS] !== this.doubts) for (let at = PAGE_WORDS; at < DOUBTS; at++) page[at]! &= UNSURE * EACH_BYTE
    page[DOUBTS] = this.doubts
    this.lastNumber = number
    return (this.lastPage = page)
  }

  private newPage(number: number): Page {
    const page = new Int32Array(DOUBTS + 1)
    for (const { offset, bytes } of this.contents(BigInt(number) * BigInt(PAGE_SIZE), PAGE_SIZE)) {
      const view = new Uint8Array(page.buffer)
      view.set(bytes, offset)
      view.fill(this.stateOfContents, PAGE_SIZE + offset, PAGE_SIZE + offset + bytes.length)
    }
    this.usage.pages++
    this.pages.set(number, page)
    return page
  }
}
