import type { Hex } from '../../parsers/bytes/hex'
import type { Stream } from '../../parsers/mudmp/stream-tree'
import type { Argument, KernelName, Launch } from './faults'

export type { Stream, StreamCommand, StreamWait } from '../../parsers/mudmp/stream-tree'

/** A pointer among the arguments that an address lies at or shortly after. */
export interface PointerMatch {
  argument: number
  /** In bytes, if the pointer is inside a struct. */
  fieldOffset: number | null
  pointer: Hex
  /** In bytes. */
  distance: number
}

export interface MmuFault {
  line: number
  core: number
  /** It seems to be rounded down to 16 bytes. */
  address: Hex
  direction: 'read' | 'write'
  /** The level of the page table that had no entry. */
  level: string | null
  /** The nearest; several if they are equally near. */
  matches: PointerMatch[]
}

/** The waves of a kernel at one PC. */
export interface WaveGroup {
  line: number
  kernel: KernelName | null
  /** The slot's PC less the kernel's base. Null where the dump gives only slots. */
  offset: Hex | null
  pc: Hex | null
  /** It does not hold for every wave of the group. */
  status: string | null
  waves: number
  /** Unrecognised lines of the group, as they are: instruction text, if the vendor's disassembler was installed. */
  otherLines: string[]
}

/** One record of a Moore Threads dump. A fragment that lacks the header has null for all that it gives. */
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
  /** Of the command that failed, which need not be the kernel that is stuck. */
  kernel: KernelName | null
  launch: Launch | null
  arguments: Argument[]
  mmuFaults: MmuFault[]
  waveGroups: WaveGroup[]
  streams: Stream[]
  /** The lines that were not recognised, as they are. */
  otherLines: { line: number; text: string }[]
  /** How many more of them there are. */
  omittedLines: number
}
