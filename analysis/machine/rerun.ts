import { indexAtOffset } from '../../parsers/sass/instruction'
import { flowOf } from '../flow/flow'
import type { MemoryAccess } from '../isa/accesses'
import { effectsOf } from '../isa/effects'
import type { RegisterId } from '../isa/registers'
import { type Address, effectiveAddress } from './addresses'
import { isPlainLoad, isTaken, resultOf, truthOf } from './execute'
import type { Place } from './history'
import type { Replay } from './replay'
import { atMost, type Known, type LaneSnapshot, type LaneValues } from './values'

const MOST_STEPS = 4000

export interface BadRound {
  /** How many times the lane had executed the instruction before. */
  round: number
  address: Address
}

export interface Search {
  access: MemoryAccess
  /** Null if it cannot be told, which ends the search. */
  isBad: (address: Address) => boolean | null
  lastRound: number
}

/** Where a lane goes after an instruction; null where that is unknown. `returns` is its stack of local calls. */
function nextIndex({ sass, index }: Place, values: LaneValues, returns: number[]): number | null {
  const { blocks, blockOf } = flowOf(sass).cfg
  const { last, transfer } = blocks[blockOf[index]!]!
  if (index < last || !transfer) return index + 1
  const instruction = sass.instructions[index]!
  const taken = isTaken(instruction, values)
  if (!taken) return taken === false ? index + 1 : null
  if (transfer.kind === 'return') return returns.pop() ?? null
  if (transfer.kind === 'call') returns.push(index + 1)
  return instruction.targets?.length === 1 ? indexAtOffset(sass, instruction.targets[0]!) : null
}

interface Lane {
  focus: Place
  /** Where the run starts. */
  values: LaneValues
  memory: LaneSnapshot['memory']
}

function runFrom(
  { focus, values: initial, memory }: Lane,
  start: number,
  { access, isBad, lastRound }: Search,
): BadRound | null {
  const { sass } = focus
  const written = new Map<RegisterId, Known | null>()
  const values: LaneValues = {
    ...initial,
    register: (id) => (written.has(id) ? written.get(id)! : initial.register(id)),
  }
  const returns: number[] = []
  let index: number | null = start
  for (let steps = 0, round = 0; index !== null && steps < MOST_STEPS && round <= lastRound; steps++) {
    const place: Place = { sass, index }
    const instruction = sass.instructions[index]
    if (!instruction) return null
    const guard = truthOf(instruction.guard, values)
    if (index === focus.index && guard?.value !== 0) {
      const address = guard && effectiveAddress(place, access, values)
      const verdict = address && isBad(address)
      if (verdict !== false) return verdict ? { round, address } : null
      round++
    }
    index = nextIndex(place, values, returns)
    if (guard?.value === 0) continue

    // The kernel's own stores may have changed what it loaded.
    const trust = isPlainLoad(instruction) && !instruction.modifiers.includes('CONSTANT') ? 'suspected' : 'derived'
    const { writes, mayWrite } = effectsOf(sass, place.index)
    const results = writes.map((id) => guard && atMost(trust, resultOf(place, id, values, memory)))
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
  const { items, focus } = replay.trace
  const { sass } = items[focus]!.step!
  const loop = items.findIndex(({ repeatsFocus }) => repeatsFocus)
  const beforeLoop = items[loop - 1]?.step
  const lane = { focus: items[focus]!.step!, values: replay.before(loop), memory: replay.snapshot.memory }
  const loopStart = beforeLoop?.sass === sass ? nextIndex(beforeLoop, lane.values, []) : null
  const fromLoop = loopStart === null ? null : runFrom(lane, loopStart, search)
  return (
    fromLoop ??
    (sass.kind === 'kernel' ? runFrom({ ...lane, values: { ...lane.values, register: () => null } }, 0, search) : null)
  )
}
