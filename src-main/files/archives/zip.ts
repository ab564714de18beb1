import { Readable } from 'node:stream'
import yauzl from 'yauzl'
import { type ByteSource, sliceSource } from '../../../parsers/bytes/byte-source'
import { InputError } from '../../../parsers/errors'
import { chunksOf } from '../chunks'
import { unpackGzip } from '../compression'
import type { Entry } from './entry'

const [FILE_TYPE, SYMBOLIC_LINK] = [0o170000, 0o120000]
const STORED = 0
const LONGEST_STORED_BLOCK = 0xffff
const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff)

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

/** An entry's data as a gzip file, which has the same compression and the same checksum. */
function* asGzip(data: ByteSource, { compressionMethod, crc32, uncompressedSize }: yauzl.Entry): Generator<Uint8Array> {
  yield GZIP_HEADER
  if (compressionMethod !== STORED) yield* chunksOf(data)
  else
    for (let at = 0, isLast = false; !isLast; at += LONGEST_STORED_BLOCK) {
      const size = Math.min(LONGEST_STORED_BLOCK, data.size - at)
      isLast = at + size === data.size
      yield Buffer.concat([Uint8Array.of(Number(isLast), size, size >> 8, ~size, ~size >> 8), data.read(at, size)])
    }
  const trailer = Buffer.alloc(8)
  trailer.writeUInt32LE(crc32)
  trailer.writeUInt32LE(uncompressedSize % 2 ** 32, 4)
  yield trailer
}

/** A changed bit in a cubin would pass for a miscompile. Before version 20.15, Node checks a CRC only in a gzip file. */
async function* checkedContents(
  source: ByteSource,
  zip: yauzl.ZipFile,
  entry: yauzl.Entry,
): AsyncGenerator<Uint8Array> {
  const damaged = (): InputError => new InputError('damaged', 'its data in the zip is damaged; copy the zip again')
  let left = entry.uncompressedSize
  try {
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true })
    const data = sliceSource(source, fileDataStart, entry.compressedSize)
    for await (const chunk of unpackGzip(asGzip(data, entry), left)) {
      if ((left -= chunk.length) < 0) break
      yield chunk
    }
  } catch {
    throw damaged()
  }
  if (left !== 0) throw damaged()
}
