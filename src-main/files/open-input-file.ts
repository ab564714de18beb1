import { createHash } from 'node:crypto'
import { createReadStream, existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Progress } from '../../analysis/workspace'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { InputError } from '../../parsers/errors'
import { type Compression, compressionOf } from './compression'
import { FileSource } from './file-source'
import { spool } from './spool'
import { describeSystemError, isSystemError } from './system-error'

const CHUNK_SIZE = 1 << 16

/** Opens a file for ranged reads. A pipe or a compressed file is first written out, once, to the scratch folder. */
export async function openInputFile(
  path: string,
  name: string,
  scratchFolder: string,
  progress: (update: Progress) => void,
): Promise<FileSource> {
  try {
    const stats = statSync(path)
    if (stats.isDirectory()) throw new InputError('unreadable', 'it is a folder; name the files in it')
    if (!stats.isFile() && !stats.isFIFO())
      throw new InputError('unreadable', 'it is a device or a socket; give a file')
    const identity = stats.isFile() ? `${resolve(path)} ${stats.size} ${stats.mtimeMs}` : resolve(path)
    const copy = join(scratchFolder, createHash('sha256').update(identity).digest('hex'))
    if (stats.isFIFO() && !existsSync(copy)) await spool(createReadStream(path), copy)

    const source = new FileSource(stats.isFile() ? path : copy)
    const compression = compressionOf(source)
    if (!compression) return source
    try {
      const report = (done: number): void => progress({ task: `Unpacking ${name}`, done, total: source.size })
      if (!existsSync(`${copy}.unpacked`)) await unpack(source, compression, `${copy}.unpacked`, report)
      return new FileSource(`${copy}.unpacked`)
    } finally {
      source.close()
    }
  } catch (error) {
    throw (
      error instanceof InputError
        ? error
        : describeSystemError(error, 'cannot be opened', 'check its path and permissions')
    ).about(name)
  }
}

async function unpack(
  source: ByteSource,
  compression: Compression,
  target: string,
  report: (done: number) => void,
): Promise<void> {
  function* chunks(): Generator<Uint8Array> {
    for (let offset = 0; offset < source.size; offset += CHUNK_SIZE) {
      report(offset)
      yield source.read(offset, Math.min(CHUNK_SIZE, source.size - offset))
    }
  }
  try {
    await spool(compression.unpack(chunks()), target)
  } catch (error) {
    if (error instanceof InputError) throw error
    if (isSystemError(error))
      throw describeSystemError(error, 'cannot be unpacked', 'set TMPDIR to a folder with room for it')
    throw new InputError('cut-off', `its ${compression.name} data is cut off or damaged; copy it again`)
  }
}
