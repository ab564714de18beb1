import { readMbarrier, wordOfMbarrier } from '../mbarrier'
import { doubleOf, extremeOf, flushed, FORMATS, fused, wordOfDouble } from './float-formats'
import { joinerOf } from './lanes'
import type { Update } from './value'

// This file defines how atomics update a cell, which is the one or more 32-bit words of memory that they work on.

export const INTEGER_UPDATES = ['ADD', 'MIN', 'MAX', 'AND', 'OR', 'XOR', 'INC', 'DEC', 'EXCH', 'CAS'] as const

/** `CAS` takes the words that it expects, and then the new ones. */
export function integerUpdate(name: (typeof INTEGER_UPDATES)[number], signed: boolean): Update {
  switch (name) {
    case 'EXCH':
      return wordwise((_, given) => given)
    case 'CAS':
      return (cell, operands) => {
        for (let nth = 0; nth < cell.length; nth++) if (cell[nth] !== operands[nth]) return
        for (let nth = 0; nth < cell.length; nth++) cell[nth] = operands[cell.length + nth]!
      }
    case 'INC':
      return wordwise((old, limit) => (old >>> 0 >= limit >>> 0 ? 0 : (old + 1) | 0))
    case 'DEC':
      return wordwise((old, limit) => (old === 0 || old >>> 0 > limit >>> 0 ? limit : (old - 1) | 0))
    default: {
      const narrow = wordwise(joinerOf(name, signed))
      if (name !== 'ADD' && name !== 'MIN' && name !== 'MAX') return narrow
      const wide = name === 'ADD' ? addWide : wideExtreme(name === 'MIN', signed)
      return (cell, operands) => (cell.length === 1 ? narrow : wide)(cell, operands)
    }
  }
}

/** Joins each word of a cell with the operand at the same place. */
const wordwise =
  (join: (old: number, given: number) => number): Update =>
  (cell, operands) => {
    for (let nth = 0; nth < cell.length; nth++) cell[nth] = join(cell[nth]!, operands[nth]!)
  }

const addWide: Update = (cell, operands) => {
  const low = (cell[0]! >>> 0) + (operands[0]! >>> 0)
  cell[0] = low | 0
  cell[1] = (cell[1]! + operands[1]! + Number(low >= 2 ** 32)) | 0
}

const wideExtreme =
  (isLeast: boolean, signed: boolean): Update =>
  (cell, operands) => {
    const upper = signed ? cell[1]! - operands[1]! : (cell[1]! >>> 0) - (operands[1]! >>> 0)
    const isLess = (upper || (cell[0]! >>> 0) - (operands[0]! >>> 0)) < 0
    if (isLess !== isLeast) for (let nth = 0; nth < 2; nth++) cell[nth] = operands[nth]!
  }

/** Makes a floating-point atomic update. If the cell holds several numbers, each is updated separately. */
export function floatUpdate(
  name: 'ADD' | 'MIN' | 'MAX',
  type: 'F16' | 'BF16' | 'F32' | 'F64',
  flushes: boolean,
): Update {
  if (type === 'F64')
    return (cell, operands) => {
      const total = doubleOf(cell[0]!, cell[1]!) + doubleOf(operands[0]!, operands[1]!)
      for (let nth = 0; nth < 2; nth++) cell[nth] = wordOfDouble(total, nth)
    }
  const format = FORMATS[type]
  const kept = (value: number): number => (flushes ? flushed(value, format) : value)
  function join(old: number, given: number): number {
    const [a, b] = [kept(format.read(old)), kept(format.read(given))]
    return format.write(kept(name === 'ADD' ? fused(a, 1, b, format, 'RN') : extremeOf(a, b, name === 'MIN', false)))
  }
  return wordwise(type === 'F32' ? join : (old, given) => join(old, given) | (join(old >> 16, given >> 16) << 16))
}

/**
 * Updates an mbarrier. The operands are the number of arrivals, the change in the pending transaction bytes (negative
 * when a copy completes), and the number of arrivals that later phases no longer expect.
 */
export const MBARRIER_UPDATE: Update = (cell, operands) => {
  const state = readMbarrier(cell[0]!, cell[1]!)
  state.pendingArrivals -= operands[0]!
  state.pendingBytes += operands[1] ?? 0
  state.expectedArrivals -= operands[2] ?? 0
  if (state.pendingArrivals === 0 && state.pendingBytes === 0) {
    state.phase ^= 1
    state.pendingArrivals = state.expectedArrivals
  }
  for (let nth = 0; nth < 2; nth++) cell[nth] = wordOfMbarrier(state, nth)
}
