import { SURE } from '../../machine/executor/memory'
import type { Step } from '../../machine/executor/step'
import type { Warp } from '../../machine/executor/warp'
import type { World } from '../inputs/scenario'
import type { KernelPair } from '../kernel-pair'
import { eachPlace, transfersOf } from '../running/accesses'
import { compare, type Difference } from '../running/compare'
import { type Conduct, play, type Playing } from '../running/conduct'
import { OTHER_SCHEDULES } from '../running/schedules'
import { Races } from './races'
import { settledProgram } from './settled-program'

/** Why a difference is no error. */
export type Excuse = 'race' | 'bounds' | 'divergence' | 'unsure'

const APPROXIMATION_ERRORS = [1, -1]

/** Names where a difference shows: by its word in memory, or by the instruction that faults or traps. */
const placeOf = (difference: Difference): string =>
  `${difference.kind} ${difference.kind === 'value' ? difference.address : difference.inSass?.step.index}`

function leavesItsVariable(pair: KernelPair, step: Step, warp: Warp): boolean {
  const { block } = warp
  // Calls keep their parameters on the stack and, in a recursion, their callers' registers. No index leads to those.
  if (/^call|\.param\b/.test(pair.instructionAt(step.index).opcode)) return false
  let leaves = false
  for (const transfer of transfersOf(step))
    eachPlace(step, block, transfer, (lane, memory, address) => {
      if (!memory || memory === block.device.global) return
      const isShared = block.cluster.some((peer) => peer?.shared === memory)
      leaves ||= isShared
        ? !pair.isInShared(address, transfer.size)
        : !pair.isInLocal(address, transfer.size, warp, lane)
    })
  return leaves
}

/**
 * `bra.uni`, `bar.sync` and whatever is `.aligned` are promises that a warp stays together. Its lanes may come to a barrier
 * one group after another, so `waiting` keeps the barrier that some of each warp stand at.
 */
function breaksItsPromise(
  pair: KernelPair,
  step: Step,
  warp: Warp,
  waiting: Map<Warp, { index: number; lanes: number }>,
): boolean {
  const { index, executing, plan } = step
  const { opcode } = pair.instructionAt(index)
  if (/\.uni\b/.test(opcode)) return executing !== step.lanes
  // A warp is gathered first, where an instruction is more than one action.
  if (!/\.aligned\b|^bar\.(?!warp)/.test(opcode) || plan!.control?.kind === 'rejoin') return false
  if (plan!.control?.kind !== 'barrier') return executing !== warp.live
  const earlier = waiting.get(warp)
  const others = earlier && (warp.live & ~earlier.lanes) !== 0 ? earlier : { index, lanes: 0 }
  waiting.set(warp, { index, lanes: others.lanes | executing })
  return others.index !== index
}

/** Whether the PTX splits a warp where it promises not to. The SASS then often waits for ever for the lanes that are missing. */
export function splitsAWarp(pair: KernelPair, { launch, world, steps }: Conduct, { schedule }: Playing): boolean {
  const waiting = new Map<Warp, { index: number; lanes: number }>()
  let isSplit = false
  /** By warp, the lanes that have written memory while others of it stood at a barrier. */
  const busy = new Map<Warp, number>()
  function watch(step: Step, warp: Warp): void {
    const { control, action } = step.plan!
    isSplit ||= breaksItsPromise(pair, step, warp, waiting)
    if (!waiting.has(warp) || (warp.live & ~waiting.get(warp)!.lanes) === 0) busy.delete(warp)
    else if (action.effects.length > 0) busy.set(warp, (busy.get(warp) ?? 0) | step.executing)
    // Lanes may leave before a barrier, but these went round it and worked on.
    else isSplit ||= control?.kind === 'exit' && ((busy.get(warp) ?? 0) & step.executing) !== 0
  }
  play(launch, world, { mostSteps: steps, schedule, watch, isOver: () => isSplit })
  return isSplit
}

/** Finds out whether the PTX leaves the same in memory in other orders of its threads as in the run that is given. */
export function tryOtherOrders(ptx: Conduct, mostSteps: number): { isIndependent: boolean; steps: number } {
  let steps = 0
  const isIndependent = OTHER_SCHEDULES.every((schedule) => {
    const other = play(ptx.launch, ptx.world, { mostSteps, schedule, grace: 0 })
    steps += other.steps
    const isKept = (word: number): boolean => other.memory.read(word, 4) === ptx.memory.read(word, 4)
    const endsAlike = other.isWhole && !other.stray && !other.trap === !ptx.trap
    return endsAlike && [ptx, other].every(({ writes }) => writes.words().every(isKept))
  })
  return { isIndependent, steps }
}

/**
 * The first difference that is the compiler's fault, if there is one. The PTX must define the result: it has no race, keeps its promises, stays
 * within its variables, and does not depend on where they lie. The SASS must go wrong whatever its approximations give.
 * `playing` may have a schedule only if the PTX is independent of the order, and the SASS must then go wrong in every order.
 */
export function confirm(pair: KernelPair, ptx: Conduct, world: World, playing: Playing): Difference | Excuse {
  const { mostSteps, schedule } = playing
  const [races, waiting] = [new Races(schedule !== undefined), new Map<Warp, { index: number; lanes: number }>()]
  let [isOutOfBounds, isSplit] = [false, false]
  const moved = play(pair.ptxLaunch(world.shape, true), world, {
    mostSteps,
    schedule,
    isOver: () => isOutOfBounds || races.wasRead,
    watch(step, warp) {
      races.watch(step, warp)
      isOutOfBounds ||= leavesItsVariable(pair, step, warp)
      isSplit ||= breaksItsPromise(pair, step, warp, waiting)
    },
  })
  if (isOutOfBounds || moved.stray) return 'bounds'
  if (isSplit) return 'divergence'
  if (races.wasRead) return 'race'

  const launch = pair.sassLaunch(world.shape)
  const differencesWith = (error: number): Difference[] =>
    compare(ptx, play({ ...launch, program: settledProgram(launch.program, error) }, world, playing), true).differences
  let left = differencesWith(0)
  function keepThoseIn(others: () => Difference[]): void {
    const names = new Set(left.length > 0 ? others().map(placeOf) : [])
    left = left.filter((each) => names.has(placeOf(each)))
  }
  for (const error of APPROXIMATION_ERRORS) keepThoseIn(() => differencesWith(error))
  for (const other of schedule && ptx.hasAtomics ? OTHER_SCHEDULES : [])
    keepThoseIn(() => compare(ptx, play(launch, world, { ...playing, schedule: other }), false).differences)
  if (left.length === 0) return 'unsure'
  const isDefined = (each: Difference): boolean =>
    each.kind !== 'value' ||
    (moved.memory.read(each.address, each.size) >>> 0 === each.expected &&
      moved.memory.state === SURE &&
      !races.isContested(moved.memory, each.address - (each.address % 4)))
  return (moved.isWhole && left.find(isDefined)) || 'race'
}
