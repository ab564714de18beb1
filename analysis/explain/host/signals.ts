import type { HostThread } from '../../../parsers/host-core/host-core'

const NAMES = 'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP'.split(' ')
/** By `si_code`, from 1. */
const CODES: Record<string, string[]> = {
  SIGILL: 'ILL_ILLOPC ILL_ILLOPN ILL_ILLADR ILL_ILLTRP ILL_PRVOPC ILL_PRVREG'.split(' '),
  SIGBUS: 'BUS_ADRALN BUS_ADRERR BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO'.split(' '),
  SIGFPE: 'FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV'.split(' '),
  SIGSEGV: 'SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR'.split(' '),
  SIGTRAP: ['TRAP_BRKPT', 'TRAP_TRACE'],
}
const SI_KERNEL = 0x80

export interface Signal {
  number: number
  name: string
  code: string | null
  /** That the kernel gives with a fault. It gives none for a general protection fault. */
  address: bigint | null
  /** True if an instruction raised it, and not `kill`, `raise` or a timer. */
  isFault: boolean
}

export function signalOf({ signal: number, signalInfo }: HostThread): Signal {
  const name = NAMES[number - 1] ? `SIG${NAMES[number - 1]}` : `signal ${number}`
  const isFault = name in CODES && (signalInfo?.code ?? 1) > 0
  const code = signalInfo?.code === SI_KERNEL ? 'SI_KERNEL' : (CODES[name]?.[(signalInfo?.code ?? 0) - 1] ?? null)
  return {
    number,
    name,
    code,
    address: isFault && signalInfo && code !== 'SI_KERNEL' ? signalInfo.address : null,
    isFault,
  }
}
