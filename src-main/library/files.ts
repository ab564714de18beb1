import type { ByteSource } from '../../parsers/bytes/byte-source'
import { FileSource } from '../files/file-source'
import { describeSystemError } from '../files/system-error'

export interface OpenFile extends ByteSource {
  close(): void
}

/** Opens a file for the readers, which take from it only the ranges that they need. It is not unpacked. */
export function openFile(path: string): OpenFile {
  try {
    return new FileSource(path)
  } catch (error) {
    throw describeSystemError(error, 'cannot be opened', 'check its path and permissions').about(path)
  }
}
