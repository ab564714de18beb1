import { remember } from '../../../../parsers/lazy'
import type { Instruction, SassFunction } from '../../../../parsers/sass/model'
import { flowOf } from '../../../flow/flow'
import { nextInstructions, reachableFrom } from '../../../flow/paths'
import { accessesOf } from '../../../isa/accesses'
import { effectsOf, operandRoles } from '../../../isa/effects'
import type { RegisterId } from '../../../isa/registers'

/** A spin loop is short. Anything longer is taken to be doing work. */
const LONGEST_SPIN = 256

/** A read that can see another thread's write. */
function isPoll(instruction: Instruction): boolean {
  const { opcode, modifiers } = instruction
  if (opcode === 'SYNCS') return modifiers.includes('PHASECHK')
  const [access] = accessesOf(instruction)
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

/** The instructions in a loop that some of its registers depend on, in any round. */
function sourcesInLoop(
  sass: SassFunction,
  loop: Set<number>,
  readsOf: (index: number) => readonly RegisterId[],
  readers: number[],
): Set<number> {
  const definitions = (reader: number): number[] =>
    readsOf(reader).flatMap((register) => flowOf(sass).definitionsOf(reader, register).indices)
  return reachableFrom(readers.flatMap(definitions), definitions, (index) => !loop.has(index))
}

/** Whether a poll's address is the same in each round: nothing that it is made of feeds back into itself. */
function hasFixedAddress(sass: SassFunction, loop: Set<number>, poll: number): boolean {
  const address = operandRoles(sass, poll)?.[accessesOf(sass.instructions[poll]!)[0]?.operand ?? -1]?.registers ?? []
  const readsOf = (index: number): readonly RegisterId[] => (index === poll ? address : effectsOf(sass, index).reads)
  return [...sourcesInLoop(sass, loop, readsOf, [poll])].every(
    (index) => index !== poll && !sourcesInLoop(sass, loop, readsOf, [index]).has(index),
  )
}

/** If an instruction is in a loop that reads one place until its value lets it out: the instruction that reads it. */
export function findPoll(sass: SassFunction, index: number): number | null {
  const loop = tightestLoop(sass, index)
  if (!loop) return null
  const exits = [...loop].filter(
    (at) => sass.instructions[at]!.opcode === 'EXIT' || nextInstructions(sass, at).some((next) => !loop.has(next)),
  )
  const deciders = sourcesInLoop(sass, loop, (at) => effectsOf(sass, at).reads, exits)
  return [...deciders].find((at) => isPoll(sass.instructions[at]!) && hasFixedAddress(sass, loop, at)) ?? null
}
