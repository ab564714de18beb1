import { hex } from '../../../parsers/bytes/hex'
import { claim } from '../../model/claims'
import type { Fault, OperandValue } from '../../model/faults'
import { counted } from '../../model/format'
import type { DecodedInstruction, MemoryOperand } from '../../workspace/host-services'
import type { MachineState } from './machine-state'
import type { Signal } from './signals'

const NULL_PAGES = 1n << 16n
/** A frame can be this large, so an access this near an unmapped stack pointer is to the stack. */
const STACK_REACH = 1n << 16n

/** Says what the instruction did wrong. The CPU stops before it takes effect, so its registers are intact. */
export function diagnose(
  fault: Fault,
  state: MachineState,
  signal: Signal,
  instruction: DecodedInstruction | null,
): void {
  if (signal.name === 'SIGFPE') {
    fault.kind = 'arithmetic'
    if (instruction?.divisor) diagnoseDivision(fault, state, instruction)
  } else if (signal.name === 'SIGSEGV' || signal.name === 'SIGBUS') diagnoseAccess(fault, state, signal, instruction)
  else if (signal.name === 'SIGTRAP' || /^(?:ud2|brk)\b/.test(instruction?.text ?? '')) {
    fault.kind = 'trap'
    fault.claims.push(claim('derived', 'That is a breakpoint, or a trap that a compiler puts where code must not go.'))
  } else fault.kind = 'illegal-instruction'
}

function diagnoseDivision(fault: Fault, state: MachineState, { divisor, memory: [operand] }: DecodedInstruction): void {
  const address = operand && state.addressOf(operand)
  const bytes = operand?.size && typeof address === 'bigint' ? state.read(address, operand.size) : null
  const inMemory =
    bytes?.length === operand?.size ? bytes?.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n) : null
  const value = (divisor!.register ? state.register(divisor!.register)?.value : inMemory) ?? null
  const name = divisor!.register ?? operand!.text
  const where = typeof address === 'bigint' ? ` at ${hex(address)}` : ''
  const note = `the divisor${where}`
  fault.operands.push({
    name,
    value: value === null ? null : hex(value),
    confidence: value === null ? null : 'recorded',
    note,
  })
  if (value === null)
    fault.unknowns.push({ what: `the divisor, ${name}`, because: 'the core does not hold that memory', remedy: null })
  else if (value === 0n) fault.claims.push(claim('derived', `The divisor, ${name}${where}, is zero.`))
  else {
    const text = `The divisor, ${name}${where}, is ${hex(value)}, not zero, so the quotient overflowed, as with INT_MIN / -1.`
    // Another thread can have changed memory since.
    fault.claims.push(claim(divisor!.register ? 'derived' : 'suspected', text))
  }
}

function diagnoseAccess(
  fault: Fault,
  state: MachineState,
  signal: Signal,
  instruction: DecodedInstruction | null,
): void {
  const { core, thread } = state
  const code = core.segmentAt(thread.pc)
  const hasNoCode = code ? !code.permissions.includes('x') : !core.fileAt(thread.pc)
  if (signal.address === thread.pc || (signal.address === null && hasNoCode)) {
    fault.kind = 'invalid-pc'
    const what =
      code || core.fileAt(thread.pc) ? 'memory that may not be executed' : 'an address where nothing is mapped'
    fault.claims.push(
      claim('derived', `Control went to ${what}: a bad function pointer, or an overwritten return address.`),
    )
    return
  }
  const operand = operandAt(state, instruction?.memory ?? [], signal.address)
  const address = signal.address ?? (operand ? state.addressOf(operand) : null)
  fault.kind = 'illegal-address'
  if (address === null) {
    const because = instruction ? 'the kernel gave none, and the operands do not tell' : 'the core gives none'
    return void fault.unknowns.push({ what: 'the address', because, remedy: null })
  }
  const { size = null, direction = null } = operand ?? {}
  const confidence = signal.address === null ? 'derived' : 'recorded'
  fault.access = { address: hex(address), size, direction, space: null, argument: null, confidence }
  fault.operands.push(...(operand?.terms ?? []).flatMap(({ register }) => registerValue(state, register)))
  const verb = { read: 'read', write: 'wrote', atomic: 'updated', none: 'accessed' }[direction ?? 'none']
  const amount = size ? `${counted(size, 'byte')} at ` : ''
  fault.claims.push(claim(confidence, `It ${verb} ${amount}${hex(address)}.`))

  const segment = core.segmentAt(address)
  const file = core.fileAt(address)
  const stackPointer = thread.registers.get('rsp') ?? thread.registers.get('sp')!
  const isNearStack = address > stackPointer - STACK_REACH && address < stackPointer + STACK_REACH
  const say = (text: string): void => void fault.claims.push(claim('derived', text))
  if (signal.code === 'BUS_ADRALN' || (signal.code === 'SI_KERNEL' && segment && size && address % BigInt(size))) {
    fault.kind = 'misaligned-address'
    say('This instruction needs an address that is a multiple of its size.')
  } else if (address < NULL_PAGES) say(address === 0n ? 'That is a null pointer.' : `That is null + ${hex(address)}.`)
  else if (isNearStack && !segment?.permissions.includes('w') && address < stackPointer + 4096n) {
    fault.kind = 'stack-overflow'
    fault.claims.push(claim('suspected', 'That is beside the stack pointer, past the end of the stack.'))
  } else if (signal.name === 'SIGBUS' && file)
    say(`That is in the mapping of ${file.path}, which may have been cut short.`)
  else if (segment || file)
    say(`It is mapped${segment ? ` ${segment.permissions}` : ''}${file ? ` from ${file.path}` : ''}.`)
  else
    say(signal.code === 'SEGV_ACCERR' ? 'It is mapped, but not for this access.' : 'The core has nothing mapped there.')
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

function registerValue(state: MachineState, name: string): OperandValue[] {
  const found = state.register(name)
  return found ? [{ name, value: hex(found.value), confidence: 'recorded', note: null }] : []
}
