import { sizeAt, viewOf } from '../../parsers/bytes/cursor'
import type { LaunchEvent, RecordedBuffer } from '../../parsers/record/events'
import type { Lifetime } from './buffers'
import type { History } from './history'
import { type PointerUses, pointerUsesOf } from './pointer-uses'
import type { LaunchStep } from './timeline'

const POINTER_SIZE = 8
/** No buffer has a lower address than this, so smaller values need not be looked up. */
const LOWEST_ADDRESS = 2 ** 32

/**
 * Whether a kernel reads, or writes, through a pointer. `maybe` means that its code is not available, or does not show
 * how the pointer is used.
 */
export type Use = 'yes' | 'maybe' | 'no'

/** A 64-bit word among a launch's parameters that points into a recorded buffer. */
export interface Pointer {
  argument: number
  /** The pointer's byte offset in that argument, if the argument is a struct. */
  byte: number | null
  /** The pointer's byte offset from the first parameter. */
  offset: number
  address: bigint
  /** The buffer that it pointed into at the time of the launch or, in a CUDA graph, at the time of the capture. */
  owner: Lifetime
  isRead: Use
  isWritten: Use
}

function offsetsWithin({ parameters }: LaunchEvent, start: number, end: number): number[] {
  const view = viewOf(parameters)
  const offsets: number[] = []
  for (let offset = 0; offset + POINTER_SIZE <= parameters.length; offset += POINTER_SIZE) {
    const word = sizeAt(view, offset)
    if (word >= start && word < end) offsets.push(offset)
  }
  return offsets
}

function usesAt(uses: PointerUses | null, offset: number): Pick<Pointer, 'isRead' | 'isWritten'> {
  if (!uses) return { isRead: 'maybe', isWritten: 'maybe' }
  const [isRead, isWritten] = [uses.read.has(offset), uses.written.has(offset)]
  const isAccountedFor = isRead || isWritten
  return {
    isRead: isRead ? 'yes' : uses.hasOtherReads && !isAccountedFor ? 'maybe' : 'no',
    isWritten: isWritten ? 'yes' : uses.hasOtherWrites && !isAccountedFor ? 'maybe' : 'no',
  }
}

async function usesOf(history: History, launch: LaunchEvent): Promise<PointerUses | null> {
  const fn = history.functionOf(launch)
  return fn && pointerUsesOf((await history.workspace.loader.load(fn)).sass)
}

const offsetsInto = (launch: LaunchEvent, { address, size }: RecordedBuffer): number[] =>
  offsetsWithin(launch, Number(address), Number(address + size))

export const isGiven = (launch: LaunchEvent, buffer: RecordedBuffer): boolean => offsetsInto(launch, buffer).length > 0

/** Whether a launch writes through some pointer into a buffer. */
export async function writesInto(history: History, launch: LaunchEvent, buffer: RecordedBuffer): Promise<Use> {
  const offsets = offsetsInto(launch, buffer)
  if (offsets.length === 0) return 'no'
  const uses = await usesOf(history, launch)
  const all = offsets.map((offset) => usesAt(uses, offset).isWritten)
  return all.includes('yes') ? 'yes' : all.includes('maybe') ? 'maybe' : 'no'
}

/**
 * Finds the pointers among a launch's parameters. The padding of a struct often holds stale pointers, so a word inside
 * a struct counts only if the kernel's code may use it.
 */
export async function pointersOf(history: History, { event }: LaunchStep): Promise<Pointer[]> {
  const { parameters } = history.record.definitions.kernel(event.kernel)
  const uses = await usesOf(history, event)
  return offsetsWithin(event, LOWEST_ADDRESS, Number.MAX_SAFE_INTEGER).flatMap((offset) => {
    const argument = parameters.findIndex(
      (each) => offset >= each.offset && offset + POINTER_SIZE <= each.offset + each.size,
    )
    const address = viewOf(event.parameters).getBigUint64(offset, true)
    const owner = argument < 0 ? null : history.buffers.ownerOf(address, event.sequence)
    if (!owner) return []
    const byte = parameters[argument]!.size > POINTER_SIZE ? offset - parameters[argument]!.offset : null
    const use = usesAt(uses, offset)
    const isLive = owner.free === null || owner.free.sequence > event.sequence
    const counts = byte === null || Object.values(use).some((each) => each === 'yes' || (each === 'maybe' && isLive))
    return counts ? { argument, byte, offset, address, owner, ...use } : []
  })
}
