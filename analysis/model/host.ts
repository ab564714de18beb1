import type { Hex } from '../../parsers/bytes/hex'

export interface HostInstruction {
  address: Hex
  bytes: string
  text: string
}

export interface HostMapping {
  start: Hex
  end: Hex
  /** Such as `r-x`; null if the core does not say. */
  permissions: string | null
  /** Null for anonymous memory, where JIT code lives. */
  file: string | null
  /** The PC's offset in that file. */
  fileOffset: Hex | null
}

/** The thread of a Linux process that received a signal. The explanation is in its entry in the report's `faults`. */
export interface HostCrash {
  input: string
  architecture: 'x86-64' | 'aarch64'
  program: string | null
  pid: number | null
  threadId: number
  threads: number
  signal: { number: number; name: string; /** Such as `FPE_INTDIV`. */ code: string | null; address: Hex | null }
  pc: Hex
  /** The mapping that holds the PC. */
  mapping: HostMapping | null
  /** The file that symbols and lines came from. */
  binary: string | null
  /** The demangled symbol, with the PC's distance from its start. */
  symbol: { name: string; offset: Hex } | null
  registers: { name: string; value: Hex }[]
  /** The instructions around the PC. */
  instructions: HostInstruction[]
}
