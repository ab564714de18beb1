import { type AddressSpace, type Contents, overlapOf, type Owner } from '../machine/address-space'
import type { RecordedBuffer } from '../../parsers/record/events'
import { holds, trueSize, wasFreedBefore } from './buffers'
import type { History } from './history'
import { pointersOf, writesInto } from './pointers'
import { issuerOf, type LaunchStep } from './timeline'
import { bytesWritten, reaches, wholeOf } from './writers'

/**
 * The largest copy or fill whose bytes are reconstructed. A record keeps the bytes of no larger copy from the host, and
 * a kernel seldom reads more of a fill.
 */
const MOST_BYTES = 4n << 20n
const MOST_WRITES = 64

interface Known {
  address: bigint
  bytes: Uint8Array
}

/** Lists the bytes that copies and fills wrote to a buffer after the last kernel that could write it, oldest first. */
async function knownIn(history: History, launch: LaunchStep, buffer: RecordedBuffer): Promise<Known[]> {
  const known: Known[] = []
  for (const step of history.timeline.before(launch)) {
    const { event } = step
    if (issuerOf(step).sequence <= buffer.sequence || history.timeline.isOpaque(event) || known.length === MOST_WRITES)
      break
    if (event.kind === 'launch' && (await writesInto(history, event, buffer)) !== 'no') break
    if (!reaches(event, wholeOf(buffer))) continue
    if ((event.kind !== 'copy' && event.kind !== 'fill') || event.size > MOST_BYTES) break
    const bytes = await bytesWritten(history, step, { address: event.destination, size: Number(event.size) })
    if (!bytes) break
    known.push({ address: event.destination, bytes })
    if (event.destination <= buffer.address && event.destination + event.size >= buffer.address + trueSize(buffer))
      break
  }
  return known.reverse()
}

/**
 * Finds what owned an address when a launch ran. For a kernel in a CUDA graph, tensors are looked up as they were when
 * the graph was captured.
 */
export function ownerFor({ buffers }: History, launch: LaunchStep, address: bigint): Owner {
  const mapping = buffers.mappingOf(address, issuerOf(launch).sequence)
  const owner = buffers.ownerOf(address, launch.event.sequence) ?? mapping
  // The owner is unknown for a `__device__` variable, which the record does not list, and for a buffer whose events the
  // record has overwritten.
  if (!mapping || !owner) return { kind: 'unknown' }
  const extent = ({ address: start }: RecordedBuffer, size: bigint): { start: bigint; end: bigint } => ({
    start,
    end: start + size,
  })
  if (wasFreedBefore(mapping, launch)) return { kind: 'freed', ...extent(owner.buffer, owner.buffer.size) }
  const own = extent(owner.buffer, trueSize(owner.buffer))
  const isLive = owner.free === null || owner.free.sequence > launch.event.sequence
  return isLive && address < own.end
    ? { kind: 'buffer', ...own }
    : { kind: 'mapping', ...extent(mapping.buffer, mapping.buffer.size) }
}

/**
 * Reconstructs memory as it was when a launch started, as far as the record shows it. An out-of-bounds store may have
 * changed any of it without the record showing that.
 */
export async function recordedSpace(history: History, launch: LaunchStep, dumped: Contents): Promise<AddressSpace> {
  const known: Known[] = []
  const pointers = await pointersOf(history, launch)
  const read = pointers.filter(({ isRead }) => isRead !== 'no')
  // A dump of the launch still shows memory as it was at the start, except in the buffers that the launch writes.
  const isIntact = (address: bigint): boolean =>
    !pointers.some(({ owner, isWritten }) => isWritten !== 'no' && holds(owner.buffer, address))
  for (const buffer of new Set(read.map(({ owner }) => owner.buffer)))
    known.push(...(await knownIn(history, launch, buffer)))
  return {
    contents: (start, length) => [
      ...known.flatMap(({ address, bytes }) => overlapOf(address, bytes, start, length)),
      ...(isIntact(start) ? dumped(start, length) : []),
    ],
    mayHaveChanged: false,
    ownerOf: (address) => ownerFor(history, launch, address),
  }
}
