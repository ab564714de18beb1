// A tensor map is opaque in CUDA. The field offsets below were read from maps that the driver encoded for sm_90.

export const TENSOR_MAP_SIZE = 128
export const TENSOR_MAP_ALIGNMENT = 64n

/** The element types and their sizes in bytes, indexed by the type code in a map. tfloat32 is float32 with a flag. */
const ELEMENT_TYPES: [name: string, size: number][] = [
  ['uint8', 1],
  ['uint16', 2],
  ['uint32', 4],
  ['int32', 4],
  ['uint64', 8],
  ['int64', 8],
  ['float16', 2],
  ['float32', 4],
  ['float32', 4],
  ['float64', 8],
  ['bfloat16', 2],
]

/** A decoded tensor map. Its lists start with the innermost dimension. */
export interface TensorLayout {
  base: bigint
  isIm2col: boolean
  /** Null for a type that is not known. */
  element: { name: string; size: number } | null
  dims: number[]
  /** The strides in bytes. The first is the element's size. */
  strides: number[]
  /** Empty for an im2col map, which copies pixels and not a box. */
  box: number[]
}

/** Extracts a bit field from a tensor map, which is given as one little-endian number. */
const field = (map: bigint, byte: number, bit: number, bits: number): number =>
  Number(BigInt.asUintN(bits, map >> BigInt(8 * byte + bit)))

export const rankOf = (map: bigint): number => field(map, 0x08, 4, 3) + 1

export function readTensorMap(map: bigint): TensorLayout {
  const axes = [...Array(Math.min(rankOf(map), 5)).keys()]
  const [name, size = 0] = ELEMENT_TYPES[field(map, 0x08, 7, 4)] ?? []
  const isIm2col = field(map, 0x08, 0, 1) === 1
  const stride = (nth: number): number =>
    16 * (field(map, 0x0c + 4 * nth, 0, 32) + 2 ** 32 * field(map, 0x1c, 4 * nth, 4))
  return {
    base: BigInt.asUintN(64, map),
    isIm2col,
    element: name ? { name, size } : null,
    dims: axes.map((axis) => field(map, 0x20 + 4 * axis, 0, 32) + 1),
    strides: axes.map((axis) => (axis === 0 ? size : stride(axis - 1))),
    box: isIm2col ? [] : axes.map((axis) => field(map, 0x37 + axis, 0, 8) + 1),
  }
}

/**
 * How many bytes a map's box holds, from the map's words at 0x08, 0x34 and 0x38. NaN for an im2col map or an unknown
 * type.
 */
export function boxBytesOf(kind: number, first: number, rest: number): number {
  let bytes = kind & 1 ? NaN : (ELEMENT_TYPES[(kind >> 7) & 0xf]?.[1] ?? NaN)
  for (let axis = 0; axis <= Math.min((kind >> 4) & 7, 4); axis++)
    bytes *= (axis === 0 ? first >>> 24 : (rest >>> (8 * (axis - 1))) & 0xff) + 1
  return bytes
}
