import { posix } from 'node:path'
import { extract } from 'tar-stream'
import { InputError } from '../../../parsers/errors'
import type { Chunks } from '../chunks'
import type { Entry } from './entry'

const BLOCK_SIZE = 512
const LEFT_OUT = ['directory', 'fifo', 'block-device', 'character-device']

const cutOff = (what: string): InputError => new InputError('cut-off', `${what}; copy the tarball again`)
const sparse = (): InputError =>
  new InputError('unsupported', 'it is stored as a sparse or special file; unpack it with tar')

/** Gives a tarball's entries. If it breaks off, this throws after giving the entries before that place. */
export async function* tarEntries(bytes: Chunks | Iterable<Uint8Array>): AsyncGenerator<Entry> {
  const tar = extract()
  let size = 0
  /** The error of the stream under the tarball, if any. The entries before the error are still given. */
  let failure: unknown = null
  /** Set once the entries are at their end, or the caller wants no more of them. */
  let isDone = false
  async function feed(): Promise<void> {
    const closed = new Promise((resolve) => tar.once('close', () => resolve(null)))
    try {
      for await (const chunk of bytes) {
        if (isDone) return
        // The bytes after a broken header are still read, since the checksum at their end covers the earlier files too.
        if (tar.destroyed) continue
        size += chunk.length
        if (!tar.write(chunk))
          await Promise.race([closed, new Promise((resolve) => tar.once('drain', () => resolve(null)))])
      }
    } catch (error) {
      failure = error
    }
    if (!tar.destroyed) tar.end(null)
  }

  const fed = feed()
  let end = 0
  let isWhole = true
  try {
    for await (const stream of tar) {
      const { name, type, size: stated, pax, linkname } = stream.header
      end = stream.offset + BLOCK_SIZE + stated
      const sparseName = (pax as Record<string, string> | null)?.['GNU.sparse.name']
      const isPlain = (type === 'file' || type === 'contiguous-file') && !JSON.stringify(pax)?.includes('GNU.sparse.')
      // The library ends the whole tarball with an entry that is left half read, so the rest is drained.
      const rest = stream[Symbol.asyncIterator]() as AsyncIterator<Uint8Array>
      if (type === 'link' || type === 'symlink') {
        // tar stores a file that it is given twice as a hard link to itself.
        const isItself = type === 'link' && posix.normalize(linkname ?? '') === posix.normalize(name)
        if (!isItself) yield { name, size: 0, contents: null }
      } else if (!LEFT_OUT.includes(type))
        yield { name: sparseName ?? name, size: isPlain ? stated : 0, contents: isPlain ? contentsOf(rest) : sparse() }
      while (!(await rest.next()).done);
    }
  } catch {
    isWhole = false
  } finally {
    isDone = isWhole
    tar.destroy()
    await fed
  }
  if (failure instanceof InputError) throw failure
  // A block of zeros marks the end, so even a tarball that stops between two files is known to be cut off.
  if (failure || !isWhole || size < end + BLOCK_SIZE) throw cutOff('it is cut off or damaged, so files may be missing')
}

async function* contentsOf(chunks: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    for (let next; !(next = await chunks.next()).done;) yield next.value
  } catch {
    throw cutOff('the tarball is cut off or damaged inside it')
  }
}
