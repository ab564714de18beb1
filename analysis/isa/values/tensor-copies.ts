import { boxBytesOf } from '../tensor-map'
import { digestOf } from './stand-ins'
import { accessAt, loadedWords } from './transfers'
import { type Access, apply, type Value } from './value'
import { carryOf, sum } from './words'

// The functions in this file take the generic address of a tensor map.

const wordsOfMap = (address: readonly Value[]): Value[] => loadedWords(accessAt('generic', 'read', 64, address))

/** How many bytes one copy moves. */
export function tensorBoxBytes(map: readonly Value[]): Value {
  const words = wordsOfMap(map)
  return apply(boxBytesOf, ...[0x08, 0x34, 0x38].map((byte) => words[byte / 4]!))
}

/**
 * A box's made-up offset is a multiple of 64 KiB. There are so many such offsets that two boxes seldom get the same
 * one.
 */
const STAND_IN_OFFSETS = 0x0fff0000

/**
 * Gives a stand-in for a box's location in its tensor: one contiguous range, at an offset hashed from the coordinates.
 */
export function standInBox(map: readonly Value[], coordinates: readonly Value[], direction: 'read' | 'write'): Access {
  const [low, high] = wordsOfMap(map) as [Value, Value]
  const offset = apply((digest) => digest & STAND_IN_OFFSETS, digestOf(coordinates))
  return accessAt('global', direction, 1, [sum(low, offset), sum(high, carryOf(low, offset))])
}
