// The loops in this folder that run for every block of every function count their way through arrays.
// V8 takes several times as long to compile callbacks, iterators and spreads, which a short run never earns back.

/** The nodes that the roots lead to, each before its successors but for loops. */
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

/** Gives out the nodes in an order, and each again whenever it is asked for, sweeping until none is. */
export class Sweep {
  /** By node, its place in the order, or -1. */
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

  /** Asks for every node, and gives the first. */
  start(): number {
    this.pending.fill(1)
    this.pendingCount = this.order.length
    this.at = -1
    return this.next()
  }

  /** Gives -1 when no node is asked for. */
  next(): number {
    const { pending } = this
    if (this.pendingCount === 0) return -1
    // `indexOf` skips the settled stretches quickly, so that a long chain of loops costs little for each sweep.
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

/** All that `starts` lead to, themselves included and nearest first, never entering a node for which `isBarred` holds. */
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
