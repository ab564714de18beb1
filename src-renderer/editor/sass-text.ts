import type { RegisterRef } from '../../analysis/views/register-flow'

// Finds where the parts of an instruction lie in its text. Interpreting them is left to the engine.

export interface Span {
  start: number
  end: number
}

export type RegisterSpan = RegisterRef & Span & { operand: number }

export function opcodeIn(text: string): Span {
  const [whole = '', guard = ''] = /^(@\S+\s+)?\S*/.exec(text) ?? []
  return { start: guard.length, end: whole.length }
}

export function registersIn(text: string): RegisterSpan[] {
  const opcode = opcodeIn(text)
  return [...text.matchAll(/(?<![\w.])U?[RP]\d+\b/g)].map(({ 0: name, index: start }) => ({
    name,
    operand: start < opcode.start ? -1 : text.slice(0, start).split(',').length - 1,
    start,
    end: start + name.length,
  }))
}

export function constantsIn(text: string): (Span & { name: string })[] {
  return [...text.matchAll(/\bc\[\w+\]\s?\[\w+\]/g)].map(({ 0: found, index: start }) => ({
    name: found.replace(' ', ''),
    start,
    end: start + found.length,
  }))
}

/** An operand can be this many registers wide, and its text names only the first. */
const WIDEST_OPERAND = 8

/**
 * Finds where an instruction's text names a register. If the register is only implied, as in the upper half of a pair,
 * this finds the nearest named register below it.
 */
export function spansOf(text: string, name: string): RegisterSpan[] {
  const [, file, digits] = /^(\D+)(\d+)$/.exec(name) ?? []
  const named = registersIn(text)
  for (let below = 0; below < (file?.endsWith('P') ? 1 : WIDEST_OPERAND); below++) {
    const spans = named.filter((span) => span.name === `${file}${Number(digits) - below}`)
    if (spans.length > 0) return spans
  }
  return []
}

/** Like `spansOf`, but without the destination operand if the register is also a source. */
export function sourceSpansOf(text: string, name: string): RegisterSpan[] {
  const spans = spansOf(text, name)
  return spans.length > 1 ? spans.filter(({ operand }) => operand !== 0) : spans
}
