import { hex } from '../../../parsers/bytes/hex'
import type { CreatedPolicy } from '../../../parsers/ptx/cache-hints'
import type { PolicyUse } from '../../model/findings'

/** A 32-bit word of which only the bits in `mask` are known. */
export interface PartialWord {
  value: number
  mask: number
}

export const ALL_BITS = 0xffffffff

export type Policy = CreatedPolicy & { kind: 'fractional' | 'range'; primary: string }

// The layout of a policy's upper word, as ptxas builds it. The lower word is zero.
const KINDS: Record<number, Policy['kind']> = { 2: 'fractional', 3: 'range' }
const KIND_SHIFT = 27
const PRIORITIES = ['evict_unchanged', 'evict_first', 'evict_last', 'evict_normal']
const PRIORITY_SHIFT = 25
const SECONDARY_EVICT_FIRST = 1 << 24
const FRACTION_SHIFT = 20

/** Null if the word is no policy that `createpolicy` makes, or too little of it is known. */
export function decodePolicy({ value, mask }: PartialWord): Policy | null {
  const kind = KINDS[value >>> KIND_SHIFT]
  if (mask >>> 24 !== 0xff || !kind) return null
  const hasFraction = kind === 'fractional' && ((mask >>> FRACTION_SHIFT) & 15) === 15
  return {
    kind,
    primary: PRIORITIES[(value >>> PRIORITY_SHIFT) & 3]!,
    secondary: value & SECONDARY_EVICT_FIRST ? 'evict_first' : null,
    fraction: hasFraction ? (((value >>> FRACTION_SHIFT) & 15) + 1) / 16 : null,
  }
}

/**
 * Whether ptxas would encode the PTX policy `written` as `built`. ptxas rounds a fraction up to sixteenths, so the two
 * fractions may differ by 1/16.
 */
export function isBuiltFrom(built: Policy, written: CreatedPolicy): boolean {
  return (
    built.kind === written.kind &&
    built.primary === written.primary &&
    (built.secondary === 'evict_first') === (written.secondary === 'evict_first') &&
    (built.fraction === null || written.fraction === null || Math.abs(built.fraction - written.fraction) <= 1 / 16)
  )
}

type PolicyDescription = Pick<
  PolicyUse,
  'policy' | 'secondary' | 'fraction' | 'isRange' | 'value' | 'origin' | 'argument'
>

/** Gives the value that all elements share, or null if they differ. */
function common<T>(values: T[]): T | null {
  return new Set(values).size === 1 ? (values[0] ?? null) : null
}

function originName(origin: Origin): PolicyUse['origin'] {
  if (origin.kind === 'parameter') return 'parameter'
  return origin.kind === 'built' && origin.bits.mask === ALL_BITS ? 'constant' : 'computed'
}

export function describePolicy(origins: readonly Origin[], lower: PartialWord): PolicyDescription {
  const words = origins.map((origin) => (origin.kind === 'built' ? origin.bits : null))
  const policies = words.map((word) => word && decodePolicy(word))
  const names = policies.map((policy) => policy?.primary)
  const upper = common(words.map((word) => (word?.mask === ALL_BITS ? word.value : null)))
  return {
    policy: names.length > 0 && !names.includes(undefined) ? [...new Set(names)].join(' or ') : null,
    secondary: common(policies.map((policy) => policy?.secondary ?? null)),
    fraction: common(policies.map((policy) => policy?.fraction ?? null)),
    isRange: common(policies.map((policy) => policy && policy.kind === 'range')),
    value: upper !== null && lower.mask === ALL_BITS ? hex((BigInt(upper) << 32n) | BigInt(lower.value)) : null,
    origin: origins.length === 0 ? null : (common(origins.map(originName)) ?? 'computed'),
    argument: common(origins.map((origin) => (origin.kind === 'parameter' ? origin.argument : null))),
  }
}

/** Where one 32-bit word of a memory descriptor came from. `index` is the first instruction at which it appears. */
export type Origin = { index: number } & (
  { kind: 'default' } | { kind: 'parameter'; argument: number | null } | { kind: 'built'; bits: PartialWord }
)
