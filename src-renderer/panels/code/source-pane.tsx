import { type ReactElement, useMemo } from 'react'
import { sourcePlace } from '../../../analysis/model/format'
import type { Frame } from '../../../analysis/model/frames'
import { frameToShow } from '../../../analysis/model/host-frames'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { ask, useAnswer } from '../../engine/ask'
import { showLinked, useCode } from '../../state/code'
import { attempt } from '../../state/frame'
import { showFrame } from '../../state/navigation'
import { Answered, Empty } from '../../ui/parts'
import { TextPane } from './text-pane'

function InlineStack({ frames, shown }: { frames: Frame[]; shown: Frame | undefined }): ReactElement {
  return (
    <nav className="inline-stack" aria-label="Inline stack">
      {frames.map((frame, depth) => (
        <span key={depth}>
          {depth > 0 && <span className="dim">inlined at </span>}
          <button
            className="button quiet mono"
            aria-pressed={frame === shown}
            title={`${frame.function ?? 'An unnamed function'}\n${frame.file}`}
            onClick={() => void showFrame(frame)}
          >
            {sourcePlace(frame)}
          </button>
        </span>
      ))}
    </nav>
  )
}

function useFrames({ functionId }: ListingView): Frame[] {
  const index = useCode((code) => code.index)
  return useAnswer('instruction', [{ functionId, index }]).data?.frames.filter(({ file }) => file) ?? []
}

/** This bar takes the place of the source pane where that would have nothing to show. */
export function MissingSourceBar({ listing }: { listing: ListingView }): ReactElement {
  const frames = useFrames(listing)
  return (
    <footer className="toolbar side-toolbar missing-source" aria-label="Source">
      <b>Source</b>
      <InlineStack frames={frames} shown={undefined} />
      <span className="dim clip grow" title={listing.files.join('\n')}>
        not found, or not the file that was built
      </span>
      <CommandButton id="sources" />
    </footer>
  )
}

export function SourcePane({ listing }: { listing: ListingView }): ReactElement {
  const chosen = useCode((code) => code.frame)
  const { functionId } = listing
  const frames = useFrames(listing)
  const frame =
    frames.find(({ file, line }) => file === chosen?.file && line === chosen.line) ?? frameToShow(frames) ?? frames[0]
  const file = frame?.file ?? listing.files[0]!
  const source = useAnswer('source', [file])
  const live = useMemo(() => {
    const fileIndex = listing.files.indexOf(file)
    return [...new Set(listing.lines.filter((_, at) => listing.fileIndices[at] === fileIndex))]
  }, [listing, file])

  const choose = (line: number): void =>
    void attempt(async () => {
      await showLinked(await ask('instructionsOfLine', functionId, file, line))
      useCode.setState({ frame: { file, line } })
    })

  return (
    <section className="pane" aria-label="Source">
      <header className="toolbar side-toolbar">
        <b>Source</b>
        <InlineStack frames={frames} shown={frame} />
      </header>
      <Answered asked={source}>
        {(found) =>
          found ? (
            <TextPane
              role="Source"
              text={found.text}
              language={found.path.endsWith('.py') ? 'python' : 'cuda'}
              current={frame?.line && source.isFresh ? [frame.line] : []}
              live={live}
              onChoose={choose}
            />
          ) : (
            <Empty>
              <p>
                <code>{file}</code> was not found, or is not the file that was built.
              </p>
              <CommandButton id="sources" />
            </Empty>
          )
        }
      </Answered>
    </section>
  )
}
