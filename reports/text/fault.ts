import type { Fault, Frame, OperandValue } from '../../analysis/model/faults'
import { baseName, listingOffset } from '../../analysis/model/format'
import type { HostCrash } from '../../analysis/model/host'
import { claimLines, unknownLines } from './claims'
import { hostCodeLines, hostRegisterLines } from './host-core'
import { alignColumns, firstFew, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_FRAMES = 24
const MOST_ARGUMENTS = 16

export function frameLocation({ file, line }: Frame): string | null {
  return file === null ? null : `${baseName(file)}${line === null ? '' : `:${line}`}`
}

function frameLines({ frames, offset, pc, currentOffset, currentPc, source }: Fault, palette: Palette): Paragraph {
  if (frames.length === 1 && frames[0]!.file === null) return []
  const lines = frames.map((frame, index) => {
    const isOnlyWhereItStood =
      offset === null && pc === null && (currentOffset ?? currentPc) !== null && source !== 'assert'
    const lead =
      index > 0 ? (frames[index - 1]!.inlined ? 'inlined at' : 'called from') : isOnlyWhereItStood ? 'stopped at' : 'at'
    const name = frame.function && (frames.length > 1 || !frame.file) ? shortened(frame.function) : null
    const place = [frameLocation(frame), name].filter(Boolean).join(' in ') || 'an unknown place'
    return `  ${lead} ${palette.plain(place)}   ${palette.dim(frame.text ?? '')}`
  })
  return firstFew(lines, MOST_FRAMES, 'frames')
}

function excerptLines(fault: Fault, palette: Palette): Paragraph {
  const stoppedHere = fault.functionId === null || fault.functionId === fault.currentFunctionId
  const rows = fault.excerpt.map(({ offset, text, bytes }) => {
    const notes = [
      offset === fault.offset && fault.source !== 'user' && 'fault',
      stoppedHere && offset === fault.currentOffset && 'the warp stopped here',
    ]
    const marker = offset === fault.offset ? '▶' : ' '
    return [
      `  ${marker} ${listingOffset(offset)}`,
      text ?? `bytes ${bytes ?? 'unknown'}`,
      notes.filter(Boolean).join('; '),
    ]
  })
  return alignColumns(rows).map((line, index) =>
    (fault.excerpt[index]!.offset === fault.offset ? palette.error : palette.plain)(line.trimEnd()),
  )
}

function valueText({ name, value, confidence }: OperandValue): string {
  return value === null ? `${name} unknown` : `${name} = ${value}${confidence === 'recorded' ? '' : ` (${confidence})`}`
}

function titled(title: string, rows: string[][], palette: Palette): Paragraph {
  return rows.length === 0
    ? []
    : [palette.strong(title), ...alignColumns(rows).map((line) => palette.plain(`  ${line}`))]
}

function candidateLines({ candidates }: Fault, palette: Palette): Paragraph {
  const rows = candidates.map(({ functionId, arch, instruction, functionName, module }) => [
    `--choose ${functionId}`,
    arch ?? '',
    instruction ?? '',
    `${shortened(functionName ?? 'an unnamed function')} in ${module}`,
  ])
  return titled('Functions that fit', rows, palette)
}

function evidenceParagraphs(fault: Fault, palette: Palette): Paragraph[] {
  const operands = fault.operands.map(({ name, value, confidence, note }) => [
    name,
    value ?? 'unknown',
    confidence ?? '',
    note ?? '',
  ])
  const steps = fault.slice.map(({ offset, text, results }) => [
    listingOffset(offset),
    text,
    results.map(valueText).join(', '),
  ])
  const known = fault.arguments.some(({ text }) => text !== null) ? fault.arguments : []
  const parameters = known.map(({ index, type, text }) => [
    `${index}`,
    shortened(type ?? '').slice(0, 48),
    shortened(text ?? 'unknown'),
  ])
  return [
    titled(`Operands${fault.lane === null ? '' : ` in lane ${fault.lane}`}`, operands, palette),
    titled('How the address was built', steps, palette),
    firstFew(titled('Arguments', parameters, palette), MOST_ARGUMENTS + 1, 'arguments'),
  ]
}

/** Everything under a fault's headline. */
export function faultParagraphs(fault: Fault, palette: Palette, host?: HostCrash): Paragraph[] {
  return [
    frameLines(fault, palette),
    host ? hostCodeLines(host, palette) : excerptLines(fault, palette),
    claimLines(fault.claims, palette),
    unknownLines(fault.unknowns, palette),
    candidateLines(fault, palette),
    ...evidenceParagraphs(fault, palette),
    host ? hostRegisterLines(host, palette) : [],
  ]
}
