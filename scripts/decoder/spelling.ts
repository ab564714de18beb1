import type { Field } from '../../parsers/sass/decoder/table'
import { fieldText } from './parts'

const STATEMENT = /^(@\S+ )?(\S+)(.*)$/
const OPERAND = /,? (?:\] \[|\{[^}]*\}|[^ ,])+/g
const PREDICATE = / !?U?P[\dT]$/
const REGISTER_OR_HEX = /(?<![\w.])(?:U?R(?:\d+|Z)|U?P[\dT]|S?B\d+|-?0x[\da-f]+)(?!\w)/
const FLOAT = /(?<= )[-+]?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|INF|[QS]NAN)$/
const NUMBER = new RegExp(`${REGISTER_OR_HEX.source}|${FLOAT.source}`, 'g')

export const MNEMONIC = 1
export const FIRST_OPERAND = 2

/**
 * Splits an instruction's text into parts: the guard, the mnemonic and each operand. Concatenating the parts gives the
 * text back. An illegal word has no parts.
 */
export function splitIntoParts(text: string): string[] {
  const [, guard = '', mnemonic, rest = ''] = STATEMENT.exec(text) ?? []
  const operands = rest.match(OPERAND) ?? []
  return mnemonic === undefined || operands.join('') !== rest ? [] : [guard, mnemonic, ...operands]
}

/**
 * An outline is what all words of one form have in common: the opcode's name, the number of operands, and which of them
 * are predicates or have descriptors.
 */
export function outlineOf(parts: readonly string[]): string {
  let outline = `${parts[MNEMONIC]?.split('.', 1)[0]} `
  for (const part of parts.slice(FIRST_OPERAND))
    outline += PREDICATE.test(part) ? 'p' : part.includes(' desc[') ? 'd' : '.'
  return outline
}

/** nvdisasm prints a placeholder for a value that has no meaning, or one that the opcode does not allow. */
export function isMeaningless(text: string): boolean {
  return /INVALID|\?\?\?/.test(text)
}

/** The registers and other numbers in an operand. */
export function numbersIn(operand: string): string[] {
  return operand.match(NUMBER) ?? []
}

export function withoutNumbers(operand: string): string {
  return operand.replace(NUMBER, '#')
}

/** Puts `$0` and so on in place of the numbers that are the fields' values in this word. */
export function templateOf(text: string, word: bigint, fields: readonly Field[]): string {
  if (fields.length === 0) return text
  const values = fields.map((field) => fieldText(word, field))
  let next = 0
  return text.replace(NUMBER, (number) => {
    const index = values.indexOf(number, next)
    if (index < 0) return number
    next = index + 1
    return `$${index}`
  })
}
