import { indexAtOffset } from '../../parsers/sass/instruction'
import { flowOf } from '../flow/flow'
import { effectsOf } from '../isa/effects'
import { isLoad, type MemoryUse } from '../isa/memory-uses'
import type { RegisterId } from '../isa/registers'
import { weakest } from '../model/claims'
import { type Address, effectiveAddress } from './addresses'
import { resultOf } from './execute'
import type { CodePoint } from './history'
import type { Replay } from './replay'
import { atMost, isTaken, type Known, type LaneSnapshot, type LaneValues, TRUE, truthOf } from './values'

const MOST_STEPS = 4000

export interface BadRound {
  /** How many times the lane had executed the instruction before. */
  round: number
  address: Address
}

export interface Search {
  access: MemoryUse
  /** Null if it cannot be told, which ends the search. */
  isBad: (address: Address) => boolean | null
  lastRound: number
}

/** Where a lane goes after an instruction, and how sure that is. `returns` is its stack of local calls. */
function nextIndex({ sass, index }: CodePoint, values: LaneValues, returns: number[]): Known | null {
  const { blocks, blockOf } = flowOf(sass).cfg
  const { last, transfer } = blocks[blockOf[index]!]!
  if (index < last || !transfer) return { ...TRUE, value: index + 1 }
  const instruction = sass.instructions[index]!
  const taken = isTaken(instruction, values)
  if (!taken?.value) return taken && { ...taken, value: index + 1 }
  if (transfer.kind === 'call') returns.push(index + 1)
  const target = instruction.targets?.length === 1 ? indexAtOffset(sass, instruction.targets[0]!) : undefined
  const value = transfer.kind === 'return' ? returns.pop() : target
  return value === undefined ? null : { ...taken, value }
}

interface Lane {
  focus: CodePoint
  /** Where the run starts. */
  values: LaneValues
  memory: LaneSnapshot['memory']
}

function runFrom(
  { focus, values: initial, memory }: Lane,
  start: Known,
  { access, isBad, lastRound }: Search,
): BadRound | null {
  const { sass } = focus
  const written = new Map<RegisterId, Known | null>()
  const values: LaneValues = {
    ...initial,
    register: (id) => (written.has(id) ? written.get(id)! : initial.register(id)),
  }
  const returns: number[] = []
  // It is no surer than any branch on the way.
  let next: Known | null = start
  for (let steps = 0, round = 0; next && steps < MOST_STEPS && round <= lastRound; steps++) {
    const { value: index, confidence }: Known = next
    const place: CodePoint = { sass, index }
    const instruction = sass.instructions[index]
    if (!instruction) return null
    const guard = truthOf(instruction.guard, values)
    if (index === focus.index && guard?.value !== 0) {
      const address = guard && effectiveAddress(place, access, values)
      const verdict = address && isBad(address)
      const sureness = verdict && weakest(confidence, guard.confidence, address.confidence)
      if (verdict !== false) return sureness ? { round, address: { ...address, confidence: sureness } } : null
      round++
    }
    next = atMost(confidence, nextIndex(place, values, returns))
    if (guard?.value === 0) continue

    // The kernel's own stores may have changed what it loaded.
    const trust = isLoad(instruction) && !instruction.modifiers.includes('CONSTANT') ? 'suspected' : 'derived'
    const { writes, mayWrite } = effectsOf(sass, place.index)
    const results = writes.map(
      (id) => guard && atMost(weakest(trust, guard.confidence), resultOf(place, id, values, memory)),
    )
    writes.forEach((id, at) => written.set(id, results[at]!))
    for (const id of mayWrite) written.set(id, null)
  }
  return null
}

/**
 * Runs a lane again, to the first time that the instruction in focus has a bad address: from the start of the loop
 * around it if that can be done, or else from the start of the kernel. Null if a value that decides it is unknown.
 */
export function firstBadRound(replay: Replay, search: Search): BadRound | null {
  const { items, focus } = replay.history
  const { sass } = items[focus]!.step!
  const loop = items.findIndex(({ repeatsFocus }) => repeatsFocus)
  const beforeLoop = items[loop - 1]?.step
  const lane = { focus: items[focus]!.step!, values: replay.before(loop), memory: replay.snapshot.memory }
  const loopStart = beforeLoop?.sass === sass ? nextIndex(beforeLoop, lane.values, []) : null
  const fromLoop = loopStart === null ? null : runFrom(lane, loopStart, search)
  return (
    fromLoop ??
    (sass.kind === 'kernel'
      ? runFrom({ ...lane, values: { ...lane.values, register: () => null } }, { ...TRUE, value: 0 }, search)
      : null)
  )
}
