import { bytesArrived } from '../../isa/behaviours/asynchronous'
import { TENSOR_MAP_SIZE } from '../../isa/tensor-map'
import { understand } from '../../isa/values/statement'
import { standInBox, tensorBoxBytes } from '../../isa/values/tensor-copies'
import { bulkCopied } from '../../isa/values/transfers'
import { apply, load, loosely, number, numberIn, ONE, store, type Value } from '../../isa/values/value'
import { sum } from '../../isa/values/words'
import type { Meaning, PtxStatement } from '../statement'
import { U32 } from '../types'
import { accessTo, placeOf, spaceOf } from './addresses'
import { COMPLETES_BYTES, mbarrierOf } from './copies'
import { takeCacheHints } from './memory'

function boxOf(statement: PtxStatement): { map: Value[]; coordinates: Value[] } {
  const operand = statement.operand()
  understand(operand.kind === 'address' && operand.base !== null && operand.rest[0]?.kind === 'vector')
  const coordinates = operand.rest[0].items.flatMap((item) => statement.read(item, U32))
  understand(statement.variable(operand.base)?.space === 'reg')
  return { map: statement.named(operand.base, operand.offset), coordinates }
}

/**
 * Models `cp.async.bulk.tensor`. The size comes from the tensor map. The data that is loaded is unknown, unless the
 * launch asks for stand-ins (see `Action.isStandIn`).
 */
export const copyingTensor: Meaning = (statement) => {
  const isStandIn = statement.program.hasStandIns
  statement.ignore(/^(?:[1-5]d|tile|cta_group::1|bulk_group)$/)
  const [isLoad] = [spaceOf(statement) === 'shared', spaceOf(statement)]
  const stored = isLoad ? null : boxOf(statement)
  const tile = accessTo(placeOf(statement, 'shared'), isLoad ? 'write' : 'read', 1)
  const { map, coordinates } = stored ?? boxOf(statement)
  understand(isLoad ? statement.has(COMPLETES_BYTES) : isStandIn)
  const [bytes, mbarrier] = [tensorBoxBytes(map), isLoad && mbarrierOf(statement, 'shared')]
  const box = isStandIn ? standInBox(map, coordinates, isLoad ? 'read' : 'write') : null
  takeCacheHints(statement)
  if (!mbarrier) return { effects: [bulkCopied(box!, tile, bytes, ONE)], isStandIn }
  return { effects: [bulkCopied(tile, box, bytes, ONE), ...bytesArrived(mbarrier.low, bytes, ONE)], isStandIn }
}

/** A bit field of a tensor map and its new value. `firstBit` counts from the start of the map. */
type Field = [firstBit: number, bits: number, value: Value]

const lessOne = (count: Value): Value => sum(count, number(-1))
/** Element types from this number on also need flag bits in the tensor map, so they are not supported. */
const PLAIN_ELEMENT_TYPES = 11

/**
 * The bit fields that `tensormap.replace` writes, in the layout that `readTensorMap` reads. A stride is stored in units
 * of 16 bytes. It is marked as unsure, because some versions of ptxas leave that division to the program.
 */
const FIELDS: Record<string, (value: Value, upper: Value, axis: number) => Field[]> = {
  global_address: (low, high) => [
    [0, 32, low],
    [32, 32, high],
  ],
  rank: (rank) => [[8 * 0x08 + 4, 3, rank]],
  elemtype(type) {
    understand((numberIn(type) ?? Infinity) < PLAIN_ELEMENT_TYPES)
    return [[8 * 0x08 + 7, 4, type]]
  },
  interleave_layout: (layout) => [[8 * 0x08 + 11, 2, layout]],
  swizzle_mode: (mode) => [[8 * 0x08 + 13, 2, mode]],
  fill_mode: (mode) => [[8 * 0x08 + 15, 1, mode]],
  global_stride: (low, high, axis) => [
    [8 * 0x0c + 32 * axis, 32, loosely(apply((a, b) => (a >>> 4) | (b << 28), low, high))],
    [8 * 0x1c + 4 * axis, 4, loosely(apply((b) => b >>> 4, high))],
  ],
  global_dim: (size, _, axis) => [[8 * 0x20 + 32 * axis, 32, lessOne(size)]],
  element_stride: (stride, _, axis) => [[8 * 0x34 + 3 * axis, 3, lessOne(stride)]],
  box_dim: (size, _, axis) => [[8 * 0x37 + 8 * axis, 8, lessOne(size)]],
}

export const replacingInMap: Meaning = (statement) => {
  statement.ignore(/^(?:tile|b1024)$/)
  const [name, type] = [statement.modifier((each) => Object.hasOwn(FIELDS, each)), statement.type()]
  const map = accessTo(placeOf(statement, spaceOf(statement)), 'write', TENSOR_MAP_SIZE)
  const axis = statement.operandsLeft > 1 ? numberIn(statement.word()) : 0
  understand(name !== undefined && axis !== null && axis >= 0 && axis < 5)
  const [low, high = low] = statement.source(type) as [Value, Value?]
  const effects = FIELDS[name]!(low, high, axis).map(([firstBit, bits, value]) => {
    const [byte, shift] = [4 * (firstBit >> 5), firstBit & 31]
    const mask = (-1 >>> (32 - bits)) << shift
    const merged = (word: number, old: number): number => ((word << shift) & mask) | (old & ~mask)
    return store(map, byte, bits === 32 ? value : apply(merged, value, load({ ...map, direction: 'read' }, byte)))
  })
  return { effects }
}

/** `tensormap.cp_fenceproxy`, which the whole warp executes. */
export const publishingMap: Meaning = (statement) => {
  statement.ignore(/^(?:tensormap::generic|release|cta|cluster|gpu|sys|sync|aligned)$/)
  const to = accessTo(placeOf(statement, spaceOf(statement)), 'write', 1)
  const from = accessTo(placeOf(statement, spaceOf(statement)), 'read', 1)
  return { effects: [bulkCopied(to, from, statement.word())] }
}
