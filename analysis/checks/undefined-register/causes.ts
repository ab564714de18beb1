import { groupBy, remember } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { lastAtOrBefore } from '../../../parsers/sorted'
import { flowOf } from '../../flow/flow'
import { STACK_POINTER } from '../../isa/abi'
import { effectsOf } from '../../isa/effects'
import { fileOf, REGISTER_COUNT, type RegisterId } from '../../isa/registers'
import type { Read } from './read'

/** How many of the dead writes before a read are considered. */
const LOOK_BACK = 32

/**
 * Groups reads of undefined registers, so that one bug gives one finding. Two reads go into the same group if they are
 * of the same register, or are made by the same instruction.
 */
export function groupByCause<T extends Read>(reads: readonly T[]): T[][] {
  if (reads.length === 0) return []
  const leader = Array.from({ length: REGISTER_COUNT }, (_, id) => id)
  const leaderOf = (id: RegisterId): RegisterId => (leader[id] === id ? id : (leader[id] = leaderOf(leader[id]!)))
  const firstAt = new Map<number, RegisterId>()
  for (const { index, register } of reads)
    leader[leaderOf(register)] = leaderOf(remember(firstAt, index, () => register))

  const inOrder = [...reads].sort((a, b) => a.index - b.index)
  return groupBy(inOrder, ({ register }) => leaderOf(register))
}

export interface Write {
  index: number
  register: RegisterId
}

/** Finds dead writes: those of instructions none of whose results is ever read. */
export function findWastedWrites(fn: SassFunction): Write[] {
  const unread = flowOf(fn).liveness().unreadWrites()
  const counts = new Map<number, number>()
  for (const { index } of unread) counts.set(index, (counts.get(index) ?? 0) + 1)
  return unread.filter(({ index }) => counts.get(index) === effectsOf(fn, index).writes.length)
}

/**
 * Guesses which registers were meant instead of the undefined ones. It takes the nearest dead writes that reach the
 * first read, at most one for each undefined register.
 */
export function probablyMeant(fn: SassFunction, wasted: readonly Write[], reads: readonly Read[]): Write[] {
  const at = reads[0]!.index
  const wanted = new Set(reads.map(({ register }) => register))
  const files = new Set([...wanted].map(fileOf))
  const end = lastAtOrBefore(wasted, at - 1, ({ index }) => index) + 1
  return wasted
    .slice(Math.max(end - LOOK_BACK, 0), end)
    .filter(({ register }) => files.has(fileOf(register)) && register !== STACK_POINTER)
    .filter(({ index, register }) => flowOf(fn).definitionsOf(at, register).indices.includes(index))
    .slice(-wanted.size)
    .sort((a, b) => a.register - b.register)
}
