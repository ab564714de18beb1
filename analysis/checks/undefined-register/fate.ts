import { lazy } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { postDominance } from '../../flow/post-dominance'
import { ALWAYS, guardOf } from '../../isa/conditions'
import { effectTableOf } from '../../isa/effect-table'
import { isCopy } from '../../isa/idioms'
import { fileOf } from '../../isa/registers'
import type { Read } from './read'
import { reloadsOf } from './spills'
import { passOn, type Unset, WHOLE } from './unset-value'

/**
 * What becomes of an undefined value. `decides`: it determines an address, a branch or a stored result. `may-decide`:
 * it does so only on a path or in a lane that may not occur. `saved`: it is stored on the stack. `computed`: it feeds a
 * computation whose result is unused. `dropped`: it has no effect.
 */
export type Fate = 'decides' | 'may-decide' | 'saved' | 'computed' | 'dropped'

export interface Outcome {
  fate: Fate
  /** The index of the instruction at which the value takes effect. */
  effect: number | null
}

const GRAVEST_FIRST: Fate[] = ['decides', 'may-decide', 'saved', 'computed', 'dropped']
/** These limits bound the time, because each step searches the function. */
const MOST_STEPS_PER_READ = 200
const MOST_STEPS = 4000

/**
 * Whether a read is an unguarded copy of a general register. On a path where a variable has no value, a compiler may
 * copy any register into it, so such a copy proves no bug once paths join.
 */
function isPlainCopy(fn: SassFunction, { index, register }: Read): boolean {
  const instruction = fn.instructions[index]!
  return isCopy(instruction) && guardOf(instruction) === ALWAYS && fileOf(register) === 'R'
}

/**
 * Returns a function that follows an undefined value forwards from where it is read. `isWhole` is false if code that is
 * not visible here, such as a caller, may go on to use the value.
 */
export function fateFinder(fn: SassFunction, isWhole: boolean): (read: Read) => Outcome {
  const flow = flowOf(fn)
  const { lost } = effectTableOf(fn)
  const { blockOf, routines } = flow.cfg
  const postDominates = lazy(() => postDominance(flow.cfg))
  let steps = 0

  const isGuarded = (index: number): boolean => guardOf(fn.instructions[index]!) !== ALWAYS

  /**
   * Whether `from` is in a local function with several call sites, and `to` is outside it. The flow graph returns to
   * every call site, but only one of them may have passed in the undefined value.
   */
  const leavesSharedRoutine = (from: number, to: number): boolean =>
    [...routines.values()].some(
      ({ calls, body }) => calls.length > 1 && body.has(blockOf[from]!) && !body.has(blockOf[to]!),
    )

  /** Whether a reader certainly gets the value from `writer`, even if other definitions reach it too. */
  function mustArrive(writer: number, { index, register, form }: Unset, carriers: ReadonlySet<number>): boolean {
    if (leavesSharedRoutine(writer, index)) return false
    const others = flow
      .definitionsOf(index, register)
      .indices.filter((other) => other !== writer && !carriers.has(other))
    if (others.length === 0) return true
    // Do not report these undefined bits if a predicated write also reaches the read. That write may overwrite them in
    // every lane that uses the register.
    if (form === 'leftover' && others.some(isGuarded)) return false
    return !isGuarded(index) && postDominates()(blockOf[index]!, blockOf[writer]!)
  }

  /**
   * Follows the value from one read. `carriers` are the instructions that are known to pass the value on, and this adds
   * those that it finds.
   */
  function follow(start: Read, carriers: Set<number>): Outcome {
    let worst: Outcome = { fate: 'dropped', effect: null }
    const meet = (fate: Fate, effect: number | null): void => {
      if (GRAVEST_FIRST.indexOf(fate) < GRAVEST_FIRST.indexOf(worst.fate)) worst = { fate, effect }
    }
    const pending: (Unset & { isReloaded?: boolean })[] = [
      { ...start, bits: WHOLE, form: 'moved', known: ALWAYS, isSure: true, wasSelected: false },
    ]
    const seen = new Set<string>()
    const mayStandForNothing = isPlainCopy(fn, start)
    const lastStep = Math.min(steps + MOST_STEPS_PER_READ, MOST_STEPS)
    for (const value of pending) {
      const { index, form } = value
      const isSure = value.isSure && !(value.wasSelected && blockOf[index] !== blockOf[start.index])
      const passed = value.isReloaded ? [{ ...value, isReloaded: false }] : passOn(fn, value)
      if (passed === 'decides' && isSure) return { fate: 'decides', effect: index }
      if (passed === 'decides' && form !== 'leftover') meet('may-decide', index)
      if (passed === 'saved') meet('saved', index)
      if (passed === 'saved' && steps++ < lastStep)
        for (const reload of reloadsOf(fn, value))
          pending.push({ ...value, ...reload, known: ALWAYS, isSure, isReloaded: true })
      if (typeof passed === 'string') continue

      for (const result of passed) {
        const staysSure = isSure && result.isSure
        const key = `${index} ${result.register} ${result.bits} ${result.form} ${result.known} ${staysSure}`
        if (seen.has(key)) continue
        seen.add(key)
        carriers.add(index)
        const isComputed = result.form === 'computed'
        if (isComputed && !result.wasSelected) meet('computed', null)
        if (steps >= lastStep || (isComputed && !isWhole)) {
          if (isComputed && staysSure && !result.wasSelected) return { fate: 'decides', effect: null }
          continue
        }
        steps++
        const needsProof = result.form === 'leftover' || (mayStandForNothing && !isComputed)
        const known = result.known & ~lost[index]!
        for (const [use, there] of flow.usesUnder(index, result.register, known)) {
          const next = { ...result, index: use, known: there }
          pending.push({ ...next, isSure: staysSure && (!needsProof || mustArrive(index, next, carriers)) })
        }
      }
    }
    return worst
  }

  return (start) => {
    const carriers = new Set<number>()
    const first = follow(start, carriers)
    // In a loop, another definition that merges with the value may turn out to be derived from it. A second pass, which
    // knows the carriers, can then prove more.
    return first.fate === 'may-decide' ? follow(start, carriers) : first
  }
}
