import { hex } from '../../../parsers/bytes/hex'
import type { Cubin } from '../../../parsers/cubin/cubin'
import { magnitude } from '../../../parsers/sorted'
import type { Extent } from '../../../parsers/cuda-core/memory'
import { MAPPING_GRAIN } from '../../explain/cuda/fault/outliers'
import { liesInMemory } from '../../model/causes'
import type { Fault } from '../../model/faults'
import type { LaunchPlan } from '../../model/reproducer'
import { SCRATCH } from './memory-layout'
import { bytesOf, placed } from './placed-values'
import { joinExtents, spansOf, without } from './regions'
import type { Seeds } from './seeds'

/** Every GPU from sm_80 on lets a block have this much shared memory. */
const AMPLE_SHARED = 96 << 10

const TABLE = SCRATCH + (256n << 20n)
const TABLE_ENTRIES = 4096

/**
 * Points a bad pointer-array argument at a valid array. A caller that left one such array in host memory is likely to
 * have left the nearby ones there too, so all of them are replaced.
 */
function withSoundTables({ parameters, sharedBytes }: LaunchPlan, bad: bigint): LaunchPlan['withoutCause'] {
  const isNeighbour = (word: string): boolean =>
    magnitude(BigInt(`0x${word.match(/../g)!.reverse().join('')}`) - bad) < MAPPING_GRAIN
  return {
    regions: [],
    values: [{ address: hex(TABLE), bytes: bytesOf(SCRATCH, 8), times: TABLE_ENTRIES }],
    parameters: parameters.replace(/.{16}/g, (word) => (isNeighbour(word) ? bytesOf(TABLE, 8) : word)),
    sharedBytes,
  }
}

/**
 * Gives the changes to the launch that put a valid value in place of the bad one. Null if the cause is not a single
 * value.
 */
export function withoutCause(
  plan: LaunchPlan,
  cubin: Cubin,
  fault: Fault,
  { bad, values, tables }: Seeds,
  mapped: readonly Extent[],
): LaunchPlan['withoutCause'] {
  const { cause, tensorMap, access } = fault
  const { parameters, sharedBytes } = plan
  const same = { regions: [], values: [], parameters, sharedBytes }
  if (!cause) return null
  if (cause.kind === 'size')
    return access?.space === 'shared' ? { ...same, sharedBytes: Math.max(AMPLE_SHARED, sharedBytes) } : null
  if (cause.kind === 'tensor-map') {
    const start = BigInt(tensorMap?.base ?? 0)
    const end = tensorMap?.dims.reduce(
      (sum, size, axis) => sum + BigInt(size - 1) * BigInt(tensorMap.strides[axis]!),
      start + 16n,
    )
    return start && end ? { ...same, regions: spansOf(without(joinExtents([{ start, end }]), mapped)) } : null
  }
  if (
    cause.kind === 'overflow' ||
    cause.kind === 'extent' ||
    cause.kind === 'miscompile' ||
    fault.kind === 'invalid-pc'
  )
    return null
  const value = cause.value !== null && cause.kind === 'alignment' ? BigInt(cause.value) : 0n
  const good = cause.kind === 'pointer' ? SCRATCH : value - (value % BigInt(access?.size ?? 1))
  if (bad) return { ...same, values: [placed(cubin, { ...bad, value: good })] }
  const argument = liesInMemory(cause) ? undefined : fault.arguments[cause.argument ?? -1]
  if (!argument)
    return values.length > 0 ? { ...same, values: values.map((seed) => placed(cubin, { ...seed, value: 0n })) } : null
  if (cause.kind === 'pointer' && BigInt(cause.value ?? 0) > 0n && tables.includes(BigInt(cause.value!)))
    return withSoundTables(plan, BigInt(cause.value!))
  const byte = cause.byte ?? 0
  const size =
    argument.fields.find((field) => field.name !== null && field.byte === byte)?.size ??
    (cause.value?.startsWith('0x') ? 8 : cause.byte === null ? argument.size! : 4)
  const at = 2 * (plan.offsets[argument.index]! + byte)
  return { ...same, parameters: parameters.slice(0, at) + bytesOf(good, size) + parameters.slice(at + 2 * size) }
}
