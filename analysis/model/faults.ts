import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'
import type { Argument } from './arguments'
import type { Cause, TensorMap } from './causes'
import type { Claim, Confidence, FunctionId, Unknown, WarpId } from './claims'
import type { FunctionPlace } from './findings'
import type { Frame, HostFrame, KernelName } from './frames'
import type { Poll } from './waits'

export type { Dim3 }

export type FaultKind =
  | 'illegal-address'
  | 'out-of-range-address'
  | 'misaligned-address'
  | 'invalid-address-space'
  | 'illegal-instruction'
  | 'invalid-pc'
  | 'stack-overflow'
  | 'assert'
  | 'trap'
  | 'cluster-block-missing'
  | 'barrier-divergence'
  | 'race'
  | 'timeout'
  | 'arithmetic'
  | 'other'

export interface ExcerptLine {
  offset: Hex
  /** Null if the instruction could not be decoded. */
  text: string | null
  /** The instruction's bytes as they lie in memory. Null if the input has no machine code. */
  bytes: string | null
}

export type MemorySpace = 'global' | 'shared' | 'local' | 'constant' | 'generic' | 'tensor'

export interface Access {
  address: Hex | null
  size: number | null
  space: MemorySpace | null
  direction: 'read' | 'write' | 'atomic' | null
  /** The index of the kernel argument that the address was computed from. */
  argument: number | null
  /** The confidence of `address`. */
  confidence: Confidence | null
}

/** The value of a register or a constant when an instruction read it. */
export interface OperandValue {
  /** Such as `R6`, `R6:R7` or `c[0x0][0x210]`. */
  name: string
  value: Hex | null
  /** Null if the value is unknown. */
  confidence: Confidence | null
  /** How the value was recovered, or why it could not be. */
  note: string | null
}

/** One lane of the faulting warp, at the faulting instruction. */
export interface LaneAccess {
  lane: number
  thread: Dim3
  address: Hex | null
  /** The upper 32 bits, where only they could be recovered. */
  addressHigh: Hex | null
  /** `idle` lanes did not execute the instruction. */
  status: 'culprit' | 'fine' | 'idle' | 'unknown'
}

/** An instruction in the backward slice of the faulting address. */
export interface SliceStep {
  offset: Hex
  text: string
  /** The values that the instruction produced in the faulting lane. */
  results: OperandValue[]
}

export interface Launch {
  grid: Dim3
  block: Dim3
  cluster: Dim3 | null
}

/**
 * What reported a fault. `printf` is a line that the kernel printed before it trapped, and `user` is a location that
 * the user gave.
 */
export type FaultSource =
  | 'dump'
  | 'mudmp'
  | 'host-core'
  | 'sanitizer'
  | 'cuda-gdb'
  | 'driver'
  | 'assert'
  | 'printf'
  | 'xid'
  | 'mtgpu'
  | 'runtime'
  | 'user'

/** One of several functions that match the name and offset in a log. The user selects it by its `functionId`. */
export interface Candidate extends FunctionPlace {
  offset: Hex
  instruction: string | null
}

export interface DeviceName {
  /** The device's number within the process. */
  id: number
  pciBus: number
}

/** The user's own line that launched a kernel. Where several launches fit the fault, it is only `suspected`. */
export interface LaunchSite {
  frame: HostFrame
  /** True if autograd launched the kernel, for the backward pass of that line. */
  isBackward: boolean
  confidence: Confidence
}

export const HOST_DEEDS = [
  'allocated',
  'set',
  'written',
  'stored',
  'freed',
  'unmapped',
  'reused',
  'forward',
  'launched',
  'captured',
  'replayed',
] as const

/** An action of the host program that the explanation refers to. */
export interface HostStep {
  deed: (typeof HOST_DEEDS)[number]
  /** The kernel, if this step is an earlier launch. */
  kernel: KernelName | null
  /** Innermost first: a library's line, if there is one, and then the user's own. */
  frames: HostFrame[]
}

/** The buffer that one of a kernel's pointers points into, from a record. Its lists are stacks, innermost first. */
export interface KernelBuffer {
  argument: number
  /** Where the pointer lies in that argument, if it is a struct. */
  byte: number | null
  /** The address at which the buffer starts. The kernel's pointer may point further into it. */
  address: Hex
  /** The size in bytes. For a tensor whose shape is unknown, this is the size of its block, which PyTorch rounds up. */
  size: number
  /** The tensor's type and shape when it was made, such as `int64[4, 64]`. A view may differ in both. */
  tensor: string | null
  allocatedAt: HostFrame[]
  /** Empty unless the buffer was freed too early for this launch. */
  freedAt: HostFrame[]
}

/** A fault at one location in the code. All warps or log entries that report it there share one `Fault`. */
export interface Fault {
  kind: FaultKind
  /** What to call the fault, if the name of its kind would mislead. */
  title: string | null
  /**
   * The confidence that the GPU, its firmware or its links failed, and not the kernel. Null if nothing suggests that.
   */
  machine: Confidence | null
  /** The input's own name for the fault. */
  exception: string | null
  input: string
  source: FaultSource
  /** How many warps, or repeats in a log, were folded into this one. */
  count: number
  kernel: KernelName | null
  launch: Launch | null
  /** The error PC, only if it was recorded. */
  pc: Hex | null
  /** The PC at which the warp stopped, which can be past the faulting instruction. */
  currentPc: Hex | null
  /** The function that `offset` counts from. It is not the kernel if that called a separately compiled function. */
  functionId: FunctionId | null
  offset: Hex | null
  currentFunctionId: FunctionId | null
  currentOffset: Hex | null
  instruction: string | null
  bytes: string | null
  /** The frames of the faulting instruction or, if that is unknown, of where the warp stopped. Innermost first. */
  frames: Frame[]
  /** The instructions around the location that `frames` describes. */
  excerpt: ExcerptLine[]
  block: Dim3 | null
  /** The first thread that faulted, if it can be identified. */
  thread: Dim3 | null
  warpId: WarpId | null
  lane: number | null
  /** How many lanes of that warp were diverged from its active lanes when it stopped. */
  divergedLanes: number | null
  access: Access | null
  lanes: LaneAccess[]
  operands: OperandValue[]
  slice: SliceStep[]
  arguments: Argument[]
  cause: Cause | null
  tensorMap: TensorMap | null
  /** Set if the fault is a trap with which a polling loop gave up waiting. */
  poll: Poll | null
  device: DeviceName | null
  /**
   * The host's stack, innermost first. From a record, it is the stack of the launch. From a log, it is the stack at
   * which the error was noticed.
   */
  hostFrames: HostFrame[]
  /** This field and the next two need a record. */
  launchedFrom: LaunchSite | null
  buffers: KernelBuffer[]
  /** The steps are in the order in which they happened. */
  hostSteps: HostStep[]
  /** Empty unless several functions fit, and none has been chosen. */
  candidates: Candidate[]
  /** The explanation, most important first. */
  claims: Claim[]
  unknowns: Unknown[]
}

export function newFrame(known: Partial<Frame>): Frame {
  return {
    function: null,
    file: null,
    line: null,
    text: null,
    inlined: false,
    functionId: null,
    offset: null,
    ...known,
  }
}

/** The kinds of fault that are about an address. */
export const ADDRESS_FAULTS: readonly FaultKind[] = ['illegal-address', 'misaligned-address', 'out-of-range-address']
