// In this folder, code that runs for every block of every function uses plain indexed loops. V8 takes several times as
// long to compile callbacks, iterators and spreads, and a short run never makes up for that time.

/**
 * Lists the nodes that are reachable from the roots. Each comes before its successors, except along a loop's back edge.
 */
export function reversePostorder(roots: readonly number[], successors: readonly (readonly number[])[]): number[] {
  /** For a node that was entered, one more than the number of its successors that were tried. */
  const tried = new Int32Array(successors.length)
  const order: number[] = []
  const stack: number[] = []
  for (let nth = 0; nth < roots.length; nth++) {
    if (tried[roots[nth]!] === 0) tried[(stack[0] = roots[nth]!)] = 1
    while (stack.length > 0) {
      const node = stack[stack.length - 1]!
      const steps = successors[node]!
      if (tried[node]! > steps.length) {
        order.push(stack.pop()!)
        continue
      }
      const next = steps[tried[node]!++ - 1]!
      if (tried[next] !== 0) continue
      tried[next] = 1
      stack.push(next)
    }
  }
  return order.reverse()
}

/**
 * A worklist for data-flow solvers. It visits the nodes in a fixed order, and keeps sweeping through that order until
 * no node is marked by `revisit`.
 */
export class Sweep {
  /** Each node's position in `order`, or -1 if it is not in it. */
  private readonly positions: Int32Array
  private readonly pending: Uint8Array
  private pendingCount = 0
  private at = 0

  constructor(
    size: number,
    private readonly order: readonly number[],
  ) {
    this.positions = new Int32Array(size).fill(-1)
    for (let at = 0; at < order.length; at++) this.positions[order[at]!] = at
    this.pending = new Uint8Array(order.length)
  }

  /** Marks every node as pending, and returns the first. */
  start(): number {
    this.pending.fill(1)
    this.pendingCount = this.order.length
    this.at = -1
    return this.next()
  }

  /** Returns the next pending node, or -1 if none is left. */
  next(): number {
    const { pending } = this
    if (this.pendingCount === 0) return -1
    // `indexOf` quickly skips the nodes that are not pending, so a sweep is cheap even over a long chain of loops.
    let at = this.at + 1
    if (at === pending.length || pending[at] === 0) at = pending.indexOf(1, at)
    if (at < 0) at = pending.indexOf(1)
    pending[(this.at = at)] = 0
    this.pendingCount--
    return this.order[at]!
  }

  revisit(node: number): void {
    const at = this.positions[node]!
    if (at < 0 || this.pending[at] === 1) return
    this.pending[at] = 1
    this.pendingCount++
  }
}

/**
 * Gives the nodes that are reachable from `starts`, including the starts, in breadth-first order. It never enters a
 * node for which `isBarred` is true.
 */
export function reachableFrom<Node>(
  starts: readonly Node[],
  step: (node: Node) => readonly Node[],
  isBarred: (node: Node) => boolean = () => false,
  most = Infinity,
): Set<Node> {
  const reached = new Set(starts.filter((node) => !isBarred(node)))
  for (const node of reached)
    for (const next of step(node)) if (reached.size < most && !isBarred(next)) reached.add(next)
  return reached
}
