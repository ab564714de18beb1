import { type ReactElement, useState } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { counted, dim3Text, grouped } from '../../../analysis/model/format'
import type { MudmpRecord, PointerMatch, Stream } from '../../../analysis/model/mudmp'
import { showLine } from '../../state/frame'
import { useInputName } from '../../state/names'
import { faultOf, useSession } from '../../state/session'
import { Facts, Link } from '../../ui/parts'
import { Part, type SheetRow, SheetTable } from '../../ui/sheet'
import { hexOf } from '../../ui/words'

const MOST_ROWS = 300

const wrapping = (text: string | null | undefined): ReactElement => <span className="wraps">{text ?? '–'}</span>

function matchText({ argument, fieldOffset, distance }: PointerMatch): string {
  return `argument ${argument}${fieldOffset === null ? '' : `, byte ${fieldOffset}`}${distance ? ` + ${hexOf(distance)}` : ''}`
}

function Rows({ title, headings, rows }: { title: string; headings: string[]; rows: SheetRow[] }): ReactElement | null {
  if (rows.length === 0) return null
  return (
    <Part title={title}>
      <SheetTable headings={headings} rows={rows.slice(0, MOST_ROWS)} />
      {rows.length > MOST_ROWS && <p className="dim">The text has {counted(rows.length - MOST_ROWS, 'more row')}.</p>}
    </Part>
  )
}

function streamRows({ id, isDefault, commands }: Stream, lineLink: (line: number) => ReactElement): SheetRow[] {
  return commands.map(({ type, status, kernel, waits, line }) => {
    const unmet = waits
      .filter(({ isMet }) => !isMet)
      .map(
        ({ on, wanted, current, signalledBy }) =>
          `waits for ${on} to reach ${wanted}, now ${current}${signalledBy === null ? '' : `, from stream ${signalledBy}`}`,
      )
    const about = [kernel, ...unmet].filter(Boolean).join('; ')
    return {
      cells: [`${id ?? '?'}${isDefault ? ' (default)' : ''}`, type, status, wrapping(about || null), lineLink(line)],
      isMarked: status === 'error',
    }
  })
}

function RecordSheet({ record }: { record: MudmpRecord }): ReactElement {
  const { input, kernel, launch, mmuFaults, waveGroups, streams, otherLines, omittedLines } = record
  const lineLink = (line: number): ReactElement => <Link onClick={() => showLine(input, line)}>{line}</Link>
  const blamed = new Set(mmuFaults.flatMap(({ matches }) => matches.map(({ argument }) => argument)))
  const place = (['device', 'context', 'stream'] as const).flatMap((part) =>
    record[part] === null ? [] : `${part} ${record[part]}`,
  )
  return (
    <div className="scroll sheet" tabIndex={0}>
      <Part title="The failed command">
        <Facts
          facts={[
            ['Error', [record.error, record.exceptionType].filter(Boolean).join(', ') || 'not in this fragment'],
            ['Command', [record.command, ...place].filter(Boolean).join(', ')],
            ['Kernel', kernel && <code>{kernel.name}</code>],
            ['Launch', launch && `grid ${dim3Text(launch.grid)}, block ${dim3Text(launch.block)}`],
            [
              'Program',
              [record.application, record.pid && `process ${record.pid}`, record.time].filter(Boolean).join(', '),
            ],
          ]}
        />
      </Part>
      <Rows
        title="MMU faults"
        headings={['Core', 'Access', 'Address', 'Nearest pointer', 'Missing', 'Line']}
        rows={mmuFaults.map(({ core, direction, address, matches, level, line }) => ({
          cells: [
            core,
            direction,
            address,
            matches.map(matchText).join(' or ') || 'none',
            level ?? '–',
            lineLink(line),
          ],
        }))}
      />
      <Rows
        title="Arguments"
        headings={['#', 'Type', 'Bytes', 'Value']}
        rows={record.arguments.map(({ index, type, size, text, value }) => ({
          isMarked: blamed.has(index),
          cells: [
            index,
            wrapping(type),
            size,
            wrapping(`${text ?? value ?? 'unknown'}${blamed.has(index) ? '  ◀ nearest to the fault' : ''}`),
          ],
        }))}
      />
      <Rows
        title="Waves"
        headings={['Waves', 'At', 'Status', 'Kernel', 'Line']}
        rows={waveGroups.map((group) => ({
          cells: [
            grouped(group.waves),
            group.offset ?? group.pc ?? '?',
            group.status ?? '–',
            wrapping([group.kernel?.name, ...group.otherLines].filter(Boolean).join('; ') || null),
            lineLink(group.line),
          ],
        }))}
      />
      <Rows
        title="Unfinished commands"
        headings={['Stream', 'Command', 'Status', 'About', 'Line']}
        rows={streams.flatMap((stream) => streamRows(stream, lineLink))}
      />
      <Rows
        title={`Lines that were not recognised${omittedLines > 0 ? `, less ${grouped(omittedLines)}` : ''}`}
        headings={['Line', 'Text']}
        rows={otherLines.map(({ line, text }) => ({ cells: [lineLink(line), wrapping(text)] }))}
      />
    </div>
  )
}

/** Finds the record that contains the first line which the fault cites. */
function recordOf(records: MudmpRecord[], fault: Fault | null): number {
  const cited = fault?.claims.flatMap(({ evidence }) => evidence).find((each) => each.kind === 'line')
  return Math.max(
    0,
    records.findLastIndex(({ input, line }) => input === fault?.input && line <= (cited?.line ?? 0)),
  )
}

export function MudmpView({ records }: { records: MudmpRecord[] }): ReactElement {
  const fault = useSession(faultOf)
  const [picked, pick] = useState<{ fault: Fault | null; record: number } | null>(null)
  const chosen = picked?.fault === fault ? picked.record : recordOf(records, fault)
  const inputName = useInputName()
  return (
    <>
      {records.length > 1 && (
        <header className="toolbar">
          <select
            className="field"
            aria-label="Record"
            value={chosen}
            onChange={({ target }) => pick({ fault, record: Number(target.value) })}
          >
            {records.map(({ input, line, error }, index) => (
              <option
                key={index}
                value={index}
              >{`Record ${index + 1} of ${records.length}: ${inputName(input)}:${line} ${error ?? ''}`}</option>
            ))}
          </select>
        </header>
      )}
      <RecordSheet record={records[chosen] ?? records[0]!} />
    </>
  )
}
