import { unreadContainer } from '../../../parsers/archive/containers'
import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { InputError, unlessDamaged } from '../../../parsers/errors'
import { refuseLongListing } from '../../../parsers/listing/early-refusal'
import { cleanLines } from '../../../parsers/text/clean'
import { isText, type RawLine, readLines } from '../../../parsers/text/lines'
import { BINARY_FORMATS, isSavedReport, TEXT_FORMATS } from './formats'
import type { Input, InputContents } from './input'

type Found = Map<string, InputContents>
type OnProgress = (bytesRead: number) => void

/** Recognises an input by its content and reads it. Errors name it. */
export function readInput(name: string, source: ByteSource, onProgress?: OnProgress): Input {
  const found = unlessDamaged(
    () => readContents(source, onProgress),
    (error) => {
      throw error.about(name)
    },
  )
  const input: Input = { name, formats: [...found.keys()], size: source.size }
  for (const contents of found.values()) Object.assign(input, contents)
  return input.log ? { ...input, logText: source } : input
}

function readContents(source: ByteSource, onProgress?: OnProgress): Found {
  if (source.size === 0) throw new InputError('empty', 'it is empty; check that it was written and copied in full')
  const binary = BINARY_FORMATS.find((format) => format.recognises(source))
  if (binary) return new Map([[binary.name, binary.read(source)]])
  const unread = unreadContainer(source)
  if (unread) throw unread

  // A saved report quotes instructions, so it would otherwise be mistaken for a listing.
  if (isSavedReport(source))
    throw new InputError(
      'unrecognised',
      'it is a JSON report, which only triage reads; give the input that it was made from, or a case',
    )
  const found = isText(source) ? readText(source, onProgress) : null
  if (found?.size) return found
  const known = [...BINARY_FORMATS, ...TEXT_FORMATS].map((format) => format.name).join(', ')
  throw new InputError(
    'unrecognised',
    `nothing in it is recognised; give one of these: ${known}, a saved case, or an archive of those`,
  )
}

function readText(source: ByteSource, onProgress?: OnProgress): Found {
  refuseLongListing(source)
  const readers = TEXT_FORMATS.map((format) => ({ ...format, reader: format.createReader() }))
  function* rawLines(): Generator<RawLine> {
    for (const line of readLines(source, onProgress)) {
      for (const { reader, verbatim } of readers)
        if (verbatim) reader.addLine({ text: line.text, number: line.number, origin: null, time: null })
      yield line
    }
  }
  for (const line of cleanLines(rawLines()))
    for (const { reader, verbatim } of readers) if (!verbatim) reader.addLine(line)
  const found: Found = new Map()
  for (const { name, reader } of readers) {
    const contents = reader.finish()
    if (contents) found.set(name, contents)
  }
  return found
}
