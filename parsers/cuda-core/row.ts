import { sizeAt } from '../bytes/cursor'

export type Dim3 = [x: number, y: number, z: number]

/**
 * A row of a table. Rows have grown with each driver, so check with `has` before reading a field that was added later.
 */
export class Row {
  constructor(
    private readonly view: DataView,
    private readonly start: number,
    private readonly size: number,
    /** Other sections name this row as their parent by `table` and `index`. */
    readonly table: number,
    readonly index: number,
    /** True if some of the row's bytes are lost. It then serves only to find its children. */
    readonly isZeroed = false,
  ) {}

  has(at: number, length: number): boolean {
    return at + length <= this.size
  }

  u32(at: number): number {
    return this.view.getUint32(this.start + at, true)
  }

  u64(at: number): bigint {
    return this.view.getBigUint64(this.start + at, true)
  }

  optionalU32(at: number): number | null {
    return this.has(at, 4) ? this.u32(at) : null
  }

  /** An index into the string table; 0, the empty string, if the field is absent. */
  stringIndex(at: number): number {
    return this.has(at, 8) ? sizeAt(this.view, this.start + at) : 0
  }

  dim3(at: number): Dim3 {
    return [this.u32(at), this.u32(at + 4), this.u32(at + 8)]
  }
}
