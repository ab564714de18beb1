import { viewOf } from '../../parsers/bytes/cursor'
import type { SassFunction } from '../../parsers/sass/model'
import { abiOf, LOCAL_TOP, WARP_SIZE } from '../isa/abi'
import type { Program } from '../isa/action'
import { SassProgram } from '../isa/sass-program'
import { bitsOfFloat } from '../isa/values/float-formats'
import type { Dim3 } from '../model/faults'

/** Where shared and local memory show among generic addresses. */
export interface Windows {
  shared: bigint
  sharedSize: bigint
  local: bigint
}

/** The code, the shape and the parameters of a launch, wherever they came from. */
export interface Launch {
  program: Program
  block: Dim3
  cluster: Dim3
  windows: Windows
  /** Gives a word of a constant bank, or null if it is unknown. Bank 0 holds the parameters. */
  constant(bank: number, offset: number): number | null
  /**
   * Gives a plausible value for a constant that is unknown, so that the run can go on. What is computed from it counts
   * as unsure.
   */
  standIn?(bank: number, offset: number): number | null
  /** The lowest local address that a stack may use, which unoptimised code checks in each function. */
  stackLimit?: number
  /** The order in which a warp's lanes carry out an atomic. With it, the run stands for one of the GPU's orders, and what they find is sure. */
  laneOrder?: 'rising' | 'falling'
}

export interface LaunchShape {
  /** The sizes of the grid and the block are null where they are not known. */
  grid: Dim3 | null
  block: Dim3 | null
  cluster?: Dim3 | null
  /** The bytes of the kernel's parameters. */
  parameters: Uint8Array
  /** The offset of the parameters in bank 0, if that is not the architecture's usual one. */
  parametersOffset?: number
  windows?: Omit<Windows, 'sharedSize'>
  /** The global address of bank 0. */
  bankAddress?: bigint
  /**
   * If true, an instruction such as a matrix product gets made-up results, which serve only to compare two programs.
   */
  hasStandIns?: boolean
  /** Gives the words of any constant bank, as far as a dump or a cubin tells them. */
  banks?: (bank: number, offset: number) => number | null
}

/** Any windows will do for a launch that never ran, and any place for its stack. These are usual ones. */
const USUAL_WINDOWS = { shared: 0x7ffe00000000n, local: 0x7ffd00000000n }
export const USUAL_STACK_TOP = 0xfffdc0

/** Stands in for `blockDim` where that is not known, so that each thread still gets a number of its own. */
export const LARGEST_BLOCK: Dim3 = [1024, 1024, 64]

export const volumeOf = ([x, y, z]: Dim3): number => x * y * z

/** The `nth` point of a box, with x running fastest. */
export const pointIn = ([width, height]: Dim3, nth: number): Dim3 => [
  nth % width,
  Math.floor(nth / width) % height,
  Math.floor(nth / width / height),
]

export const numberIn = ([width, height, depth]: Dim3, [x, y, z]: Dim3): number =>
  (x % width) + width * ((y % height) + height * (z % depth))

const clusterOf = ({ cluster }: LaunchShape): Dim3 => (cluster ?? [1, 1, 1]).map((size) => size || 1) as Dim3

/** What the driver puts into bank 0, by offset. */
function driverConstants(arch: number | null, shape: LaunchShape): Map<number, number> {
  const words = new Map<number, number>()
  const abi = abiOf(arch)
  if (!abi) return words
  const put = (offset: number | null, values: readonly number[] | null | undefined): void =>
    values?.forEach((value, nth) => offset !== null && words.set(offset + 4 * nth, value))
  const halves = (address: bigint | undefined): number[] | null =>
    address ? [Number(BigInt.asUintN(32, address)), Number(address >> 32n)] : null

  const { grid, bankAddress, windows = USUAL_WINDOWS } = shape
  const cluster = clusterOf(shape)
  put(abi.blockSize, shape.block)
  put(abi.gridSize, grid)
  put(abi.sharedAddress, halves(windows.shared))
  put(abi.localAddress, halves(windows.local))
  put(abi.bankAddress, halves(bankAddress))
  put(abi.parametersAddress, halves(bankAddress && bankAddress + BigInt(abi.firstParameter)))
  // A launch with clusters of one block has the flag set too, and nothing tells that from a plain launch, so the flag
  // is then left unknown.
  put(abi.clusterFlag, volumeOf(cluster) > 1 ? [1] : null)
  put(abi.clusterSize, [...cluster, ...cluster.map((size) => bitsOfFloat(1 / size))])
  put(abi.clusterVolume, [volumeOf(cluster)])
  put(
    abi.clusterCount,
    grid?.map((size, axis) => Math.floor(size / cluster[axis]!)),
  )
  return words
}

export function launchConstants(arch: number | null, shape: LaunchShape): Launch['constant'] {
  const { parameters, parametersOffset = abiOf(arch)?.firstParameter ?? 0, banks } = shape
  const fromDriver = driverConstants(arch, shape)
  const padded = new Uint8Array(4 * Math.ceil(parameters.length / 4))
  padded.set(parameters)
  const view = viewOf(padded)
  return (bank, offset) => {
    const at = offset - parametersOffset
    if (bank === 0 && at >= 0 && at + 4 <= padded.length) return view.getUint32(at, true)
    return banks?.(bank, offset) ?? (bank === 0 ? (fromDriver.get(offset) ?? null) : null)
  }
}

export const sassLaunch = (sass: SassFunction, shape: LaunchShape): Launch =>
  launchOf(SassProgram.of(sass, shape.hasStandIns), sass.arch, shape)

export function launchOf(program: Program, arch: number | null, shape: LaunchShape): Launch {
  const abi = abiOf(arch)
  return {
    program,
    block: shape.block ?? LARGEST_BLOCK,
    cluster: clusterOf(shape),
    windows: { ...(shape.windows ?? USUAL_WINDOWS), sharedSize: abi?.sharedWindow ?? LOCAL_TOP },
    constant: launchConstants(arch, shape),
    standIn: (bank, offset) => (bank === 0 && offset === abi?.stackPointer ? USUAL_STACK_TOP : null),
  }
}

const AXES = 'XYZ'

const OF_LANE: Record<string, (lane: number) => number> = {
  SR_LANEID: (lane) => lane,
  SR_EQMASK: (lane) => 1 << lane,
  SR_LTMASK: (lane) => ~(-1 << lane),
  SR_LEMASK: (lane) => ~(-2 << lane),
  SR_GTMASK: (lane) => -2 << lane,
  SR_GEMASK: (lane) => -1 << lane,
}

/**
 * Gives the values of a special register that differs between threads, by a thread's number in its block. Null for any
 * other register.
 */
export function threadSpecial({ block: [width, height] }: Launch, name: string): ((thread: number) => number) | null {
  if (name === 'SR_TID.X') return (thread) => thread % width
  if (name === 'SR_TID.Y') return (thread) => Math.floor(thread / width) % height
  if (name === 'SR_TID.Z') return (thread) => Math.floor(thread / width / height)
  return Object.hasOwn(OF_LANE, name) ? (thread) => OF_LANE[name]!(thread % WARP_SIZE) : null
}

/**
 * Gives a special register that is the same in a whole block. Null for one that a launch does not decide, such as a
 * clock.
 */
export function blockSpecial({ cluster, windows, stackLimit }: Launch, index: Dim3, name: string): number | null {
  if (name.startsWith('SR_CTAID.')) return index[AXES.indexOf(name.slice(-1))] ?? null
  if (name === 'SR_CgaCtaId') return numberIn(cluster, index)
  if (name === 'SR_LMEMHIOFF') return stackLimit ?? null
  if (name === 'SR_CgaSize') return volumeOf(cluster)
  const [, space, word] = /^SR_([SL])WIN(LO|HI)$/.exec(name) ?? []
  const start = space && windows[space === 'S' ? 'shared' : 'local']
  return start ? Number(BigInt.asIntN(32, word === 'HI' ? start >> 32n : start)) : null
}

export interface PlacedAddress {
  space: 'global' | 'shared' | 'local'
  /** The address within `space`. */
  address: bigint
}

/** Shared and local memory each show through a window among generic addresses. The rest are global. */
export function placeGeneric({ shared, sharedSize, local }: Windows, address: bigint): PlacedAddress {
  if (local && address >= local && address < local + LOCAL_TOP) return { space: 'local', address: address - local }
  if (shared && address >= shared && address < shared + sharedSize)
    return { space: 'shared', address: address - shared }
  return { space: 'global', address }
}
