import { WARP_SIZE } from '../../isa/abi'
import type { AddressSpace } from '../../isa/spaces'
import type { Access, ValueOf } from '../../isa/values/value'
import { lowestLane } from '../../isa/values/words'
import type { Block } from './block'
import { type Forwarded, type Memory, SURE, UNKNOWN, UNSURE } from './memory'
import { hasLane, lanesIn, SPREAD, UNIFORM, Vector } from './vector'

/** What a memory instruction needs to know of the warp that executes it. */
export interface Accessor {
  readonly block: Block
  /** The warp's number in its block. */
  readonly number: number
  readonly isTraced: boolean
  /** True if threads outside the run can write global memory, so that what an atomic or a volatile load gives is unknown. */
  readonly hasCompany: boolean
}

/** The lanes that carry an instruction out, and those that may. */
export interface Lanes {
  readonly executing: number
  readonly uncertain: number
}

/** A bulk copy has shared memory at one end, and no block has more of that than this. */
export const LARGEST_COPY = 256 << 10

const stateIn = (vector: Vector, lane: number): number =>
  hasLane(vector.unknown, lane) ? UNKNOWN : hasLane(vector.unsure, lane) ? UNSURE : SURE

function put(vector: Vector, lane: number, word: number, state: number): void {
  if (state === UNKNOWN) return
  vector.set(lane, word)
  vector.unknown &= ~vector.bitOf(lane)
  if (state === UNSURE) vector.unsure |= vector.bitOf(lane)
}

/** Finds a lane's memory, and leaves the place in `block.address`. Null if the address is unknown or misaligned, or leads nowhere. */
function locate(
  { block, number }: Accessor,
  space: AddressSpace,
  size: number,
  low: Vector,
  high: Vector,
  lane: number,
): Memory | null {
  if (hasLane(low.unknown | high.unknown, lane) || (low.get(lane) & (size - 1)) !== 0) return null
  return block.locate(space, number * WARP_SIZE + lane, low.get(lane), high.get(lane))
}

/**
 * Pages, buffers and the shared and local windows all start and end at multiples of this many bytes. So the addresses
 * within one aligned stretch of this size need to be looked up only once.
 */
export const STRETCH_SIZE = 256

/**
 * Returns a mask of the lowest lane in `lanes` and the lanes after it, for as long as their addresses lie in the same
 * stretch and have the same alignment. One lookup then serves them all, except in local memory, which is separate for
 * each lane.
 */
export function neighbours(low: Vector, high: Vector, lanes: number, size: number): number {
  if ((low.spread | high.spread) === UNIFORM) return lanes
  const compared = -STRETCH_SIZE | (size - 1)
  const [firstLow, firstHigh] = [low.get(lowestLane(lanes)), high.get(lowestLane(lanes))]
  let rest = lanes & (lanes - 1)
  for (; rest !== 0; rest &= rest - 1) {
    const lane = lowestLane(rest)
    if (((low.get(lane) ^ firstLow) & compared) !== 0 || high.get(lane) !== firstHigh) break
  }
  return lanes & ~rest
}

/** Whether threads outside the run decide what a volatile access finds. */
function isContested({ block, hasCompany }: Accessor, { isVolatile }: Access, memory: Memory): boolean {
  return (
    isVolatile === true && (memory === block.device.global ? hasCompany : memory === block.shared && !block.isWhole)
  )
}

/**
 * Gives the lanes that make an access, or may. The first three inputs are the two words of the address, and whether the
 * access is enabled.
 */
function accessingLanes(inputs: readonly Vector[], { executing, uncertain }: Lanes): number {
  const lanes = executing | uncertain
  return inputs[2]!.nonZero(lanes) | (lanes & inputs[2]!.unknown)
}

/**
 * Loads a word in each lane. If `forwarded` is given, it gets the store of this run that each lane's word came from.
 */
export function load(
  warp: Accessor,
  { access, byte, size }: ValueOf<'load'>,
  inputs: readonly Vector[],
  step: Lanes,
  forwarded: (Forwarded | undefined)[] | null,
): Vector {
  const { 0: low, 1: high } = inputs as [Vector, Vector]
  const isOwn = access.space === 'local' || access.space === 'generic' || forwarded !== null
  const lanes = accessingLanes(inputs, step) & ~(low.unknown | high.unknown)
  const result = Vector.unknown(isOwn ? SPREAD : low.spread | high.spread)
  for (let rest = result.spread ? lanes : lanes & -lanes, group = 0; rest !== 0; rest &= ~group) {
    const first = lowestLane(rest)
    const memory = locate(warp, access.space, access.size, low, high, first)
    group = warp.block.isLocal ? 1 << first : neighbours(low, high, rest, access.size)
    if (!memory || isContested(warp, access, memory)) continue
    const address = warp.block.address + byte
    memory.readLanes(address, size, low, group, result)
    for (let each = forwarded ? group : 0; each !== 0; each &= each - 1) {
      const found = memory.storeOf(address + low.get(lowestLane(each)) - low.get(first), size)
      if (found) forwarded![lowestLane(each)] = found
    }
  }
  result.unsure |= high.unsure & ~result.unknown
  return result
}

/** What a load finds in memory as it was given to the run, whatever the run has stored there. Null if that is unknown. */
export function contentsAt(
  warp: Accessor,
  { access, byte, size }: ValueOf<'load'>,
  inputs: readonly Vector[],
  lane: number,
): number | null {
  const memory = locate(warp, access.space, access.size, inputs[0]!, inputs[1]!, lane)
  if (!memory || isContested(warp, access, memory)) return null
  const { untouched } = memory
  const word = untouched.read(warp.block.address + byte, size)
  return untouched.state === UNKNOWN ? null : word >>> 0
}

/** Gives the lanes that may write at a known address. A lane that may write at an unknown one puts the whole space in doubt. */
function writers(warp: Accessor, space: AddressSpace, inputs: readonly Vector[], step: Lanes): number {
  const lanes = accessingLanes(inputs, step)
  const astray = lanes & (inputs[0]!.unknown | inputs[1]!.unknown)
  if (astray !== 0) warp.block.doubt(space, warp.number, astray)
  return lanes & ~astray
}

/** How sure it is that a lane writes at all, and at the address that the run has for it. */
function stateOfWrite(inputs: readonly Vector[], { uncertain }: Lanes, lane: number): number {
  if (hasLane(uncertain | inputs[2]!.unknown, lane)) return UNKNOWN
  return hasLane(inputs[0]!.unsure | inputs[1]!.unsure, lane) ? UNSURE : SURE
}

export function store(
  warp: Accessor,
  { access, byte, size }: ValueOf<'store'>,
  inputs: readonly Vector[],
  step: Lanes,
): Vector {
  const { 0: low, 1: high, 3: data } = inputs as [Vector, Vector, Vector, Vector]
  const doubtful = step.uncertain | inputs[2]!.unknown
  const unsure = low.unsure | high.unsure | data.unsure
  for (let rest = writers(warp, access.space, inputs, step), group = 0; rest !== 0; rest &= ~group) {
    const lane = lowestLane(rest)
    const memory = locate(warp, access.space, access.size, low, high, lane)
    group = warp.block.isLocal ? 1 << lane : neighbours(low, high, rest, access.size)
    if (!memory) continue
    const made = { data, size, address: low, doubtful, doubts: memory.doubts }
    memory.writeLanes(warp.block.address + byte, group, made, unsure, warp.isTraced)
  }
  return data
}

/** Carries an atomic out, and gives the words that the lanes found. Those are unsure, unless the launch says in what order the lanes go. */
export function update(
  warp: Accessor,
  { access, update }: ValueOf<'atomic'>,
  inputs: readonly Vector[],
  step: Lanes,
): Vector[] {
  const size = Math.min(access.size, 4)
  const found: Vector[] = []
  const cell: number[] = []
  const operands: number[] = []
  while (4 * found.length < access.size) found.push(Vector.unknown(SPREAD))
  const { laneOrder } = warp.block.device.launch
  for (let rest = writers(warp, access.space, inputs, step); rest !== 0;) {
    const lane = laneOrder === 'falling' ? 31 - Math.clz32(rest) : lowestLane(rest)
    rest &= ~(1 << lane)
    const memory = locate(warp, access.space, access.size, inputs[0]!, inputs[1]!, lane)
    if (!memory) continue
    const { address } = warp.block
    let state = isContested(warp, access, memory) ? UNKNOWN : stateOfWrite(inputs, step, lane)
    for (let nth = 0; nth < found.length; nth++) {
      cell[nth] = memory.read(address + 4 * nth, size)
      state &= memory.state
    }
    for (let nth = 0; nth < found.length; nth++) put(found[nth]!, lane, cell[nth]!, laneOrder ? state : state & UNSURE)
    for (let nth = 3; nth < inputs.length; nth++) {
      state &= stateIn(inputs[nth]!, lane)
      operands[nth - 3] = inputs[nth]!.get(lane)
    }
    update(cell, operands)
    for (let nth = 0; nth < found.length; nth++) memory.write(address + 4 * nth, size, cell[nth]!, state)
  }
  return found
}

export function copy(warp: Accessor, { to, from }: ValueOf<'copy'>, inputs: readonly Vector[], step: Lanes): void {
  const [low, high, , bytes, sourceLow, sourceHigh] = inputs as [Vector, Vector, Vector, Vector, Vector, Vector]
  const { block } = warp
  for (const lane of lanesIn(writers(warp, to, inputs, step))) {
    const memory = locate(warp, to, 4, low, high, lane)
    const [start, size] = [block.address, bytes.valueIn(lane) ?? Infinity]
    const origin = from && locate(warp, from, 4, sourceLow, sourceHigh, lane)
    const state = stateOfWrite(inputs, step, lane) & stateIn(sourceLow, lane)
    if (size > LARGEST_COPY) memory?.doubt()
    else if (!origin) memory?.forget(start, size)
    else
      for (let byte = 0, first = block.address; memory && byte < size; byte += 4) {
        const word = origin.read(first + byte, 4)
        memory.write(start + byte, 4, word, origin.state & state)
      }
  }
}
