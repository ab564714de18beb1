import { type ByteSource, readHead } from '../bytes/byte-source'

/** Chunks are small, because a substring that a reader keeps can keep its whole chunk alive. */
const CHUNK_SIZE = 1 << 17
/** A longer line is passed on in pieces. The longest real lines, CUTLASS kernel names, are far shorter. */
export const LONGEST_LINE = 1 << 16
const SAMPLE_SIZE = 4096

export interface RawLine {
  text: string
  /** Lines are numbered from 1, as in an editor. */
  number: number
}

/** UTF-8, unless a byte order mark says UTF-16, as it does in what PowerShell's `>` writes. */
const ENCODING_BY_MARK: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' }
const decoderFor = (head: Uint8Array): InstanceType<typeof TextDecoder> =>
  new TextDecoder(ENCODING_BY_MARK[head.subarray(0, 2).join()])

export const decodeText = (bytes: Uint8Array): string => decoderFor(bytes).decode(bytes)

/** The first few thousand characters. */
export const headText = (source: ByteSource): string => decodeText(readHead(source, SAMPLE_SIZE))

/**
 * Whether an input is text. A log may still have a few control characters, and runs of NUL bytes where it was rotated
 * or its machine went down.
 */
export function isText(source: ByteSource): boolean {
  const sample = headText(source).replace(/\0{16,}/g, '')
  // oxlint-disable-next-line no-control-regex
  const controls = sample.match(/[\0-\x06\x0e-\x19\x1c-\x1f]/g)?.length ?? 0
  return controls <= 1 + sample.length / 100
}

/** Reads a text of any size in bounded memory. */
export function* readLines(source: ByteSource, onProgress?: (bytesRead: number) => void): Generator<RawLine> {
  const decoder = decoderFor(readHead(source, 2))
  let lineEnd: string | RegExp | undefined
  let unfinished = ''
  let number = 1
  for (let offset = 0; offset < source.size; offset += CHUNK_SIZE) {
    onProgress?.(offset)
    const chunk = decoder.decode(source.read(offset, Math.min(CHUNK_SIZE, source.size - offset)), { stream: true })
    lineEnd ??= chunk.includes('\n') || endsWithLineFeeds(source) ? '\n' : /\r\n?|\n/
    const lines = (unfinished + chunk).split(lineEnd)
    const last = lines.length - 1
    for (let index = 0; index <= last; index++) {
      let text = lines[index]!
      while (text.length > LONGEST_LINE) {
        const end = pieceEnd(text)
        yield { text: text.slice(0, end), number }
        text = text.slice(end)
      }
      if (index === last) unfinished = text
      else yield { text: text.endsWith('\r') ? text.slice(0, -1) : text, number: number++ }
    }
  }
  if (unfinished !== '') yield { text: unfinished, number }
}

/**
 * Whether the last chunk has a line feed. That distinguishes a log that starts with a long progress bar from a text
 * whose lines all end in carriage returns.
 */
function endsWithLineFeeds(source: ByteSource): boolean {
  return source.size > CHUNK_SIZE && source.read(source.size - CHUNK_SIZE, CHUNK_SIZE).includes(0x0a)
}

/** Finds where to cut an overlong line. Progress bars make one endless line, so a carriage return is preferred. */
function pieceEnd(text: string): number {
  const lastReturn = text.lastIndexOf('\r', LONGEST_LINE - 1)
  return lastReturn > LONGEST_LINE / 2 ? lastReturn + 1 : LONGEST_LINE
}
