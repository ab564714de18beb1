import { lastAtOrBefore } from '../../parsers/sorted'
import type { RegisterId } from '../isa/registers'
import type { ControlFlowGraph } from './cfg'
import type { ValueGraph } from './value-edges'

/**
 * Says where a register got its value, as in SSA form. It is the index of the instruction that wrote it, `ENTRY` if
 * nothing has written it yet, or `mergeAt(block)` if paths with different writes join at that block.
 */
export type Version = number

export const ENTRY: Version = -1
const UNSET: Version = -2

const mergeAt = (block: number): Version => -3 - block
/** The inverse of `mergeAt`. */
export const blockOfMerge = mergeAt

/** The SSA form of one register. It lets a search skip the blocks that do not write that register. */
export class Versions {
  /** The version at each block's start. It is computed only when a query first needs to look outside its own block. */
  private atStart: Int32Array | null = null

  constructor(
    private readonly cfg: ControlFlowGraph,
    private readonly graph: ValueGraph,
    private readonly register: RegisterId,
    /** The instructions that may write the register, ascending. */
    private readonly writers: readonly number[],
  ) {}

  before(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index - 1)
  }

  after(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index)
  }

  private within(block: number, upTo: number): Version {
    const { writers } = this
    if (writers.length === 0) return ENTRY
    const nth = lastAtOrBefore(writers, upTo, itself)
    if (nth >= 0 && writers[nth]! >= this.cfg.blocks[block]!.first) return writers[nth]!
    return (this.atStart ??= this.solve())[block]!
  }

  private solve(): Int32Array {
    const { writers, register } = this
    const { blocks, blockOf } = this.cfg
    const { sweep, firstIn, firstOut } = this.graph
    const atStart = new Int32Array(blocks.length).fill(UNSET)
    const lastWriter = atStart.slice()
    for (let nth = 0; nth < writers.length; nth++) lastWriter[blockOf[writers[nth]!]!] = writers[nth]!

    for (let block = sweep.start(); block >= 0; block = sweep.next()) {
      if (atStart[block] === mergeAt(block)) continue
      let version = block === 0 ? ENTRY : UNSET
      for (let edge = firstIn[block]; edge; edge = edge.nextIn) {
        const arriving = lastWriter[edge.from] === UNSET ? atStart[edge.from]! : lastWriter[edge.from]!
        if (arriving === UNSET || arriving === version || !edge.carries(register)) continue
        version = version === UNSET ? arriving : mergeAt(block)
      }
      // If no predecessor has a version yet, a merge is assumed. That stays correct whichever versions arrive later.
      if (version === UNSET) version = mergeAt(block)
      if (version === atStart[block]) continue
      atStart[block] = version
      if (lastWriter[block] === UNSET)
        for (let edge = firstOut[block]; edge; edge = edge.nextOut) sweep.revisit(edge.to)
    }
    return atStart
  }
}

const itself = (index: number): number => index
