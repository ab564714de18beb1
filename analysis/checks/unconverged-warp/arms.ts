import { CONSTANT_REGISTER, type Instruction, type SassFunction } from '../../../parsers/sass/model'
import { type Block, type ControlFlowGraph, flowOf } from '../../flow/flow'
import { stepsWithinRoutine } from '../../flow/routines'
import { reversePostorder } from '../../flow/solver'
import { testsConvergence } from '../../isa/control'
import { allEffectsOf, type Effects, neverExecutes } from '../../isa/effects'

const SYNCHRONOUS = /^(LDSM|STSM|MOVM|[HIBDQO]MMA|[HIQB]GMMA|SHFL|VOTE|MATCH|C?REDUX|BAR|LDTM|STTM)$/

/** A vote on a constant only asks which lanes are active, as code does that expects some to be missing. */
function asksForActiveLanes({ opcode, operands }: Instruction): boolean {
  const last = operands.at(-1)
  return opcode.startsWith('VOTE') && last?.kind === 'register' && last.index === CONSTANT_REGISTER
}

export function isSynchronous(instruction: Instruction): boolean {
  return SYNCHRONOUS.test(instruction.opcode) && !asksForActiveLanes(instruction) && !neverExecutes(instruction)
}

/** Where the lanes that go one way at a branch can get before anything rejoins them with the others. */
export interface Arm {
  /** The first synchronous instruction of each path. */
  reaches: Set<number>
  /** For each block on the way, the one before it. */
  cameFrom: Map<number, number | null>
}

export class Arms {
  private readonly cfg: ControlFlowGraph
  private readonly effects: readonly Effects[]
  private readonly leadsToSynchronous: ReadonlySet<number>

  constructor(private readonly fn: SassFunction) {
    this.cfg = flowOf(fn).cfg
    this.effects = allEffectsOf(fn)
    const { blocks, blockOf } = this.cfg
    const holders = fn.instructions.flatMap((instruction, index) =>
      isSynchronous(instruction) ? [blockOf[index]!] : [],
    )
    this.leadsToSynchronous = new Set(reversePostorder(blocks.length, holders, (id) => blocks[id]!.predecessors))
  }

  /** A quick test, which takes no notice of rejoining. */
  mayMeet({ successors }: Block): boolean {
    return successors.filter((id) => this.leadsToSynchronous.has(id)).length > 1
  }

  follow(start: number): Arm {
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
   * `opened` has a bit for each convergence barrier that was set up after the branch: waiting on such a one gathers only
   * the lanes of this arm. Null if the path ends in this block.
   */
  private scan({ first, last }: Block, opened: number, arm: Arm): number | null {
    let barriers = opened
    for (let index = first; index <= last; index++) {
      const instruction = this.fn.instructions[index]!
      const { opcode, operands } = instruction
      const barrier = operands[0]?.kind === 'register' && operands[0].file === 'B' ? 1 << operands[0].index : 0
      if (opcode === 'BSSY') barriers |= barrier
      else if (opcode === 'BSYNC') {
        if (!(barriers & barrier)) return null
        barriers &= ~barrier
      } else if (isSynchronous(instruction)) {
        arm.reaches.add(index)
        return null
      } else if (this.mayRejoin(index)) return null
    }
    return barriers
  }

  private mayRejoin(index: number): boolean {
    const instruction = this.fn.instructions[index]!
    const isUnseen = this.effects[index]!.mayWrite.length > 0
    return (
      instruction.opcode === 'WARPSYNC' || testsConvergence(instruction) || asksForActiveLanes(instruction) || isUnseen
    )
  }
}

/** The blocks from an arm's start to one that it reaches. */
export function pathTo({ cameFrom }: Arm, end: number): number[] {
  const path: number[] = []
  for (let id: number | null = end; id !== null; id = cameFrom.get(id)!) path.push(id)
  return path.reverse()
}
