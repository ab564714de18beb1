import { remember } from '../../../parsers/lazy'
import type { Instruction, SassFunction } from '../../../parsers/sass/model'
import { type BasicBlock, stepsWithinRoutine } from '../../flow/blocks'
import type { ControlFlowGraph } from '../../flow/cfg'
import { flowOf } from '../../flow/flow'
import { reversePostorder } from '../../flow/solver'
import { neverExecutes } from '../../isa/conditions'
import { type EffectTable, effectTableOf } from '../../isa/effect-table'
import { convergenceOf, opcodeOf } from '../../isa/opcodes'

function isSynchronous(instruction: Instruction): boolean {
  return convergenceOf(instruction).needsWarp === true && !neverExecutes(instruction)
}

/** The instructions that need the whole warp, ascending. */
export function findSynchronous(fn: SassFunction): number[] {
  return effectTableOf(fn)
    .where((pattern) => opcodeOf(pattern).convergence !== undefined)
    .filter((index) => isSynchronous(fn.instructions[index]!))
}

/** One side of a branch: the code that its lanes can reach before they reconverge with the other lanes. */
export interface Arm {
  /** On each path, the first instruction that needs the whole warp. */
  reaches: Set<number>
  /** Maps each basic block that was visited to the block from which it was reached. */
  cameFrom: Map<number, number | null>
}

export class Arms {
  private readonly cfg: ControlFlowGraph
  private readonly effects: EffectTable
  private readonly leadsToSynchronous: ReadonlySet<number>
  private readonly shared = new Map<number, Arm>()

  constructor(
    private readonly fn: SassFunction,
    synchronous: readonly number[],
  ) {
    this.cfg = flowOf(fn).cfg
    this.effects = effectTableOf(fn)
    const { blocks, blockOf } = this.cfg
    const holders = synchronous.map((index) => blockOf[index]!)
    this.leadsToSynchronous = new Set(
      reversePostorder(
        holders,
        blocks.map(({ predecessors }) => predecessors),
      ),
    )
  }

  /**
   * Whether at least two successors of a branch lead to an instruction that needs the whole warp. This quick filter
   * ignores reconvergence.
   */
  mayMeet({ successors }: BasicBlock): boolean {
    return successors.filter((id) => this.leadsToSynchronous.has(id)).length > 1
  }

  /**
   * Follows each arm of a branch. It may give an empty list if at most one arm reaches an instruction that needs the
   * whole warp.
   */
  of({ successors }: BasicBlock): Arm[] {
    const { blocks } = this.cfg
    const armAt = (start: number): Arm =>
      blocks[start]!.predecessors.length > 2
        ? remember(this.shared, start, () => this.follow(start))
        : this.follow(start)
    // Many branches can share a target that reconverges at once. Following that target first avoids the long search of
    // each branch's other arm.
    const mostShared = successors.reduce((a, b) =>
      blocks[b]!.predecessors.length > blocks[a]!.predecessors.length ? b : a,
    )
    const first = armAt(mostShared)
    if (successors.length === 2 && first.reaches.size === 0) return []
    return successors.map((start) => (start === mostShared ? first : armAt(start)))
  }

  private follow(start: number): Arm {
    const arm: Arm = { reaches: new Set(), cameFrom: new Map([[start, null]]) }
    const opened = new Map([[start, 0]])
    for (const [id, barriers] of opened) {
      const block = this.cfg.blocks[id]!
      const stillOpen = this.scan(block, barriers, arm)
      if (stillOpen === null) continue
      for (const next of block.transfer?.kind === 'return' ? block.successors : stepsWithinRoutine(block)) {
        if (opened.has(next) || !this.leadsToSynchronous.has(next)) continue
        opened.set(next, stillOpen)
        arm.cameFrom.set(next, id)
      }
    }
    return arm
  }

  /**
   * Scans one basic block of an arm. `opened` has a bit for each convergence barrier that was set up after the branch.
   * Waiting on such a barrier reconverges only this arm's lanes. Returns the barriers that are still open, or null if
   * the path ends in this block.
   */
  private scan({ first, last }: BasicBlock, opened: number, arm: Arm): number | null {
    let barriers = opened
    for (let index = first; index <= last; index++) {
      const instruction = this.fn.instructions[index]!
      const named = instruction.pattern.operands[0]
      const { rejoins } = convergenceOf(instruction)
      const barrier = named?.kind === 'register' && named.file === 'B' ? 1 << instruction.registerAt(0) : 0
      if (rejoins === 'opens') barriers |= barrier
      else if (rejoins === 'closes') {
        if (!(barriers & barrier)) return null
        barriers &= ~barrier
      } else if (isSynchronous(instruction)) {
        arm.reaches.add(index)
        return null
      } else if (rejoins === 'gathers' || this.effects.mayWrite[index]!.length > 0) return null
    }
    return barriers
  }
}

/** The blocks from an arm's start to one that it reaches. */
export function pathTo({ cameFrom }: Arm, end: number): number[] {
  const path: number[] = []
  for (let id: number | null = end; id !== null; id = cameFrom.get(id)!) path.push(id)
  return path.reverse()
}
