import { ALL_REGISTERS, fileOf, indexInFile, type RegisterId, registerId, registersOfFile } from './registers'

export const STACK_POINTER = registerId('R', 1)

/** R20 and R21 carry the return address, so a caller keeps nothing there. */
function survivesCall(id: RegisterId): boolean {
  const index = indexInFile(id)
  return fileOf(id) === 'R' && (index === 1 || index === 2 || (index >= 16 && index < 32 && index >> 1 !== 10))
}

/** What a separately compiled function may leave changed. */
export const CALL_MAY_WRITE: readonly RegisterId[] = ALL_REGISTERS.filter((id) => !survivesCall(id))

/** Where it may look for its stack, its arguments and its return address. */
export const CALL_MAY_READ: readonly RegisterId[] = [STACK_POINTER, ...registersOfFile('R').slice(4, 22)]

/** What it may find set on entry. Private functions depart from the convention, so only R0 and R3 are left out. */
export const CALLER_MAY_SET: readonly RegisterId[] = registersOfFile('R').filter(
  (id) => ![0, 3].includes(indexInFile(id)),
)

/** What its caller may look at afterwards: the result, and what it had to preserve. */
export const CALLER_MAY_READ: readonly RegisterId[] = registersOfFile('R').filter(
  (id) => survivesCall(id) || (indexInFile(id) >= 4 && indexInFile(id) < 16),
)
