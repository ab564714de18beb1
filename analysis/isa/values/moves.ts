import { CONSTANT_REGISTER, type Operand } from '../../../parsers/sass/model'
import { type RegisterId, registersOfFile } from '../registers'
import { extended } from './bits'
import { constantValue, type Output, outputs, registerValue, type Statement, understand, type Value } from './statement'

const BYTES = ['B0', 'B1', 'B2', 'B3']

export function move(statement: Statement): Output[] {
  const words = statement.has('64') ? 2 : 1
  return outputs(statement.destination(), words, statement.value())
}

/** With a predicate, it also tells whether the lanes disagreed, which is left unknown. */
export function moveToUniform(statement: Statement): Output[] {
  statement.optionalPredicate()
  return move(statement)
}

export function readSpecial(statement: Statement, words = 1): Output[] {
  const destination = statement.destination()
  const source = statement.operand()
  understand(source.kind === 'special')
  if (source.name === 'SRZ') return outputs(destination, words, () => 0)
  return outputs(destination, words, (read, word) => (word === 0 ? read.special(source.name) : read.spoil()))
}

export function loadConstant(statement: Statement): Output[] {
  const type = statement.oneOf('U8', 'S8', 'U16', 'S16', '64', '128') ?? '32'
  const bits = Number(type.replace(/^[US]/, ''))
  const destination = statement.destination()
  const source = statement.operand()
  understand(source.kind === 'constant')
  const value = constantValue(source, bits / 8)
  const narrowed: Value = (read) => extended(value(read, 0), bits, type.startsWith('S'))
  return outputs(destination, Math.ceil(bits / 32), bits < 32 ? narrowed : value)
}

function predicateFile(operand: Operand): 'P' | 'UP' {
  understand(operand.kind === 'word' && (operand.text === 'PR' || operand.text === 'UPR'))
  return operand.text === 'PR' ? 'P' : 'UP'
}

/** The predicates that the mask picks, each with its bit in a register. */
function maskedPredicates(statement: Statement, file: 'P' | 'UP', byte: number): { id: RegisterId; bit: number }[] {
  const mask = statement.immediate()
  understand(mask >= 0 && mask < 0x80 && byte >= 0)
  return registersOfFile(file).flatMap((id, index) => ((mask >> index) & 1 ? { id, bit: 8 * byte + index } : []))
}

export function packPredicates(statement: Statement): Output[] {
  const byte = BYTES.indexOf(statement.oneOf(...BYTES) ?? 'B0')
  const destination = statement.destination()
  const file = predicateFile(statement.operand())
  const rest = statement.value()
  const packed = maskedPredicates(statement, file, byte)
  return outputs(destination, 1, (read) =>
    packed.reduce((word, { id, bit }) => (word & ~(1 << bit)) | (read.register(id) << bit), rest(read, 0)),
  )
}

export function unpackPredicates(statement: Statement): Output[] {
  const file = predicateFile(statement.operand())
  const source = statement.operand()
  understand(source.kind === 'register' && source.file.endsWith('R') && !source.negated && !source.inverted)
  const value = registerValue(source)
  const unpacked = maskedPredicates(statement, file, BYTES.indexOf(source.suffixes.join() || 'B0'))
  return unpacked.map(({ id, bit }) => ({ register: id, value: (read) => (value(read, 0) >>> bit) & 1, word: 0 }))
}

/** The bits of a half-precision immediate. A NaN's are not printed. */
function halfBits(operand: Operand): number {
  understand(operand.kind === 'float' && !Number.isNaN(operand.value))
  const sign = operand.value < 0 || Object.is(operand.value, -0) ? 0x8000 : 0
  const size = Math.abs(operand.value)
  if (size === Infinity) return sign | 0x7c00
  const exponent = Math.max(Math.floor(Math.log2(size)), -14)
  return sign | (((exponent + 14) << 10) + Math.round(size * 2 ** (10 - exponent)))
}

/** `HFMA2 d, -RZ, RZ, high, low` loads a constant on an otherwise idle pipe. */
export function loadHalves(statement: Statement): Output[] {
  statement.has('MMA')
  const destination = statement.destination()
  for (const negated of [true, false]) {
    const zero = statement.operand()
    understand(zero.kind === 'register' && zero.index === CONSTANT_REGISTER && zero.negated === negated)
  }
  const bits = (halfBits(statement.operand()) << 16) | halfBits(statement.operand())
  return outputs(destination, 1, () => bits)
}
