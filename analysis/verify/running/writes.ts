import { WARP_SIZE } from '../../isa/abi'
import { lowestLane } from '../../isa/values/words'
import type { Step } from '../../machine/executor/step'
import type { Transfer, Transferred } from './accesses'

const PAGE_WORDS = 64
const PAGE_SIZE = 4 * PAGE_WORDS
const NO_WRITE = -1
const UNWRITTEN = Array.from({ length: PAGE_WORDS }, () => NO_WRITE)

/** The last write of each word of global memory. A run can write millions, so each is kept as one small number. */
export class Writes {
  private readonly transfers: { step: Step; transfer: Transfer }[] = []
  /** By word, the position of its transfer in `transfers`, times the size of a warp, plus the lane that wrote it. */
  private readonly pages = new Map<number, number[]>()
  private lastNumber = -1
  private lastPage: number[] | undefined

  /** Records a store or an atomic by some lanes. `address` is the address that the lowest of those lanes wrote to. */
  note(address: number, step: Step, transfer: Transfer, lanes: number): void {
    const last = this.transfers[this.transfers.length - 1]
    if (last?.step !== step || last.transfer !== transfer) this.transfers.push({ step, transfer })
    const mark = (this.transfers.length - 1) * WARP_SIZE
    const low = step.vectors[transfer.inputs[0]!]!
    const origin = address - low.get(lowestLane(lanes))
    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest)
      const start = origin + low.get(lane)
      for (let word = start - (start & 3); word < start + transfer.size; word += 4)
        (this.pageAt(word) ?? this.newPage())[(word & (PAGE_SIZE - 1)) >> 2] = mark + lane
    }
  }

  has(address: number): boolean {
    return this.markAt(address) !== NO_WRITE
  }

  /** Gives the last write of the word that holds an address, or null if that was never written. */
  at(address: number): Transferred | null {
    const mark = this.markAt(address)
    return mark === NO_WRITE ? null : { ...this.transfers[Math.floor(mark / WARP_SIZE)]!, lane: mark % WARP_SIZE }
  }

  /** Gives the address of each word that was written. */
  words(): number[] {
    const words: number[] = []
    for (const [number, page] of this.pages)
      for (let nth = 0; nth < PAGE_WORDS; nth++) if (page[nth] !== NO_WRITE) words.push(number * PAGE_SIZE + 4 * nth)
    return words
  }

  private markAt(address: number): number {
    return this.pageAt(address)?.[(address & (PAGE_SIZE - 1)) >> 2] ?? NO_WRITE
  }

  private pageAt(address: number): number[] | undefined {
    const number = Math.floor(address / PAGE_SIZE)
    if (number !== this.lastNumber) this.lastPage = this.pages.get(number)
    this.lastNumber = number
    return this.lastPage
  }

  /** Makes the page that `pageAt` has just failed to find. */
  private newPage(): number[] {
    this.lastPage = UNWRITTEN.slice()
    this.pages.set(this.lastNumber, this.lastPage)
    return this.lastPage
  }
}
