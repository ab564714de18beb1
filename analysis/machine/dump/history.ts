import type { Instruction, Pattern, SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { nextInstructions, type Waypoint, waypointsTo } from '../../flow/paths'
import { reachableFrom } from '../../flow/solver'
import type { CodePoint } from '../../isa/address-terms'
import { effectTableOf } from '../../isa/effect-table'
import { effectsOf } from '../../isa/effects'
import { memoryUsesOf, spacesChangedBy } from '../../isa/memory-uses'
import { controlOf } from '../../isa/opcodes'
import { ALL_REGISTERS, type RegisterId, RegisterSet } from '../../isa/registers'
import type { AddressSpace } from '../../isa/spaces'

/** An instruction where a lane is or was. `entry` is the index at which its routine starts. */
export interface Activation extends CodePoint {
  entry: number
}

/** Code that a lane passed in an unknown way, of which only the possible effects are known. */
export interface Stretch {
  step: null
  /** The registers that the code may have changed. */
  changes: readonly RegisterId[]
  /** The memory that may differ afterwards: the code stores there, or waits for others who may have. */
  disturbs: readonly AddressSpace[]
  /** Whether the stretch can hold earlier executions of the instruction that the history is about. */
  repeatsFocus: boolean
}

/** Either one instruction that certainly ran, or a stretch. */
export type HistoryItem = { step: CodePoint; repeatsFocus: false } | Stretch

/** What one lane is known to have run, from as early as can be told to where it stopped. */
export interface History {
  items: HistoryItem[]
  /** The position of the instruction that the history is about, at its last execution. */
  focus: number
  /** The position at which the lane stopped. */
  end: number
}

const ANYTHING: Stretch = { step: null, changes: ALL_REGISTERS, disturbs: ['generic'], repeatsFocus: false }

const stepItem = (step: CodePoint): HistoryItem => ({ step, repeatsFocus: false })

/** What some instructions may change, in whatever order they run. A call counts with all that its callee can change. */
export function stretchItem(sass: SassFunction, indices: Iterable<number>, focus: number | null): Stretch {
  const { registers, firstRead, firstWrite, mayWrite } = effectTableOf(sass)
  const { blocks, blockOf, routines } = flowOf(sass).cfg
  const [changes, byPattern] = [new RegisterSet(), new Map<Pattern, Instruction>()]
  let repeatsFocus = false
  for (const index of indices) {
    const { last, transfer, targets } = blocks[blockOf[index]!]!
    const isCall = index === last && transfer?.kind === 'call'
    if (isCall) for (const target of targets) changes.addEach(routines.get(target)?.writes.members() ?? ALL_REGISTERS)
    else changes.addSome(registers, firstWrite[index]!, firstRead[index + 1]!)
    if (!isCall) changes.addEach(mayWrite[index]!)
    byPattern.set(sass.instructions[index]!.pattern, sass.instructions[index]!)
    repeatsFocus ||= index === focus
  }
  const disturbs = [...new Set([...byPattern.values()].flatMap(spacesChangedBy))]
  return { step: null, changes: changes.members(), disturbs, repeatsFocus }
}

/** Lists what ran before the instruction of the last waypoint. */
function itemsUpTo(sass: SassFunction, waypoints: Waypoint[], focus: number | null): HistoryItem[] {
  const { complete, blocks, blockOf } = flowOf(sass).cfg
  return waypoints.flatMap(({ index, between }, at) => {
    // With edges missing from the graph, any block may have been entered from anywhere.
    const isOpen = !complete && blocks[blockOf[index]!]!.first === index
    const stretch = isOpen ? [ANYTHING] : between.length > 0 ? [stretchItem(sass, between, focus)] : []
    return at < waypoints.length - 1 ? [...stretch, stepItem({ sass, index })] : stretch
  })
}

function itemsFromEntry({ sass, index, entry }: Activation, focus: number | null): HistoryItem[] {
  const waypoints = waypointsTo(sass, [entry], index)
  return waypoints ? itemsUpTo(sass, waypoints, focus) : [ANYTHING]
}

/** Lists what ran between the last execution of `from` and the stop. Null if the stop cannot follow `from`. */
function itemsAfter(from: Activation, stop: Activation): HistoryItem[] | null {
  const { sass, index } = from
  if (stop.sass !== sass) return [ANYTHING]
  if (stop.entry === from.entry) {
    const waypoints = waypointsTo(sass, nextInstructions(sass, index), stop.index, index)
    if (waypoints) return itemsUpTo(sass, waypoints, null)
  }
  // The lane has entered or left a local function since it executed `from`.
  const { blocks, blockOf } = flowOf(sass).cfg
  const across = (at: number): number[] => {
    const block = blocks[blockOf[at]!]!
    return at < block.last ? [at + 1] : block.successors.map((id) => blocks[id]!.first)
  }
  const later = reachableFrom(across(index), across)
  return later.has(stop.index) ? [stretchItem(sass, later, null)] : null
}

/** The history of a lane that stands on `focus`, and has not carried it out. `callers` are the calls that led there, innermost first. */
export function historyUpTo(focus: Activation, callers: readonly Activation[]): History {
  const before = [...callers].reverse().flatMap((call) => itemsFromEntry(call, null))
  const earlier = before.concat(itemsFromEntry(focus, focus.index))
  return { items: [...earlier, stepItem(focus)], focus: earlier.length, end: earlier.length }
}

/** The history of a lane that executed `focus` and stands at `stop`. Null if no lane can have done that. */
export function historyAround(focus: Activation, callers: readonly Activation[], stop: Activation): History | null {
  const history = historyUpTo(focus, callers)
  const after = itemsAfter(focus, stop)
  if (after) return { ...history, items: history.items.concat(after), end: history.items.length + after.length }
  return stop.sass === focus.sass && stop.index === focus.index ? history : null
}

/**
 * Whether the lane may have executed a faulting instruction again before it stopped. A warp runs on after a fault,
 * but it cannot use the result of a global load that failed. A generic load was a global one if `isUnmapped` says that
 * its address was not mapped.
 */
export function mayHaveRepeated(faulting: Activation, stop: Activation, isUnmapped: boolean): boolean {
  const { sass, index, entry } = faulting
  const step = (at: number): number[] => nextInstructions(sass, at)
  const results = memoryUsesOf(sass.instructions[index]!).some(
    ({ space }) => space === 'global' || (space === 'generic' && isUnmapped),
  )
    ? effectsOf(sass, index).writes
    : []
  const needsResult = (at: number): boolean =>
    sass.instructions[at]!.guard === null && effectsOf(sass, at).reads.some((register) => results.includes(register))

  const beforeUse = reachableFrom(step(index), (at) => (needsResult(at) ? [] : step(at)))
  const stoppedBeforeUse = stop.sass === sass && beforeUse.has(stop.index)
  const later = stoppedBeforeUse ? beforeUse : reachableFrom(step(index), step)
  if (later.has(index)) return true

  const isCalled = entry !== 0 || sass.kind !== 'kernel'
  const canReturn = [...later].some((at) => controlOf(sass.instructions[at]!) === 'return')
  // A lane could also have come back through a return and another call. That is not assumed if the stop lies just
  // ahead.
  return isCalled && canReturn && !(stop.sass === sass && later.has(stop.index))
}
