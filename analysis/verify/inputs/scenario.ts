import { Slab } from '../../../parsers/bytes/slab'
import { remember } from '../../../parsers/lazy'
import { type AddressSpace, overlapOf } from '../../machine/address-space'
import { type LaunchShape, pointIn, volumeOf } from '../../machine/launch'
import type { Dim3 } from '../../model/faults'
import type { KernelPair } from '../kernel-pair'
import { isMapped, placeOf, pointerTo, VARIABLES_BUFFER } from './buffers'
import { type Filling, FILLINGS, mix, pick } from './data'

/** One generated launch, with all the memory that it can find. */
export interface Scenario {
  seed: number
  grid: Dim3
  block: Dim3
  cluster: Dim3
  parameters: Uint8Array
  /** Each buffer is filled with one of these. */
  fillings: readonly Filling[]
  /** These buffers hold zeros instead, as locks and counters do. */
  zeroed: ReadonlySet<number>
  constants: readonly number[]
  polls: boolean
  /** By address, the words that were chosen and not generated. */
  cells: ReadonlyMap<number, number>
}

/** What both sides are run on. */
export interface World {
  shape: LaunchShape
  space: AddressSpace
  /** The first block of each cluster that is run. */
  blocks: Dim3[]
  /** True if warps may wait for each other by reading memory again and again. */
  polls?: boolean
  /** If it is given, only this warp of each is run. */
  onlyWarp?: number
  /** Whether a program may use a global address. */
  isMapped(address: number): boolean
}

/** A kernel can take the address of its parameters. Their bank lies below the module's variables. */
const BANK_ADDRESS = BigInt(pointerTo(VARIABLES_BUFFER) - (1 << 16))

const slab = new Slab()

function generated({ seed, fillings, zeroed, constants, cells }: Scenario, start: number, length: number): Uint8Array {
  const first = start - (start & 3)
  const { buffer, offset } = placeOf(first)
  const own = mix(seed, buffer) | 0
  const generate = FILLINGS[zeroed.has(buffer) ? 'zeros' : pick(fillings, own)]
  const count = Math.ceil((start - first + length) / 4)
  const used = slab.take(count)
  const { words, bytes } = slab
  for (let nth = 0, place = (offset / 4) | 0; nth < count; nth++, place++)
    words[used + nth] = generate(mix(own, place) | 0, (place & 1) === 1, constants) | 0
  cells.forEach((word, address) => {
    if (address >= first && address < start + length) words[used + (address - first) / 4] = word
  })
  return bytes.subarray(4 * used + (start - first), 4 * used + (start - first) + length)
}

export function worldOf(scenario: Scenario, { globals, parametersOffset }: KernelPair): World {
  const { grid, block, cluster, parameters } = scenario
  const made = new Map<number, Uint8Array>()
  const clusters = grid.map((size, axis) => size / cluster[axis]!) as Dim3
  return {
    shape: { grid, block, cluster, parameters, bankAddress: BANK_ADDRESS },
    space: {
      contents(start, length) {
        const address = Number(start)
        if (made.get(address)?.length !== length) made.delete(address)
        const bytes = remember(made, address, () => generated(scenario, address, length))
        const given =
          placeOf(address).buffer === VARIABLES_BUFFER
            ? [...globals, { start: BANK_ADDRESS + BigInt(parametersOffset), bytes: parameters }]
            : []
        return [
          { offset: 0, bytes },
          ...given.flatMap((each) => (each.bytes ? overlapOf(each.start, each.bytes, start, length) : [])),
        ]
      },
      mayHaveChanged: false,
      ownerOf: () => ({ kind: 'unknown' }),
    },
    blocks: Array.from(
      { length: volumeOf(clusters) },
      (_, nth) => pointIn(clusters, nth).map((each, axis) => each * cluster[axis]!) as Dim3,
    ),
    polls: scenario.polls,
    isMapped,
  }
}
