import type { Exception } from '../../model/facts/dumps'
import type { FaultKind } from '../../model/faults'

const exception = (kind: FaultKind, name: string, meaning: string): Exception => ({ kind, name, meaning })

const UNMAPPED = 'The address is not mapped for the GPU, or not for this kind of access.'
const OUT_OF_RANGE =
  "The address lies outside the block's shared memory, the thread's local memory, or the address space."
const MISALIGNED = 'The address is not a multiple of the size of the access.'
const STACK = "The thread's stack ran out: the recursion is too deep, or cudaLimitStackSize too small."
const NO_CODE =
  'Control went to an address that holds no code: a bad function pointer, or an overwritten return address.'
const BLOCK_MISSING =
  'A block of the cluster was accessed before it started or after it exited. Each block must pass a cluster barrier ' +
  'before the first access to its shared memory, and another before it exits.'

/**
 * The keys are the values of CUDBGException_t. Codes 1 to 3, 11, 13, 15 and 16 come only from old drivers and their
 * memory checker.
 */
const EXCEPTIONS: Record<number, Exception> = {
  1: exception('illegal-address', 'Lane Illegal Address', UNMAPPED),
  2: exception('stack-overflow', 'Lane User Stack Overflow', STACK),
  3: exception('stack-overflow', 'Device Hardware Stack Overflow', STACK),
  4: exception(
    'illegal-instruction',
    'Warp Illegal Instruction',
    'The instruction, or a value that it was given, is not one that the hardware accepts.',
  ),
  5: exception('out-of-range-address', 'Warp Out-of-range Address', OUT_OF_RANGE),
  6: exception('misaligned-address', 'Warp Misaligned Address', MISALIGNED),
  7: exception(
    'invalid-address-space',
    'Warp Invalid Address Space',
    'The address lies in a kind of memory that this instruction may not use, as with an atomic on local memory.',
  ),
  8: exception('invalid-pc', 'Warp Invalid PC', NO_CODE),
  9: exception(
    'stack-overflow',
    'Warp Hardware Stack Overflow',
    'The hardware ran out of room for nested calls or divergent branches.',
  ),
  10: exception(
    'illegal-address',
    'Device Illegal Address',
    `${UNMAPPED} The memory system reported it, so no warp is known to be at fault.`,
  ),
  11: exception('misaligned-address', 'Lane Misaligned Address', MISALIGNED),
  12: exception('assert', 'Warp Assert', 'An assert in device code failed.'),
  13: exception('other', 'Lane Syscall Error', 'A call into the driver failed, as when the device heap is corrupt.'),
  14: exception('illegal-address', 'Warp Illegal Address', UNMAPPED),
  15: exception(
    'invalid-address-space',
    'Lane Nonmigratable Atomic',
    'A system-wide atomic was used on memory that cannot be moved to the GPU.',
  ),
  16: exception(
    'invalid-address-space',
    'Lane Invalid Atomic',
    'A system-wide atomic was used on memory that does not support it.',
  ),
  17: exception(
    'out-of-range-address',
    'Cluster Out-of-range Address',
    "The address lies outside the shared memory of the cluster's block that it names.",
  ),
  18: exception('cluster-block-missing', 'Cluster Target Block Not Present', BLOCK_MISSING),
  19: exception(
    'other',
    'Warp Stack Canary',
    "A function's stack canary was overwritten, as by a write past the end of a local array.",
  ),
  20: exception(
    'out-of-range-address',
    'Warp Tensor Memory Access Check',
    'Tensor memory was accessed outside the columns that were allocated, or outside the lanes that this warp may use.',
  ),
  21: exception(
    'other',
    'Warp Tensor Memory Leak',
    'The block exited with tensor memory still allocated: a tcgen05.dealloc is missing.',
  ),
  22: exception(
    'other',
    'Warp Call Requires Newer Driver',
    'The code called a device function that this driver lacks.',
  ),
  23: exception(
    'invalid-pc',
    'Warp Misaligned PC',
    'Control went to an address that is not a multiple of the instruction size.',
  ),
  24: exception('invalid-pc', 'Warp PC Overflow', 'Control ran past the end of the address space.'),
  25: exception(
    'illegal-instruction',
    'Warp Misaligned Register',
    'A wide operand starts at a register whose number is not a multiple of its width.',
  ),
  26: exception(
    'illegal-instruction',
    'Warp Illegal Instruction Encoding',
    'These bytes are no instruction of this GPU.',
  ),
  27: exception(
    'illegal-instruction',
    'Warp Illegal Instruction Parameter',
    'The instruction is valid, but a value or descriptor that it was given is not.',
  ),
  28: exception(
    'illegal-instruction',
    'Warp Out-of-range Register',
    'The instruction names a register beyond those that the warp holds, as can happen after setmaxnreg.',
  ),
  29: exception(
    'out-of-range-address',
    'Warp Invalid Constant Address',
    'An indexed read went outside its constant bank.',
  ),
  30: exception('illegal-address', 'Warp MMU Fault', UNMAPPED),
  31: exception(
    'other',
    'Warp Arrive Error',
    'An mbarrier was given more arrivals than it expects, or one while it was locked.',
  ),
  32: exception('other', 'Cluster Poison', "An access to another block's shared memory met an uncorrectable error."),
  33: exception('stack-overflow', 'Warp API Stack Error', STACK),
  34: exception('cluster-block-missing', 'Warp Block Not Present', BLOCK_MISSING),
  35: exception('stack-overflow', 'Warp User Stack Overflow', STACK),
  36: exception(
    'other',
    'TMA Syscall Error',
    "A tensor copy failed in the driver's code that carries it out. Check its descriptor, coordinates and addresses.",
  ),
}

/** A trap has no exception code: the warp is only marked as having hit a breakpoint. */
export const TRAP = exception(
  'trap',
  'Trap',
  'The code stopped itself, with __trap(), __brkpt() or a check that the compiler added.',
)

export const UNKNOWN_EXCEPTION = 0xffffffff

/** With `-G` or `-rdc`, a call through a null pointer arrives at address 0, and raises an illegal instruction there. */
export function exceptionAt(code: number, errorPc: bigint | null): Exception {
  const raised = exceptionOf(code)
  return raised.kind === 'illegal-instruction' && errorPc === 0n
    ? exception('invalid-pc', raised.name, NO_CODE)
    : raised
}

export function exceptionOf(code: number): Exception {
  if (code === UNKNOWN_EXCEPTION) return exception('other', 'an exception', 'The driver does not say which.')
  return (
    EXCEPTIONS[code] ??
    exception(
      'other',
      `Exception ${code}`,
      'This code is newer than those that Faultline knows; cuda-gdb of the same release names it.',
    )
  )
}
