import { lazy } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { Program } from '../../isa/action'
import { isPredicate, REGISTER_COUNT, type RegisterId } from '../../isa/registers'
import type { Contents } from '../../machine/address-space'
import type { OnChipContents } from '../../machine/executor/block'
import { Vector } from '../../machine/executor/vector'
import { mix } from './data'

// On a GPU, registers and on-chip memory start with whatever an earlier kernel left there. Sound code never depends on that.

/** Zero is the commonest leftover, and wrong code that would hang on noise often runs to a wrong result on it. */
const leavesZeros = (seed: number): boolean => mix(seed, -1) % 5 === 0

export function leftInRegister(program: Program, seed: number, id: RegisterId): Vector | null {
  if (id >= REGISTER_COUNT) return null
  if (leavesZeros(seed)) return Vector.of(0)
  const wordIn = (lane: number): number => mix(seed, id * WARP_SIZE + lane) & (isPredicate(id) ? 1 : -1)
  return program.isUniform(id) ? Vector.of(wordIn(0)) : Vector.from(wordIn)
}

/** The driver keeps words of its own at the start of shared memory, so those stay unknown. */
const RESERVED_SHARED = 1024
const NOISE_BYTES = 1 << 14
const noise = lazy(() => new Uint8Array(Int32Array.from({ length: NOISE_BYTES / 2 }, (_, nth) => mix(0, nth)).buffer))

export function leftOnChip(seed: number): OnChipContents {
  const contents: Contents = (start, length) => {
    const first = mix(seed, Number(start)) % NOISE_BYTES
    return [{ offset: 0, bytes: leavesZeros(seed) ? new Uint8Array(length) : noise().subarray(first, first + length) }]
  }
  const shared: Contents = (start, length) => (start < RESERVED_SHARED ? [] : contents(start, length))
  return { isSure: true, shared: () => shared, local: () => contents }
}
