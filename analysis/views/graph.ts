import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import type { BasicBlock } from '../flow/blocks'
import type { ControlFlowGraph } from '../flow/cfg'
import { flowOf } from '../flow/flow'
import { reachableFrom } from '../flow/solver'
import { isPadding } from '../isa/idioms'
import { controlOf } from '../isa/opcodes'
import type { Workspace } from '../workspace/workspace'
import { type InstructionRef, loadInstruction } from './instruction'

/** Layout time grows faster than the size of the graph, and nobody reads more blocks than this at once. */
const MOST_BLOCKS = 80
const MOST_EDGES = 240
/** A block shows all its instructions if it has no more than this. */
const MOST_LINES = 8
const LONGEST_LINE = 56

/** These sizes are in pixels, for text set at 11 px in a fixed-width font. */
const METRICS = { character: 6.7, line: 15, padding: 8, header: 20 }

export interface GraphNode {
  id: number
  /** Instruction indices, both inclusive. */
  first: number
  last: number
  /** A null index stands for instructions that were left out. */
  lines: { index: number | null; text: string }[]
  /** How many of its edges lead to or from blocks that are not shown. */
  hiddenEdges: number
  x: number
  y: number
  width: number
  height: number
}

export interface GraphEdge {
  from: number
  to: number
  /** `next` falls through. */
  kind: 'taken' | 'next' | 'call' | 'return'
  points: { x: number; y: number }[]
}

export interface GraphView {
  nodes: GraphNode[]
  edges: GraphEdge[]
  width: number
  height: number
  /** The number of basic blocks in the whole function, not counting padding. */
  blocks: number
  /** The blocks on the paths from the divergent branches that were given to the instructions that they affect. */
  divergent: number[]
  metrics: typeof METRICS
}

export interface GraphRequest extends InstructionRef {
  /** Instructions that must not be left out of their blocks. */
  marked: number[]
  /** Each pair is a divergent branch, and an instruction that lanes reach after it without having reconverged. */
  divergences: [from: number, to: number][]
}

function blocksBetween({ blocks, blockOf }: ControlFlowGraph, from: number, to: number): number[] {
  const [start, end] = [blockOf[from], blockOf[to]]
  if (start === undefined || end === undefined) return []
  const after = reachableFrom([start], (id) => (id === end && id !== start ? [] : blocks[id]!.successors))
  const before = reachableFrom([end], (id) => (id === start ? [] : blocks[id]!.predecessors))
  return [...after].filter((id) => before.has(id))
}

function linesOf({ instructions }: SassFunction, { first, last }: BasicBlock, marked: Set<number>): GraphNode['lines'] {
  const isShown = (index: number): boolean =>
    last - first < MOST_LINES || index < first + 2 || index > last - 3 || marked.has(index)
  const lines: GraphNode['lines'] = []
  for (let index = first, skipped = 0; index <= last; index++) {
    if (!isShown(index)) {
      skipped++
      continue
    }
    if (skipped > 0) lines.push({ index: null, text: `      ⋮ ${skipped} more` })
    skipped = 0
    const { offset, text } = instructions[index]!
    const line = `${offset.toString(16).padStart(4, '0')}  ${text}`
    lines.push({ index, text: line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE - 1)}…` : line })
  }
  return lines
}

function kindOf({ transfer, targets }: BasicBlock, to: number): GraphEdge['kind'] {
  if (targets.includes(to)) return transfer?.kind === 'call' ? 'call' : 'taken'
  return transfer?.kind === 'return' ? 'return' : 'next'
}

/** Routes the edge of a block that branches to its own start, because the layout library misplaces such an edge. */
function loopOf({ x, y, width, height }: GraphNode): Pick<GraphEdge, 'points'> {
  const [near, far, top, bottom] = [x + width, x + width + 20, y + METRICS.header + 6, y + height - 14]
  return {
    points: [
      { x: near, y: bottom },
      { x: far, y: bottom },
      { x: far, y: top },
      { x: near, y: top },
    ],
  }
}

/** The control-flow graph, laid out: all of it, or the blocks nearest to an instruction. */
export async function graphView(workspace: Workspace, request: GraphRequest): Promise<GraphView> {
  const { sass } = await loadInstruction(workspace, request)
  const { cfg } = flowOf(sass)
  const { blocks, blockOf } = cfg
  const isFiller = ({ id, first, last }: BasicBlock): boolean =>
    !cfg.reachable[id] &&
    sass.instructions.slice(first, last + 1).every((each) => isPadding(each) || controlOf(each) === 'branch')
  const all = blocks.filter((block) => !isFiller(block)).map(({ id }) => id)
  const around = (id: number): number[] => [...blocks[id]!.predecessors, ...blocks[id]!.successors]
  const shown =
    all.length <= MOST_BLOCKS ? new Set(all) : reachableFrom([blockOf[request.index]!], around, undefined, MOST_BLOCKS)
  const links = [...shown]
    .flatMap((from) => blocks[from]!.successors.filter((to) => shown.has(to)).map((to) => ({ from, to })))
    .slice(0, MOST_EDGES)

  const { graphlib, layout } = await import('@dagrejs/dagre')
  const graph = new graphlib.Graph().setGraph({ nodesep: 28, ranksep: 36, marginx: 24, marginy: 24 })
  const marked = new Set([request.index, ...request.marked])
  const nodes = [...shown].sort(ascending).map((id): GraphNode => {
    const { first, last } = blocks[id]!
    const lines = linesOf(sass, blocks[id]!, marked)
    const width = Math.max(34, ...lines.map(({ text }) => text.length + 2)) * METRICS.character + 2 * METRICS.padding
    const height = METRICS.header + lines.length * METRICS.line + METRICS.padding
    const drawn = links.filter(({ from }) => from === id).length + links.filter(({ to }) => to === id).length
    const node = { id, first, last, lines, hiddenEdges: around(id).length - drawn, x: 0, y: 0, width, height }
    graph.setNode(String(id), { width, height })
    return node
  })
  for (const { from, to } of links) if (from !== to) graph.setEdge(String(from), String(to), {})
  layout(graph)

  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number }
  for (const node of nodes) {
    const centre = graph.node(String(node.id)) as { x: number; y: number }
    Object.assign(node, { x: centre.x - node.width / 2, y: centre.y - node.height / 2 })
  }
  return {
    nodes,
    edges: links.map(({ from, to }) => {
      const { points } =
        from === to
          ? loopOf(nodes.find(({ id }) => id === from)!)
          : (graph.edge(String(from), String(to)) as Pick<GraphEdge, 'points'>)
      return { from, to, kind: kindOf(blocks[from]!, to), points: points.map(({ x, y }) => ({ x, y })) }
    }),
    width,
    height,
    blocks: all.length,
    divergent: [...new Set(request.divergences.flatMap(([from, to]) => blocksBetween(cfg, from, to)))],
    metrics: METRICS,
  }
}
