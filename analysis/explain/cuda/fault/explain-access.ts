import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { rangeEnd } from '../../../../parsers/cuda-core/memory'
import { accessesOf, type MemoryAccess } from '../../../isa/accesses'
import { registerId } from '../../../isa/registers'
import { addressTerms, resolveGeneric } from '../../../machine/addresses'
import { isPlainLoad } from '../../../machine/execute'
import type { Place } from '../../../machine/history'
import type { LaneReplay } from '../../../machine/warp-replay'
import { type Claim, claim, type Evidence, type Unknown, weakest } from '../../../model/claims'
import type { Fault, FaultKind, LaneAccess } from '../../../model/faults'
import { counted, dim3Text, listingOffset } from '../../../model/format'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { addressMeaning } from '../../address-meaning'
import { slicePositions, sliceStep } from '../operands'
import { type PointerArgument, pointerArgument } from '../pointer-argument'
import { type Culprits, findCulprits, hasExactAddress, type JudgedLane } from './culprits'

const ADDRESS_FAULTS = new Set<FaultKind>([
  'illegal-address',
  'out-of-range-address',
  'misaligned-address',
  'invalid-address-space',
  'stack-overflow',
])
const VERBS = { read: 'read', write: 'wrote', atomic: 'made an atomic access to' }
const STACK_POINTER = registerId('R', 1)

export const CAPTURE_IN_FULL = 'Capture a dump with memory: faultline capture --full -- COMMAND.'

interface Candidate extends Culprits {
  access: MemoryAccess
  pointer: PointerArgument | null
}

/** Whether a lane that was at the fault could have exited before the warp stopped. */
function couldHaveLostLanes(lanes: readonly LaneReplay[], fault: Fault): boolean {
  const threads = fault.launch ? fault.launch.block.reduce((product, size) => product * size) : Infinity
  if (lanes.length >= Math.min(32, threads)) return false
  return lanes.some(({ replay }) =>
    replay?.trace.items
      .slice(replay.trace.focus)
      .some(({ step }) => !step || ['EXIT', 'BRA'].includes(step.sass.instructions[step.index]!.opcode)),
  )
}

/** LDGSTS has two addresses, and either may be the bad one. */
function chooseAccess(dump: OpenedDump, fault: Fault, place: Place, lanes: LaneReplay[]): Candidate | null {
  const all = accessesOf(place.sass.instructions[place.index]!)
  const fitting = all.filter(({ space }) => all.length === 1 || fault.kind !== 'illegal-address' || space === 'global')
  const candidates = fitting.map((access): Candidate => {
    const isKernel = place.sass.kind === 'kernel'
    const pointer = isKernel ? pointerArgument(place, addressTerms(place, access) ?? [], fault.arguments) : null
    const scene = { kind: fault.kind, access, globalMemory: dump.dump.globalMemory() }
    return {
      access,
      pointer,
      ...findCulprits(scene, place, lanes, !couldHaveLostLanes(lanes, fault), pointer?.value ?? null),
    }
  })
  const blamed = candidates.filter(({ first }) => first)
  const proved = blamed.find(({ first }) => first!.blame!.confidence !== 'suspected')
  return proved ?? blamed[0] ?? (candidates.length === 1 ? candidates[0]! : null)
}

/** A generic address of shared or local memory is given within that space, as compute-sanitizer gives it. */
function placedAddress({ space }: MemoryAccess, { lane, address }: JudgedLane): bigint | null {
  const exact = address?.exact ?? null
  return exact !== null && space === 'generic' ? resolveGeneric(lane.warp, exact).address : exact
}

function laneAccess({ lane, address, status }: JudgedLane): LaneAccess {
  const upperHalf = address?.exact === null && address.bounds ? address.bounds[0] >> 32n : null
  return {
    lane: lane.id,
    thread: lane.thread,
    address: hexOrNull(address?.exact),
    addressHigh: hexOrNull(upperHalf),
    status,
  }
}

function othersText({ lanes }: Culprits): string {
  const count = (status: LaneAccess['status']): number => lanes.filter((lane) => lane.status === status).length
  const [guilty, fine] = [count('culprit') - 1, count('fine')]
  if (guilty > 0) return ` The same goes for ${counted(guilty, 'more lane')} of its warp.`
  return fine > 0 && count('unknown') === 0
    ? ` The warp's other ${fine === 1 ? 'lane was' : `${fine} lanes were`} sound.`
    : ''
}

function culpritClaim(fault: Fault, found: Candidate, culprit: JudgedLane): Claim {
  const { access, round, isLastRound } = found
  const { address, blame, lane } = culprit
  const exact = placedAddress(access, culprit)
  const where =
    exact !== null
      ? `at ${hex(exact)}`
      : address?.bounds
        ? `between ${hex(address.bounds[0])} and ${hex(address.bounds[1])}`
        : 'at an address that is lost'
  const when = isLastRound
    ? ', the last time that it passed this instruction'
    : round
      ? `, on pass ${round + 1} through this instruction`
      : ''
  const who = `Thread ${dim3Text(lane.thread)} of block ${dim3Text(lane.warp.block.index)}`
  const memory =
    fault.access?.space === 'shared' || fault.access?.space === 'local' ? ` of ${fault.access.space} memory` : ''
  const text = `${who} ${VERBS[access.direction]} ${counted(access.size, 'byte')}${memory} ${where}${when}. That address ${blame!.reason}.`
  return claim(blame!.confidence, text + othersText(found), { kind: 'lane', warpId: fault.warpId!, lane: lane.id })
}

function globalMeaning(dump: OpenedDump, fault: Fault, pointer: PointerArgument | null, address: bigint): Claim[] {
  const evidence: Evidence | null = pointer && { kind: 'argument', index: pointer.index }
  const name =
    pointer &&
    (pointer.field === null
      ? `argument ${pointer.index}`
      : `the pointer at byte ${pointer.field} of argument ${pointer.index}`)
  const base = name && pointer.value !== null ? { name, value: pointer.value, evidence } : undefined
  const { ranges, isWhole } = dump.dump.globalMemory()
  const valid = (isWhole ? ranges : []).map((range) => ({ start: range.address, end: rangeEnd(range) }))
  const claims = addressMeaning(address, { base, valid })
  return fault.kind === 'misaligned-address' ? claims.slice(0, base ? 1 : 0) : claims
}

function stackClaim({ lane, replay, address }: JudgedLane): Claim | null {
  const pointer = replay?.before(replay.trace.focus).register(STACK_POINTER)
  if (!pointer || !address || address.exact === null) return null
  const bottom = lane.localMemory()?.address
  const advice = 'The recursion is too deep, or cudaLimitStackSize too small.'
  if (bottom !== undefined)
    return pointer.value < bottom
      ? claim('derived', `The stack ran out: its pointer, R1, has fallen to ${hex(pointer.value)}. ${advice}`)
      : null
  const isInOwnFrame = address.exact >= pointer.value && address.exact - BigInt(pointer.value) < 0x400n
  return isInOwnFrame
    ? claim('suspected', `The address is in the function's own frame, so the stack ran out. ${advice}`)
    : null
}

/** Names the value from memory that went into the address, which is where a bad index comes from. */
function loadedValueClaim(fault: Fault, culprit: JudgedLane, positions: number[]): Claim | null {
  const replay = culprit.replay!
  const loads = positions.filter((position) => isPlainLoad(replay.instructionAt(position)!))
  if (loads.length === 0) return null
  const { offset, results } = sliceStep(replay, loads.at(-1)!)
  const [result, another] = results
  if (!result?.confidence || another) return null
  const isHere = replay.trace.items[loads.at(-1)!]!.step!.sass === replay.trace.items[replay.trace.focus]!.step!.sass
  return claim(
    weakest('derived', result.confidence),
    `The address was built from ${result.name} = ${result.value}, loaded at ${listingOffset(offset)}${isHere ? '' : ' of a caller'}.`,
    isHere ? { kind: 'instruction', functionId: fault.functionId!, offset } : null,
  )
}

function missingParts(dump: OpenedDump, { first, isLastRound, lanes }: Candidate): Unknown[] {
  const remedy = dump.dump.globalMemory().isWhole
    ? 'If it happens again under compute-sanitizer, that names it.'
    : CAPTURE_IN_FULL
  if (isLastRound) {
    const what = first ? 'the first bad address' : 'the thread and the address'
    return [{ what, because: 'the warp may have passed this instruction again before it stopped', remedy }]
  }
  const lost =
    'its registers were overwritten before the warp stopped, and cannot be recomputed from what the dump holds'
  if (first) return !hasExactAddress(first) ? [{ what: 'the exact address', because: lost, remedy }] : []
  const hasAddresses = lanes.every((lane) => lane.status === 'idle' || hasExactAddress(lane))
  const because = hasAddresses
    ? 'no lane has an address that the dump shows to be bad'
    : lost.replace('its', "the address's")
  return [{ what: 'the thread and the address', because, remedy }]
}

/** For a fault that is about an address: which lanes are to blame, what they accessed, and how they came to. */
export function explainAccess(dump: OpenedDump, fault: Fault, place: Place, lanes: LaneReplay[]): JudgedLane | null {
  const found = ADDRESS_FAULTS.has(fault.kind) ? chooseAccess(dump, fault, place, lanes) : null
  if (!found) return null
  const { access, pointer, first, isLastRound, round } = found
  const exact = first && placedAddress(access, first)
  const space =
    access.space === 'generic' && first?.address && first.address.exact !== null
      ? resolveGeneric(first.lane.warp, first.address.exact).space
      : access.space
  const address = isLastRound ? null : exact
  fault.lanes = found.lanes.map(laneAccess)
  fault.access = {
    address: hexOrNull(address),
    size: access.size,
    space,
    direction: access.direction,
    argument: space === 'global' || space === 'generic' ? (pointer?.index ?? null) : null,
    confidence: address === null ? null : first!.blame!.confidence,
  }
  fault.unknowns.unshift(...missingParts(dump, found))
  if (!first) return null

  // The replay shows the last round's values, which are not those of an earlier one.
  const registers = round === null ? (addressTerms(place, access) ?? []).flatMap((term) => term.registers) : []
  const positions = first.replay ? slicePositions(first.replay, registers) : []
  fault.slice = positions.map((position) => sliceStep(first.replay!, position))
  const meaning =
    space === 'global' && exact !== null
      ? globalMeaning(dump, fault, pointer, exact)
      : space === 'local'
        ? [stackClaim(first)]
        : []
  const details = [...meaning, first.replay && loadedValueClaim(fault, first, positions)].filter(
    (each) => each !== null,
  )
  const { confidence } = first.blame!
  fault.claims.unshift(
    culpritClaim(fault, found, first),
    ...details.map((each) => ({ ...each, confidence: weakest(confidence, each.confidence) })),
  )
  return first
}
