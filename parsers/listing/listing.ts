import type { SassFunction, SourceFrame } from '../sass/model'
import type { Encodings } from './encodings'

/** A function as a listing shows it. */
export interface ListedFunction extends SassFunction {
  /** Where the code was loaded, if the listing shows absolute addresses. */
  loadAddress: bigint | null
  /**
   * False if the function's offsets count only from its first line, and so are not the offsets that other tools give.
   */
  startIsKnown: boolean
  encodings: Encodings
  /** By offset, the source frames that the listing notes, innermost first. */
  frames: ReadonlyMap<number, SourceFrame[]>
}
