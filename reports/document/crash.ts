import { briefName } from '../../analysis/model/brief-name'
import type { Claim, Confidence, Unknown } from '../../analysis/model/claims'
import type { Fault, OperandValue } from '../../analysis/model/faults'
import { counted, dim3Text, listingOffset, sourcePlace } from '../../analysis/model/format'
import { hostStackTitle } from '../../analysis/model/host-frames'
import { STREAM_WAIT, type Wait } from '../../analysis/model/waits'
import { hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'
import { groupBy, type Maybe, present } from '../../parsers/lazy'
import { argumentTable, tensorMapTable } from './answer'
import { bufferTable, hostFrameList } from './host-story'
import {
  code,
  fold,
  line,
  type Line,
  list,
  nameOf,
  type Passage,
  quiet,
  shortened,
  type Span,
  spanText,
  strong,
  table,
  tag,
} from './passages'

const MOST_FRAMES = 24

const MOST_WAITS = 24
const WAITING: Record<Wait['state'], string> = {
  blocked: 'blocked at',
  spinning: 'spinning on',
  running: 'running',
  unknown: 'at',
}

export const claimLines = (claims: readonly Claim[]): Line[] =>
  claims.map(({ text, confidence }) => [`${text} `, tag(confidence)])

export const unknownLines = (unknowns: readonly Unknown[]): Line[] =>
  unknowns.map(({ what, because, remedy }) => [strong('Unknown:'), ` ${what}, because ${because}. ${remedy ?? ''}`])

export const warningLines = (warnings: readonly string[]): Line[] =>
  warnings.map((warning) => [{ style: 'warning', text: 'Warning:' }, ` ${warning}`])

export function frameList(
  { frames, offset, pc, currentOffset, currentPc, source }: Fault,
  most = MOST_FRAMES,
): Passage[] {
  if (frames.length === 1 && frames[0]!.file === null) return []
  const isOnlyWhereItStood =
    offset === null && pc === null && (currentOffset ?? currentPc) !== null && source !== 'assert'
  const lines = frames.map((frame, index) => {
    const lead =
      index > 0 ? (frames[index - 1]!.inlined ? 'inlined at' : 'called from') : isOnlyWhereItStood ? 'stopped at' : 'at'
    const name = frame.function !== null && (frames.length > 1 || !frame.file) && nameOf(briefName(frame.function))
    const place = frame.file ? [code(sourcePlace(frame)), name && ' in ', name] : [name || 'an unknown place']
    return line(`  ${lead} `, ...place, '   ', quiet(frame.text ?? ''))
  })
  return list(lines, { most: [most, 'frames'] })
}

export function faultSummary(fault: Fault): Passage[] {
  const { exception, launch, pc, offset, currentPc, currentOffset, block, thread, access, bytes, count } = fault
  const at = (address: string | null, within: string | null): string =>
    present([address, within && `offset ${within}`]).join(', ')
  const shape = Object.entries(launch ?? {}).map(
    ([name, size]: [string, Dim3 | null]) => size && `${name} ${dim3Text(size)}`,
  )
  const deed = [
    access?.space,
    access?.direction,
    access?.size && `of ${access.size} bytes`,
    access?.address && `at ${access.address}`,
  ]
  // The thread has the confidence of the claim that names it.
  const blame = fault.claims.find(({ evidence }) => evidence.some(({ kind }) => kind === 'lane'))?.confidence
  const rows: [string, Maybe<string>, Maybe<Confidence>?][] = [
    ['Exception', exception],
    ['Kernel', fault.kernel?.mangled ?? fault.kernel?.name],
    ['Launch', present(shape).join(', ')],
    ['Faulting PC', at(pc, offset)],
    ['Stopped at', at(currentPc, currentOffset)],
    ['Instruction', fault.instruction],
    ['Its bytes in memory', bytes],
    ['GPU', fault.device && `${fault.device.id}, at PCI bus ${hex(fault.device.pciBus)}`],
    ['Block', block && dim3Text(block)],
    ['Thread', thread && dim3Text(thread), blame],
    ['Access', present(deed).join(' '), access?.confidence],
    ['Warps or repeats', count > 1 && String(count)],
  ]
  return table(
    ['Item', 'Value', 'Known as'],
    rows.flatMap(([name, value, how]) => (value ? [[name, nameOf(value), how && tag(how)]] : [])),
  )
}

function valueText({ name, value, confidence }: OperandValue): string {
  return value === null ? `${name} unknown` : `${name} = ${value}${confidence === 'recorded' ? '' : ` (${confidence})`}`
}

export function faultEvidence(fault: Fault): Passage[] {
  const { operands, slice, lane, candidates } = fault
  const inLane = lane === null ? '' : ` in lane ${lane}`
  const fitting = candidates.map(({ functionId, arch, instruction, functionName, module }) => [
    code(`--choose ${functionId}`),
    arch,
    instruction && code(instruction),
    code(`${spanText(nameOf(functionName))} in ${module}`),
  ])
  const values = operands.map(({ name, value, confidence, note }) => [
    code(name),
    value ? code(value) : 'unknown',
    confidence && tag(confidence),
    note,
  ])
  const steps = slice.map(({ offset, text, results }) =>
    [listingOffset(offset), text, results.map(valueText).join(', ')].map(code),
  )
  return [
    ...table(['Choice', 'Architecture', 'Instruction', 'Function that fits'], fitting, { title: 'Functions that fit' }),
    ...table([`Operand${inLane}`, 'Value', 'Known as', 'How'], values, { title: `Operands${inLane}` }),
    ...table(['Offset', 'How the address was built', 'Result'], steps, { title: 'How the address was built' }),
    ...tensorMapTable(fault),
    ...fold('Kernel arguments', argumentTable(fault)),
    ...fold("The kernel's buffers", bufferTable(fault)),
    ...fold(hostStackTitle(fault), hostFrameList(fault)),
  ]
}

export function laneTable({ lanes }: Fault): Passage[] {
  const rows = lanes.map(({ lane, thread, address, status }) => [
    `${lane}`,
    dim3Text(thread),
    address && code(address),
    status === 'culprit' ? strong(status) : status,
  ])
  return table(['Lane', 'Thread', 'Address', 'Status'], lanes.some(({ address }) => address !== null) ? rows : [])
}

const MOST_CALLERS = 3

function waitRow({
  threads,
  warps,
  divergedThreads,
  offset,
  pc,
  state,
  waitingOn,
  sample,
  frames: [frame, ...callers],
}: Wait): Maybe<Span>[] {
  const amounts = present([threads && counted(threads, 'thread'), warps && counted(warps, 'warp')]).join(' in ')
  // A single thread from a debugger's transcript has no count, so its index and its callers are shown to identify it.
  const visited = threads === null && sample ? `thread ${dim3Text(sample.thread)}` : ''
  const from = visited && callers.map(sourcePlace).filter(Boolean).slice(0, MOST_CALLERS).join(', ')
  const line = frame && (sourcePlace(frame) || (visited && frame.line !== null && `line ${frame.line}`))
  return [
    code(offset === null ? (pc ?? (waitingOn === STREAM_WAIT ? '' : '?')) : listingOffset(offset)),
    amounts + visited + (divergedThreads ? ` (${divergedThreads} diverged)` : ''),
    (waitingOn !== null || state === 'running') && WAITING[state],
    waitingOn && code(waitingOn),
    frame && quiet(present([line, frame.text, from && `from ${from}`]).join('   ')),
  ]
}

export function waitTables(waits: readonly Wait[]): Passage[] {
  // A kernel that a debugger only lists has nothing to fill a row with. The headline already names it.
  const placed = waits.filter(
    (wait) => wait.frames.length > 0 || (wait.pc ?? wait.offset ?? wait.waitingOn ?? wait.threads) !== null,
  )
  return groupBy(placed, ({ kernel }) => kernel?.name).flatMap((group) => {
    const title = group[0]!.kernel
      ? `Threads of ${shortened(group[0]!.kernel.name)}`
      : group[0]!.waitingOn === STREAM_WAIT
        ? 'Streams'
        : 'Threads'
    return table(['At', title, 'State', 'On', 'Source'], group.map(waitRow), { title, most: [MOST_WAITS, 'places'] })
  })
}
