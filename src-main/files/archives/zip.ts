import { pipeline, Readable } from 'node:stream'
import { constants, crc32, createInflateRaw } from 'node:zlib'
import yauzl from 'yauzl'
import { type ByteSource, sliceSource } from '../../../parsers/bytes/byte-source'
import { InputError } from '../../../parsers/errors'
import { chunksOf } from '../chunks'
import type { Entry } from './entry'

const [FILE_TYPE, SYMBOLIC_LINK] = [0o170000, 0o120000]
const STORED = 0

class SourceReader extends yauzl.RandomAccessReader {
  constructor(private readonly source: ByteSource) {
    super()
  }

  override _readStreamForRange(start: number, end: number): Readable {
    const { source } = this
    function* range(): Generator<Uint8Array> {
      yield* chunksOf(sliceSource(source, start, end - start))
    }
    return Readable.from(range(), { objectMode: false })
  }
}

// The library's own decoding would refuse the whole zip for one name such as "../x".
const openZip = (source: ByteSource): Promise<yauzl.ZipFile> =>
  yauzl.fromRandomAccessReaderPromise(new SourceReader(source), source.size, { decodeStrings: false, autoClose: false })

/** The number of entries, folders included, as the end of the zip states it. */
export const zipEntryCount = async (source: ByteSource): Promise<number> => (await openZip(source)).entryCount

export async function* zipEntries(source: ByteSource, report: (done: number) => void): AsyncGenerator<Entry> {
  try {
    const zip = await openZip(source)
    for await (const entry of zip.eachEntry()) {
      const name = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false)
      if (name.endsWith('/')) continue
      report(entry.relativeOffsetOfLocalHeader)
      if (((entry.externalFileAttributes >>> 16) & FILE_TYPE) === SYMBOLIC_LINK) yield { name, size: 0, contents: null }
      else
        yield { name, size: entry.uncompressedSize, contents: refusalOf(entry) ?? checkedContents(source, zip, entry) }
    }
  } catch {
    throw new InputError('cut-off', 'a zip whose list of files, which comes last, is cut off or damaged; copy it again')
  }
}

function refusalOf(entry: yauzl.Entry): InputError | null {
  if (entry.canDecodeFileData()) return null
  const why = entry.isEncrypted() ? 'encrypted' : `packed by zip method ${entry.compressionMethod}`
  return new InputError('unsupported', `it is ${why}, which is not read; unpack it, and give the result`)
}

function unpacked(data: ByteSource, { compressionMethod, uncompressedSize }: yauzl.Entry): AsyncIterable<Uint8Array> {
  const packed = Readable.from(chunksOf(data))
  if (compressionMethod === STORED) return packed
  // Large chunks unpack a library faster, and would waste memory on each of many small files.
  const chunkSize = Math.min(uncompressedSize + constants.Z_MIN_CHUNK, 1 << 20)
  // An error reaches whoever reads the result, so the callback has nothing to do.
  return pipeline(packed, createInflateRaw({ chunkSize }), () => {})
}

/** The checksum is checked, because a changed bit in a cubin would pass for a miscompile. */
async function* checkedContents(
  source: ByteSource,
  zip: yauzl.ZipFile,
  entry: yauzl.Entry,
): AsyncGenerator<Uint8Array> {
  const damaged = (): InputError => new InputError('damaged', 'its data in the zip is damaged; copy the zip again')
  let left = entry.uncompressedSize
  let checksum = 0
  try {
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true })
    const data = sliceSource(source, fileDataStart, entry.compressedSize)
    for await (const chunk of unpacked(data, entry)) {
      if ((left -= chunk.length) < 0) break
      checksum = crc32(chunk, checksum)
      yield chunk
    }
  } catch {
    throw damaged()
  }
  if (left !== 0 || checksum !== entry.crc32) throw damaged()
}
