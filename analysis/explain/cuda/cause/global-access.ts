import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { rangeEnd } from '../../../../parsers/cuda-core/memory'
import type { Warp } from '../../../../parsers/cuda-core/threads'
import { ascending, magnitude } from '../../../../parsers/sorted'
import { LOWEST_POINTER, POINTERS_END } from '../../../machine/arguments/values'
import { newCause } from '../../../model/causes'
import type { Confidence } from '../../../model/claims'
import { fact } from '../../../model/facts'
import type { PointerDefect, Subject } from '../../../model/facts/causes'
import { contextOf } from '../../../workspace/opened-dump'
import { NULL_PAGE_END } from '../../address-meaning'
import { FAR, MAPPING_GRAIN, pieceOf } from '../fault/outliers'
import { explainIndex } from './bad-index'
import { evidenceFor, type Found, type Inquiry } from './inquiry'
import { limitsOf } from './limit'
import { isLoaded, type Origin } from './origins'
import { findWrap } from './wrap'

/** No GPU has more memory, so an offset beyond this was never meant. */
const LARGEST_BUFFER = 1n << 38n
/** The host's heap spans less than this round the context's handle, which is on it. */
const HEAP_SPAN = 1n << 36n
/** Where Linux puts the main thread's stack. */
const HOST_STACK = [0x7ffcn << 32n, 0x8000n << 32n] as const

/** What a pointer's value says by itself. */
export function defectOf(pointer: bigint, warp: Warp): PointerDefect | null {
  if (pointer === 0n) return 'null'
  const { id: handle = 0n, sharedWindow = 0n } = contextOf(warp) ?? {}
  // A context that another thread made lies among the GPU's own mappings, and tells nothing.
  const isOnHeap =
    magnitude(pointer - handle) < (handle < LOWEST_POINTER ? 1n << 30n : HEAP_SPAN) &&
    magnitude(handle - sharedWindow) > 16n * HEAP_SPAN
  if (isOnHeap || (pointer >= HOST_STACK[0] && pointer < HOST_STACK[1] && pointer > sharedWindow + (1n << 32n)))
    return 'host'
  return pointer < LOWEST_POINTER || pointer >= POINTERS_END ? 'garbage' : null
}

function badPointer(inquiry: Inquiry, defect: PointerDefect, confidence: Confidence): Found {
  const { array, start } = inquiry
  const subject = { place: array, value: hexOrNull(start) }
  return {
    cause: newCause('pointer', confidence, subject.place, { value: subject.value, formula: inquiry.formula(null) }),
    facts: [fact('badPointer', confidence, { ...subject, defect }, evidenceFor(subject.place))],
    gaps: [],
  }
}

/** A wrap is the cause if the address that was meant is a plausible one. Otherwise the index was bad before it wrapped. */
function overflow(inquiry: Inquiry, start: bigint): Found | null {
  const { dependence, scene, others } = inquiry
  const wrap = findWrap(dependence, start)
  if (!wrap) return null
  const { intended, exact, held, step } = wrap
  const loaded = others.find(({ source }) => isLoaded(source) && inquiry.shareOf(source) !== 0n)
  const home = scene.globalMemory.rangeAt(start)
  const isMeant = home
    ? intended < rangeEnd(home) || scene.globalMemory.rangeAt(intended) !== null
    : intended - start < LARGEST_BUFFER && exact < 1n << 32n
  if (loaded && !isMeant) return null
  const confidence = loaded && !home ? 'suspected' : 'derived'
  const { offset, text } = step.sass.instructions[step.index]!
  const data = {
    ...inquiry.reach,
    offset,
    instruction: text,
    exact,
    held,
    loaded: loaded ? inquiry.subject(loaded) : null,
  }
  return {
    cause: newCause('overflow', confidence, null, {
      value: String(exact),
      offset: hex(offset),
      formula: inquiry.formula(null),
    }),
    facts: [fact('wrapped', confidence, data)],
    gaps: [],
  }
}

/**
 * Whether the dump bears out the count that limits an access: it gives the size of a mapping of the kernel's, or the
 * distance from one of its pointers to the next.
 */
function isBorneOut({ dependence, others, scene }: Inquiry, limit: Subject): boolean {
  const thread = others.find(({ place }) => place?.name === 'threadIdx.x')
  const extent =
    /^\d+$/.test(limit.value ?? '') && thread ? BigInt(limit.value!) * (dependence.slopeOf(thread.source) ?? 0n) : 0n
  const starts = [...scene.pointers].sort(ascending)
  const spans = starts.flatMap((start, nth) => {
    const mapping = scene.globalMemory.rangeAt(start)
    return [(starts[nth + 1] ?? start) - start, mapping ? rangeEnd(mapping) - start : 0n]
  })
  return extent > MAPPING_GRAIN && spans.some((span) => span >= extent && span - extent < MAPPING_GRAIN)
}

/** The address is made from nothing but the thread's place in the launch, and the memory ends before it. */
function overrun(inquiry: Inquiry, isPastMapping: boolean): Found {
  const limits = limitsOf(inquiry)
  if (limits.length === 1 && isBorneOut(inquiry, limits[0]!)) return badPointer(inquiry, 'freedOrShort', 'suspected')
  // The count and the buffer disagree, and nothing tells which is wrong.
  const data = { ...inquiry.reach, limits, isPastMapping }
  return { cause: null, facts: [fact('overran', 'derived', data, evidenceFor(inquiry.array))], gaps: [] }
}

/** Tells a bad pointer from a bad offset, and finds what made the offset bad. */
export function explainGlobalAccess(inquiry: Inquiry): Found | null {
  const { scene, base, array, start, address, distance, dependence } = inquiry
  if (!base && !array) return null
  if (start === null) {
    const defect = address === null ? null : defectOf(address < NULL_PAGE_END ? 0n : address, scene.warp)
    return defect ? badPointer(inquiry, defect === 'null' ? 'garbage' : defect, 'suspected') : null
  }
  const defect = defectOf(start, scene.warp)
  // The host's memory is valid once it is registered, so an index gets its turn first.
  if (defect && (defect !== 'host' || distance === null || magnitude(distance) < FAR))
    return badPointer(inquiry, defect, defect === 'host' ? 'suspected' : 'derived')

  const isMapped = scene.globalMemory.rangeAt(start) !== null
  if (distance === null) {
    const least = inquiry.others.reduce((most, { source }) => {
      const share = inquiry.shareOf(source) ?? 0n
      return magnitude(share) > magnitude(most) ? share : most
    }, 0n)
    const isOpen = inquiry.others.some(({ source }) => isLoaded(source) && dependence.valueOf(source) === null)
    return isOpen && !scene.isWidespread
      ? explainIndex(inquiry, FAR, 'suspected')
      : magnitude(least) >= MAPPING_GRAIN
        ? explainIndex(inquiry, least, 'suspected')
        : null
  }
  if (!scene.isCulpritKnown && !scene.isWidespread) return null
  if (!isMapped && pieceOf(address!) === pieceOf(start) && distance >= 0n)
    return badPointer(inquiry, 'unmapped', 'derived')

  const isAstray = isMapped || distance < 0n || distance >= FAR
  const index = overflow(inquiry, start) ?? explainIndex(inquiry, distance, isAstray ? 'derived' : 'suspected')
  const isEachOwn = index && 'guilty' in index && !inquiry.isCommon((index.guilty as Origin).source)
  if (!isAstray && scene.isWidespread && (!index || isEachOwn)) {
    const isAbsent = scene.globalMemory.isWhole
    if (isAbsent || index) return badPointer(inquiry, isAbsent ? 'unmapped' : 'freedOrShort', 'suspected')
  }
  if (index) return index
  const isPlain = inquiry.others.every(({ source }) => source.leaf.kind !== 'lost')
  return isPlain && distance > 0n ? overrun(inquiry, isMapped) : null
}
