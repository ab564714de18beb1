import type { AddressSpace } from '../isa/accesses'
import { isValueFile, type RegisterId, registerId } from '../isa/registers'
import type { Inputs } from '../isa/values/evaluate'
import { type Confidence, weakest } from '../model/claims'

/** A 32-bit value, or a predicate as 0 or 1, and how far it can be trusted. */
export interface Known {
  value: number
  confidence: Confidence
}

/** What one lane can read at one moment. Null is unknown. */
export interface LaneValues {
  register(id: RegisterId): Known | null
  constant(bank: number, byteOffset: number): Known | null
  special(name: string): Known | null
}

/** A lane as the dump holds it: its registers where it stopped, and its view of memory. */
export interface LaneSnapshot extends LaneValues {
  /** Null unless all the bytes were captured. */
  memory: (space: AddressSpace, address: bigint, length: number) => Uint8Array | null
}

/** Runs a computation on a lane's values. Its result is derived, and no better than the weakest value that it read. */
export function derive(values: LaneValues, compute: (inputs: Inputs) => number | null): Known | null {
  let confidence: Confidence = 'derived'
  const track = (known: Known | null): number | null => {
    if (known) confidence = weakest(confidence, known.confidence)
    return known?.value ?? null
  }
  const value = compute({
    register: (file, index) => (isValueFile(file) ? track(values.register(registerId(file, index))) : null),
    constant: (bank, byteOffset) => track(values.constant(bank, byteOffset)),
    special: (name) => track(values.special(name)),
  })
  return value === null ? null : { value, confidence }
}

export function atMost(confidence: Confidence, known: Known | null): Known | null {
  return known && { value: known.value, confidence: weakest(confidence, known.confidence) }
}

/** Low word first. */
export function joinWords(words: readonly (Known | null)[]): { value: bigint; confidence: Confidence } | null {
  let value = 0n
  let confidence: Confidence = 'recorded'
  for (const [position, word] of words.entries()) {
    if (!word) return null
    value |= BigInt(word.value) << BigInt(32 * position)
    confidence = weakest(confidence, word.confidence)
  }
  return { value, confidence }
}
