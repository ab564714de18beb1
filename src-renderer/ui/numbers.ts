export const NUMBER_FORMATS = ['hex', 'int', 'float', 'half'] as const
export type NumberFormat = (typeof NUMBER_FORMATS)[number]

const WIDE_FORMATS = ['hex64', 'int64', 'uint64', 'double'] as const
export const MEMORY_FORMATS = ['hex', 'int', 'uint', 'float', 'half', ...WIDE_FORMATS] as const
export type MemoryFormat = (typeof MEMORY_FORMATS)[number]

export const bytesIn = (format: MemoryFormat): number => (WIDE_FORMATS.some((wide) => wide === format) ? 8 : 4)

const WIDENED: Partial<Record<MemoryFormat, MemoryFormat>> = {
  hex: 'hex64',
  int: 'int64',
  uint: 'uint64',
  float: 'double',
}

/**
 * Picks the format of the same kind in which a value of `size` bytes fills one cell. A vector of more than 8 bytes
 * keeps the current format.
 */
export function formatOfSize(format: MemoryFormat, size: number | undefined): MemoryFormat {
  if (size === undefined || size > 8 || bytesIn(format) === Math.max(size, 4)) return format
  return size === 8 ? (WIDENED[format] ?? 'hex64') : MEMORY_FORMATS.find((narrow) => WIDENED[narrow] === format)!
}

const scratch = new DataView(new ArrayBuffer(8))

/** The fewest digits that give the same 32-bit float back. */
function floatText(word: number): string {
  scratch.setUint32(0, word)
  const value = scratch.getFloat32(0)
  if (Object.is(value, -0)) return '-0'
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.fround(rounded) === value) return compact(rounded)
  }
  return compact(Number(value.toPrecision(9)))
}

function halfText(bits: number): string {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023]
  if (exponent === 31 && fraction !== 0) return 'NaN'
  const size =
    exponent === 31 ? Infinity : exponent === 0 ? fraction / 2 ** 24 : (1024 + fraction) * 2 ** (exponent - 25)
  return `${bits >> 15 ? '-' : ''}${compact(Number(size.toPrecision(5)))}`
}

function compact(value: number): string {
  const size = Math.abs(value)
  return Number.isFinite(size) && size !== 0 && (size < 1e-4 || size >= 1e9) ? value.toExponential() : String(value)
}

/** Formats a 32-bit word. In the `half` format the low half comes first, as it does in memory. */
export function wordText(word: number, format: NumberFormat): string {
  switch (format) {
    case 'hex':
      return (word >>> 0).toString(16).padStart(8, '0')
    case 'int':
      return String(word | 0)
    case 'float':
      return floatText(word)
    case 'half':
      return `${halfText(word & 0xffff)}, ${halfText(word >>> 16)}`
  }
}

export function cellText(bits: bigint, format: MemoryFormat): string {
  switch (format) {
    case 'hex64':
      return bits.toString(16).padStart(16, '0')
    case 'int64':
      return String(BigInt.asIntN(64, bits))
    case 'uint':
    case 'uint64':
      return String(bits)
    case 'double':
      scratch.setBigUint64(0, bits)
      return Object.is(scratch.getFloat64(0), -0) ? '-0' : compact(scratch.getFloat64(0))
    default:
      return wordText(Number(bits), format)
  }
}
