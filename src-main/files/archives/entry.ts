import type { InputError } from '../../../parsers/errors'
import type { Chunks } from '../chunks'

/** A file or a link in an archive. Folders are left out. */
export interface Entry {
  /** The name as the archive has it. It is only ever shown, and never used as a path. */
  name: string
  /** The size that the archive states. No more bytes than that are ever given. */
  size: number
  /**
   * Read the contents, if at all, before asking for the next entry. Reading throws an `InputError` if they are damaged.
   * Null for a link.
   */
  contents: Chunks | Iterable<Uint8Array> | InputError | null
}
