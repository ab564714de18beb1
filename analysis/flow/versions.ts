import { lastAtOrBefore } from '../../parsers/sorted'
import type { RegisterId } from '../semantics/registers'
import type { ControlFlowGraph } from './cfg'
import { sweepUntilStable } from './graph'
import { carries, type ValueGraph } from './value-edges'

/** The index of the last write to a register, `ENTRY`, or a `mergeAt` the block where several versions meet. */
export type Version = number

export const ENTRY: Version = -1
const UNSET: Version = -2

const mergeAt = (block: number): Version => -3 - block
/** The inverse of `mergeAt`. */
export const blockOfMerge = mergeAt

/** One register in single-assignment form, which lets a search skip the blocks that do not concern it. */
export class Versions {
  private readonly atStart: Int32Array

  constructor(
    private readonly cfg: ControlFlowGraph,
    graph: ValueGraph,
    register: RegisterId,
    /** The instructions that may write it, ascending. */
    private readonly writers: readonly number[],
  ) {
    const atStart = (this.atStart = new Int32Array(cfg.blocks.length).fill(writers.length > 0 ? UNSET : ENTRY))
    if (writers.length === 0) return
    const lastWriter = new Int32Array(cfg.blocks.length).fill(UNSET)
    for (const index of writers) lastWriter[cfg.blockOf[index]!] = index

    sweepUntilStable(cfg.blocks.length, graph.order, (block, revisit) => {
      if (atStart[block] === mergeAt(block)) return
      let version = block === 0 ? ENTRY : UNSET
      for (const edge of graph.incoming[block]!) {
        const arriving = lastWriter[edge.from] === UNSET ? atStart[edge.from]! : lastWriter[edge.from]!
        if (arriving === UNSET || arriving === version || !carries(edge, register)) continue
        version = version === UNSET ? arriving : mergeAt(block)
      }
      // Where nothing has arrived yet, a merge is right whatever comes later.
      if (version === UNSET) version = mergeAt(block)
      if (version === atStart[block]) return
      atStart[block] = version
      if (lastWriter[block] === UNSET) for (const { to } of graph.outgoing[block]!) revisit(to)
    })
  }

  before(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index - 1)
  }

  after(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index)
  }

  private within(block: number, upTo: number): Version {
    const writer = this.writers[lastAtOrBefore(this.writers, upTo, (index) => index)]
    return writer !== undefined && writer >= this.cfg.blocks[block]!.first ? writer : this.atStart[block]!
  }
}
