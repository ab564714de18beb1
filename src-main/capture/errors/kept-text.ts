/** This much of the end of standard error is kept, which is enough for the tracebacks of many ranks. */
const LAST_BYTES = 1 << 20
const FIRST_FAULT_BYTES = 1 << 18

/** What the driver prints as it begins a dump, by default and with CUDA_COREDUMP_SHOW_PROGRESS. */
export const DUMP_BEGINS = 'Starting GPU coredump generation'
const FAULT_SIGNS = [DUMP_BEGINS, ': block: [']
/** The search for a sign of a fault starts this many bytes back, because a line can be split between two reads. */
const LOOK_BACK = 1024

/**
 * Keeps two bounded parts of a standard error of any length: its end, and the lines that start at the first sign of a
 * GPU fault. Thousands of asserts, or the other ranks' tracebacks, would otherwise push those lines out.
 */
export class KeptText {
  private readonly ring = Buffer.alloc(LAST_BYTES)
  private total = 0
  private fault: { start: number; bytes: Buffer | null } | null = null

  add(bytes: Buffer): void {
    // The input is added in small pieces, so that the first fault's lines are copied out before the ring buffer
    // overwrites them.
    for (let at = 0; at < bytes.length; at += FIRST_FAULT_BYTES)
      this.addPiece(bytes.subarray(at, at + FIRST_FAULT_BYTES))
  }

  /** Gives the text that was kept. Where some is left out, only whole lines are kept on either side of the gap. */
  bytes(): Buffer {
    const lastStart = Math.max(0, this.total - LAST_BYTES)
    const last = this.slice(lastStart, this.total)
    const wholeLast = lastStart > 0 ? last.subarray(last.indexOf('\n') + 1) : last
    if (!this.fault?.bytes || this.fault.start > lastStart) return wholeLast
    const { start, bytes } = this.fault
    if (start + bytes.length >= lastStart) return Buffer.concat([bytes.subarray(0, lastStart - start), last])
    return Buffer.concat([bytes.subarray(0, bytes.lastIndexOf('\n') + 1), Buffer.from('[…]\n'), wholeLast])
  }

  private addPiece(piece: Buffer): void {
    const searchStart = Math.max(0, this.total - LOOK_BACK)
    const copied = piece.copy(this.ring, this.total % LAST_BYTES)
    piece.copy(this.ring, 0, copied)
    this.total += piece.length
    if (!this.fault) {
      const recent = this.slice(searchStart, this.total)
      const sign = Math.min(...FAULT_SIGNS.map((text) => recent.indexOf(text)).filter((at) => at >= 0))
      if (sign < Infinity) this.fault = { start: searchStart + recent.lastIndexOf('\n', sign) + 1, bytes: null }
    }
    if (this.fault && this.total >= this.fault.start + FIRST_FAULT_BYTES)
      this.fault.bytes ??= this.slice(this.fault.start, this.fault.start + FIRST_FAULT_BYTES)
  }

  /** Copies a range out of the ring buffer. The positions count from the start of the whole text. */
  private slice(start: number, end: number): Buffer {
    const first = this.ring.subarray(start % LAST_BYTES, (start % LAST_BYTES) + end - start)
    return Buffer.concat([first, this.ring.subarray(0, end - start - first.length)])
  }
}
