import type { ByteSource } from '../../parsers/bytes/byte-source'
import type { Inflate } from '../../parsers/elf/compressed-section'
import type { HostArchitecture } from '../../parsers/host-core/host-core'

/**
 * A memory operand of a CPU instruction, whose address is the sum of `terms` and `displacement`. Registers have the
 * names that the instruction uses, such as `ecx` or `w1`.
 */
export interface MemoryOperand {
  terms: { register: string; scale: bigint; isSigned: boolean }[]
  displacement: bigint
  size: number | null
  direction: 'read' | 'write' | 'atomic' | null
  /** The operand as it is written in the instruction. */
  text: string
}

export interface DecodedInstruction {
  address: bigint
  length: number
  text: string
  /** The memory that it accesses. */
  memory: MemoryOperand[]
  /** The divisor of an integer division that can trap. `register` is null if the divisor is the memory operand. */
  divisor: { register: string | null } | null
}

export interface FoundBinary {
  name: string
  source: ByteSource
  /** True if the file was found only by the path that the core records. A core can name any file there. */
  isChosenByCore?: boolean
}

/** Decodes CPU instructions, and stops at the first bytes that are not a valid instruction. */
export type Decode = (bytes: Uint8Array, address: bigint) => DecodedInstruction[]

/** The services of this machine that are needed to explain a host process's core or record. */
export interface HostServices {
  decoder(architecture: HostArchitecture): Promise<Decode>
  /** The files that a recorded path may mean. Each is open only until the iteration ends. */
  binariesAt(path: string): Iterable<FoundBinary>
  inflate: Inflate
}
