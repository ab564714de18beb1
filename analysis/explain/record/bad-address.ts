import { holds, type Lifetime, trueSize, wasFreedBefore } from '../../history/buffers'
import type { Pointer } from '../../history/pointers'
import { issuerOf } from '../../history/timeline'
import { newCause, type ValuePlace } from '../../model/causes'
import { type Confidence, weakest } from '../../model/claims'
import { fact, type Fact } from '../../model/facts'
import { isCauseFact } from '../../model/facts/causes'
import { explainBadValue } from './bad-value'
import { type Addition, bufferOf, captureOf, type FaultedLaunch } from './faulted-launch'
import { linesOf, placeOf } from './story'

/** Gives the base pointer that a fact names for the faulting address, if it names one. */
function baseIn({ kind, data }: Fact): ValuePlace | null {
  if (kind === 'strayOnRerun') return data.place
  return isCauseFact(kind) && data && 'array' in data ? data.array : null
}

/**
 * Finds the pointer that the faulting address was computed from. If the argument is a struct, a fact must name the
 * member, or the address must lie in that member's buffer. Being near the address is not enough.
 */
function basePointer({ fault: { access, facts }, pointers }: FaultedLaunch, address: bigint | null): Pointer | null {
  const named = facts.flatMap((each) => baseIn(each) ?? []).filter(({ elements }) => elements.length === 0)
  return (
    pointers.find(
      ({ argument, byte, owner }) =>
        argument === access?.argument &&
        (byte === null ||
          named.some((place) => place.argument === argument && place.byte === byte) ||
          (address !== null && holds(owner.buffer, address))),
    ) ?? null
  )
}

/**
 * Finds the driver's allocation at an address if it was freed before the kernel ran. It is also returned, with `isLate`
 * set, if it was freed after the launch with nothing to make the free wait for the kernel.
 */
function lostMapping(
  { history, launch }: FaultedLaunch,
  address: bigint,
): { mapping: Lifetime; isLate: boolean } | null {
  const mapping = history.buffers.mappingOf(address, issuerOf(launch).sequence)
  if (!mapping?.free) return null
  if (wasFreedBefore(mapping, launch)) return { mapping, isLate: false }
  // cuMemFree waits for the GPU. Unmapping a range does not, and a pool's free waits only for its own stream.
  const waits = mapping.buffer.kind !== 'mapped' && !mapping.free.isAsync
  const free = history.timeline.stepOf(mapping.free)
  return waits || !free || history.followersOf(launch).includes(free) ? null : { mapping, isLate: true }
}

function freedAt(
  faulted: FaultedLaunch,
  address: bigint,
  pointer: Pointer | null,
  confidence: Confidence,
): Addition | null {
  const { history, launch, story, fault } = faulted
  const lost = lostMapping(faulted, address)
  const owner = pointer?.owner ?? history.buffers.ownerOf(address, issuerOf(launch).sequence)
  if (!lost || !owner?.free) return null
  const place = pointer && placeOf(pointer, fault.arguments)
  const buffer = story.buffer(owner.buffer, place)
  const freed = story.site('freed', owner.free)
  const unmapped = lost.mapping === owner ? null : story.site('unmapped', lost.mapping.free!)
  return {
    cause: newCause('freed', confidence, place),
    facts: [
      fact('freedMemory', confidence, { buffer, freed, unmapped, captured: captureOf(faulted), isLate: lost.isLate }),
    ],
    frames: linesOf(freed, unmapped, buffer.made),
    freed: owner,
    replaces: [...fault.facts.map(({ kind }) => kind).filter(isCauseFact), 'nearEdge', 'cause', 'causePart'],
  }
}

/**
 * Explains the fault as a use after free, if it is one. An out-of-bounds access from a live buffer can land where a
 * freed buffer once was, so if the base pointer is known, only its own buffer is considered.
 */
function explainFreed(faulted: FaultedLaunch, address: bigint | null, base: Pointer | null): Addition | null {
  const { fault, pointers } = faulted
  const { access, cause } = fault
  if (base) {
    const isWithin = address !== null && holds(base.owner.buffer, address)
    return freedAt(
      faulted,
      isWithin ? address : base.address,
      base,
      isWithin ? weakest('derived', access!.confidence ?? 'derived') : 'suspected',
    )
  }
  if (address !== null) {
    const pointer = pointers.find(({ owner }) => holds(owner.buffer, address)) ?? null
    if (!pointer && (access!.argument !== null || (cause && cause.kind !== 'pointer'))) return null
    return freedAt(
      faulted,
      address,
      pointer,
      pointer || cause ? weakest('derived', access!.confidence ?? 'derived') : 'suspected',
    )
  }
  if (access?.argument !== null && access?.argument !== undefined) return null
  for (const pointer of pointers) {
    const found = freedAt(faulted, pointer.address, pointer, 'suspected')
    if (found) return found
  }
  return null
}

/**
 * Explains an illegal address: either its buffer was freed, or this says how far outside the buffer the address lies.
 */
export async function explainBadAddress(faulted: FaultedLaunch): Promise<Addition | null> {
  const { access, kind } = faulted.fault
  if (
    (kind !== 'illegal-address' && kind !== 'invalid-address-space') ||
    access?.space === 'shared' ||
    access?.space === 'local'
  )
    return null
  const address = access?.address ? BigInt(access.address) : null
  const base = basePointer(faulted, address)
  const freed = explainFreed(faulted, address, base)
  if (freed || !base) return freed
  const buffer = bufferOf(faulted, base)
  const offset = address === null ? 0n : address - base.owner.buffer.address
  const size = trueSize(base.owner.buffer)
  const isOutside = offset < 0n || offset >= size
  const told = isOutside
    ? fact('outsideBuffer', weakest('derived', access!.confidence ?? 'derived'), {
        buffer,
        direction: access!.direction,
        distance: offset < 0n ? offset : offset - size,
      })
    : fact('madeAt', 'derived', { buffer })
  const value = await explainBadValue(faulted)
  return {
    ...value,
    facts: [told, ...(value?.facts ?? [])],
    frames: value?.frames ?? linesOf(faulted.history.siteOf(faulted.launch), buffer.made),
    replaces: [...(value?.replaces ?? []), 'nearEdge'],
  }
}
