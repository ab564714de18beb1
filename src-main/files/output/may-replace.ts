import { createHash } from 'node:crypto'
import { readInput } from '../../../analysis/workspace/inputs/read-input'
import { type ByteSource, readHead } from '../../../parsers/bytes/byte-source'
import { unlessDamaged } from '../../../parsers/errors'
import { isText } from '../../../parsers/text/lines'
import { isCase } from '../../../reports/case/recognise'
import { chunksOf } from '../chunks'
import { FileSource } from '../file-source'
import { isSanitizerXml } from '../sanitizer-xml'
import { hasSourceName } from '../source-finder'
import { identityOf } from '../stamp'
import { isFolder, walkFolders } from '../walk-folder'
import { isEarlierResult, isEarlierSurvey } from './earlier-results'

/** The kind of file that is to be written, and how to recognise an earlier version of it. */
export type Writing = { inputs?: readonly (string | number)[] } & (
  | { kind: 'report' }
  | { kind: 'case'; isOfSameCrash: (source: ByteSource) => boolean }
  /**
   * Any other file, such as a part of a reproducer. It replaces only contents that have one of these SHA-256 hashes.
   */
  | { kind: 'known'; hashes: readonly string[] }
)

/**
 * A larger text is never replaced unless its start shows it to be a report. Reading it all, to see whether it is a log,
 * would be slow.
 */
const LARGEST_PLAIN_TEXT = 16 << 20
const DUMP_NAME = /\.(?:nvcudmp|mudmp)(?:\.\w+)?$/i

/**
 * The one rule for every file that Faultline writes for the user. It gives the reason why the regular file at `path`
 * must be kept, or null if it may be replaced. `path` has no links in it. `inputs` are paths or descriptors, and a
 * folder among them stands for the files in it.
 *
 * An input is always kept. Anything else may be replaced by a later version of itself. A report or a case may also
 * replace an empty file. A report may also replace a text file that is neither source code nor a format that Faultline
 * reads.
 */
export function reasonToKeep(path: string, writing: Writing): string | null {
  const { inputs = [] } = writing
  const identity = identityOf(path)
  const isThisFile = (input: string | number): boolean => identity !== null && identityOf(input) === identity
  if (inputs.some(isThisFile)) return 'it is an input, and would be overwritten'

  const source = new FileSource(path)
  try {
    if (writing.kind === 'known')
      return writing.hashes.includes(hashOf(source)) ? null : 'it is not what Faultline wrote there, and would be lost'
    // An empty dump shows that a rank died while it was being written.
    if (source.size === 0) return DUMP_NAME.test(path) ? 'it is a dump, and would be lost' : null
    if (writing.kind === 'case') {
      if (!isCase(source)) return 'it exists and is not a case'
      return writing.isOfSameCrash(source) ? null : 'it is the case of another input, and would be lost'
    }
    if (isCase(source)) return 'it is a case, and would be lost with its notes'
    if (!isText(source) || readHead(source, 512).includes(0))
      return 'it is a dump, an archive or another binary file, and would be lost'
    if (isEarlierSurvey(source)) return null
    const folders = inputs.filter((input) => typeof input === 'string').filter(isFolder)
    for (const found of walkFolders(folders, () => {}))
      if (isThisFile(found)) return 'it is an input in a folder that was given, and would be overwritten'
    return isEarlierResult(source) ? null : reasonToKeepText(path, source)
  } finally {
    source.close()
  }
}

function reasonToKeepText(path: string, source: ByteSource): string | null {
  // The source finder reads only files with such names, so this covers every source that an input can name.
  if (hasSourceName(path)) return 'it is source code, and would be lost'
  const isReadable = (): boolean =>
    unlessDamaged(
      () => Boolean(readInput(path, source)),
      ({ code }) => code !== 'unrecognised',
    )
  return DUMP_NAME.test(path) || source.size > LARGEST_PLAIN_TEXT || isSanitizerXml(source) || isReadable()
    ? 'it is a log, a listing or a dump, and would be lost'
    : null
}

export function hashOf(source: ByteSource): string {
  const hash = createHash('sha256')
  for (const chunk of chunksOf(source)) hash.update(chunk)
  return hash.digest('hex')
}
