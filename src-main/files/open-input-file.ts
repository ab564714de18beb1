import { createHash } from 'node:crypto'
import { createReadStream, existsSync, statSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Progress } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { lazy } from '../../parsers/lazy'
import { shownPath, systemPath } from './byte-names'
import { compressionOf } from './compression'
import { FileSource } from './file-source'
import { spool } from './spool'
import { describeSystemError } from './system-error'
import { unpackFile } from './unpack-file'

/** Where to keep what is made from a file, for as long as the file stays as it is. */
export function scratchPathFor(path: string, scratchFolder: string, purpose = ''): string {
  const stats = statSync(systemPath(path))
  const identity = [shownPath(resolve(path)), purpose, ...(stats.isFile() ? [stats.size, stats.mtimeMs] : [])]
  return join(scratchFolder, createHash('sha256').update(identity.join('\0')).digest('hex'))
}

/**
 * Opens a file for ranged reads. A pipe or a compressed file is first written out, once, to the scratch folder.
 * A tarball stays compressed, since its files are taken out in one pass.
 */
export async function openInputFile(
  path: string,
  name: string,
  scratchFolder: string,
  progress: (update: Progress) => void,
): Promise<FileSource> {
  try {
    const stats = statSync(systemPath(path))
    if (stats.isDirectory()) throw new InputError('unreadable', 'it is a folder; name the files in it')
    if (!stats.isFile() && !stats.isFIFO())
      throw new InputError('unreadable', 'it is a device or a socket; give a file')
    const copy = lazy(() => scratchPathFor(path, scratchFolder))
    // Later code takes paths as text, so a file whose name is not UTF-8 gets a link with a plain name.
    const isDirect = stats.isFile() && systemPath(path) === path
    if (!isDirect && !existsSync(copy())) {
      if (stats.isFIFO()) await spool(createReadStream(path), copy())
      else symlinkSync(systemPath(resolve(path)), copy())
    }

    let source = new FileSource(isDirect ? path : copy())
    try {
      const compression = compressionOf(source)
      if (!compression) return source
      const { size } = source
      const report = (done: number): void => progress({ task: `Unpacking ${name}`, done, total: size })
      const unpacked = `${copy()}.unpacked`
      if (!existsSync(unpacked) && (await unpackFile(source, compression, unpacked, report)) === 'tarball')
        return source
      source.close()
      return (source = new FileSource(unpacked))
    } catch (error) {
      source.close()
      throw error
    }
  } catch (error) {
    // Node replaces bytes that are not UTF-8 in its arguments before Faultline sees them.
    const wayOut = path.includes('\ufffd')
      ? 'its name is probably not UTF-8, so rename it or give its folder'
      : 'check its path and permissions'
    throw (error instanceof InputError ? error : describeSystemError(error, 'cannot be opened', wayOut)).about(name)
  }
}
