import { indexAtOffset } from '../../parsers/sass/instruction'
import { flowOf } from '../flow/flow'
import type { RegisterId } from '../semantics/registers'
import { type Address, effectiveAddress } from './effective-address'
import { isPlainLoad, isTaken, resultOf, truthOf } from './execute'
import type { MemoryAccess } from './memory-access'
import type { Replay } from './replay'
import { changesOf, type Place } from './trace'
import { atMost, type Known, type LaneValues } from './values'

const MOST_STEPS = 4000

export interface BadRound {
  /** How many times the lane had executed the instruction before. */
  round: number
  address: Address
}

/** Where a lane goes after an instruction. Null where that is unknown, and where it leaves the routine. */
function nextIndex({ sass, index }: Place, values: LaneValues): number | null {
  const { blocks, blockOf } = flowOf(sass).cfg
  const { last, transfer } = blocks[blockOf[index]!]!
  if (index < last || !transfer || transfer.kind === 'call') return index + 1
  const instruction = sass.instructions[index]!
  const taken = isTaken(instruction, values)
  if (taken === false) return index + 1
  return taken && instruction.targets?.length === 1 ? indexAtOffset(sass, instruction.targets[0]!) : null
}

/**
 * Runs a lane's loop again from its start, to the first round in which the instruction in focus has a bad address.
 * Null if there is none, or if a value that decides it is unknown.
 */
export function firstBadRound(
  replay: Replay,
  access: MemoryAccess,
  isBad: (address: Address) => boolean | null,
): BadRound | null {
  const { items, focus } = replay.trace
  const focused = items[focus]!.step!
  const loop = items.findIndex(({ repeatsFocus }) => repeatsFocus)
  const start = items[loop - 1]?.step
  if (!start) return null

  const initial = replay.before(loop)
  const written = new Map<RegisterId, Known | null>()
  const values: LaneValues = {
    ...initial,
    register: (id) => (written.has(id) ? written.get(id)! : initial.register(id)),
  }
  let index = nextIndex(start, values)
  for (let steps = 0, round = 0; index !== null && steps < MOST_STEPS; steps++) {
    const place = { sass: focused.sass, index }
    const instruction = place.sass.instructions[index]
    if (!instruction) return null
    const guard = truthOf(instruction.guard, values)
    if (index === focused.index && guard?.value !== 0) {
      const address = guard && effectiveAddress(place, access, values)
      const verdict = address && isBad(address)
      if (verdict !== false) return verdict ? { round, address } : null
      round++
    }
    index = nextIndex(place, values)
    if (guard?.value === 0) continue
    // The loop's own stores may have changed what it loaded.
    const trust = isPlainLoad(instruction) && !instruction.modifiers.includes('CONSTANT') ? 'suspected' : 'derived'
    const results = changesOf(place).map(
      (id) => [id, guard && atMost(trust, resultOf(place, id, values, replay.snapshot.memory))] as const,
    )
    for (const [id, known] of results) written.set(id, known)
  }
  return null
}
