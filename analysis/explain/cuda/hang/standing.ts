import { remember } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { type Instruction, type SassFunction, UNDECODED } from '../../../../parsers/sass/model'
import { type Expression, expressionsOf, type Reaching, walkBack } from '../../../flow/expressions'
import { nextInstructions } from '../../../flow/paths'
import { reachableFrom } from '../../../flow/solver'
import { endsThread } from '../../../isa/control'
import { operandRoles } from '../../../isa/effects'
import { memoryUsesOf } from '../../../isa/memory-uses'
import { convergenceOf, memoryEffectOf } from '../../../isa/opcodes'
import type { WaitState } from '../../../model/waits'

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

/** A spin loop is short. Anything longer is taken to be doing work. */
const LONGEST_SPIN = 256

/** A read that can see another thread's write. */
function isPoll(instruction: Instruction): boolean {
  const { modifiers } = instruction
  if (memoryEffectOf(instruction)?.kind === 'mbarrier') return modifiers.includes('PHASECHK')
  const [access] = memoryUsesOf(instruction)
  if (!access || access.direction === 'write' || access.space === 'local') return false
  return (
    access.direction === 'atomic' ||
    access.space === 'shared' ||
    modifiers.some((each) => each === 'STRONG' || each === 'MMIO')
  )
}

/** The instructions of the tightest loop through one, if that is short. */
function tightestLoop(sass: SassFunction, index: number): Set<number> | null {
  const cameFrom = new Map<number, number[]>()
  const distances = new Map([[index, 0]])
  let length: number | null = null
  for (const [at, distance] of distances) {
    if (distance >= LONGEST_SPIN) break
    for (const next of nextInstructions(sass, at)) {
      remember(cameFrom, next, () => []).push(at)
      if (next === index) length ??= distance + 1
      if (!distances.has(next)) distances.set(next, distance + 1)
    }
  }
  if (length === null) return null
  // The shortest way round gives the loop's extent, and other ways within that extent belong to it.
  const shortest = [...reachableFrom([index], (at) => cameFrom.get(at)!.slice(0, 1))]
  const [first, last] = [Math.min(...shortest), Math.max(...shortest)]
  const isCompact = last - first < LONGEST_SPIN
  return isCompact
    ? reachableFrom(
        [index],
        (at) => cameFrom.get(at) ?? [],
        (at) => at < first || at > last,
      )
    : new Set(shortest)
}

/** The instructions in a loop that some values depend on, in any round. */
function sourcesInLoop(loop: Set<number>, values: Reaching[]): number[] {
  const inLoop = ({ index }: Expression): boolean => loop.has(index)
  const found = walkBack(values, (expression) => (inLoop(expression) ? expression.inputs() : []))
  return found.filter(inLoop).map(({ index }) => index)
}

/** Whether a poll's address is the same in each round: nothing that it is made of feeds back into itself. */
function hasFixedAddress(sass: SassFunction, loop: Set<number>, poll: number): boolean {
  const graph = expressionsOf(sass)
  const address = operandRoles(sass, poll)?.[memoryUsesOf(sass.instructions[poll]!)[0]?.operand ?? -1]?.registers ?? []
  return sourcesInLoop(loop, graph.inputsOf(poll, address)).every(
    (index) => index !== poll && !sourcesInLoop(loop, graph.inputsOf(index)).includes(index),
  )
}

/** If an instruction is in a loop that reads one place until its value lets it out: the instruction that reads it. */
export function findPoll(sass: SassFunction, index: number): number | null {
  const loop = tightestLoop(sass, index)
  if (!loop) return null
  const exits = [...loop].filter(
    (at) => endsThread(sass.instructions[at]!) || nextInstructions(sass, at).some((next) => !loop.has(next)),
  )
  const conditions = exits.flatMap((at) => expressionsOf(sass).inputsOf(at))
  return (
    sourcesInLoop(loop, conditions).find((at) => isPoll(sass.instructions[at]!) && hasFixedAddress(sass, loop, at)) ??
    null
  )
}
