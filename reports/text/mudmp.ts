import { counted, dim3Text, listingOffset } from '../../analysis/model/format'
import type { MudmpRecord, Stream } from '../../analysis/model/mudmp'
import { alignColumns, firstFew, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_ROWS = 12

function recordRow({ line, time, error, command, stream, kernel, launch }: MudmpRecord): string[] {
  const shape = launch ? ` <<<${dim3Text(launch.grid)}, ${dim3Text(launch.block)}>>>` : ''
  const what = `${command ?? ''} ${shortened(kernel?.name ?? '')}${shape}`
  return [`line ${line}`, time ?? '', error ?? 'no header', stream === null ? '' : `stream ${stream}`, what]
}

function streamLines({ id, isDefault, commands }: Stream): string[] {
  const rows = commands.map(({ type, status, waits, kernel }) => {
    const unmet = waits
      .filter(({ isMet }) => !isMet)
      .map(({ wanted, current, signalledBy, on }) => {
        return `UNMET: ${signalledBy === null ? on : `stream ${signalledBy}`} is at ${current} of ${wanted}`
      })
    return [`  ${type}`, status, [shortened(kernel ?? ''), ...unmet].filter(Boolean).join('  ')]
  })
  return [`stream ${id ?? '?'}${isDefault ? ' (default)' : ''}`, ...firstFew(alignColumns(rows), MOST_ROWS, 'commands')]
}

/** What a Moore Threads dump holds beyond its fault and its waves. */
export function mudmpParagraphs(records: readonly MudmpRecord[], palette: Palette): Paragraph[] {
  const section = (title: string, lines: string[], noun: string, most = MOST_ROWS): Paragraph =>
    lines.length === 0
      ? []
      : [
          palette.strong(title),
          ...firstFew(
            lines.map((line) => palette.plain(`  ${line}`)),
            most,
            noun,
          ),
        ]
  const mmuFaults = records.flatMap((record) => record.mmuFaults)
  const mmuRows = mmuFaults.map(({ core, direction, address, matches: [match] }) => [
    `core ${core}`,
    `${direction} at ${address}`,
    match ? `argument ${match.argument} + ${counted(match.distance, 'byte')}` : 'near no argument',
  ])
  const streams = records.find((record) => record.streams.length > 0)?.streams ?? []
  const unrecognised = records.flatMap(({ waveGroups, otherLines, omittedLines }) => [
    ...waveGroups.flatMap((group) => group.otherLines.map((text) => `at ${listingOffset(group.offset!)}: ${text}`)),
    ...otherLines.map(({ line, text }) => `line ${line}: ${shortened(text)}`),
    ...(omittedLines > 0 ? [`… and ${counted(omittedLines, 'more line')}`] : []),
  ])
  return [
    section('MMU faults', mmuFaults.length > 1 ? alignColumns(mmuRows) : [], 'faults'),
    section('Streams', streams.flatMap(streamLines), 'lines', MOST_ROWS * 4),
    section('Records', alignColumns(records.filter(({ error }) => error).map(recordRow)), 'records'),
    section('Lines that were not recognised', unrecognised, 'lines; --format json has them', MOST_ROWS * 2),
  ]
}
