import { hex } from '../../../parsers/bytes/hex'
import type { PolicyUse } from '../../model/findings'
import type { Origin } from './origins'
import { ALL_BITS, decodePolicy, type PartialWord } from './policy-bits'

export type PolicyDescription = Pick<
  PolicyUse,
  'policy' | 'secondary' | 'fraction' | 'isRange' | 'value' | 'origin' | 'argument'
>

/** The value that all of them have, if there is one. */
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

/** Such as `evict_last for 0.5, else evict_first`, or `argument 2`. */
export function policyText({
  policy,
  secondary,
  fraction,
  isRange,
  value,
  origin,
  argument,
}: PolicyDescription): string {
  if (origin === 'parameter') return argument === null ? 'a kernel argument' : `argument ${argument}`
  if (policy === null) return value ?? (origin === null ? 'unknown' : 'computed at run time')
  const share = isRange
    ? ' for a range'
    : fraction === null
      ? ' for a computed fraction'
      : fraction < 1
        ? ` for ${fraction}`
        : ''
  return `${policy}${share}${secondary ? `, else ${secondary}` : ''}`
}
