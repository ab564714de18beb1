import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3, FaultKind } from './faults'
import type { PolicyUse } from './findings'

export const FAULT_TITLES: Record<FaultKind, string> = {
  'illegal-address': 'Illegal address',
  'out-of-range-address': 'Out-of-range address',
  'misaligned-address': 'Misaligned address',
  'invalid-address-space': 'Invalid address space',
  'illegal-instruction': 'Illegal instruction',
  'invalid-pc': 'Invalid PC',
  'stack-overflow': 'Stack overflow',
  assert: 'Failed assert',
  trap: 'Trap',
  'cluster-block-missing': 'Missing cluster block',
  'barrier-divergence': 'Barrier divergence',
  race: 'Data race',
  timeout: 'Timeout',
  arithmetic: 'Arithmetic fault',
  other: 'GPU exception',
}

export const grouped = (number: number | bigint | string): string => String(number).replace(/\B(?=(\d{3})+$)/g, ',')

/** Formats a count with its noun, such as `1 warp` or `1,024 threads`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`
}

/** Formats an offset as SASS listings print it, such as `00e0`. */
export function listingOffset(offset: Hex | number): string {
  return Number(offset).toString(16).padStart(4, '0')
}

export function dim3Text(value: Dim3): string {
  return `(${value.join(',')})`
}

/** Joins items as `a`, `a and b` or `a, b and c`. */
export function listed(items: readonly string[]): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`
}

/** A distance in the largest unit that keeps it exact: `16 GiB`, `4,100 bytes`, `2 MiB and 4 bytes`. */
export function exactSize(bytes: bigint): string {
  for (const [unit, shift] of [
    ['TiB', 40n],
    ['GiB', 30n],
    ['MiB', 20n],
    ['KiB', 10n],
  ] as const)
    if (bytes !== 0n && bytes % (1n << shift) === 0n && (shift > 10n || bytes < 1n << 20n))
      return `${bytes >> shift} ${unit}`
  const rest = bytes % (1n << 20n)
  return rest === bytes
    ? counted(Number(bytes), 'byte')
    : `${exactSize(bytes - rest)} and ${counted(Number(rest), 'byte')}`
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1)
}

export function archName(arch: number | null): string | null {
  return arch === null ? null : `sm_${arch}`
}

/** Formats a source location such as `faults.cu:10`. The result is empty if the file is unknown. */
export function sourcePlace({ file, line }: { file: string | null; line: number | null }): string {
  return file === null ? '' : `${baseName(file)}${line === null ? '' : `:${line}`}`
}

/** Such as `evict_last for 0.5, else evict_first`, or `argument 2`. */
export function policyText(use: PolicyUse): string {
  const { policy, secondary, fraction, isRange, value, origin, argument } = use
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

/** A size to three significant figures, such as `45.8 GiB`. */
export function roughSize(bytes: bigint): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, Number(bytes))) / 10))
  const amount = Number((Number(bytes) / 1024 ** power).toPrecision(3))
  return power === 0 ? counted(Number(bytes), 'byte') : `${grouped(amount)} ${'KMGTP'[power - 1]}iB`
}
