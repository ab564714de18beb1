import type { ByteSource } from '../../parsers/bytes/byte-source'
import { FileSource } from '../files/file-source'
import { describeSystemError } from '../files/system-error'

export interface OpenFile extends ByteSource {
  close(): void
}

/**
 * Opens a file for the `read…` functions, which read only the ranges that they need. A compressed file is not
 * decompressed.
 */
export function openFile(path: string): OpenFile {
  try {
    return new FileSource(path)
  } catch (error) {
    throw describeSystemError(error, 'cannot be opened', 'check its path and permissions').about(path)
  }
}
