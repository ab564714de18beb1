import { cachedByText } from '../lazy'
import { type AddressTerms, CONSTANT_REGISTER, type Operand, type RegisterFile, type RegisterOperand } from './model'

const REGISTER = /^(?:(UR|UP|SB|R|P|B)(\d{1,3})|(U?R)Z|(U?P)T)((?:\.\w+)*)$/
const INTEGER = /^([-+]?)(0x[\da-f]+)$/i
const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|INF|[QS]?NAN)$/i
const BRACKETED = /^([a-z]*)\[([^[\]]*)\](?: ?\[([^[\]]*)\])?((?:\.\w+)*)$/
const DECORATED = /^(-?)([~!]?)(?:\|(.+)\|((?:\.\w+)*)|(.+))$/
const NO_SUFFIXES: readonly string[] = []

/** Never fails: what is not understood becomes a `word`. */
export const parseOperand = cachedByText(parseUncached)

/** The registers that an operand names: those between its brackets first, then its bank or its descriptor. */
export function registersIn(operand: Operand): readonly RegisterOperand[] {
  switch (operand.kind) {
    case 'register':
      return [operand]
    case 'constant':
      return typeof operand.bank === 'object' && operand.bank ? [...operand.registers, operand.bank] : operand.registers
    case 'memory':
      return operand.descriptor ? [...operand.registers, operand.descriptor] : operand.registers
    case 'handle':
      return operand.registers
    default:
      return []
  }
}

function parseUncached(text: string): Operand {
  const integer = INTEGER.exec(text)
  if (integer) return { kind: 'integer', value: integer[1] === '-' ? -BigInt(integer[2]!) : BigInt(integer[2]!) }
  if (FLOAT.test(text)) return { kind: 'float', value: Number(text.replace(/INF/i, 'Infinity')) }
  if (/^SR(Z$|_|\d)/.test(text)) return { kind: 'special', name: text }
  if (text.startsWith('`(')) return { kind: 'symbol', name: text.slice(2, -1) }
  if (/^\d+@\w+\(/.test(text)) return { kind: 'symbol', name: text }
  return parseDecorated(text) ?? { kind: 'word', text }
}

function parseDecorated(text: string): Operand | null {
  const [, minus, not, barred, afterBars = '', plain] = DECORATED.exec(text) ?? []
  const core = barred === undefined ? plain : barred + afterBars
  if (core === undefined) return null
  const signs = { negated: minus === '-', inverted: not !== '', absolute: barred !== undefined }

  const register = parseRegister(core)
  if (register) return { ...register, ...signs }

  const [, space, first = '', second, dotted = ''] = BRACKETED.exec(core) ?? []
  const terms = space === undefined ? null : parseTerms(second ?? first)
  if (space === undefined || !terms) return null
  const suffixes = parseSuffixes(dotted)
  if (space === 'c' || space === 'cx') {
    const bank = second === undefined ? null : (parseRegister(first) ?? Number(first))
    return { kind: 'constant', bank: Number.isNaN(bank) ? null : bank, ...terms, ...signs, suffixes }
  }
  if (second === undefined)
    return space === '' ? { kind: 'memory', descriptor: null, ...terms } : { kind: 'handle', space, ...terms, suffixes }
  const descriptor = parseRegister(first)
  return space === 'desc' && descriptor ? { kind: 'memory', descriptor, ...terms } : null
}

function parseRegister(text: string): RegisterOperand | null {
  const match = REGISTER.exec(text)
  if (!match) return null
  const file = (match[1] ?? match[3] ?? match[4]) as RegisterFile
  // The last register of a file is its constant: RZ or PT.
  const last = file.endsWith('P') ? 7 : 255
  const index = Number(match[2] ?? last)
  if (index > last) return null
  return {
    kind: 'register',
    file,
    index: index === last ? CONSTANT_REGISTER : index,
    negated: false,
    inverted: false,
    absolute: false,
    suffixes: parseSuffixes(match[5]!),
  }
}

function parseSuffixes(dotted: string): readonly string[] {
  return dotted === '' ? NO_SUFFIXES : dotted.split('.').filter((suffix) => suffix !== '' && suffix !== 'reuse')
}

function parseTerms(text: string): AddressTerms | null {
  const symbolAt = text.search(/`|\d+@/)
  const sum = (symbolAt < 0 ? text : text.slice(0, symbolAt)).replaceAll(' ', '').replace(/(\w)-/g, '$1+-')
  const registers: RegisterOperand[] = []
  let displacement = 0
  for (const term of sum.split('+').filter(Boolean)) {
    const register = parseRegister(term)
    if (register) registers.push(register)
    else displacement += term.startsWith('-') ? -Number(term.slice(1)) : Number(term)
  }
  return Number.isNaN(displacement) ? null : { registers, displacement, symbolic: symbolAt >= 0 }
}
