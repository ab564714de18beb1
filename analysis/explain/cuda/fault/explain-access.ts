import { hexOrNull } from '../../../../parsers/bytes/hex'
import { LOCAL_TOP, STACK_POINTER, WARP_SIZE } from '../../../isa/abi'
import { addressRegisters } from '../../../isa/address-terms'
import { memoryUsesOf } from '../../../isa/memory-uses'
import { controlOf } from '../../../isa/opcodes'
import type { Program } from '../../../machine/dump/arguments/program'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import type { Reruns } from '../../../machine/dump/reruns'
import { resolveGeneric, spaceOf } from '../../../machine/dump/snapshot'
import type { Cause } from '../../../model/causes'
import { type ExplainedFault, fact, type Fact, gap, type Gap, restingOn } from '../../../model/facts'
import type { DumpFacts } from '../../../model/facts/dumps'
import { type Access, ADDRESS_FAULTS, type FaultKind, type LaneAccess } from '../../../model/faults'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { addressMeaning } from '../../address-meaning'
import { type AccessCause, explainAccessCause } from '../cause/access-cause'
import { blaming, withoutCause } from '../cause/found'
import { slicePositions, sliceStep } from '../operands'
import { type PointerArgument, pointerArgument } from '../pointer-argument'
import { absentPointers } from './context'
import { type Culprits, findCulprits, hasExactAddress, type JudgedLane } from './culprits'
import type { Scene } from './judge'

const WITH_ADDRESS: FaultKind[] = [...ADDRESS_FAULTS, 'invalid-address-space', 'stack-overflow']

interface JudgedUse extends Culprits {
  pointer: PointerArgument | null
  scene: Scene
}

/** Whether a lane that was at the fault could have exited before the warp stopped. */
function couldHaveLostLanes(lanes: readonly LaneReplay[], fault: ExplainedFault): boolean {
  const threads = fault.launch ? fault.launch.block.reduce((product, size) => product * size) : Infinity
  if (lanes.length >= Math.min(32, threads)) return false
  return lanes.some(({ replay }) =>
    replay?.history.items
      .slice(replay.history.focus)
      .some(({ step }) => !step || ['exit', 'branch'].includes(controlOf(step.sass.instructions[step.index]!) ?? '')),
  )
}

/** LDGSTS has two addresses, and either may be the bad one. */
function chooseAccess(dump: OpenedDump, fault: ExplainedFault, run: Reruns, lanes: LaneReplay[]): JudgedUse | null {
  const place = run.focus
  const all = memoryUsesOf(place.sass.instructions[place.index]!)
  const fitting = all.filter(({ space }) => all.length === 1 || fault.kind !== 'illegal-address' || space === 'global')
  const globalMemory = lanes[0] ? dump.memoryOf(lanes[0].lane.warp) : dump.dump.globalMemory()
  const candidates = fitting.map((access): JudgedUse => {
    const pointer = pointerArgument(place, access, fault.arguments)
    const scene = {
      kind: fault.kind,
      access,
      globalMemory,
      isRecorded: globalMemory !== dump.dump.globalMemory() && globalMemory.mappingAt(pointer?.value ?? 0n) !== null,
      lacksMemory: absentPointers(dump, fault.arguments).length > 0,
    }
    const isWholeWarp = !couldHaveLostLanes(lanes, fault)
    return { pointer, scene, ...findCulprits(scene, run, lanes, isWholeWarp, pointer?.value ?? null) }
  })
  const blamed = candidates.filter(({ first }) => first)
  const proved = blamed.find(({ first }) => first!.blame!.confidence !== 'suspected')
  return proved ?? blamed[0] ?? (candidates.length === 1 ? candidates[0]! : null)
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

function globalMeaning(dump: OpenedDump, kind: FaultKind, pointer: PointerArgument | null, address: bigint): Fact[] {
  const { place, value = null } = pointer ?? {}
  const base = value === null ? undefined : { index: place!.argument!, field: place!.byte, value }
  const { mappings, isWhole } = dump.dump.globalMemory()
  return addressMeaning(address, { base, valid: isWhole ? mappings : [] }).filter(
    (each) => kind !== 'misaligned-address' || each.kind === 'fromBase',
  )
}

function stackFact({ lane, replay, address }: JudgedLane): Fact | null {
  const pointer = replay?.before(replay.history.focus).register(STACK_POINTER)
  if (!pointer || !address || address.exact === null) return null
  const bottom = lane.localMemory()?.address
  if (bottom !== undefined)
    return pointer.value < bottom ? fact('stackRanOut', 'derived', { pointer: pointer.value }) : null
  const isInOwnFrame =
    address.exact >= pointer.value && address.exact - BigInt(pointer.value) < 0x400n && address.exact < LOCAL_TOP
  return isInOwnFrame ? fact('stackRanOut', 'suspected', { pointer: null }) : null
}

function missingParts(dump: OpenedDump, { first, isLastRound, lanes }: JudgedUse): Gap[] {
  const hasAddresses = first
    ? hasExactAddress(first)
    : lanes.every((lane) => lane.status === 'idle' || hasExactAddress(lane))
  if (first && hasAddresses && !isLastRound) return []
  const why = isLastRound ? 'ranOn' : hasAddresses ? 'noneBad' : 'overwritten'
  return [gap('culprit', { why, hasSuspect: first !== null, hasMemory: dump.dump.globalMemory().isWhole })]
}

/**
 * Explains a fault that is about an address: which lanes are to blame, what they accessed, and how they came to do so.
 */
export function explainAccess(
  dump: OpenedDump,
  fault: ExplainedFault,
  program: Program,
  run: Reruns,
  lanes: LaneReplay[],
): Partial<ExplainedFault> | null {
  const place = run.focus
  // Outside a cluster, a generic address in another block's part of the shared window raises an illegal instruction.
  const isDisguised =
    fault.kind === 'illegal-instruction' && memoryUsesOf(place.sass.instructions[place.index]!)[0]?.space === 'generic'
  const found = isDisguised || WITH_ADDRESS.includes(fault.kind) ? chooseAccess(dump, fault, run, lanes) : null
  if (!found || (isDisguised && found.first?.blame!.reason.kind !== 'pastShared')) return null
  const { pointer, first, isLastRound, round } = found
  const use = found.scene.access
  const given = first?.address?.exact ?? null
  // A generic address of shared or local memory is given within that space, as compute-sanitizer gives it.
  const { space, address: exact } =
    use.space === 'generic' && given !== null ? resolveGeneric(first!.lane.warp, given) : { ...use, address: given }
  const address = isLastRound ? null : exact
  const { base, ...why } = causeOf(dump, fault, program, run, found)
  const access: Access = {
    address: hexOrNull(address),
    size: use.size,
    space,
    direction: use.direction,
    argument:
      space === 'global' || space === 'generic'
        ? (pointer?.place.argument ?? (base?.elements.length === 0 ? base.argument : null))
        : null,
    confidence: address === null ? null : first!.blame!.confidence,
  }
  const known = {
    ...why,
    access,
    lanes: found.lanes.map(laneAccess),
    gaps: [...why.gaps, ...missingParts(dump, found)],
  }
  if (!first) return known

  const { lane, replay } = first
  // The replay has the last round's values, so the steps that built the address are not shown for an earlier round.
  const registers =
    round === null || (round.step === round.recovery.executions.at(-1) && round.number === 0)
      ? addressRegisters(place, use)
      : []
  const positions = replay ? slicePositions(replay, registers) : []
  const count = (status: LaneAccess['status']): number => found.lanes.filter((each) => each.status === status).length
  const culprit: DumpFacts['culprit'] = {
    ...access,
    thread: lane.thread,
    block: lane.warp.block.index,
    bounds: exact === null ? (first.address?.bounds ?? null) : [exact, exact],
    round: isLastRound ? 'last' : (round?.number ?? 0),
    blame: first.blame!.reason,
    others: { guilty: count('culprit') - 1, fine: count('fine'), unknown: count('unknown') },
  }
  return {
    ...known,
    thread: lane.thread,
    lane: lane.id,
    slice: positions.map((position) => sliceStep(replay!, position)),
    facts: [
      ...why.facts,
      ...restingOn(first.blame!.confidence, [
        fact('culprit', 'derived', culprit, { kind: 'lane', warpId: fault.warpId!, lane: lane.id }),
        space !== use.space && space !== 'global' && (isDisguised || !why.cause)
          ? fact('genericInWindow', 'derived', { address: given!, space })
          : null,
        ...(space === 'global' && exact !== null
          ? globalMeaning(dump, fault.kind, pointer, exact).filter(({ kind }) => bearsOn(kind, why.cause))
          : []),
      ]),
    ],
  }
}

/**
 * Says whether a hint from the address alone is still worth giving beside a cause. Most are left out, since they may
 * point another way.
 */
function bearsOn(kind: Fact['kind'], cause: Cause | null): boolean {
  return !cause || kind === 'fromBase' || (cause.kind === 'pointer' ? kind === 'cutPointer' : kind === 'nearEdge')
}

/** A fault of this many warps at one instruction counts as widespread, whatever the size of the launch. */
const MANY_WARPS = 64

function causeOf(
  dump: OpenedDump,
  fault: ExplainedFault,
  program: Program,
  run: Reruns,
  { scene, lanes, first, round }: JudgedUse,
): AccessCause {
  const ranOut = first && scene.access.space === 'local' ? stackFact(first) : null
  if (ranOut) return { ...blaming('size', ranOut), base: null }
  const lane = first ?? lanes.find(({ status, replay }) => status === 'unknown' && replay)
  if (!lane) return { ...withoutCause([]), base: null }
  const { grid = [], block = [] } = fault.launch ?? {}
  const warps = [...grid, ...block].reduce((product, size) => product * size, 1) / WARP_SIZE
  const circumstances = {
    ...scene,
    lane: lane.lane,
    space: spaceOf(dump, lane.lane.warp),
    grid: fault.launch?.grid ?? null,
    isWidespread: fault.count >= Math.max(2, Math.min(warps / 2, MANY_WARPS)),
    isCulpritKnown: first !== null,
  }
  const confidence = first?.blame!.confidence ?? 'suspected'
  return explainAccessCause(circumstances, program, run, { lane, round, confidence })
}
