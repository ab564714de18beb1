import { briefName } from '../../analysis/model/brief-name'
import type { Fault, HostStep } from '../../analysis/model/faults'
import { counted, roughSize } from '../../analysis/model/format'
import type { HostFrame } from '../../analysis/model/frames'
import {
  bufferName,
  DEED_LABELS,
  frameText,
  hostStackTitle,
  libraryFrame,
  namedFrames,
} from '../../analysis/model/host-frames'
import type { Maybe } from '../../parsers/lazy'
import { code, line, list, type Passage, quiet, shortened, type Span, table } from './passages'

const MOST_BUFFERS = 8
const MOST_FRAMES = 40
const LONGEST_TEXT = 200
const LONGEST_BESIDE_BUFFER = 72
const LARGEST_EXACT = 1 << 20

const textOf = ({ text }: HostFrame, most = LONGEST_TEXT): Maybe<Span> => text && quiet(shortened(text, most))

/** The user's own line, the line that called it, and then the library's line that it led to. */
function stepRows({ deed, frames }: HostStep): Maybe<Span>[][] {
  const [own, caller] = namedFrames(frames)
  const library = libraryFrame(frames)
  const row = (label: string, frame: HostFrame): Maybe<Span>[] => [label, code(frameText(frame)), textOf(frame)]
  return [
    ...(own ? [row(DEED_LABELS[deed], own)] : []),
    ...(caller ? [row('  from', caller)] : []),
    ...(library && library !== own ? [row('  →', library)] : []),
  ]
}

/** What the host did, in order. A line that made several buffers, or both made and filled one, is shown once. */
export function hostStepTable({ hostSteps }: Fault): Passage[] {
  const placeOf = ({ frames }: HostStep): string => frames.map(frameText).join()
  const shown = hostSteps.filter(
    (step, nth) =>
      !hostSteps
        .slice(0, nth)
        .some((each) => placeOf(each) === placeOf(step) && (step.deed === 'written' || step.deed === each.deed)),
  )
  return table(['What', 'Where', 'Source'], shown.flatMap(stepRows), { title: 'In the program' })
}

export function bufferTable(fault: Fault): Passage[] {
  const rows = fault.buffers.map((buffer) => {
    const { size, tensor, allocatedAt, freedAt } = buffer
    const [[inner, caller], [freed]] = [namedFrames(allocatedAt), namedFrames(freedAt)]
    // If the allocation is in a helper in another file, the caller's line is shown, since that distinguishes the
    // buffers.
    const made = caller && caller.file !== inner!.file ? caller : inner
    return [
      code(bufferName(buffer, fault)),
      tensor ?? (size < LARGEST_EXACT ? counted(size, 'byte') : roughSize(BigInt(size))),
      made && code(frameText(made)),
      freed && `freed at ${frameText(freed)}`,
      made && textOf(made, LONGEST_BESIDE_BUFFER),
    ]
  })
  return table(['Buffer', 'Size', 'Made at', 'Freed', 'Source'], rows, {
    title: "The kernel's buffers, and where each was made",
    most: [MOST_BUFFERS, 'buffers'],
  })
}

export function hostFrameList(fault: Fault): Passage[] {
  const lines = fault.hostFrames.map((frame) => {
    const name = frame.file !== null && frame.function !== null && code(briefName(frame.function))
    return line(code(frameText(frame)), name && ' in ', name, frame.text && '   ', textOf(frame))
  })
  return list(lines, { title: hostStackTitle(fault), most: [MOST_FRAMES, 'frames'] })
}
