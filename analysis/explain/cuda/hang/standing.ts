import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { type Instruction, type SassFunction, UNDECODED } from '../../../../parsers/sass/model'
import { convergenceOf } from '../../../isa/opcodes'
import type { WaitState } from '../../../model/waits'
import { findPoll } from './polling-loop'

/** What threads at one PC are doing. */
export interface Standing {
  state: WaitState
  /** The instruction that holds them, or that they poll with. */
  on: Instruction | null
  /** Whom a blocked thread waits for. */
  scope: 'warp' | 'block' | 'cluster' | null
}

/** `isHeldForLanes`: the dump says that these lanes wait for others of their warp, or at least that their warp is split. */
export function standingAt(sass: SassFunction, offset: number, isHeldForLanes: boolean): Standing {
  const index = indexAtOffset(sass, offset)
  const instruction = sass.instructions[index]
  if (!instruction || instruction.opcode === UNDECODED) return { state: 'unknown', on: null, scope: null }

  // A lane that waits for its warp stands on the instruction. A warp that waits at a barrier stands after it.
  if (isHeldForLanes && convergenceOf(instruction).waitsFor === 'warp')
    return { state: 'blocked', on: instruction, scope: 'warp' }
  const previous = sass.instructions[index - 1]
  const scope = previous && convergenceOf(previous).waitsFor
  if (scope && scope !== 'warp') return { state: 'blocked', on: previous, scope }

  const poll = findPoll(sass, index)
  return poll === null
    ? { state: 'running', on: null, scope: null }
    : { state: 'spinning', on: sass.instructions[poll]!, scope: null }
}
