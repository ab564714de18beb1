import { type AddressSpace, type Contents, overlapOf, type Owner } from '../machine/address-space'
import type { RecordedBuffer } from '../../parsers/record/events'
import { holds, trueSize, wasFreedBefore } from './buffers'
import type { History } from './history'
import { pointersOf, writesInto } from './pointers'
import { issuerOf, type LaunchStep } from './timeline'
import { bytesWritten, reaches, wholeOf } from './writers'

/** Of one buffer. A copy from the host is smaller, and more of a fill is seldom read. */
const MOST_BYTES = 4n << 20n
const MOST_WRITES = 64

interface Known {
  address: bigint
  bytes: Uint8Array
}

/** What copies and fills left in a buffer since a kernel last could write it, oldest first. */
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

/** Whose an address was when a launch ran. A graph's kernel knows tensors as they were at its capture. */
export function ownerFor({ buffers }: History, launch: LaunchStep, address: bigint): Owner {
  const mapping = buffers.mappingOf(address, issuerOf(launch).sequence)
  const owner = buffers.ownerOf(address, launch.event.sequence) ?? mapping
  // A module's variables, and memory that the record has forgotten, are nobody's that it knows.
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

/** Memory as a launch found it, as far as its record tells. A stray store may have changed any of it unseen. */
export async function recordedSpace(history: History, launch: LaunchStep, dumped: Contents): Promise<AddressSpace> {
  const known: Known[] = []
  const pointers = await pointersOf(history, launch)
  const read = pointers.filter(({ isRead }) => isRead !== 'no')
  // A dump of the launch has its memory as it was found, apart from what the launch itself wrote.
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
