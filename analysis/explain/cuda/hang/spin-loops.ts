import { remember } from '../../../../parsers/lazy'
import type { Instruction, SassFunction } from '../../../../parsers/sass/model'
import { type Expression, expressionsOf, type Reaching, walkBack } from '../../../flow/expressions'
import { cachedByInstruction, nextInstructions } from '../../../flow/paths'
import { reachableFrom } from '../../../flow/solver'
import { testsMbarrier } from '../../../isa/barriers'
import { endsThread } from '../../../isa/control'
import { effectsOf, operandRoles } from '../../../isa/effects'
import { memoryUsesOf } from '../../../isa/memory-uses'
import { memoryEffectOf, opcodeOf } from '../../../isa/opcodes'
import { isPredicate } from '../../../isa/registers'
import type { Direction } from '../../../isa/spaces'

/** A spin loop is short. Anything longer is taken to be doing work. */
const LONGEST_SPIN = 256

/** Says whether an instruction is a read that can see another thread's write. */
function isPoll(instruction: Instruction): boolean {
  const { modifiers } = instruction
  if (memoryEffectOf(instruction)?.kind === 'mbarrier') return testsMbarrier(instruction)
  const [access] = memoryUsesOf(instruction)
  if (!access || access.direction === 'write' || access.space === 'local') return false
  return (
    access.direction === 'atomic' ||
    access.space === 'shared' ||
    modifiers.some((each) => each === 'STRONG' || each === 'MMIO')
  )
}

/** Maps each instruction that lies a short way after `index` to the instructions that lead to it. */
function waysFrom(sass: SassFunction, index: number): Map<number, number[]> {
  const cameFrom = new Map<number, number[]>()
  const distances = new Map([[index, 0]])
  for (const [at, distance] of distances) {
    if (distance >= LONGEST_SPIN) break
    for (const next of nextInstructions(sass, at)) {
      remember(cameFrom, next, () => []).push(at)
      if (!distances.has(next)) distances.set(next, distance + 1)
    }
  }
  return cameFrom
}

function shortestRound(sass: SassFunction, index: number, cameFrom = waysFrom(sass, index)): number[] | null {
  return cameFrom.has(index) ? [...reachableFrom([index], (at) => cameFrom.get(at)!.slice(0, 1))] : null
}

const roundLength = cachedByInstruction((sass, index) => shortestRound(sass, index)?.length ?? Infinity)

/** Gives the instructions of the tightest loop through an instruction, if that loop is short. */
function tightestLoop(sass: SassFunction, index: number): Set<number> | null {
  const cameFrom = waysFrom(sass, index)
  // The shortest way round gives the loop's extent, and other ways within that extent belong to it.
  const shortest = shortestRound(sass, index, cameFrom)
  if (!shortest) return null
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

/** Whether an instruction's input depends on its own result from the previous iteration, as in `i = i + 1`. */
const feedsItself = (sass: SassFunction, loop: Set<number>, index: number): boolean =>
  sourcesInLoop(loop, expressionsOf(sass).inputsOf(index)).includes(index)

/** Whether a poll's address is the same in each round. */
function hasFixedAddress(sass: SassFunction, loop: Set<number>, poll: number): boolean {
  const address = operandRoles(sass, poll)?.[memoryUsesOf(sass.instructions[poll]!)[0]?.operand ?? -1]?.registers ?? []
  const sources = sourcesInLoop(loop, expressionsOf(sass).inputsOf(poll, address))
  return sources.every((index) => index !== poll && !feedsItself(sass, loop, index))
}

/** A loop that reads one place until its value lets it out. */
export interface SpinLoop {
  indices: Set<number>
  /** The reads that the way out depends on, the likeliest to be waited for first. */
  polls: number[]
  /**
   * True if an exit depends on an iteration counter, so that the loop may end even if the awaited value never comes.
   */
  hasCounter: boolean
}

/** The spin loop that an instruction is in, if any. */
export const spinLoopAt = cachedByInstruction(findSpinLoop)

function findSpinLoop(sass: SassFunction, index: number): SpinLoop | null {
  const loop = tightestLoop(sass, index)
  if (!loop) return null
  const graph = expressionsOf(sass)
  const behind = (readers: number[]): number[] =>
    sourcesInLoop(
      loop,
      readers.flatMap((at) => graph.inputsOf(at)),
    )
  const pollsAmong = (some: number[]): number[] =>
    some.filter((at) => isPoll(sass.instructions[at]!) && hasFixedAddress(sass, loop, at))
  const isShared = (at: number, direction: Direction): boolean =>
    memoryUsesOf(sass.instructions[at]!).some((use) => use.space === 'shared' && use.direction === direction)

  const exits = [...loop].filter(
    (at) => endsThread(sass.instructions[at]!) || nextInstructions(sass, at).some((next) => !loop.has(next)),
  )
  const deciding = behind(exits)
  const counters = deciding.filter((at) => feedsItself(sass, loop, at) && pollsAmong(behind([at])).length === 0)
  // A load that is compared with a counter only rereads the loop's bound, as in `i < *count`. The loop does not wait
  // for it.
  const bounds = deciding.flatMap((at) => {
    if (counters.length === 0 || opcodeOf(sass.instructions[at]!).operation !== 'compares') return []
    const numbers = effectsOf(sass, at).reads.filter((id) => !isPredicate(id))
    const sources = sourcesInLoop(loop, graph.inputsOf(at, numbers))
    return counters.some((counter) => sources.includes(counter)) ? sources : []
  })
  const direct = pollsAmong(deciding).filter((at) => !bounds.includes(at))
  // One thread can poll for its block, and pass on what it read through shared memory.
  const relayed = direct.some((at) => isShared(at, 'read'))
    ? pollsAmong(behind([...loop].filter((at) => isShared(at, 'write')))).filter((at) => !isShared(at, 'read'))
    : []
  // A read of shared memory is no wait if the loop writes shared memory itself, unless the loop relays a poll that way.
  const isRelay = relayed.length > 0 && direct.every((at) => isShared(at, 'read'))
  const own = [...loop].some((at) => isShared(at, 'write')) ? direct.filter((at) => !isShared(at, 'read')) : direct
  // A load that only some iterations execute, such as that of an abort flag, is less likely to be what the loop waits
  // for.
  const polls = [...new Set(isRelay ? relayed : own)].sort(
    (a, b) => roundLength(sass, a) - roundLength(sass, b) || a - b,
  )
  return polls.length > 0 ? { indices: loop, polls, hasCounter: counters.length > 0 } : null
}
