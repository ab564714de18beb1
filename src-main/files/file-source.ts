import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { type ByteSource, checkRange } from '../../parsers/bytes/byte-source'
import { InputError } from '../../parsers/errors'
import { describeSystemError } from './system-error'

/** More than any one section that is read whole. */
const LARGEST_READ = 2 ** 31 - 1

export class FileSource implements ByteSource {
  readonly size: number
  private descriptor: number | null

  constructor(readonly path: string) {
    this.descriptor = openSync(path, 'r')
    this.size = fstatSync(this.descriptor).size
  }

  read(offset: number, length: number): Uint8Array {
    checkRange(this.size, offset, length)
    if (length > LARGEST_READ) throw new InputError('damaged', `damaged: it claims a part of ${length} bytes`)
    // A closed descriptor's number may already belong to another file.
    if (this.descriptor === null) throw new InputError('unreadable', 'the input is no longer open')
    const bytes = new Uint8Array(length)
    try {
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
}
