import { counted, dim3Text, listingOffset } from '../../analysis/model/format'
import type { HostCrash } from '../../analysis/model/host'
import type { MudmpRecord } from '../../analysis/model/mudmp'
import { inChunks, type Maybe, present } from '../../parsers/lazy'
import type { Stream } from '../../parsers/mudmp/stream-tree'
import { alignColumns, code, codeBlock, firstFew, fold, type Passage, shortened, type Span, table } from './passages'

const MOST_ROWS = 12
const REGISTERS_PER_ROW = 4

function recordRow({ line: number, time, error, command, stream, kernel, launch }: MudmpRecord): Maybe<Span>[] {
  const shape = launch ? ` <<<${dim3Text(launch.grid)}, ${dim3Text(launch.block)}>>>` : ''
  const what = `${command ?? ''} ${shortened(kernel?.name ?? '')}${shape}`
  return [`line ${number}`, time, error, stream !== null && `stream ${stream}`, code(what)]
}

function streamLines({ id, isDefault, commands }: Stream): string[] {
  const rows = commands.map(({ type, status, waits, kernel }) => {
    const unmet = waits
      .filter(({ isMet }) => !isMet)
      .map(
        ({ wanted, current, signalledBy: by, on }) =>
          `UNMET: ${by === null ? on : `stream ${by}`} is at ${current} of ${wanted}`,
      )
    return [`  ${type}`, status, present([shortened(kernel ?? ''), ...unmet]).join('  ')]
  })
  return [
    `stream ${id ?? '?'}${isDefault ? ' (default)' : ''}`,
    ...firstFew(alignColumns(rows), MOST_ROWS, 'commands', String),
  ]
}

/** What a Moore Threads dump holds beyond its fault and its waves. */
export function mudmpPassages(records: readonly MudmpRecord[]): Passage[] {
  const mmuFaults = records.flatMap((record) => record.mmuFaults)
  const mmuRows = mmuFaults.map(({ core, direction, address, matches: [match] }) => [
    `core ${core}`,
    `${direction} at ${address}`,
    match ? `argument ${match.argument} + ${counted(match.distance, 'byte')}` : 'near no argument',
  ])
  const streams = records.find((record) => record.streams.length > 0)?.streams ?? []
  const unrecognised = records.flatMap(({ waveGroups, otherLines, omittedLines }) => [
    ...waveGroups.flatMap((group) => group.otherLines.map((text) => `at ${listingOffset(group.offset!)}: ${text}`)),
    ...otherLines.map((other) => `line ${other.line}: ${shortened(other.text)}`),
    ...(omittedLines > 0 ? [`… and ${counted(omittedLines, 'more line')}`] : []),
  ])
  const asText = (title: string, lines: string[], most: number): Passage[] =>
    table(
      [title],
      lines.map((text) => [code(text)]),
      { title, most: [most, 'lines; --format json has them'] },
    )
  const failed = records.filter(({ error }) => error).map(recordRow)
  return [
    ...table(['Core', 'MMU fault', 'Near'], mmuRows.length > 1 ? mmuRows : [], {
      title: 'MMU faults',
      most: [MOST_ROWS, 'faults'],
    }),
    ...asText('Streams', streams.flatMap(streamLines), MOST_ROWS * 4),
    ...table(['Record', 'Time', 'Error', 'Stream', 'Command'], failed, {
      title: 'Records',
      most: [MOST_ROWS, 'records'],
    }),
    ...asText('Lines that were not recognised', unrecognised, MOST_ROWS * 2),
  ]
}

export function hostCode({ instructions, pc }: HostCrash): Passage[] {
  const lines = alignColumns(
    instructions.map(({ address, text }) => [`  ${address === pc ? '▶' : ' '} ${address}`, text]),
  )
  return codeBlock(
    lines.map((text, index) => ({ text, mark: instructions[index]!.address === pc ? 'fault' : undefined })),
  )
}

export function hostRegisters({ registers, threadId, architecture }: HostCrash): Passage[] {
  const rows = inChunks(registers, REGISTERS_PER_ROW).map((row) =>
    row.flatMap(({ name, value }, nth) => [nth > 0 ? `  ${name}` : name, code(value)]),
  )
  const head = Array.from({ length: REGISTERS_PER_ROW }, () => ['Register', 'Value']).flat()
  return fold('Host registers', table(head, rows, { title: `Registers of thread ${threadId} (${architecture})` }))
}
