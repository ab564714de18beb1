import { type Definition, type Output, outputs, type Statement, understand, type Value } from './statement'

/** Applies a truth table to three sources bit by bit, reading only those that it depends on. */
function lookUp(table: number, sources: Value[]): Value {
  const [a, b, c] = sources.map((source, nth): Value => {
    const matters = ((table >> (4 >> nth)) ^ table) & [0x0f, 0x33, 0x55][nth]!
    return matters ? source : () => 0
  }) as [Value, Value, Value]
  return (read) => {
    const [x, y, z] = [a(read, 0), b(read, 0), c(read, 0)]
    let result = 0
    for (let row = 0; row < 8; row++)
      if ((table >> row) & 1) result |= (row & 4 ? x : ~x) & (row & 2 ? y : ~y) & (row & 1 ? z : ~z)
    return result
  }
}

export function logic(statement: Statement): Output[] {
  understand(statement.has('LUT'))
  const nonZero = statement.optionalPredicate()
  const destination = statement.destination()
  const sources = [statement.value(), statement.value(), statement.value()]
  const result = lookUp(statement.immediate(), sources)
  const other = statement.flag()
  return [
    ...outputs(nonZero, 1, (read) => other(read, 0) || Number(result(read, 0) !== 0)),
    ...outputs(destination, 1, result),
  ]
}

export function predicateLogic(statement: Statement): Output[] {
  understand(statement.has('LUT'))
  const destinations = [statement.predicate(), statement.predicate()]
  const sources = [statement.flag(), statement.flag(), statement.flag()]
  return destinations.flatMap((destination) => {
    const result = lookUp(statement.immediate(), sources)
    return outputs(destination, 1, (read) => result(read, 0) & 1)
  })
}

/** A count of bits: wrapped with `.W`, else clamped. */
function bitCount(statement: Statement, limit: number): (count: number) => number {
  return statement.has('W') ? (count) => count % limit : (count) => Math.min(count, limit)
}

/** `SHF d, low, count, high` shifts `high:low`, and keeps the lower word or, with `.HI`, the upper. */
export function funnelShift(statement: Statement): Output[] {
  const direction = statement.oneOf('L', 'R')
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64')
  understand(direction !== undefined && type !== undefined)
  const limited = bitCount(statement, type.endsWith('64') ? 64 : 32)
  const kept = statement.has('HI') ? 32 : 0
  const signed = type.startsWith('S')
  const destination = statement.destination()
  const [low, count, high] = [statement.value(), statement.value(), statement.value()]
  return outputs(destination, 1, (read) => {
    const firstBit = kept + (direction === 'R' ? 1 : -1) * limited(count(read, 0))
    if (firstBit <= 0) return firstBit <= -32 ? 0 : low(read, 0) << -firstBit
    if (firstBit < 32) return (low(read, 0) >>> firstBit) | (high(read, 0) << (32 - firstBit))
    if (signed) return high(read, 0) >> Math.min(firstBit - 32, 31)
    return firstBit < 64 ? high(read, 0) >>> (firstBit - 32) : 0
  })
}

export function permute(statement: Statement): Output[] {
  const mode = statement.oneOf('F4E', 'B4E')
  const destination = statement.destination()
  const [low, selector, high] = [statement.value(), statement.value(), statement.value()]
  return outputs(destination, 1, (read) => {
    const selectors = selector(read, 0)
    let result = 0
    for (let place = 0; place < 4; place++) {
      const choice = mode ? ((selectors & 3) + (mode === 'F4E' ? place : -place)) & 7 : selectors >>> (4 * place)
      const byte = ((choice & 4 ? high : low)(read, 0) >>> (8 * (choice & 3))) & 0xff
      result |= (choice & 8 ? (byte >> 7) * 0xff : byte) << (8 * place)
    }
    return result
  })
}

/** The lowest `bits` of a word, widened again. */
export function extended(word: number, bits: number, signed: boolean): number {
  const spare = 32 - bits
  return bits === 0 ? 0 : (signed ? (word << spare) >> spare : (word << spare) >>> spare) >>> 0
}

export function extend(statement: Statement): Output[] {
  const signed = !statement.has('U32')
  const limited = bitCount(statement, 32)
  const destination = statement.destination()
  const [source, width] = [statement.value(), statement.value()]
  return outputs(destination, 1, (read) => extended(source(read, 0), limited(width(read, 0)), signed))
}

export function bitMask(statement: Statement): Output[] {
  const limited = bitCount(statement, 32)
  const destination = statement.destination()
  const [start, width] = [statement.value(), statement.value()]
  return outputs(destination, 1, (read) => (2 ** limited(width(read, 0)) - 1) * 2 ** limited(start(read, 0)))
}

/** An instruction with one source and one result. */
export function unary(compute: (word: number) => number): Definition {
  return (statement) => {
    const destination = statement.destination()
    const source = statement.value()
    return outputs(destination, 1, (read) => compute(source(read, 0)))
  }
}

export function countBits(word: number): number {
  let count = 0
  for (let rest = word; rest !== 0; rest &= rest - 1) count++
  return count
}

export function reverseBits(word: number): number {
  let reversed = 0
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((word >>> bit) & 1)
  return reversed
}

export function leadingOne(statement: Statement): Output[] {
  const signed = !statement.has('U32')
  const asShift = statement.has('SH')
  return unary((word) => {
    const zeros = Math.clz32(signed && word >>> 31 ? ~word : word)
    return zeros === 32 ? -1 : asShift ? zeros : 31 - zeros
  })(statement)
}

/** Clamps a signed word to a narrower type. */
function saturation(statement: Statement, ...types: string[]): (word: number) => number {
  const type = statement.oneOf(...types)
  understand(type !== undefined && statement.has('S32') && statement.has('SAT'))
  const range = 2 ** Number(type.slice(1))
  const least = type.startsWith('S') ? -range / 2 : 0
  return (word) => Math.min(Math.max(word | 0, least), least + range - 1) & (range - 1)
}

export const narrow: Definition = (statement) => unary(saturation(statement, 'U8', 'U16'))(statement)

export function narrowAndPack(statement: Statement): Output[] {
  const clamp = saturation(statement, 'U8', 'S8')
  const destination = statement.destination()
  const [a, b, rest] = [statement.value(), statement.value(), statement.value()]
  return outputs(destination, 1, (read) => (rest(read, 0) << 16) | (clamp(a(read, 0)) << 8) | clamp(b(read, 0)))
}
