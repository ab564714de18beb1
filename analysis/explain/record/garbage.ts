import { viewOf } from '../../../parsers/bytes/cursor'
import { fact, type Fact } from '../../model/facts'

const FLOAT_SIZE = 4
/**
 * The floats that programs commonly hold have magnitudes between these. The bits of an integer below 2^29, read as a
 * float, are far smaller, so ordinary integers are not mistaken for floats.
 */
const [SMALLEST, LARGEST] = [1e-6, 1e6]

/** What the bits of a bad integer look like, if they look like another kind of data. `size` is in bytes. */
export function garbageFact(value: string, size: number): Fact | null {
  if (!/^-?\d+$/.test(value) || (size !== FLOAT_SIZE && size !== 2 * FLOAT_SIZE)) return null
  const bytes = new Uint8Array(BigInt64Array.of(BigInt(value)).buffer, 0, size)
  const first = bytes[0]!
  if (first !== 0 && first !== 0xff && bytes.every((byte) => byte === first))
    return fact('garbage', 'suspected', { kind: 'pattern', data: { byte: first } })
  const view = viewOf(bytes)
  const floats = Array.from({ length: bytes.length / FLOAT_SIZE }, (_, nth) => view.getFloat32(nth * FLOAT_SIZE, true))
  if (!floats.every((each) => Math.abs(each) >= SMALLEST && Math.abs(each) <= LARGEST)) return null
  const texts = floats.map((each) => String(Number(each.toPrecision(3))))
  return fact('garbage', 'suspected', { kind: 'floats', data: { texts } })
}
