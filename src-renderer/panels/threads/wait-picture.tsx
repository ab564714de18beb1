import type { ReactElement, ReactNode } from 'react'
import { counted, dim3Text, grouped, listingOffset } from '../../../analysis/model/format'
import type { Wait } from '../../../analysis/model/waits'
import type { Obstacle, WaitGraph, WaitingParty } from '../../../analysis/views/wait-graph'
import { useAnswer } from '../../engine/ask'
import { showWait } from '../../state/navigation'
import { threadOf } from '../../state/thread'
import { AboutThread, Address, isPointerLike } from '../../ui/addresses'
import { FunctionName } from '../../ui/names'
import { STATE_SIGNS } from './warp-states'

const ROW = 62
const GAP = 96
const MOST_BLOCKS_NAMED = 3

/** These titles are for an obstacle of which only the kind is known. */
const TITLES: Record<Obstacle['kind'], string> = {
  barrier: 'A barrier, with unknown counts',
  mbarrier: 'An mbarrier',
  word: 'Memory, at an unknown address',
  warp: 'The rest of their warp',
  cluster: 'The rest of their cluster',
  unknown: 'Something that is not known',
}

function Party({ party: { role, threads }, wait }: { party: WaitingParty; wait: Wait }): ReactElement {
  return (
    <button className={`wait-node is-${wait.state}`} title="Show the code" onClick={() => void showWait(wait)}>
      <b className="clip">
        <span className="toned">{STATE_SIGNS[wait.state]}</span> {threads > 0 ? counted(threads, 'thread') : 'threads'}{' '}
        {wait.state}
      </b>
      <span className="clip mono dim">
        {[role.offset ? listingOffset(role.offset) : role.pc, role.source].filter(Boolean).join(' ')}{' '}
        {role.function && <FunctionName name={role.function} />}
      </span>
    </button>
  )
}

function Meter({ have, of, noun }: { have: number; of: number; noun: string }): ReactElement {
  return (
    <>
      <meter value={have} max={of} /> {grouped(have)} of {counted(of, noun)}
    </>
  )
}

/** Gives the title and the counts to show for what some threads wait on. */
function describe(
  kind: Obstacle['kind'],
  { barrier, mbarrier, poll, missingBlocks, waitingOn }: Wait,
): [ReactNode, ReactNode] {
  if (barrier)
    return [`Barrier ${barrier.id}`, <Meter key="counts" have={barrier.arrived} of={barrier.expected} noun="thread" />]
  if (mbarrier) {
    const { address, awaitedParity, expectedArrivals: expected, pendingArrivals: pending, pendingBytes } = mbarrier
    return [
      <>
        mbarrier <Address space="shared" address={address} />
        {awaitedParity !== null && `, parity ${awaitedParity}`}
      </>,
      expected === null || pending === null ? (
        'counts unknown: no shared memory in the dump'
      ) : (
        <>
          <Meter have={expected - pending} of={expected} noun="arrival" />
          {pendingBytes
            ? `, ${counted(Math.abs(pendingBytes), 'byte')} ${pendingBytes > 0 ? 'outstanding' : 'too many'}`
            : ''}
        </>
      ),
    ]
  }
  if (poll) {
    const { address, name, seen, awaited } = poll
    const named = missingBlocks.slice(0, MOST_BLOCKS_NAMED).map(dim3Text).join(' ')
    return [
      <Address key="title" space={isPointerLike(address) ? 'generic' : 'shared'} address={address}>
        {name ?? address}
      </Address>,
      missingBlocks.length > 0
        ? `lacks block ${named}${missingBlocks.length > MOST_BLOCKS_NAMED ? ' and more' : ''}`
        : `is ${seen ?? 'unknown'}, and ${awaited ?? 'an unknown value'} is awaited`,
    ]
  }
  return [TITLES[kind], waitingOn]
}

function Arrows({ parties, obstacles, rows }: WaitGraph & { rows: number[] }): ReactElement {
  const middle = (row: number): number => row * ROW + (ROW - 10) / 2
  const curve = (from: number, to: number, y: number, toY: number): string =>
    `M${from} ${y}C${GAP / 2} ${y} ${GAP / 2} ${toY} ${to} ${toY}`
  return (
    <svg width={GAP} height={parties.length * ROW} aria-hidden>
      {['waits', 'needs'].map((kind) => (
        <marker
          key={kind}
          id={`head-${kind}`}
          viewBox="0 0 8 8"
          refX={8}
          refY={4}
          markerWidth={5}
          markerHeight={5}
          orient="auto"
        >
          <path className={`head-${kind}`} d="M0 0L8 4L0 8z" />
        </marker>
      ))}
      {parties.map(
        ({ obstacle }, row) =>
          obstacle !== null && (
            <path
              key={row}
              className="arrow-waits"
              markerEnd="url(#head-waits)"
              d={curve(0, GAP, middle(row) - 9, middle(rows[obstacle]!) - 9)}
            />
          ),
      )}
      {obstacles.map(({ needs }, nth) =>
        needs.map((row) => (
          <path
            key={`${nth} ${row}`}
            className="arrow-needs"
            markerEnd="url(#head-needs)"
            d={curve(GAP, 0, middle(rows[nth]!) + 9, middle(row) + 9)}
          />
        )),
      )}
    </svg>
  )
}

/** Threads on the left, and what they wait on to the right. */
export function WaitPicture({ waits }: { waits: Wait[] }): ReactElement | null {
  const { data: graph, isFresh } = useAnswer('waitGraph', [waits])
  if (!graph || !isFresh) return null
  const { parties, obstacles, omitted } = graph
  const rows = obstacles.map((_, nth) => parties.findIndex(({ obstacle }) => obstacle === nth))
  return (
    <section className="wait-picture" aria-label="Who waits for whom">
      <header className="heading">
        <h2>Who waits for whom</h2>
        <p className="legend">
          <span>
            <i className="arrow-waits" /> waits on
          </span>
          <span>
            <i className="arrow-needs" /> the rest of the warp or block
          </span>
        </p>
      </header>
      <div style={{ gridTemplateRows: `repeat(${parties.length}, ${ROW}px)` }}>
        {parties.map((party, row) => (
          <Party key={row} party={party} wait={waits[party.wait]!} />
        ))}
        <Arrows {...graph} rows={rows} />
        {obstacles.map(({ kind, wait, needs }, nth) => {
          const [title, counts] = describe(kind, waits[wait]!)
          const others = needs.map((row) => listingOffset(parties[row]!.role.offset ?? 0)).join(', ')
          return (
            <div
              key={nth}
              className="wait-node obstacle"
              style={{ gridRow: rows[nth]! + 1 }}
              title={others && `The other threads stand at ${others}`}
            >
              <b className="clip">
                <AboutThread value={threadOf(waits[wait]!.sample)}>{title}</AboutThread>
              </b>
              <span>{counts}</span>
            </div>
          )
        })}
      </div>
      <p className="dim">
        Threads are those of the whole GPU, and counts those of one block.
        {omitted > 0 && ` The table has ${counted(omitted, 'smaller group')} too.`}
      </p>
    </section>
  )
}
