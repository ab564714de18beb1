import type { ReactElement } from 'react'
import type { TensorMap } from '../../../analysis/model/causes'
import { grouped } from '../../../analysis/model/format'
import { useAnswer } from '../../engine/ask'

const FRAME = { x: 58, y: 17, width: 130, height: 84 }
/** The smallest size at which a box is drawn. A box is often a thousandth of its tensor, and must still be visible. */
const LEAST_SIDE = 5
/** How far a box that lies outside its tensor is drawn from it, at most. */
const OVERHANG = 8

/** Maps a range of one dimension to a start and a length in pixels along a side of the frame. */
function along(side: number, size: number, from: number, length: number): [start: number, length: number] {
  const drawn = Math.min(side, Math.max(LEAST_SIDE, (side * length) / size))
  const isInside = from >= 0 && from + length <= size
  const [least, most] = isInside ? [0, side - drawn] : [-OVERHANG, side + OVERHANG - drawn]
  return [Math.max(least, Math.min(most, (side * from) / size)), drawn]
}

/**
 * Finds the dimension, after the first, that spans the most memory, and so is the one that would overrun it. It is 0 if
 * there is only one dimension.
 */
function furthestDimension({ dims, strides }: TensorMap): number {
  const reaches = dims.map((size, nth) => (nth === 0 ? -1 : (size - 1) * (strides[nth] ?? 0)))
  return reaches.lastIndexOf(Math.max(...reaches))
}

/**
 * Counts the rows of dimension `outer` that lie in the dumped memory at the tensor's base. Null if all rows do, or if
 * that is unknown.
 */
function useBackedRows({ base, dims, strides }: TensorMap, outer: number, warpId: string | null): number | null {
  const { data } = useAnswer('memory', warpId ? [{ warpId, lane: 0, space: 'global', address: base }] : null)
  const end = data?.ranges.reduce((reached, { address, size }) => {
    const start = BigInt(address)
    return start <= reached && reached < start + BigInt(size) ? start + BigInt(size) : reached
  }, BigInt(base))
  const rows =
    end !== undefined && end > BigInt(base) && strides[outer]
      ? Math.floor(Number(end - BigInt(base)) / strides[outer])
      : null
  return rows !== null && rows < dims[outer]! ? rows : null
}

/**
 * Draws a tensor and the copied box. The innermost dimension is horizontal, and the one that spans the most memory is
 * vertical. Each has its own scale.
 */
export function TensorPicture({ map, warpId }: { map: TensorMap; warpId: string | null }): ReactElement | null {
  const { dims, box, coordinates, elementType } = map
  const outer = furthestDimension(map)
  const backed = useBackedRows(map, outer, warpId)
  if (dims.length === 0 || dims.includes(0)) return null
  const { x, y, width, height } = FRAME
  const [left, across] = along(width, dims[0]!, coordinates?.[0] ?? 0, box?.[0] ?? 1)
  const [top, down] =
    outer > 0 ? along(height, dims[outer]!, coordinates?.[outer] ?? 0, box?.[outer] ?? 1) : [0, height]
  const filled = backed !== null && outer > 0 ? Math.max(2, (height * backed) / dims[outer]!) : null
  const sizes = (list: number[]): string => list.map(grouped).join(' × ')
  return (
    <figure className="tensor" aria-label="The tensor map">
      <svg width={x + width + OVERHANG + 2} height={y + height + OVERHANG + 2} aria-hidden>
        <rect className="tensor-frame" {...FRAME} />
        {filled && <rect className="tensor-backed" x={x} y={y} width={width} height={filled} />}
        <text x={x} y={y - 5}>
          0
        </text>
        <text x={x + width} y={y - 5} textAnchor="end">
          {grouped(dims[0]!)}
        </text>
        {outer > 0 && (
          <text x={x - 5} y={y + height} textAnchor="end">
            {grouped(dims[outer]!)}
          </text>
        )}
        {box && coordinates && <rect className="tensor-box" x={x + left} y={y + top} width={across} height={down} />}
      </svg>
      <figcaption>
        <p>
          <i className="tensor-frame" /> {sizes(dims)} {elementType}
        </p>
        {filled && (
          <p>
            <i className="tensor-backed" /> the dump has memory for {grouped(backed!)} rows
          </p>
        )}
        <p>
          {box && coordinates && <i className="tensor-box" />} {box ? `a box of ${sizes(box)}` : 'an im2col copy'}
          <br />
          at {coordinates ? `(${coordinates.join(', ')})` : 'unknown coordinates'}
        </p>
        {dims.length > 2 && <p className="dim">Dimensions 0 and {outer} are drawn.</p>}
      </figcaption>
    </figure>
  )
}
