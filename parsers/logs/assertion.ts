import type { TextLine } from '../text/clean'
import { DIM3, dim3 } from './fields'
import { logFrame, type LogSink, newEvent } from './log'

const ASSERTION = new RegExp(
  String.raw`: block: (${DIM3}), thread: (${DIM3}):? ?Assertion(?: failed: \`([^\`]{0,2000})|(?: [\`'"]?(.{0,2000}?)[\`'"]? failed|\b))`,
)

/** Turns `f<g<int>>(T<2>)` into `f<>(T<>)`. */
function withoutTemplateArguments(signature: string): string {
  let depth = 0
  return signature.replace(/[<>]|[^<>]+/g, (part) => {
    if (part === '<') return depth++ === 0 ? part : ''
    if (part === '>') return --depth === 0 ? part : ''
    return depth === 0 ? part : ''
  })
}

/**
 * Whether a function's signature could be a kernel's. A kernel returns void, takes no reference, and is not a member
 * function, an operator or a lambda. A bare name rules none of that out.
 */
function mayBeKernel(signature: string): boolean {
  const bare = signature.replace(/ \[with .*/, '').replace(/\(anonymous namespace\)|<unnamed>/g, '_')
  const plain = withoutTemplateArguments(bare)
  if (/\boperator\b/.test(plain)) return false
  return !/[(<]/.test(plain) || /^(?:(?:static )?void [\w:]+(?:<>)?\([^&()]*\)|[\w:]+<>)$/.test(plain)
}

/** Reads the message of a failed `assert` in device code. The function that it names need not be the kernel. */
export function readAssertion(line: TextLine, sink: LogSink): boolean {
  const found = line.text.includes(': block: ') ? ASSERTION.exec(line.text) : null
  if (!found) return false
  const place = line.text.slice(0, found.index)
  const number = /:(\d{1,9}): /.exec(place)
  const path = number ? /(?:[A-Za-z]:\\.*|\S+)$/.exec(place.slice(0, number.index).slice(-512))?.[0] : undefined
  const name = number ? place.slice(number.index + number[0].length) : ''
  const frame = logFrame({
    function: name === '' || name === 'unknown' ? null : name,
    ...(path && !path.includes('unknown') && { file: path, line: Number(number![1]) }),
  })
  sink.addEvent({
    ...newEvent('assert', found[3] ?? found[4] ?? '', line),
    kernel: frame.function && mayBeKernel(frame.function) ? frame.function : null,
    frames: frame.function || frame.file ? [frame] : [],
    block: dim3(found[1]),
    thread: dim3(found[2]),
  })
  return true
}
