import { remember } from '../../../parsers/lazy'
import { ascending } from '../../../parsers/sorted'
import { volumeOf } from '../../machine/launch'
import { mix, pick } from './data'
import type { Leanings } from './generate'
import type { Scenario } from './scenario'

/** With blocks this small, one thread's part in an atomic is not hidden by that of all the others. */
const FEW_THREADS = [3, 1, 2, 5]
/** A shape that has failed so often, and has never been compared, is taken not to suit the kernel. */
const MOST_FAILURES = 2

/**
 * Totals for the launches of one grid or block size: the output words on which PTX and SASS agreed, those that could
 * not be compared, and the launches that failed.
 */
interface History {
  equal: number
  open: number
  failures: number
}

const shareOf = ({ equal, open }: History): number => equal && equal / (equal + open)
const isUnfit = ({ equal, failures }: History): boolean => equal === 0 && failures >= MOST_FAILURES

/** Learns which sizes of block and grid a kernel is written for, from how its launches go. */
export class Shapes {
  private readonly bySize = new Map<number, History>()
  private readonly ofGrids: History = { equal: 0, open: 0, failures: 0 }
  private turns = 0

  /** `sizes` are the sizes of a block that are worth trying. */
  constructor(readonly sizes: readonly number[]) {}

  /** `words` is null for a launch that failed. In a grid of several blocks, that is put down to the grid. */
  note({ grid, cluster, block }: Scenario, words: { equal: number; open: number } | null): void {
    const [own, isSingle] = [this.historyOf(volumeOf(block)), volumeOf(grid) === volumeOf(cluster)]
    if (!words) (isSingle ? own : this.ofGrids).failures++
    else
      for (const history of isSingle ? [own] : [own, this.ofGrids]) {
        history.equal += words.equal
        history.open += words.open
      }
  }

  /** Gives each size in turn, and then mostly the smallest of those that suit the kernel. */
  next(nth: number, wantsFewThreads: boolean): Pick<Leanings, 'threads' | 'isSingle'> {
    const { sizes } = this
    const isSingle = isUnfit(this.ofGrids) && nth % 8 !== 7
    if (wantsFewThreads && nth % 3 === 1) return { threads: pick(FEW_THREADS, Math.floor(nth / 3)), isSingle }
    if (this.turns < sizes.length) return { threads: sizes[this.turns++]!, isSingle }
    const fitting = this.fitting()
    return { threads: this.bestShare > 0 && mix(nth, 3) % 3 !== 0 ? fitting[0]! : pick(fitting, mix(nth, 4)), isSingle }
  }

  /** The sizes that suit the kernel as far as is known, with the smallest first. */
  fitting(): number[] {
    return this.sizes.filter((threads) => !this.isOutdone(threads)).sort(ascending)
  }

  /** True if blocks of another size have had a clearly larger share of their words compared. */
  isOutdone(threads: number): boolean {
    const history = this.historyOf(threads)
    const isUntried = history.equal + history.open === 0 && !isUnfit(history)
    return !isUntried && shareOf(history) < 0.8 * this.bestShare
  }

  private get bestShare(): number {
    return Math.max(...this.sizes.map((threads) => shareOf(this.historyOf(threads))))
  }

  private historyOf(threads: number): History {
    return remember(this.bySize, threads, () => ({ equal: 0, open: 0, failures: 0 }))
  }
}
