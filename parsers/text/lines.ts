import { type ByteSource, readHead } from '../bytes/byte-source'

const CHUNK_SIZE = 1 << 20
/** What lies beyond this in a line is dropped. The longest real lines, CUTLASS kernel names, are far shorter. */
const LONGEST_LINE = 1 << 16

function encodingOf(source: ByteSource): string {
  const [first, second] = readHead(source, 2)
  if (first === 0xff && second === 0xfe) return 'utf-16le'
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8'
}

export function isText(source: ByteSource): boolean {
  return encodingOf(source) !== 'utf-8' || !readHead(source, 4096).includes(0)
}

/** Reads a text of any size in bounded memory. */
export function* readLines(source: ByteSource): Generator<string> {
  const decoder = new TextDecoder(encodingOf(source))
  let unfinished = ''
  for (let offset = 0; offset < source.size; offset += CHUNK_SIZE) {
    const chunk = source.read(offset, Math.min(CHUNK_SIZE, source.size - offset))
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split('\n')
    unfinished = lines.pop()!.slice(0, LONGEST_LINE)
    for (const line of lines) yield line.slice(0, LONGEST_LINE).replace(/\r$/, '')
  }
  if (unfinished !== '') yield unfinished
}
