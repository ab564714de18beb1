import { CONSTANT_REGISTER, type Operand } from '../../../parsers/sass/model'
import { type Definition, known, type Result, results, type Statement, understand } from './statement'

const BYTES = ['B0', 'B1', 'B2', 'B3']
const PREDICATES = [0, 1, 2, 3, 4, 5, 6]

function move(statement: Statement): Result[] {
  const words = statement.has('64') ? 2 : 1
  return results(statement.destination(), words, statement.value())
}

function readSpecial(statement: Statement, words: number): Result[] {
  const destination = statement.destination()
  const source = statement.operand()
  understand(source.kind === 'special')
  return results(destination, words, (word) => {
    if (source.name === 'SRZ') return 0n
    return known(word === 0 ? statement.inputs.special(source.name) : null)
  })
}

function loadConstant(statement: Statement): Result[] {
  const type = statement.oneOf('U8', 'S8', 'U16', 'S16', '64', '128') ?? '32'
  const bits = Number(type.replace(/^[US]/, ''))
  const destination = statement.destination()
  const source = statement.operand()
  understand(source.kind === 'constant')
  const value = statement.constant(source, bits / 8)
  return results(destination, Math.ceil(bits / 32), (word) =>
    type.startsWith('S') ? BigInt.asIntN(bits, value(word)) : BigInt.asUintN(bits, value(word)),
  )
}

function predicateFile(operand: Operand): 'P' | 'UP' {
  understand(operand.kind === 'word' && (operand.text === 'PR' || operand.text === 'UPR'))
  return operand.text === 'PR' ? 'P' : 'UP'
}

function maskedPredicates(statement: Statement): number[] {
  const mask = statement.immediate()
  understand(mask >= 0 && mask < 0x80)
  return PREDICATES.filter((index) => (mask >> index) & 1)
}

function packPredicates(statement: Statement): Result[] {
  const byte = BYTES.indexOf(statement.oneOf(...BYTES) ?? 'B0')
  const destination = statement.destination()
  const file = predicateFile(statement.operand())
  const rest = statement.value()
  const indices = maskedPredicates(statement)
  return results(destination, 1, () =>
    indices.reduce((packed, index) => {
      const bit = 1n << BigInt(8 * byte + index)
      return known(statement.inputs.register(file, index)) ? packed | bit : packed & ~bit
    }, rest(0)),
  )
}

function unpackPredicates(statement: Statement): Result[] {
  const file = predicateFile(statement.operand())
  const source = statement.operand()
  understand(source.kind === 'register' && source.file.endsWith('R') && !source.negated && !source.inverted)
  const byte = BYTES.indexOf(source.suffixes.join() || 'B0')
  understand(byte >= 0)
  const value = statement.register(source)
  return maskedPredicates(statement).map((index) => ({
    file,
    index,
    compute: () => (value(0) >> BigInt(8 * byte + index)) & 1n,
  }))
}

/** The bits of a half-precision immediate. A NaN's are not printed. */
function halfBits(operand: Operand): bigint {
  understand(operand.kind === 'float' && !Number.isNaN(operand.value))
  const sign = operand.value < 0 || Object.is(operand.value, -0) ? 0x8000 : 0
  const size = Math.abs(operand.value)
  if (size === Infinity) return BigInt(sign | 0x7c00)
  const exponent = Math.max(Math.floor(Math.log2(size)), -14)
  return BigInt(sign | (((exponent + 14) << 10) + Math.round(size * 2 ** (10 - exponent))))
}

/** `HFMA2 d, -RZ, RZ, high, low` loads a constant on an otherwise idle pipe. */
function loadHalves(statement: Statement): Result[] {
  statement.has('MMA')
  const destination = statement.destination()
  for (const negated of [true, false]) {
    const zero = statement.operand()
    understand(zero.kind === 'register' && zero.index === CONSTANT_REGISTER && zero.negated === negated)
  }
  const bits = (halfBits(statement.operand()) << 16n) | halfBits(statement.operand())
  return results(destination, 1, () => bits)
}

const readSpecialWord: Definition = (statement) => readSpecial(statement, 1)
const readSpecialPair: Definition = (statement) => readSpecial(statement, statement.has('32') ? 1 : 2)

export const MOVES: Record<string, Definition> = {
  MOV: move,
  R2UR: move,
  S2R: readSpecialWord,
  S2UR: readSpecialWord,
  CS2R: readSpecialPair,
  CS2UR: readSpecialPair,
  LDC: loadConstant,
  LDCU: loadConstant,
  P2R: packPredicates,
  UP2UR: packPredicates,
  R2P: unpackPredicates,
  UR2UP: unpackPredicates,
  HFMA2: loadHalves,
}
