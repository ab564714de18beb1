import { remember } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { Access, Value, ValueOf } from '../../isa/values/value'
import { lowestLane } from '../../isa/values/words'
import { LARGEST_COPY, neighbours } from '../../machine/executor/accesses'
import type { Block } from '../../machine/executor/block'
import type { Memory } from '../../machine/executor/memory'
import type { Plan, Step } from '../../machine/executor/step'
import { hasLane, lanesIn } from '../../machine/executor/vector'

/** One load, store or atomic of an instruction. A bulk copy to global memory counts as a store. */
export interface Transfer {
  kind: 'load' | 'store' | 'atomic'
  value: Value
  access: Access
  /** The offset of this transfer's first byte from the start of the access. */
  byte: number
  size: number
  /** The positions in the plan of both words of the address, of `enabled`, and of what is stored or how much is copied. */
  inputs: readonly number[]
}

/** One thread's part in one execution of an instruction. */
export interface Deed {
  step: Step
  lane: number
}

export interface Transferred extends Deed {
  transfer: Transfer
}

/** Gives an instruction's loads, stores and atomics. */
export function transfersIn({ nodes }: Plan): Transfer[] {
  const found: Transfer[] = []
  for (const { value, inputs } of nodes) {
    if (value.kind !== 'load' && value.kind !== 'store' && value.kind !== 'atomic') continue
    const [byte, size] = value.kind === 'atomic' ? [0, value.access.size] : [value.byte, value.size]
    found.push({ kind: value.kind, value, access: value.access, byte, size, inputs })
  }
  return found
}

const transfers = new WeakMap<Plan, Transfer[]>()

export const isCopyOut = (value: Value): value is ValueOf<'copy'> => value.kind === 'copy' && value.to !== 'shared'

/** None unless all lanes copy the same number of bytes, and surely so. */
function copiedOut({ plan, vectors, executing }: Step, value: ValueOf<'copy'>): Transfer[] {
  const { inputs } = plan!.nodes[plan!.values.indexOf(value)]!
  const bytes = vectors[inputs[3]!]
  const sizes = new Set(lanesIn(executing).map((lane) => bytes!.get(lane) >>> 0))
  const [size = Infinity] = sizes
  if (sizes.size > 1 || size > LARGEST_COPY || bytes!.open & executing) return []
  const [low, high, enabled] = value.inputs as [Value, Value, Value]
  const access: Access = { space: value.to, direction: 'write', size: 4, low, high, enabled }
  return [{ kind: 'store', value, access, byte: 0, size, inputs }]
}

export function transfersOf(step: Step): Transfer[] {
  const planned = remember(transfers, step.plan!, transfersIn)
  const copy = step.plan!.action.effects.find(isCopyOut)
  return copy ? [...planned, ...copiedOut(step, copy)] : planned
}

/** The lanes that make a transfer, or may. */
export function lanesOf({ vectors, executing, uncertain }: Step, { inputs }: Transfer): number {
  const enabled = vectors[inputs[2]!]!
  return (executing | uncertain) & (enabled.nonZero() | enabled.unknown)
}

/**
 * Calls `visit` once for each group of lanes whose addresses lie close together (see `neighbours`), with the address of
 * the group's lowest lane. Lanes with an unknown address are left out. `memory` is null if the addresses are misaligned
 * or invalid.
 */
export function eachStretch(
  step: Step,
  block: Block,
  transfer: Transfer,
  visit: (lanes: number, memory: Memory | null, address: number) => void,
): void {
  const { access, byte, inputs } = transfer
  const [low, high] = [step.vectors[inputs[0]!]!, step.vectors[inputs[1]!]!]
  for (let rest = lanesOf(step, transfer) & ~(low.unknown | high.unknown), group = 0; rest !== 0; rest &= ~group) {
    const lane = lowestLane(rest)
    const memory = block.locate(access.space, step.warp.number * WARP_SIZE + lane, low.get(lane), high.get(lane))
    group = neighbours(low, high, rest, access.size)
    visit(group, (low.get(lane) & (access.size - 1)) === 0 ? memory : null, block.address + byte)
  }
}

/** Visits each lane whose address is known. `memory` is null if that is misaligned or leads nowhere. */
export function eachPlace(
  step: Step,
  block: Block,
  transfer: Transfer,
  visit: (lane: number, memory: Memory | null, address: number) => void,
): void {
  const { access, byte, inputs } = transfer
  const [low, high] = [step.vectors[inputs[0]!]!, step.vectors[inputs[1]!]!]
  for (let rest = lanesOf(step, transfer); rest !== 0; rest &= rest - 1) {
    const lane = lowestLane(rest)
    if (hasLane(low.unknown | high.unknown, lane)) continue
    const memory = block.locate(access.space, step.warp.number * WARP_SIZE + lane, low.get(lane), high.get(lane))
    visit(lane, (low.get(lane) & (access.size - 1)) === 0 ? memory : null, block.address + byte)
  }
}
