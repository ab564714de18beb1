import {
  type Definition,
  flagResult,
  numberOf,
  type Result,
  results,
  type Statement,
  understand,
  type Value,
  WORD,
} from './statement'

/** Applies a truth table to three sources, reading only those that it depends on. */
function lookUp(table: number, sources: (() => bigint)[]): bigint {
  const values = sources.map((source, nth) => {
    const step = 4 >> nth
    const matters = ((table >> step) ^ table) & [0x0f, 0x33, 0x55][nth]!
    return matters ? source() : 0n
  })
  let result = 0n
  for (let row = 0; row < 8; row++)
    if ((table >> row) & 1)
      result |= values.reduce((all, value, nth) => all & (row & (4 >> nth) ? value : ~value), WORD)
  return result
}

function logic(statement: Statement): Result[] {
  understand(statement.has('LUT'))
  const nonZero = statement.optionalPredicate()
  const destination = statement.destination()
  const sources = [statement.value(), statement.value(), statement.value()].map((value) => () => value(0))
  const table = statement.immediate()
  const other = statement.flag()
  return [
    ...flagResult(nonZero, () => other() || lookUp(table, sources) !== 0n),
    ...results(destination, 1, () => lookUp(table, sources)),
  ]
}

function predicateLogic(statement: Statement): Result[] {
  understand(statement.has('LUT'))
  const destinations = [statement.predicate(), statement.predicate()]
  const sources = [statement.flag(), statement.flag(), statement.flag()].map((flag) => () => (flag() ? WORD : 0n))
  return destinations.flatMap((destination) => {
    const table = statement.immediate()
    return flagResult(destination, () => lookUp(table, sources) !== 0n)
  })
}

/** A count of bits: wrapped with `.W`, else clamped. */
function bitCount(value: Value, limit: bigint, wraps: boolean): bigint {
  const count = value(0)
  return wraps ? count % limit : count < limit ? count : limit
}

/** `SHF d, low, count, high` shifts `high:low`, and keeps the lower word or, with `.HI`, the upper. */
function funnelShift(statement: Statement): Result[] {
  const direction = statement.oneOf('L', 'R')
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64')
  understand(direction !== undefined && type !== undefined)
  const wraps = statement.has('W')
  const kept = statement.has('HI') ? 32n : 0n
  const destination = statement.destination()
  const low = statement.value()
  const count = statement.value()
  const high = statement.value()
  return results(destination, 1, () => {
    const shift = bitCount(count, type.endsWith('64') ? 64n : 32n, wraps)
    const firstBit = direction === 'R' ? kept + shift : kept - shift
    const lower = firstBit > -32n && firstBit < 32n ? low(0) : 0n
    const upper = firstBit > 0n ? numberOf(high, 1, type.startsWith('S')) : 0n
    return ((upper << 32n) | lower) >> firstBit
  })
}

function permute(statement: Statement): Result[] {
  const mode = statement.oneOf('F4E', 'B4E')
  const destination = statement.destination()
  const low = statement.value()
  const selector = statement.value()
  const high = statement.value()
  return results(destination, 1, () => {
    const selectors = selector(0)
    let result = 0n
    for (let place = 0n; place < 4n; place++) {
      const choice = mode ? ((selectors & 3n) + (mode === 'F4E' ? place : -place)) & 7n : selectors >> (4n * place)
      const byte = ((choice & 4n ? high : low)(0) >> (8n * (choice & 3n))) & 0xffn
      result |= (choice & 8n ? (byte >> 7n) * 0xffn : byte) << (8n * place)
    }
    return result
  })
}

function extend(statement: Statement): Result[] {
  const signed = !statement.has('U32')
  const wraps = statement.has('W')
  const destination = statement.destination()
  const source = statement.value()
  const width = statement.value()
  return results(destination, 1, () => {
    const bits = Number(bitCount(width, 32n, wraps))
    return signed ? BigInt.asIntN(bits, source(0)) : BigInt.asUintN(bits, source(0))
  })
}

function mask(statement: Statement): Result[] {
  const wraps = statement.has('W')
  const destination = statement.destination()
  const start = statement.value()
  const width = statement.value()
  return results(destination, 1, () => ((1n << bitCount(width, 32n, wraps)) - 1n) << bitCount(start, 32n, wraps))
}

/** An instruction that works on the 32 binary digits of one source, the highest first. */
function onDigits(statement: Statement, compute: (digits: string) => number): Result[] {
  const destination = statement.destination()
  const source = statement.value()
  return results(destination, 1, () => BigInt(compute(source(0).toString(2).padStart(32, '0'))))
}

function leadingOne(statement: Statement): Result[] {
  const signed = !statement.has('U32')
  const asShift = statement.has('SH')
  return onDigits(statement, (digits) => {
    const at = digits.indexOf(signed && digits.startsWith('1') ? '0' : '1')
    return at < 0 || asShift ? at : 31 - at
  })
}

function saturated(source: Value, type: string): bigint {
  const bits = Number(type.slice(1))
  const least = type.startsWith('S') ? -(1n << BigInt(bits - 1)) : 0n
  const most = least + (1n << BigInt(bits)) - 1n
  const value = numberOf(source, 1, true)
  return BigInt.asUintN(bits, value < least ? least : value > most ? most : value)
}

function narrow(statement: Statement): Result[] {
  const type = statement.oneOf('U8', 'U16')
  understand(type !== undefined && statement.has('S32') && statement.has('SAT'))
  const destination = statement.destination()
  const source = statement.value()
  return results(destination, 1, () => saturated(source, type))
}

function narrowAndPack(statement: Statement): Result[] {
  const type = statement.oneOf('U8', 'S8')
  understand(type !== undefined && statement.has('S32') && statement.has('SAT'))
  const destination = statement.destination()
  const a = statement.value()
  const b = statement.value()
  const rest = statement.value()
  return results(destination, 1, () => (rest(0) << 16n) | (saturated(a, type) << 8n) | saturated(b, type))
}

export const BITS: Record<string, Definition> = {
  LOP3: logic,
  PLOP3: predicateLogic,
  SHF: funnelShift,
  PRMT: permute,
  SGXT: extend,
  BMSK: mask,
  POPC: (statement) => onDigits(statement, (digits) => digits.replaceAll('0', '').length),
  BREV: (statement) => onDigits(statement, (digits) => parseInt(digits.split('').reverse().join(''), 2)),
  FLO: leadingOne,
  I2I: narrow,
  I2IP: narrowAndPack,
}
