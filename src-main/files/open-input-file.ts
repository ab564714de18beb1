import { createHash } from 'node:crypto'
import { createReadStream, existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Progress } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { lazy } from '../../parsers/lazy'
import { compressionOf } from './compression'
import { FileSource } from './file-source'
import { spool } from './spool'
import { describeSystemError } from './system-error'
import { unpackFile } from './unpack-file'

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
    const copy = lazy(() => join(scratchFolder, createHash('sha256').update(identity).digest('hex')))
    if (stats.isFIFO() && !existsSync(copy())) await spool(createReadStream(path), copy())

    const source = new FileSource(stats.isFile() ? path : copy())
    const compression = compressionOf(source)
    if (!compression) return source
    try {
      const report = (done: number): void => progress({ task: `Unpacking ${name}`, done, total: source.size })
      const unpacked = `${copy()}.unpacked`
      if (!existsSync(unpacked)) await unpackFile(source, compression, unpacked, report)
      return new FileSource(unpacked)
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
