import type { ReactElement } from 'react'
import type { GraphEdge, GraphNode, GraphView } from '../../../analysis/views/graph'
import { showTab } from '../../state/frame'
import { type Mark, MARK_SIGNS } from '../../state/marks'

interface DrawingProps {
  graph: GraphView
  marks: Mark[]
  zoom: number
  /** The index of the selected instruction. */
  index: number
  onClick: (index: number) => void
}

/** Rounds the corners of the layout's polyline. */
function pathOf({ points }: GraphEdge): string {
  const curves = points.slice(1, -1).map(({ x, y }, at) => {
    const next = points[at + 2]!
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`
  })
  return `M${points[0]!.x} ${points[0]!.y}${curves.join('')}L${points.at(-1)!.x} ${points.at(-1)!.y}`
}

function BlockNode({
  node,
  graph,
  marks,
  index,
  onClick,
}: Omit<DrawingProps, 'zoom'> & { node: GraphNode }): ReactElement {
  const { header, line, padding, character } = graph.metrics
  const holds = (at: number): boolean => node.first <= at && at <= node.last
  const own = marks.filter((mark) => holds(mark.index))
  const lead = own.find(({ kind }) => kind !== 'related')
  const isDivergent = graph.divergent.includes(node.id)
  const notes = [
    node.id === 0 ? 'entry' : `block ${node.id}`,
    isDivergent && 'diverged',
    node.hiddenEdges > 0 && `+${node.hiddenEdges} edges`,
  ]
  const classes = [
    'block',
    lead ? `is-marked is-${lead.kind}` : isDivergent && 'is-marked is-warning',
    holds(index) && 'is-selected',
  ]
  return (
    <g
      className={classes.filter(Boolean).join(' ')}
      transform={`translate(${node.x} ${node.y})`}
      onClick={() => onClick(node.first)}
      onDoubleClick={() => showTab('code')}
    >
      <rect className="block-frame" width={node.width} height={node.height} rx={5} />
      <text className="block-title" x={padding} y={14}>
        {notes.filter(Boolean).join(' · ')}
      </text>
      <text className="block-label" x={node.width - padding} y={14}>
        {lead?.label}
      </text>
      {node.lines.map(({ index: at, text }, row) => {
        const mark = own.find((each) => each.index === at)
        const y = header + row * line
        return (
          <g
            key={row}
            className={mark && `is-${mark.kind}`}
            onClick={(event) => {
              if (at === null) return
              event.stopPropagation()
              onClick(at)
            }}
          >
            {at === index && <rect className="block-cursor" x={2} y={y} width={node.width - 4} height={line} />}
            {mark && (
              <text className="block-sign" x={padding} y={y + 11}>
                {MARK_SIGNS[mark.kind]}
              </text>
            )}
            <text className={at === null ? 'block-gap' : undefined} x={padding + 2 * character} y={y + 11}>
              {text}
            </text>
          </g>
        )
      })}
    </g>
  )
}

export function GraphDrawing({ graph, marks, zoom, index, onClick }: DrawingProps): ReactElement {
  const { width, height, nodes, edges, divergent } = graph
  return (
    <svg width={width * zoom} height={height * zoom} viewBox={`0 0 ${width} ${height}`}>
      <marker
        id="arrowhead"
        viewBox="0 0 8 8"
        refX={8}
        refY={4}
        markerWidth={8}
        markerHeight={8}
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0 .5L8 4L0 7.5z" />
      </marker>
      {edges.map((edge) => {
        const isDivergent = divergent.includes(edge.from) && divergent.includes(edge.to)
        return (
          <path
            key={`${edge.from} ${edge.to}`}
            className={`edge edge-${edge.kind}${isDivergent ? ' edge-divergent' : ''}`}
            d={pathOf(edge)}
            markerEnd="url(#arrowhead)"
          />
        )
      })}
      {nodes.map((node) => (
        <BlockNode key={node.id} node={node} graph={graph} marks={marks} index={index} onClick={onClick} />
      ))}
    </svg>
  )
}
