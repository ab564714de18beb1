import type { ReactElement } from 'react'
import type { ListingView } from '../../../analysis/views/listing'
import type { PtxView } from '../../../analysis/views/sources'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { indexAt, showLinked, useCode } from '../../state/code'
import { useFindings } from '../../state/findings'
import { Answered, Empty } from '../../ui/parts'
import { TextPane } from './text-pane'

/** The PTX lines of an instruction: as the cubin records them, or else all that share its source line. */
function linesOf(listing: ListingView, { lines, origins }: PtxView, index: number): number[] {
  if (lines) return lines[index] ? [lines[index]] : []
  const file = listing.files[listing.fileIndices[index]!]
  return origins
    .filter((each) => each.file === file && each.line === listing.lines[index])
    .map(({ ptxLine }) => ptxLine)
}

function instructionsOf(listing: ListingView, { lines, origins }: PtxView, ptxLine: number): number[] {
  if (lines) return lines.flatMap((line, index) => (line === ptxLine ? [index] : []))
  const origin = origins.find((each) => each.ptxLine === ptxLine)
  return listing.lines.flatMap((line, index) =>
    line === origin?.line && listing.files[listing.fileIndices[index]!] === origin.file ? [index] : [],
  )
}

function LinkedPtx({ listing, ptx }: { listing: ListingView; ptx: PtxView }): ReactElement {
  const index = useCode((code) => code.index)
  // If the cubin has no PTX line info, the cache-policy check can still link some PTX lines to instructions.
  const pairs = useFindings((state) => state.policies)
    .filter(({ functionId }) => functionId === listing.functionId && !ptx.lines)
    .map((use) => ({
      at: indexAt(listing, use.offset),
      lines: [...(use.ptx?.createdAt ?? []), ...(use.ptx?.usedAt ?? [])],
    }))
  const paired = pairs.find(({ at }) => at === index)?.lines ?? []
  function choose(line: number): void {
    const users = pairs.filter(({ lines }) => lines.includes(line)).map(({ at }) => at)
    void showLinked(users.length > 0 ? users : instructionsOf(listing, ptx, line))
  }
  const current = paired.length > 0 ? paired : linesOf(listing, ptx, index)
  return <TextPane role="PTX" text={ptx.text} language="ptx" current={current} start={ptx.line} onChoose={choose} />
}

export function PtxPane({ listing }: { listing: ListingView }): ReactElement {
  const asked = useAnswer('ptx', [listing.functionId])
  const linkage = asked.data?.lines
    ? 'the cubin’s line table'
    : listing.files.length > 0
      ? 'source line'
      : 'cache policies only: the SASS has no line info'
  return (
    <section className="pane" aria-label="PTX">
      <header className="toolbar side-toolbar">
        <b>PTX</b>
        {asked.data && <span className="dim clip">linked by {linkage}</span>}
      </header>
      <Answered asked={asked.isFresh ? asked : { ...asked, data: undefined }}>
        {(ptx) =>
          ptx ? (
            <LinkedPtx listing={listing} ptx={ptx} />
          ) : (
            <Empty>
              <p>The inputs hold no PTX for this function.</p>
              <CommandButton id="add" />
            </Empty>
          )
        }
      </Answered>
    </section>
  )
}
