import { closeSync, ftruncateSync, openSync, renameSync, rmSync, writeSync } from 'node:fs'

const ZEROS = Buffer.alloc(1 << 16)

/**
 * Writes a stream to a file, which appears only when it is whole. Runs of zeros, most of a dump, take no disk space.
 */
export async function spool(chunks: AsyncIterable<Uint8Array>, path: string): Promise<void> {
  const unfinished = `${path}.part`
  const descriptor = openSync(unfinished, 'w', 0o600)
  try {
    let size = 0
    for await (const chunk of chunks)
      for (let at = 0; at < chunk.length; at += ZEROS.length) {
        const piece = chunk.subarray(at, at + ZEROS.length)
        if (!ZEROS.subarray(0, piece.length).equals(piece))
          for (let done = 0; done < piece.length;)
            done += writeSync(descriptor, piece, done, piece.length - done, size + done)
        size += piece.length
      }
    ftruncateSync(descriptor, size)
  } catch (error) {
    closeSync(descriptor)
    rmSync(unfinished, { force: true })
    throw error
  }
  closeSync(descriptor)
  renameSync(unfinished, path)
}
