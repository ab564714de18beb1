import type { ControlFlowGraph } from './cfg'
import { stepsWithinRoutine } from './routines'
import { reversePostorder } from './solver'

/** Says whether every path from one block to the end of its routine passes through another. */
export function postDominance({ blocks }: ControlFlowGraph): (later: number, earlier: number) => boolean {
  const end = blocks.length
  const successors = blocks.map((block) => {
    const steps = stepsWithinRoutine(block)
    const leaves = block.transfer?.kind === 'exit' || block.transfer?.kind === 'return'
    return leaves || steps.length === 0 ? [...steps, end] : steps
  })
  const predecessors = Array.from({ length: end + 1 }, (): number[] => [])
  successors.forEach((steps, id) => steps.forEach((step) => predecessors[step]!.push(id)))

  const order = reversePostorder(end + 1, [end], (id) => predecessors[id]!)
  const rank = new Int32Array(end + 1)
  order.forEach((id, at) => (rank[id] = at))
  const parent = new Int32Array(end + 1).fill(-1)
  parent[end] = end
  const commonAncestor = (first: number, second: number): number => {
    let [a, b] = [first, second]
    while (a !== b) {
      if (rank[a]! > rank[b]!) a = parent[a]!
      else b = parent[b]!
    }
    return a
  }
  for (let changed = true; changed;) {
    changed = false
    for (const id of order.slice(1)) {
      const nearest = successors[id]!.filter((step) => parent[step] !== -1).reduce(commonAncestor)
      changed ||= nearest !== parent[id]
      parent[id] = nearest
    }
  }

  // In preorder, a block's subtree is the run that starts at the block.
  const size = new Int32Array(end + 1).fill(1)
  for (const id of order.slice(1).reverse()) size[parent[id]!]! += size[id]!
  const position = new Int32Array(end + 1).fill(-1)
  const nextFree = new Int32Array(end + 1)
  for (const id of order) {
    position[id] = id === end ? 0 : nextFree[parent[id]!]!
    nextFree[parent[id]!]! += size[id]!
    nextFree[id] = position[id]! + 1
  }
  return (later, earlier) =>
    later === earlier ||
    (position[later]! >= 0 &&
      position[earlier]! > position[later]! &&
      position[earlier]! < position[later]! + size[later]!)
}
