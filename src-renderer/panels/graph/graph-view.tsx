import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactElement,
  type RefObject,
  useEffect,
  useRef,
  useState,
} from 'react'
import { flushSync } from 'react-dom'
import { counted, grouped } from '../../../analysis/model/format'
import type { GraphRequest, GraphView as Graph } from '../../../analysis/views/graph'
import type { ListingView } from '../../../analysis/views/listing'
import { useAnswer } from '../../engine/ask'
import { indexAt, jumpTo, useCode } from '../../state/code'
import { showTab } from '../../state/frame'
import { type Mark, useMarks } from '../../state/marks'
import { useViews } from '../../state/views'
import { Answered } from '../../ui/parts'
import { FunctionBar } from '../code/function-bar'
import { GraphDrawing } from './graph-drawing'
import './graph.css'

const ZOOM_STEP = 1.25
const SMALLEST_ZOOM = 0.1
const DOUBLE_CLICK_MS = 600
const MOST_MARKED = 400

/**
 * Pairs each divergent branch with the instruction that it affects. The branch is a finding's first `related` entry.
 */
function divergencesOf(listing: ListingView, marks: Mark[]): GraphRequest['divergences'] {
  return marks.flatMap(({ index, finding }): GraphRequest['divergences'] =>
    finding?.rule === 'unconverged-warp' ? [[indexAt(listing, finding.related[0]?.offset ?? null), index]] : [],
  )
}

function pan({ currentTarget, buttons, movementX, movementY }: PointerEvent): void {
  if (buttons === 1) currentTarget.scrollBy(-movementX, -movementY)
}

function EdgeKey({ kind, title }: { kind: string; title: string }): ReactElement {
  return (
    <span>
      <svg width={22} height={6}>
        <path className={`edge edge-${kind}`} d="M0 3h22" />
      </svg>
      {title}
    </span>
  )
}

interface CanvasProps {
  graph: Graph
  marks: Mark[]
  zoom: number
  scroller: RefObject<HTMLDivElement | null>
  onZoom: (by: number) => void
  onFit: () => void
  /** True while the selection is one that was made with the pointer. */
  isHeld: boolean
  onClick: (index: number) => void
}

function Canvas({ graph, marks, zoom, scroller, onZoom, onFit, isHeld, onClick }: CanvasProps): ReactElement {
  const index = useCode((code) => code.index)
  const jumps = useCode((code) => code.jumps)
  const selected = graph.nodes.find(({ first, last }) => first <= index && index <= last)

  useEffect(() => {
    const view = scroller.current
    if (!view || !selected || isHeld) return
    const [x, y] = [(selected.x + selected.width / 2) * zoom, (selected.y + selected.height / 2) * zoom]
    view.scrollTo(x - view.clientWidth / 2, y - view.clientHeight / 2)
  }, [scroller, selected, zoom, isHeld, jumps])

  function onKeyDown(event: KeyboardEvent): void {
    const at = selected ? graph.nodes.indexOf(selected) : 0
    const next = {
      ArrowDown: graph.edges.find(({ from }) => from === selected?.id)?.to,
      ArrowUp: graph.edges.find(({ to }) => to === selected?.id)?.from,
      ArrowRight: graph.nodes[at + 1]?.id,
      ArrowLeft: graph.nodes[at - 1]?.id,
    }[event.key]
    if (next !== undefined) void jumpTo(graph.nodes.find(({ id }) => id === next)!.first)
    else if (event.key === '0' && !event.ctrlKey && !event.metaKey) onFit()
    else if (event.key === 'Enter') showTab('code')
    else if ('+=-'.includes(event.key) && !event.ctrlKey && !event.metaKey)
      onZoom(event.key === '-' ? 1 / ZOOM_STEP : ZOOM_STEP)
    else return
    event.preventDefault()
  }

  return (
    <div
      ref={scroller}
      className="scroll graph"
      tabIndex={0}
      role="group"
      aria-label="Control-flow graph. The arrow keys move between blocks."
      onKeyDown={onKeyDown}
      onPointerMove={pan}
    >
      <GraphDrawing graph={graph} marks={marks} zoom={zoom} index={index} onClick={onClick} />
    </div>
  )
}

export function GraphView({ listing }: { listing: ListingView }): ReactElement {
  const index = useCode((code) => code.index)
  const marks = useMarks()
  const scroller = useRef<HTMLDivElement>(null)
  const zoom = useViews((views) => views.graphZoom)
  const [centre, setCentre] = useState(index)
  // After a click the graph does not scroll, so that the block stays under the pointer for a double click.
  const [clickedJump, setClicked] = useState<number | null>(null)
  const isHeld = useCode(({ jumps }) => clickedJump !== null && jumps <= clickedJump)
  function setZoom(graphZoom: number): void {
    setClicked(null)
    useViews.setState({ graphZoom })
  }
  const marked = marks.slice(0, MOST_MARKED).map((mark) => mark.index)
  const asked = useAnswer('graph', [
    { functionId: listing.functionId, index: centre, marked, divergences: divergencesOf(listing, marks) },
  ])
  const graph = asked.data
  const isPartial = graph !== undefined && graph.nodes.length < graph.blocks
  const selected = graph?.nodes.find(({ first, last }) => first <= index && index <= last)
  // If only part of the graph is shown and the selection reaches its edge, the graph is centred on the selection again.
  if (isPartial && centre !== index && !isHeld && (!selected || selected.hiddenEdges > 0)) setCentre(index)
  const isAtRim = Boolean(selected?.hiddenEdges)
  useEffect(() => {
    const timer = isAtRim ? setTimeout(() => setClicked(null), DOUBLE_CLICK_MS) : undefined
    return () => clearTimeout(timer)
  }, [clickedJump, isAtRim])
  function click(at: number): void {
    flushSync(() => setClicked(useCode.getState().jumps + 1))
    void jumpTo(at)
  }

  const zoomBy = (by: number): void => setZoom(Math.min(2, Math.max(SMALLEST_ZOOM, zoom * by)))
  function toggleFit(): void {
    const view = scroller.current
    const fitting = view && graph ? Math.min(1, view.clientWidth / graph.width, view.clientHeight / graph.height) : 1
    setZoom(zoom === 1 ? Math.max(SMALLEST_ZOOM, fitting) : 1)
  }
  return (
    <>
      <FunctionBar listing={listing}>
        <span className="dim">
          {graph &&
            (isPartial
              ? `the nearest ${graph.nodes.length} of ${grouped(graph.blocks)} blocks`
              : counted(graph.blocks, 'block'))}
        </span>
        <span className="choice" role="group" aria-label="Zoom">
          <button aria-label="Zoom out" title="Zoom out (-)" onClick={() => zoomBy(1 / ZOOM_STEP)}>
            −
          </button>
          <button
            aria-label="Fit the graph, or go back to full size"
            title="Fit the graph, or go back to full size (0)"
            onClick={toggleFit}
          >
            {Math.round(zoom * 100)}%
          </button>
          <button aria-label="Zoom in" title="Zoom in (+)" onClick={() => zoomBy(ZOOM_STEP)}>
            +
          </button>
        </span>
      </FunctionBar>
      <Answered asked={asked}>
        {(data) => (
          <Canvas
            graph={data}
            marks={marks}
            zoom={zoom}
            scroller={scroller}
            onZoom={zoomBy}
            onFit={toggleFit}
            isHeld={isHeld}
            onClick={click}
          />
        )}
      </Answered>
      <footer className="toolbar legend graph-legend">
        <EdgeKey kind="taken" title="branch taken" />
        <EdgeKey kind="next" title="falls through" />
        <EdgeKey kind="call" title="call or return" />
        {Boolean(graph?.divergent.length) && <EdgeKey kind="divergent" title="lanes may be apart" />}
        <span className="clip grow number">Double-click or Enter shows the code</span>
      </footer>
    </>
  )
}
