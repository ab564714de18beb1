import type { PtxOperand } from './model'
import { isName, malformed, type Tokens } from './tokens'

type Literal = Extract<PtxOperand, { kind: 'integer' | 'float' }>

const view = new DataView(new ArrayBuffer(8))

function double(value: number): Literal {
  view.setFloat64(0, value)
  return { kind: 'float', value, bits: view.getBigUint64(0), isSingle: false }
}

function floatWithBits(bits: bigint, isSingle: boolean): Literal {
  view.setBigUint64(0, bits)
  return { kind: 'float', value: isSingle ? view.getFloat32(4) : view.getFloat64(0), bits, isSingle }
}

const integer = (value: bigint): Literal => ({ kind: 'integer', value })

function literalOf(token: string): Literal | null {
  const digits = /^(0x[\da-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,31})U?$/i.exec(token)?.[1]
  if (digits) return integer(BigInt.asUintN(64, BigInt(digits.replace(/^0(?=\d)/, '0o'))))
  if (/^0(?:f[\da-f]{8}|d[\da-f]{16})$/i.test(token))
    return floatWithBits(BigInt(`0x${token.slice(2)}`), token.length === 10)
  if (token === 'WARP_SZ') return integer(32n)
  return /^\.?\d/.test(token) && /[.e]/i.test(token) && !Number.isNaN(Number(token)) ? double(Number(token)) : null
}

/** The binary operators, from the lowest precedence to the highest, as in C. */
const OPERATORS: Record<string, (a: bigint, b: bigint) => bigint>[] = [
  { '|': (a, b) => a | b },
  { '^': (a, b) => a ^ b },
  { '&': (a, b) => a & b },
  { '<<': (a, b) => a << (b & 63n), '>>': (a, b) => a >> (b & 63n) },
  { '+': (a, b) => a + b, '-': (a, b) => a - b },
  { '*': (a, b) => a * b, '/': (a, b) => a / b, '%': (a, b) => a % b },
]
const BINARY = new Map(
  OPERATORS.flatMap((level, rank) => Object.entries(level).map(([sign, compute]) => [sign, { rank, compute }])),
)

function wholeIn(literal: Literal, tokens: Tokens): bigint {
  if (literal.kind !== 'integer') throw malformed(tokens.line, 'expected a whole number, but found a fraction')
  return literal.value
}

function negative(literal: Literal): Literal {
  if (literal.kind === 'integer') return integer(-literal.value)
  return floatWithBits(literal.bits ^ (1n << (literal.isSingle ? 31n : 63n)), literal.isSingle)
}

function readTerm(tokens: Tokens): Literal {
  const literal = literalOf(tokens.next)
  if (!literal && !['(', '-', '+', '~', '!'].includes(tokens.next)) throw tokens.unexpected('an operand')
  const sign = tokens.take()
  return literal ?? tokens.nested(() => readAfterSign(tokens, sign))
}

function readAfterSign(tokens: Tokens, sign: string): Literal {
  if (sign === '(') {
    const inner = readExpression(tokens)
    tokens.expect(')')
    return inner
  }
  const term = readTerm(tokens)
  if (sign === '+' || sign === '-') return sign === '+' ? term : negative(term)
  return integer(sign === '~' ? ~wholeIn(term, tokens) : BigInt(wholeIn(term, tokens) === 0n))
}

function readExpression(tokens: Tokens, leastRank = 0, first = readTerm(tokens)): Literal {
  let left = first
  for (let operator; (operator = BINARY.get(tokens.next)) && operator.rank >= leastRank;) {
    const sign = tokens.take()
    const right = wholeIn(readExpression(tokens, operator.rank + 1), tokens)
    if (right === 0n && '/%'.includes(sign)) throw malformed(tokens.line, 'a constant is divided by zero')
    left = integer(BigInt.asIntN(64, operator.compute(wholeIn(left, tokens), right)))
  }
  return left
}

export const readWhole = (tokens: Tokens): bigint => wholeIn(readExpression(tokens), tokens)

const startsName = ({ next }: Tokens): boolean => isName(next) && next !== 'WARP_SZ'
const readOffset = (tokens: Tokens): bigint => (tokens.next === '+' || tokens.next === '-' ? readWhole(tokens) : 0n)

function readAddress(tokens: Tokens): PtxOperand {
  const base = startsName(tokens) ? tokens.take() : null
  const offset = base === null ? readWhole(tokens) : readOffset(tokens)
  if (tokens.accept(',')) return { kind: 'address', base, offset, rest: readOperands(tokens, ']') }
  tokens.expect(']')
  return { kind: 'address', base, offset, rest: [] }
}

function readSingle(tokens: Tokens, hasLists: boolean): PtxOperand {
  if (tokens.accept('[')) return readAddress(tokens)
  if (tokens.accept('{')) return { kind: 'vector', items: readOperands(tokens, '}') }
  if (hasLists && tokens.accept('(')) return { kind: 'list', items: readOperands(tokens, ')') }
  const sign = tokens.next === '!' || tokens.next === '-' ? tokens.take() : null
  if (startsName(tokens))
    return { kind: 'name', name: tokens.take(), isNegated: sign !== null, offset: readOffset(tokens) }
  return readExpression(tokens, 0, sign ? readAfterSign(tokens, sign) : readTerm(tokens))
}

/**
 * Reads operands up to and including the token `end`. `hasLists` is for a `call`, where parentheses enclose a list
 * instead of a constant expression.
 */
export function readOperands(tokens: Tokens, end: string, hasLists = false): PtxOperand[] {
  return tokens.nested(() =>
    tokens.listUntil(end, (): PtxOperand => {
      const first = readSingle(tokens, hasLists)
      return tokens.accept('|') ? { kind: 'pair', items: [first, readSingle(tokens, false)] } : first
    }),
  )
}

/** The registers, variables, labels and functions that an operand names. */
export function namesIn(operand: PtxOperand | undefined): string[] {
  if (operand?.kind === 'name') return [operand.name]
  if (operand?.kind === 'address') return [...(operand.base ? [operand.base] : []), ...operand.rest.flatMap(namesIn)]
  return operand && 'items' in operand ? operand.items.flatMap(namesIn) : []
}
