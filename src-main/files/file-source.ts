import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { type ByteSource, checkRange } from '../../parsers/bytes/byte-source'
import { InputError } from '../../parsers/errors'
import { describeSystemError } from './system-error'

/** This is more than any one section that is read whole. */
const LARGEST_READ = 2 ** 31 - 1
/**
 * A file is checked for changes only this often. Checking at every read would double the cost of the many small reads.
 */
const UNCHECKED_MS = 20
const EDGE_SIZE = 1024

export const HAS_CHANGED = 'it has changed since it was opened; open it again'

export class FileSource implements ByteSource {
  readonly size: number
  private descriptor: number | null
  private readonly modified: number
  private checked = performance.now()
  /** The file's first and last bytes, which distinguish a log that was appended to from a file that was rewritten. */
  private readonly edges: Buffer

  constructor(readonly path: string) {
    this.descriptor = openSync(path, 'r')
    const stats = fstatSync(this.descriptor)
    this.size = stats.size
    this.modified = stats.mtimeMs
    this.edges = stats.isFile() ? this.readEdges(this.descriptor) : Buffer.alloc(0)
  }

  /**
   * True if the bytes that the file had when it was opened are gone. A file that was replaced by a rename keeps them.
   */
  isOverwritten(): boolean {
    if (this.descriptor === null) return false
    const { size, mtimeMs } = fstatSync(this.descriptor)
    const isIntact =
      size === this.size
        ? mtimeMs === this.modified
        : size > this.size && this.readEdges(this.descriptor).equals(this.edges)
    if (isIntact) this.checked = performance.now()
    return !isIntact
  }

  read(offset: number, length: number, room?: Uint8Array): Uint8Array {
    checkRange(this.size, offset, length)
    if (length > LARGEST_READ) throw new InputError('damaged', `damaged: it claims a part of ${length} bytes`)
    // A closed descriptor's number may already belong to another file.
    if (this.descriptor === null) throw new InputError('unreadable', 'the input is no longer open')
    const bytes = room?.subarray(0, length) ?? new Uint8Array(length)
    try {
      if (performance.now() - this.checked > UNCHECKED_MS && this.isOverwritten())
        throw new InputError('mismatch', HAS_CHANGED)
      for (let filled = 0; filled < length;) {
        const count = readSync(this.descriptor, bytes, filled, length - filled, offset + filled)
        if (count === 0) throw new InputError('cut-off', 'it became shorter while it was being read; open it again')
        filled += count
      }
    } catch (error) {
      throw describeSystemError(error, 'cannot be read', 'check the disk that it is on')
    }
    return bytes
  }

  close(): void {
    if (this.descriptor !== null) closeSync(this.descriptor)
    this.descriptor = null
  }

  private readEdges(descriptor: number): Buffer {
    const length = Math.min(EDGE_SIZE, this.size)
    const edges = Buffer.alloc(2 * length)
    readSync(descriptor, edges, 0, length, 0)
    readSync(descriptor, edges, length, length, this.size - length)
    return edges
  }
}
