import { viewOf } from '../../../parsers/bytes/cursor'
import { remember } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import { bitsOfFloat } from '../../isa/values/float-formats'
import { volumeOf } from '../../machine/launch'
import type { Dim3 } from '../../model/faults'
import type { KernelPair } from '../kernel-pair'
import { exactNumber, type Filling, FILLINGS, mix, pick, upperOfDouble } from './data'
import { FIRST_INNER_BUFFER, pointerTo } from './buffers'
import type { Scenario } from './scenario'
import { FLOAT_TYPES, type FloatType, type Survey } from './survey'

/** A number among the parameters: a whole one, or a word of a struct. */
export interface Scalar {
  offset: number
  size: number
  isFloat: boolean
  /** True for a word of a struct that may be the upper half of a 64-bit field. */
  isUpper: boolean
}

export function scalarsOf({ parameters }: KernelPair, { pointers }: Survey): Scalar[] {
  return parameters
    .flatMap(({ offset, size, type }): Scalar[] => {
      if (type !== null) return [{ offset, size, isFloat: type.startsWith('f') && size >= 4, isUpper: false }]
      return Array.from({ length: Math.ceil(size / 4) }, (_, nth) => ({
        offset: offset + 4 * nth,
        size: Math.min(4, size - 4 * nth),
        isFloat: false,
        isUpper: (offset + 4 * nth) % 8 === 4,
      }))
    })
    .filter(({ offset }) => !pointers.has(offset - (offset % 8)))
}

const INTEGER_FILLINGS: Filling[] = [
  'mixed',
  'indices',
  'mixed',
  'signed',
  'mixed',
  'longIndices',
  'uniform',
  'flags',
  'fewIndices',
]
/** A kernel on floats still needs these, for its indices and masks. */
const BESIDE_FLOATS: Filling[] = ['mixed', 'longIndices', 'indices', 'fewIndices', 'flags', 'signed']
/**
 * How to fill the input buffers, for each float type that a kernel computes in. Random bits read as halves are often
 * NaN or overflow, and such results cannot be compared.
 */
const FLOAT_FILLINGS: Record<FloatType, Filling[]> = {
  f16: ['exactHalves', 'exactHalves'],
  bf16: ['exactBfloats', 'exactBfloats'],
  f32: ['exactFloats', 'floats', 'wideFloats'],
  f64: ['exactDoubles', 'wideDoubles'],
}

const fillings = new WeakMap<Survey, Filling[]>()

/** Floats of the kernel's own types, by turns with integers. */
function fillingsFor({ floatTypes }: Survey): Filling[] {
  const floats = FLOAT_TYPES.filter((type) => floatTypes.has(type)).flatMap((type) => FLOAT_FILLINGS[type])
  if (floats.length === 0) return INTEGER_FILLINGS
  const pairs = Math.max(floats.length, BESIDE_FLOATS.length)
  return Array.from({ length: pairs }, (_, nth) => [pick(floats, nth), pick(BESIDE_FLOATS, nth)]).flat()
}

const asDim3 = ([x = 1, y = 1, z = 1]: readonly number[]): Dim3 => [x, y, z]

/** What the launches so far have taught of a kernel. */
export interface Leanings {
  /** The size of a block, unless the kernel requires one. */
  threads: number
  /** The scalar arguments that get an arbitrary value. The rest get modest ones, which keep a launch in bounds. */
  bold: ReadonlySet<Scalar>
  /** True if launches have been long, so that numbers are best kept small. */
  isThrifty: boolean
  /** True if the kernel seems to be written for a single block or cluster. */
  isSingle: boolean
}

/** The sizes of a block that are worth trying. A kernel with launch bounds is most often written for just that size. */
export function threadCountsOf({ source: { directives } }: KernelPair): number[] {
  const [required, most] = ['reqntid', 'maxntid'].map(
    (name) => directives.has(name) && volumeOf(asDim3(directives.get(name)!)),
  )
  return required
    ? [required]
    : [...new Set(most ? [32, most, 128, 64] : [32, 128, 64, 256])].filter((threads) => !most || threads <= most)
}

function blockOf({ source: { directives } }: KernelPair, { specials }: Survey, threads: number, random: number): Dim3 {
  const [required, most] = [directives.get('reqntid'), directives.get('maxntid')]
  if (required) return asDim3(required)
  if (most && volumeOf(asDim3(most)) === threads) return asDim3(most)
  const [height, depth] = ['Y', 'Z'].map((axis, at) =>
    specials.has(`SR_TID.${axis}`) && threads % WARP_SIZE === 0 ? pick([1, 2, 4], random >>> (8 * at)) : 1,
  ) as [number, number]
  return [threads / height / depth, height, depth]
}

function gridOf({ specials }: Survey, cluster: Dim3, nth: number, random: number): Dim3 {
  const axes = [0, 1, 2].filter((axis) => specials.has(`SR_CTAID.${'XYZ'[axis]}`))
  const longer = nth % 2 === 1 && axes.length > 0 ? pick(axes, nth >> 1) : -1
  return cluster.map((size, axis) => size * (axis === longer ? pick([2, 2, 2, 3, 5], random) : 1)) as Dim3
}

/** A count, a stride or a flag of a size with which a kernel does something, and soon ends. */
function modestNumber(random: number, threads: number, style: number, isThrifty: boolean): number {
  const few = [0, 1, 1, 2, 3, 4, 5, 7, 8]
  const some = [16, 32, 64, threads, threads, threads - 3, 2 * threads, 2 * threads + 5, 4 * threads + 1]
  const styles = isThrifty
    ? [few.slice(1), few, [...few, 16, 32]]
    : [[...few.slice(1), 32], some, few, [16, 32, 64, 128], [...few, ...some], [128, 256, 256, 512]]
  return pick(pick(styles, style), random)
}

/** The `nth` launch of a kernel. */
export function generateScenario(
  pair: KernelPair,
  survey: Survey,
  nth: number,
  scalars: readonly Scalar[],
  { threads, bold, isThrifty, isSingle }: Leanings,
): Scenario {
  const seed = mix(nth, 0)
  const cluster = asDim3(
    pair.source.directives.get('reqnctapercluster') ?? (survey.usesClusters && nth % 3 !== 2 ? [2] : []),
  )
  const [block, grid] = [
    blockOf(pair, survey, threads, mix(seed, 1)),
    isSingle ? cluster : gridOf(survey, cluster, nth, mix(seed, 2)),
  ]
  const last = pair.parameters.at(-1)
  const parameters = new Uint8Array(last ? last.offset + last.size : 0)
  const put = (offset: number, size: number, bits: bigint): void =>
    parameters.set(new Uint8Array(BigInt64Array.of(bits).buffer, 0, Math.min(size, 8)), offset)

  for (const scalar of scalars) {
    const { offset, size, isFloat, isUpper } = scalar
    const random = mix(seed, 16 + offset)
    const anyWord = (at: number): bigint =>
      BigInt(FILLINGS[isFloat ? 'floats' : 'mixed'](mix(random, at), false, survey.constants) | 0)
    const exact = exactNumber(random) || 1
    if (bold.has(scalar)) put(offset, size, size === 8 && random & 1 ? (anyWord(0) << 32n) ^ anyWord(1) : anyWord(0))
    else if (isFloat) put(offset, size, size === 8 ? BigInt(upperOfDouble(exact)) << 32n : BigInt(bitsOfFloat(exact)))
    else if (!isUpper || nth % 4 === 2)
      put(offset, size, BigInt(modestNumber(random, volumeOf(block) * volumeOf(grid), nth, isThrifty)))
  }
  for (const offset of survey.pointers)
    if (offset + 8 <= parameters.length)
      viewOf(parameters).setBigUint64(offset, BigInt(pointerTo((offset / 8) % FIRST_INNER_BUFFER)), true)

  // At first all buffers are filled alike. Later each takes its own filling, as indices beside floats need.
  const all = remember(fillings, survey, fillingsFor)
  const alike = pick(all, nth < all.length ? nth : nth >> 1)
  return {
    seed,
    grid,
    block,
    cluster,
    parameters,
    fillings: nth < all.length || nth % 2 === 0 ? [alike] : all,
    zeroed: new Set(),
    constants: survey.constants,
    polls: survey.polls,
    cells: new Map(),
  }
}
