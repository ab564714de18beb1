import { ALL_REGISTERS, fileOf, indexInFile, type RegisterId, registerId, registersOfFile } from './registers'

// This file describes each GPU generation's ABI: the conventions that its hardware, driver and compiler share.

export const WARP_SIZE = 32

/** Earlier architectures use some of the same opcodes for other operands. */
export const OLDEST_ARCHITECTURE = 70

/** A shared address holds an offset in its lower 24 bits. From sm_90 on, the block's rank in its cluster lies above. */
export const SHARED_OFFSET_MASK = 0xffffffn

/** Local addresses have 24 bits, and the stack grows down from their top. */
export const LOCAL_TOP = 1n << 24n

/** A generation's ABI. The fields from `blockSize` to `firstParameter` are byte offsets in constant bank 0. */
export interface Abi {
  /** The first architecture of the generation. */
  from: number
  /** The block size and the grid size each take three 32-bit words: x, y and z. */
  blockSize: number
  gridSize: number
  /** The cluster's x, y and z are followed by their reciprocals, as floats. */
  clusterSize: number | null
  /** `clusterFlag` holds 1 in a launch with clusters, and `clusterVolume` holds the number of blocks in a cluster. */
  clusterFlag: number | null
  clusterVolume: number | null
  /** How many clusters the grid has. */
  clusterCount: number | null
  stackPointer: number
  /**
   * These four hold the generic addresses of shared memory, local memory, bank 0 itself and the kernel's parameters.
   */
  sharedAddress: number | null
  localAddress: number | null
  bankAddress: number | null
  parametersAddress: number | null
  /** The memory descriptor for global accesses that have no cache hint. */
  defaultDescriptor: number | null
  firstParameter: number
  /** True if global accesses read a descriptor register that listings print only when the access has a cache hint. */
  hidesDescriptors: boolean
  /** The size in bytes of the window of generic addresses that maps to shared memory. */
  sharedWindow: bigint
}

const VOLTA: Abi = {
  from: 70,
  blockSize: 0,
  gridSize: 0xc,
  clusterSize: null,
  clusterFlag: null,
  clusterVolume: null,
  clusterCount: null,
  stackPointer: 0x28,
  sharedAddress: 0x18,
  localAddress: 0x20,
  bankAddress: null,
  parametersAddress: null,
  defaultDescriptor: null,
  firstParameter: 0x160,
  hidesDescriptors: false,
  sharedWindow: 1n << 24n,
}
const AMPERE: Abi = { ...VOLTA, from: 80, defaultDescriptor: 0x118, hidesDescriptors: true }
const HOPPER: Abi = {
  ...VOLTA,
  from: 90,
  clusterSize: 0x144,
  clusterFlag: 0x140,
  clusterVolume: 0x188,
  clusterCount: 0x15c,
  bankAddress: 0xc0,
  parametersAddress: 0x198,
  defaultDescriptor: 0x208,
  firstParameter: 0x210,
  sharedWindow: 1n << 32n,
}
const BLACKWELL: Abi = {
  ...HOPPER,
  from: 100,
  blockSize: 0x360,
  gridSize: 0x370,
  clusterSize: null,
  clusterFlag: null,
  clusterVolume: null,
  clusterCount: null,
  stackPointer: 0x37c,
  sharedAddress: null,
  localAddress: 0x2f8,
  bankAddress: null,
  parametersAddress: 0x348,
  defaultDescriptor: 0x358,
  firstParameter: 0x380,
}

export const ABIS: readonly Abi[] = [BLACKWELL, HOPPER, AMPERE, VOLTA]

/** Undefined if the architecture is older than sm_70, or is not known. */
export function abiOf(arch: number | null): Abi | undefined {
  return ABIS.find(({ from }) => (arch ?? 0) >= from)
}

/** The registers in which `__assertfail(condition, file, line, …)` takes its arguments. */
export const ASSERT_ARGUMENTS = { condition: registerId('R', 4), file: registerId('R', 6), line: registerId('R', 8) }

export const STACK_POINTER = registerId('R', 1)
/** The first of the two registers that hold a call's return address. */
export const RETURN_ADDRESS = registerId('R', 20)

/** Whether a register is callee-saved. R20 and R21 are not, because they carry the return address. */
function survivesCall(id: RegisterId): boolean {
  const index = indexInFile(id)
  return fileOf(id) === 'R' && (index === 1 || index === 2 || (index >= 16 && index < 32 && index >> 1 !== 10))
}

/** The registers that a call to a separately compiled function may clobber. */
export const CALL_MAY_WRITE: readonly RegisterId[] = ALL_REGISTERS.filter((id) => !survivesCall(id))

/**
 * The registers in which a separately compiled function may receive its stack pointer, arguments and return address.
 */
export const CALL_MAY_READ: readonly RegisterId[] = [STACK_POINTER, ...registersOfFile('R').slice(4, 22)]

/**
 * The registers that may be initialised on entry to a separately compiled function. Private functions do not follow the
 * calling convention, so only R0 and R3 are left out.
 */
export const CALLER_MAY_SET: readonly RegisterId[] = registersOfFile('R').filter(
  (id) => ![0, 3].includes(indexInFile(id)),
)

/**
 * The registers that may be live when a separately compiled function returns: its result and the callee-saved
 * registers.
 */
export const CALLER_MAY_READ: readonly RegisterId[] = registersOfFile('R').filter(
  (id) => survivesCall(id) || (indexInFile(id) >= 4 && indexInFile(id) < 16),
)
