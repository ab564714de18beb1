import { SaxesParser } from 'saxes'
import type { ByteSource } from '../bytes/byte-source'
import { requireWithin } from '../limits'
import { present } from '../lazy'
import { readLines } from '../text/lines'
import { NO_RECORDS, UNPLACED_RECORD, XML_ROOT } from './sanitizer'

interface Element {
  name: string
  text: string
  children: Element[]
}

/** These limits on an element's children and on nesting are many times what the sanitizer ever writes. */
const MOST_CHILDREN = 256
const DEEPEST = 16

function find(from: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((element, name) => element?.children.find((child) => child.name === name), from)
}

const textAt = (from: Element | undefined, ...path: string[]): string =>
  find(from, ...path)
    ?.text.replace(/\s+/g, ' ')
    .trim() ?? ''

const allOf = (from: Element | undefined, name: string): Element[] =>
  from?.children.filter((each) => each.name === name) ?? []

function dim3Of(element: Element | undefined): string {
  return element ? `(${['x', 'y', 'z'].map((axis) => textAt(element, axis) || '0').join()})` : ''
}

function placeOf(frame: Element | undefined): string {
  const [name, pc, path, line] = ['func', 'pc', 'path', 'line'].map((field) => textAt(frame, field))
  return `${name}${pc && `+${pc}`}${path && line && ` in ${path}:${line}`}`
}

function raceLines(what: Element): string[] {
  const access = (side: Element | undefined): string =>
    `${textAt(side, 'direction')} access at ${placeOf(find(side, 'where'))}`
  return [
    `Race reported between ${access(find(what, 'source'))}`,
    ...allOf(what, 'destination').map((side) => `and ${access(side)}`),
  ]
}

function hazardLines(what: Element): string[] {
  const common = find(what, 'common')
  const sides = [find(what, 'thread0'), find(what, 'thread1')].filter((side) => side !== undefined)
  return [
    `${textAt(what, 'text')} at __shared__ ${textAt(common, 'address')} in block ${dim3Of(find(common, 'blockIdx'))} :`,
    ...sides.map(
      (side) =>
        `${textAt(side, 'access')} Thread ${dim3Of(find(side, 'threadIdx'))} at ${placeOf(find(side, 'where'))}`,
    ),
  ]
}

function copyLines(record: Element): string[] {
  const frames = allOf(find(record, 'hostStack'), 'frame')
  const call = frames.map((frame) => textAt(frame, 'func')).findLast((name) => /^cu(?:da)?Memcpy\w*$/.test(name))
  const address = textAt(find(record, 'what'), 'errorAddress')
  if (!/^(?:\d{1,20}|0x[\da-f]{1,16})$/.test(address)) return [UNPLACED_RECORD + textAt(find(record, 'what'), 'text')]
  return [
    `Uninitialized access to 0x${BigInt(address).toString(16)} on access by ${call ?? 'memcpy'}`,
    ...frames.map((frame) => `Host Frame: ${placeOf(frame)}`),
  ]
}

/** Converts an XML record to the lines that the sanitizer would have printed as text. */
function recordLines(record: Element): string[] {
  const [what, where] = [find(record, 'what'), find(record, 'where')]
  if (find(what, 'source', 'where')) return raceLines(what!)
  if (find(what, 'thread0', 'where')) return hazardLines(what!)
  const said = textAt(what, 'text') || textAt(what, 'exception') || textAt(record, 'kind') || 'An error'
  const [thread, block] = ['threadIdx', 'blockIdx'].map((name) => dim3Of(find(record, 'who', name)))
  if (said.startsWith('Host API uninitialized')) return copyLines(record)
  if (!where && !thread) return [UNPLACED_RECORD + said]

  const address = textAt(what, 'address')
  const [, access, verdict] = (address && /^(.* bytes):? (?:Access |Address )?(is .*)/.exec(said)) || []
  const diagnosis = said === 'Barrier error' && `Barrier error detected. ${textAt(what, 'type')}.`
  return present([
    diagnosis || access || said,
    where && `at ${placeOf(where)}`,
    thread && `by thread ${thread}${block && ` in block ${block}`}`,
    address && `Address ${address} ${verdict ?? ''}`,
    ...allOf(find(record, 'deviceStack'), 'frame').map((frame) => `Device Frame: ${placeOf(frame)}`),
  ])
}

/**
 * Turns the output of `compute-sanitizer --xml` into the sanitizer's text. Each report keeps the line number of its
 * record.
 */
export function sanitizerXmlAsText(source: ByteSource): { text: string; damage: string[] } {
  requireWithin('xmlBytes', source.size, 'run the sanitizer with --print-limit')
  const output: string[] = []
  const open: Element[] = []
  let [lineNumber, recordLine, written, depth] = [0, 0, 0, 0]
  let firstError = 0
  let hasStarted = false
  function print(lines: string[]): void {
    const gap = Math.max(0, recordLine - 1 - written)
    output.push('\n'.repeat(gap) + [...lines, ''].map((line) => `========= ${line}\n`).join(''))
    written += gap + lines.length + 1
  }

  // The XML is parsed as a fragment, since another process's document, or the rest of a bug report, may follow it.
  const parser = new SaxesParser({ fragment: true })
  parser.on('error', () => {
    if (depth > 0) firstError ||= lineNumber
  })
  parser.on('opentag', ({ name }) => {
    if (depth > 0 || name === XML_ROOT) depth++
    if (open.length === 0 && name !== 'record') return
    if (open.length === 0) recordLine = lineNumber
    const element = { name, text: '', children: [] }
    const parent = open.at(-1)
    if (parent && open.length < DEEPEST && parent.children.length < MOST_CHILDREN) parent.children.push(element)
    open.push(element)
  })
  for (const event of ['text', 'cdata'] as const)
    parser.on(event, (text) => {
      if (open.length > 0) open.at(-1)!.text += text
    })
  parser.on('closetag', () => {
    depth = Math.max(0, depth - 1)
    const element = open.pop()
    if (element && open.length === 0) print(recordLines(element))
  })

  for (const { text, number } of readLines(source)) {
    const start = hasStarted ? 0 : text.indexOf(`<${XML_ROOT}`)
    if (start < 0) continue
    hasStarted = true
    const lineBreak = number > lineNumber ? '\n' : ''
    lineNumber = number
    parser.write(lineBreak + text.slice(start))
  }
  const damage = present([
    firstError > 0 && `its XML is damaged at line ${firstError}, so reports may be missing or mixed; copy it again`,
    firstError === 0 && depth > 0 && 'its XML is cut off, so reports may be missing; copy it again',
  ])
  if (output.length === 0 && damage.length === 0) print([NO_RECORDS])
  return { text: output.join(''), damage }
}
