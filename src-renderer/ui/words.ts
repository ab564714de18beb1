import type { Hex } from '../../parsers/bytes/hex'

/** Drops a name's namespaces, which would otherwise fill a narrow column and hide the name itself. */
export const shortName = (name: string): string => name.replace(/(?:(?:\(anonymous namespace\)|\b\w+)::)+/g, '')

export const hexOf = (value: number | bigint): Hex => `0x${value.toString(16)}`

export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10))
  const amount = bytes / 1024 ** power
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`
}

/** Parses `0x1f0`, `1f0` or an offset in the comment form that listings print. Null for anything else. */
export function parseHex(text: string): Hex | null {
  const digits = /^(?:\/\*)?(?:0x)?([\da-f]{1,16})(?:\*\/)?$/i.exec(text.trim())?.[1]
  return digits ? hexOf(BigInt(`0x${digits}`)) : null
}

/** True if the text holds every word of the filter, in any case. */
export function matcher(filter: string): (text: string) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean)
  return (text) => words.every((word) => text.toLowerCase().includes(word))
}
