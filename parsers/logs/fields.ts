import type { Dim3 } from '../cuda-core/row'
import type { LogAccess } from './log'

export const DIM3 = String.raw`[([{] ?\d{1,10}, ?\d{1,10}, ?\d{1,10} ?[)\]}]`
export const NO_ACCESS: LogAccess = { address: null, size: null, space: null, direction: null }

export function dim3(text: string | undefined): Dim3 | null {
  const [x, y, z] = text?.match(/\d+/g)?.map(Number) ?? []
  return z === undefined ? null : [x!, y!, z]
}

/** Parses a number with thousands separators, which the sanitizer prints according to the locale. */
export function groupedNumber(text: string): bigint {
  return BigInt(text.replace(/\D/g, ''))
}

/** The index of the bracket that closes the one at `start`, or -1. */
function closingBracket(text: string, start: number, open: string, close: string): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    depth += Number(text[at] === open) - Number(text[at] === close)
    if (depth === 0) return at
  }
  return -1
}

/** Splits `f(int) [clone kernel(int)]`, or `[clone kernel(int)] f(int)`, into the function and its kernel. */
export function splitClone(text: string): { function: string | null; cloneOf: string | null } {
  const start = text.indexOf('[clone ')
  const end = start < 0 ? -1 : closingBracket(text, start, '[', ']')
  const name = (end < 0 ? text : text.slice(0, start) + text.slice(end + 1)).trim()
  const clone = end < 0 ? '' : text.slice(start + '[clone '.length, end)
  return { function: /[A-Za-z_]/.test(name) ? name : null, cloneOf: /^[^.]/.test(clone) ? clone : null }
}
