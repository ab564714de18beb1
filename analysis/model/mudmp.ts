import type { Hex } from '../../parsers/bytes/hex'
import type { Stream } from '../../parsers/mudmp/stream-tree'
import type { Argument } from './arguments'
import type { Launch } from './faults'
import type { KernelName } from './frames'

export type { Stream, StreamCommand, StreamWait } from '../../parsers/mudmp/stream-tree'

/** A pointer among the kernel's arguments that a faulting address equals or lies shortly after. */
export interface PointerMatch {
  argument: number
  /** The pointer's offset in bytes, if it is inside a struct. */
  fieldOffset: number | null
  pointer: Hex
  /** How many bytes the address lies after the pointer. */
  distance: number
}

export interface MmuFault {
  line: number
  core: number
  /** The MMU seems to round the address down to 16 bytes. */
  address: Hex
  direction: 'read' | 'write'
  /** The level of the page table that had no entry. */
  level: string | null
  /** The nearest pointer, or several if they are equally near. */
  matches: PointerMatch[]
}

/** The waves of a kernel at one PC. */
export interface WaveGroup {
  line: number
  kernel: KernelName | null
  /** The waves' PC relative to the kernel's start. Null if the dump lists only hardware wave slots, and no groups. */
  offset: Hex | null
  pc: Hex | null
  /** The dump gives one status for a group, which does not hold for every wave in it. */
  status: string | null
  waves: number
  /**
   * The group's unrecognised lines, verbatim. They hold instruction text if the vendor's disassembler was installed.
   */
  otherLines: string[]
}

/** One record of a Moore Threads dump. In a fragment that lacks the header, the header's fields are null. */
export interface MudmpRecord {
  input: string
  line: number
  time: string | null
  pid: number | null
  application: string | null
  /** Such as `MUSA_ERROR_ILLEGAL_ADDRESS`. */
  error: string | null
  exceptionType: string | null
  device: number | null
  context: number | null
  stream: number | null
  /** Such as `Dispatch` or `Barrier`. */
  command: string | null
  gpu: string | null
  /** The kernel of the command that failed, which need not be the kernel that is stuck. */
  kernel: KernelName | null
  launch: Launch | null
  arguments: Argument[]
  mmuFaults: MmuFault[]
  waveGroups: WaveGroup[]
  streams: Stream[]
  /** The lines that were not recognised, verbatim. */
  otherLines: { line: number; text: string }[]
  /** How many more unrecognised lines there are. */
  omittedLines: number
}
