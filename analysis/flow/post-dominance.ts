import { type BasicBlock, stepsWithinRoutine } from './blocks'
import type { ControlFlowGraph } from './cfg'
import { reversePostorder } from './solver'

const NO_PARENT = -1

/** Says whether every path from one block to the end of its routine passes through another. */
export function postDominance({ blocks }: ControlFlowGraph): (later: number, earlier: number) => boolean {
  // A virtual exit node is numbered after the last block.
  const end = blocks.length
  const successors = Array.from(blocks, (block) => stepsOrEnd(block, end))
  const order = reversePostorder([end], reversed(successors))
  const { position, size } = inPreorder(order, nearestPostDominators(order, successors))
  return (later, earlier) =>
    later === earlier ||
    (position[later]! >= 0 &&
      position[earlier]! > position[later]! &&
      position[earlier]! < position[later]! + size[later]!)
}

function stepsOrEnd(block: BasicBlock, end: number): readonly number[] {
  const steps = stepsWithinRoutine(block)
  const leaves = block.transfer?.kind === 'exit' || block.transfer?.kind === 'return'
  return leaves || steps.length === 0 ? steps.concat(end) : steps
}

function reversed(successors: readonly (readonly number[])[]): number[][] {
  const predecessors: number[][] = []
  while (predecessors.length <= successors.length) predecessors.push([])
  for (let id = 0; id < successors.length; id++)
    for (let nth = 0; nth < successors[id]!.length; nth++) predecessors[successors[id]![nth]!]!.push(id)
  return predecessors
}

/**
 * Gives each node's immediate post-dominator, which is its parent in the tree. `order` starts with the exit node, which
 * is the root.
 */
function nearestPostDominators(order: readonly number[], successors: readonly (readonly number[])[]): Int32Array {
  const rank = new Int32Array(successors.length + 1)
  for (let at = 0; at < order.length; at++) rank[order[at]!] = at
  const parent = new Int32Array(rank.length).fill(NO_PARENT)
  parent[order[0]!] = order[0]!
  for (let changed = true; changed;) {
    changed = false
    for (let at = 1; at < order.length; at++) {
      const nearest = commonAncestor(successors[order[at]!]!, parent, rank)
      changed ||= nearest !== parent[order[at]!]
      parent[order[at]!] = nearest
    }
  }
  return parent
}

/** Finds the nearest common ancestor of some nodes in the tree so far. It ignores nodes that have no parent yet. */
function commonAncestor(nodes: readonly number[], parent: Int32Array, rank: Int32Array): number {
  let common = NO_PARENT
  for (let nth = 0; nth < nodes.length; nth++) {
    let node = nodes[nth]!
    if (parent[node] === NO_PARENT) continue
    if (common === NO_PARENT) common = node
    while (node !== common) {
      if (rank[node]! > rank[common]!) node = parent[node]!
      else common = parent[common]!
    }
  }
  return common
}

/**
 * Numbers the tree's nodes in preorder, so that a node's subtree occupies `size` consecutive positions from its own. A
 * node outside the tree gets position -1.
 */
function inPreorder(order: readonly number[], parent: Int32Array): { position: Int32Array; size: Int32Array } {
  const size = new Int32Array(parent.length).fill(1)
  for (let at = order.length - 1; at > 0; at--) size[parent[order[at]!]!]! += size[order[at]!]!
  const position = new Int32Array(parent.length).fill(-1)
  const nextFree = new Int32Array(parent.length)
  for (let at = 0; at < order.length; at++) {
    const id = order[at]!
    position[id] = at === 0 ? 0 : nextFree[parent[id]!]!
    nextFree[parent[id]!]! += size[id]!
    nextFree[id] = position[id]! + 1
  }
  return { position, size }
}
