import type { LogEvent } from '../../../parsers/logs/log'
import type { FaultKind } from '../../model/faults'

/**
 * The patterns are matched against a tool's message, in lower case and with spaces for `_` and `-`. The first match
 * decides the kind.
 */
const KINDS: [RegExp, FaultKind][] = [
  [/\brace\b|hazard/, 'race'],
  [
    /barrier error.*(?:missing (?:wait|init)|overflow|invalid arg)|memory (?:is )?not (?:completely|deallocated)/,
    'other',
  ],
  [/barrier error|deadlock/, 'barrier-divergence'],
  [/assert/, 'assert'],
  [/\btrap\b/, 'trap'],
  [/timed out|timeout|lockup|overrun/, 'timeout'],
  [/block (?:is )?not present/, 'cluster-block-missing'],
  [/stack (?:overflow|error)/, 'stack-overflow'],
  [/(?:invalid|misaligned) (?:pc|program counter)|pc overflow/, 'invalid-pc'],
  [/illegal instr|(?:misaligned|out of range) reg/, 'illegal-instruction'],
  [/misaligned/, 'misaligned-address'],
  [/addr(?:ess)? space|managed memory|nonmigratable/, 'invalid-address-space'],
  [/out of range|constant address|const addr|(?:tensor memory|tmem) access/, 'out-of-range-address'],
  [/illegal (?:address|memory)|mmu (?:fault|nack)/, 'illegal-address'],
]
const INVALID_ACCESS = /^(?:Potential )?invalid _*(?:global|shared|local|constant|read|write|atomic)/i

export function kindOfWords(words: string): FaultKind {
  const plain = words.toLowerCase().replace(/[_-]/g, ' ')
  return KINDS.find(([pattern]) => pattern.test(plain))?.[1] ?? 'other'
}

export function kindOfEvent({ reporter, what, access, details, blame, printed }: LogEvent): FaultKind {
  if (reporter === 'assert') return 'assert'
  if (printed) return printed === 'exception' ? 'assert' : printed
  if (blame && blame !== 'machine-or-program') return 'other'
  if (reporter !== 'sanitizer' || !INVALID_ACCESS.test(what)) return kindOfWords(what)
  const verdict = [what, ...details].join(' ')
  if (verdict.includes('misaligned')) return 'misaligned-address'
  if (verdict.includes('is located in a block')) return 'cluster-block-missing'
  return access?.space && access.space !== 'global' ? 'out-of-range-address' : 'illegal-address'
}
