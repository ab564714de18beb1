export const NUMBER_FORMATS = ['hex', 'int', 'float', 'half'] as const
export type NumberFormat = (typeof NUMBER_FORMATS)[number]

const scratch = new DataView(new ArrayBuffer(4))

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

/** Halves are given low first, the order that they have in memory. */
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
