import { type ReactElement } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { baseName, counted, sourcePlace } from '../../../analysis/model/format'
import type { Frame } from '../../../analysis/model/frames'
import type { HostCrash, HostMapping } from '../../../analysis/model/host'
import { Facts } from '../../ui/parts'
import { Part, SheetTable } from '../../ui/sheet'

function mappingText({ start, end, permissions, file, fileOffset }: HostMapping): string {
  const backing = file === null ? 'anonymous memory' : `${file}${fileOffset ? ` + ${fileOffset}` : ''}`
  return `${backing}, ${start} to ${end}${permissions ? `, ${permissions}` : ''}`
}

function CrashParts({ crash, frames }: { crash: HostCrash; frames: Frame[] }): ReactElement {
  const { signal, symbol, mapping, instructions, pc } = crash
  return (
    <>
      <Part title="Instructions">
        {instructions.length === 0 ? (
          <p className="dim">
            The core does not hold the code at the PC. Add the program or the library that it is in.
          </p>
        ) : (
          <SheetTable
            headings={['', 'Address', 'Instruction', 'Bytes']}
            rows={instructions.map(({ address, bytes, text }) => ({
              isMarked: address === pc,
              cells: [
                address === pc && (
                  <span key="sign" className="toned" aria-label="fault">
                    ▶
                  </span>
                ),
                address,
                text,
                <span key="bytes" className="dim">
                  {bytes}
                </span>,
              ],
            }))}
          />
        )}
      </Part>
      <Part title={`The thread, in ${baseName(crash.input)}`}>
        <Facts
          facts={[
            ['Signal', [signal.name, signal.code, signal.address && `at ${signal.address}`].filter(Boolean).join(', ')],
            ['PC', <code key="pc">{symbol ? `${pc}, ${symbol.name} + ${symbol.offset}` : pc}</code>],
            ['Mapping', mapping ? mappingText(mapping) : 'none holds the PC'],
            ['Symbols from', crash.binary],
            [
              'Program',
              [crash.program, crash.pid && `process ${crash.pid}`, crash.architecture].filter(Boolean).join(', '),
            ],
            ['Thread', `${crash.threadId}, of ${counted(crash.threads, 'thread')}`],
          ]}
        />
      </Part>
      {frames.length > 0 && (
        <Part title="Call stack">
          <SheetTable
            headings={['Function', 'Source']}
            rows={frames.map((frame) => ({
              cells: [
                <span key="name" className="wraps">
                  {frame.function ?? '?'}
                </span>,
                sourcePlace(frame),
              ],
            }))}
          />
        </Part>
      )}
      <Part title="Registers">
        <dl className="registers registers-wide mono">
          {crash.registers.map(({ name, value }) => (
            <div key={name}>
              <dt className="dim">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </Part>
    </>
  )
}

export function HostView({ crashes, faults }: { crashes: HostCrash[]; faults: Fault[] }): ReactElement {
  return (
    <div className="scroll sheet" tabIndex={0}>
      {crashes.map((crash) => (
        <CrashParts
          key={crash.input}
          crash={crash}
          frames={faults.find(({ input }) => input === crash.input)?.frames ?? []}
        />
      ))}
    </div>
  )
}
