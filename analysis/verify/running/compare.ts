import { SURE, UNKNOWN } from '../../machine/executor/memory'
import type { Deed, Transferred } from './accesses'
import type { Conduct } from './conduct'

/** Something that the SASS does otherwise than the PTX. */
export type Difference =
  | {
      kind: 'value'
      /** The address of the word that differs, or of one byte of it. */
      address: number
      size: number
      expected: number
      got: number
      /** Null on the side that does not write there. */
      inPtx: Transferred | null
      inSass: Transferred | null
    }
  /** An access that faults. */
  | { kind: 'stray'; inSass: Transferred }
  /** On one side only. */
  | { kind: 'trap'; inPtx: Deed | null; inSass: Deed | null }

export interface Comparison {
  /** Only those for which the PTX's side is sure. */
  differences: Difference[]
  /** Of the words that were written, how many are known to be equal, and how many could not be compared. */
  equal: number
  open: number
  /**
   * The number of output words that the executor computed from the PTX, even approximately, but could not compute from
   * the SASS. If it could not run the SASS to its end, all the known words that the PTX wrote are counted.
   */
  blind: number
  /** A SASS store that wrote one of the words counted in `blind`. */
  blindStore: Transferred | null
  /** Among those that are open, the ones that are unknown in the PTX, as when it reads memory that nobody has set. */
  unset: number
}

/** A launch that goes wrong tends to go wrong all over. */
const MOST_DIFFERENCES = 64

/** `isStrict` asks that the SASS's side be sure too. Otherwise its approximations count as they came out. */
export function compare(ptx: Conduct, sass: Conduct, isStrict: boolean): Comparison {
  const result: Comparison = { differences: [], equal: 0, open: 0, blind: 0, blindStore: null, unset: 0 }
  const { differences } = result
  const isSteady = (deed: Deed | null): boolean => !deed || (ptx.isSteady(deed) && (!isStrict || sass.isSteady(deed)))
  if (!ptx.isWhole || ptx.stray) return result
  if (ptx.trap || sass.trap) {
    const areSteady = ptx.isAllSteady && (!isStrict || sass.isAllSteady)
    if (!(ptx.trap && sass.trap) && areSteady && sass.isWhole && !sass.stray)
      differences.push({ kind: 'trap', inPtx: ptx.trap, inSass: sass.trap })
    return result
  }
  if (sass.stray) {
    if (isSteady(sass.stray) && !ptx.hasOpenAddresses && ptx.inexactAt === null)
      differences.push({ kind: 'stray', inSass: sass.stray })
    return result
  }
  if (!sass.isWhole) {
    const isKnown = (word: number): boolean => (ptx.memory.read(word, 4), ptx.memory.state !== UNKNOWN)
    // The SASS run did not finish, so none of the output was checked. That is not counted if the PTX branched on an
    // approximate result, because the SASS may then legally take a longer path.
    if (sass.lostAt !== null || ptx.isAllSteady) result.blind = ptx.writes.words().filter(isKnown).length
    return result
  }

  // Where a variable lies on the chip is up to the compiler, so a pointer to one means nothing.
  const windows = [ptx.launch.windows.shared, ptx.launch.windows.local].map((start) => Number(start >> 32n))
  const isOnChipPointer = (word: number): boolean => windows.includes(ptx.memory.read(word - (word % 8) + 4, 4))
  function compareAt(address: number, size: number): void {
    const expected = ptx.memory.read(address, size) >>> 0
    const got = sass.memory.read(address, size) >>> 0
    if (expected === got && ptx.memory.state !== UNKNOWN && sass.memory.state !== UNKNOWN) result.equal++
    else weigh(address, size, expected, got)
  }
  /** Decides on bytes that are not known to be equal. Both memories must just have been read there. */
  function weigh(address: number, size: number, expected: number, got: number): void {
    const [ptxState, sassState] = [ptx.memory.state, sass.memory.state]
    const [inPtx, inSass] = [ptx.writes.at(address), sass.writes.at(address)]
    const areKnown = ptxState !== UNKNOWN && sassState !== UNKNOWN
    const isSeen = (inPtx ?? !ptx.hasUnseenWrites) && (inSass ?? !sass.hasUnseenWrites)
    const isSure = areKnown && ptxState === SURE && (!isStrict || sassState === SURE)
    if (isSure && isSeen && isSteady(inPtx) && isSteady(inSass) && !isOnChipPointer(address - (address % 4))) {
      if (differences.length < MOST_DIFFERENCES)
        differences.push({ kind: 'value', address, size, expected, got, inPtx, inSass })
    } else if (size === 4 && inPtx && inPtx.transfer.size < 4)
      for (let byte = 0; byte < 4; byte++) compareAt(address + byte, 1)
    else {
      result.open++
      result.unset += Number(ptxState === UNKNOWN)
      // A SASS store at an unknown address may be the one that writes this word.
      const isHidden = !inSass && sass.hasUnseenWrites && !ptx.hasUnseenWrites
      if (ptxState === UNKNOWN || (sassState !== UNKNOWN && !isHidden)) return
      result.blind++
      result.blindStore ??= inSass
    }
  }
  for (const word of ptx.writes.words()) compareAt(word, 4)
  for (const word of sass.writes.words()) if (!ptx.writes.has(word)) compareAt(word, 4)
  return result
}
