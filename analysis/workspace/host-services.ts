import type { ByteSource } from '../../parsers/bytes/byte-source'
import type { Inflate } from '../../parsers/elf/compressed-section'
import type { HostArchitecture } from '../../parsers/host-core/host-core'

/** An address as a sum. A register is named as the instruction names it: `ecx`, `w1`. */
export interface MemoryOperand {
  terms: { register: string; scale: bigint; isSigned: boolean }[]
  displacement: bigint
  size: number | null
  direction: 'read' | 'write' | 'atomic' | null
  /** As the instruction spells it. */
  text: string
}

export interface DecodedInstruction {
  address: bigint
  length: number
  text: string
  /** The memory that it accesses. */
  memory: MemoryOperand[]
  /** For an integer division that can trap: a register, or its one memory operand. */
  divisor: { register: string | null } | null
}

export interface FoundBinary {
  name: string
  source: ByteSource
  /** Found only by the path that the core records, which can name any file. */
  isChosenByCore?: boolean
}

/** Decodes instructions, up to the first bytes that are none. */
export type Decode = (bytes: Uint8Array, address: bigint) => DecodedInstruction[]

/** What the cores and records of host processes need from the machine. */
export interface HostServices {
  decoder(architecture: HostArchitecture): Promise<Decode>
  /** The files that a recorded path may mean. Each is open only until the iteration ends. */
  binariesAt(path: string): Iterable<FoundBinary>
  inflate: Inflate
}
