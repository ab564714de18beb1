import type { Lane } from '../../../../parsers/cuda-core/threads'
import { type Instruction, UNDECODED } from '../../../../parsers/sass/model'
import type { CodePoint } from '../../../isa/address-terms'
import { barrierBefore } from '../../../isa/barriers'
import { effectsOf } from '../../../isa/effects'
import { wordOf } from '../../../isa/idioms'
import { convergenceOf } from '../../../isa/opcodes'
import { isPredicateOperand, registerRun } from '../../../isa/registers'
import { truthOf } from '../../../machine/dump/lane-values'
import { registersOf } from '../../../machine/dump/snapshot'
import type { WaitState } from '../../../model/waits'
import { type SpinLoop, spinLoopAt } from './spin-loops'

/** What threads at one PC are doing. */
export interface Standing {
  state: WaitState
  /** The instruction that holds the threads, or that they poll with. */
  on: Instruction | null
  /** Whom a blocked thread waits for. */
  scope: 'warp' | 'block' | 'cluster' | null
  /**
   * The lanes of its own warp that a blocked thread waits for. Unless the wait `isBinding`, it gives way to lanes that
   * spin.
   */
  awaited: number[]
  isBinding: boolean
  loop: SpinLoop | null
}

export const UNKNOWN_STANDING: Standing = {
  state: 'unknown',
  on: null,
  scope: null,
  awaited: [],
  isBinding: true,
  loop: null,
}

/** Whether a lane that has gone past an instruction carried it out, as far as its predicates still show. */
function wasExecuted({ sass, index: stop }: CodePoint, index: number, lane: Lane): boolean {
  const { guard } = sass.instructions[index]!
  const since = sass.instructions.slice(index + 1, stop).flatMap((_, nth) => effectsOf(sass, index + 1 + nth).writes)
  return (
    !guard ||
    registerRun(guard, 1).some((id) => since.includes(id)) ||
    truthOf(guard, { register: registersOf(lane) })?.value !== 0
  )
}

/**
 * Lists the other lanes of its warp that a lane's mask makes it wait for. Lanes that stand at the same kind of
 * instruction are not among them, since they meet it there.
 */
function awaitedLanes({ sass, index }: CodePoint, lane: Lane): number[] {
  const { warp, pc } = lane
  const { operands, opcode, modifiers } = sass.instructions[index]!
  const operand = modifiers.includes('ALL') ? undefined : operands.find((each) => !isPredicateOperand(each))
  const [id] = operand?.kind === 'register' ? registerRun(operand, 1) : []
  const isBarrier = operand?.kind === 'register' && operand.file === 'B'
  const mask =
    (isBarrier
      ? warp.convergenceBarriers()?.[operand.index]
      : id === undefined
        ? wordOf(operand)
        : registersOf(lane)(id)?.value) ?? -1
  function meets(other: Lane): boolean {
    const there = sass.instructions[index + Number(other.pc - pc) / warp.device.instructionSize]
    return (
      other.pc === pc ||
      (!isBarrier &&
        there?.opcode === opcode &&
        there.modifiers.includes('COLLECTIVE') === modifiers.includes('COLLECTIVE'))
    )
  }
  return warp.lanes().flatMap((other) => ((mask >>> other.id) & 1 && !meets(other) ? other.id : []))
}

export function standingAt(point: CodePoint, sample: Lane): Standing {
  const { sass, index } = point
  const instruction = sass.instructions[index]!
  if (instruction.opcode === UNDECODED) return UNKNOWN_STANDING
  const blocked = { ...UNKNOWN_STANDING, state: 'blocked', on: instruction } as const

  // Lanes that wait for their warp or their cluster stand on the instruction. At a block's barrier they stand after it.
  const { waitsFor, rejoins } = convergenceOf(instruction)
  const awaited = waitsFor === 'warp' ? awaitedLanes(point, sample) : []
  if (awaited.length > 0) return { ...blocked, scope: 'warp', awaited, isBinding: rejoins === 'gathers' }
  const barrier = sample.warp.isAtNoBarrier ? null : barrierBefore(sass, index)
  if (barrier !== null && wasExecuted(point, barrier, sample))
    return { ...blocked, on: sass.instructions[barrier]!, scope: 'block' }
  if (waitsFor === 'cluster' && !sample.warp.isAtNoBarrier) return { ...blocked, scope: 'cluster' }

  const loop = spinLoopAt(sass, index)
  if (!loop) return { ...UNKNOWN_STANDING, state: 'running' }
  return { ...UNKNOWN_STANDING, state: 'spinning', on: sass.instructions[loop.polls[0]!]!, loop }
}
