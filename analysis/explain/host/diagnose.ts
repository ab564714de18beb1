import { hex, littleEndian } from '../../../parsers/bytes/hex'
import type { HostThread } from '../../../parsers/host-core/host-core'
import { type ExplainedFault, type ExplainedOperand, fact, type Fact, gap } from '../../model/facts'
import type { FaultKind } from '../../model/faults'
import type { DecodedInstruction, MemoryOperand } from '../../workspace/host-services'
import type { MachineState } from './machine-state'

const NAMES = 'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP'.split(' ')
/** For each signal, the names of its `si_code` values, starting at 1. */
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
  /** The faulting address that the Linux kernel reports. It reports none for a general protection fault. */
  address: bigint | null
  /** True if an instruction raised the signal, and not `kill`, `raise` or a timer. */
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

const NULL_PAGES = 1n << 16n
/**
 * A stack frame can be this large, so a faulting access within this distance below the stack pointer is taken for a
 * stack overflow.
 */
const STACK_REACH = 1n << 16n

/**
 * Says what the faulting instruction did wrong. The CPU stops before the instruction takes effect, so its input
 * registers are intact.
 */
export function diagnose(
  state: MachineState,
  signal: Signal,
  instruction: DecodedInstruction | null,
): Partial<ExplainedFault> {
  if (signal.name === 'SIGFPE')
    return { kind: 'arithmetic', ...(instruction?.divisor && diagnoseDivision(state, instruction)) }
  if (signal.name === 'SIGSEGV' || signal.name === 'SIGBUS') return diagnoseAccess(state, signal, instruction)
  const isTrap = signal.name === 'SIGTRAP' || /^(?:ud2|brk)\b/.test(instruction?.text ?? '')
  return isTrap ? { kind: 'trap', facts: [fact('hostTrap', 'derived', null)] } : { kind: 'illegal-instruction' }
}

function diagnoseDivision(
  state: MachineState,
  { divisor, memory: [operand] }: DecodedInstruction,
): Partial<ExplainedFault> {
  const address = operand ? state.addressOf(operand) : null
  const bytes = operand?.size && address !== null ? state.read(address, operand.size) : null
  const inMemory = bytes && bytes.length === operand?.size ? littleEndian(bytes) : null
  const value = (divisor!.register ? state.register(divisor!.register)?.value : inMemory) ?? null
  const name = divisor!.register ?? operand!.text
  const note = { kind: 'divisor', data: { address } } as const
  if (value === null) return { operands: [{ name, value, confidence: null, note }], gaps: [gap('divisor', { name })] }
  // A non-zero divisor in memory is only suspected, because another thread may have changed it since the fault.
  const facts = [fact('divisor', value === 0n || divisor!.register ? 'derived' : 'suspected', { name, address, value })]
  return { operands: [{ name, value: hex(value), confidence: 'recorded', note }], facts }
}

function diagnoseAccess(
  state: MachineState,
  signal: Signal,
  instruction: DecodedInstruction | null,
): Partial<ExplainedFault> {
  const { core, thread } = state
  const code = core.segmentAt(thread.pc)
  const hasNoCode = code ? !code.permissions.includes('x') : !core.fileAt(thread.pc)
  if (signal.address === thread.pc || (signal.address === null && hasNoCode))
    return { kind: 'invalid-pc', facts: [fact('badJump', 'derived', { isMapped: !!(code ?? core.fileAt(thread.pc)) })] }

  const operand = operandAt(state, instruction?.memory ?? [], signal.address)
  const address = signal.address ?? (operand ? state.addressOf(operand) : null)
  if (address === null)
    return { kind: 'illegal-address', gaps: [gap('hostAddress', { hasInstruction: !!instruction })] }
  const { size = null, direction = null } = operand ?? {}
  const confidence = signal.address === null ? 'derived' : 'recorded'
  const [kind, meaning] = meaningOf(state, signal, address, size)
  return {
    kind,
    access: { address: hex(address), size, direction, space: null, argument: null, confidence },
    operands: (operand?.terms ?? []).flatMap(({ register }) => registerValue(state, register)),
    facts: [fact('hostAccess', confidence, { direction, size, address }), meaning],
  }
}

function meaningOf(
  { core, thread }: MachineState,
  signal: Signal,
  address: bigint,
  size: number | null,
): [FaultKind, Fact] {
  const permissions = core.segmentAt(address)?.permissions ?? null
  const path = core.fileAt(address)?.path ?? null
  const stackPointer = thread.registers.get('rsp') ?? thread.registers.get('sp')!
  if (signal.code === 'BUS_ADRALN' || (signal.code === 'SI_KERNEL' && permissions && size && address % BigInt(size)))
    return ['misaligned-address', fact('needsAlignment', 'derived', null)]
  if (address < NULL_PAGES) return ['illegal-address', fact('hostNull', 'derived', { address })]
  if (address > stackPointer - STACK_REACH && address < stackPointer + 4096n && !permissions?.includes('w'))
    return ['stack-overflow', fact('pastStack', 'suspected', null)]
  if (signal.name === 'SIGBUS' && path) return ['illegal-address', fact('shortFile', 'derived', { path })]
  return [
    'illegal-address',
    fact('hostMapping', 'derived', { permissions, path, isRefused: signal.code === 'SEGV_ACCERR' }),
  ]
}

/** Of an instruction's operands, the one that covers the faulting address or, if that is unknown, the unmapped one. */
function operandAt(state: MachineState, operands: MemoryOperand[], address: bigint | null): MemoryOperand | undefined {
  const found = operands.find((operand) => {
    const start = state.addressOf(operand)
    if (start === null) return false
    return address === null ? !state.core.segmentAt(start) : address >= start && address - start < (operand.size ?? 64)
  })
  return found ?? (operands.length === 1 ? operands[0] : undefined)
}

function registerValue(state: MachineState, name: string): ExplainedOperand[] {
  const found = state.register(name)
  return found ? [{ name, value: hex(found.value), confidence: 'recorded', note: null }] : []
}
