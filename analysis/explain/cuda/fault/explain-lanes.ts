import { hex } from '../../../../parsers/bytes/hex'
import type { Warp } from '../../../../parsers/cuda-core/threads'
import { operandRoles } from '../../../isa/effects'
import type { Replay } from '../../../machine/replay'
import { joinWords } from '../../../machine/values'
import { type LaneReplay, replayWarp } from '../../../machine/warp-replay'
import { type Claim, claim } from '../../../model/claims'
import type { Fault } from '../../../model/faults'
import { counted, dim3Text } from '../../../model/format'
import type { CodeLocation } from '../../../workspace/code/catalog'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { operandValues } from '../operands'
import { assertText } from './assert-text'
import { CAPTURE_IN_FULL, explainAccess } from './explain-access'

const TENSOR_MAP_SIZE = 128
const TENSOR_MAP_ALIGNMENT = 64n

/** An assert or a trap stops the lanes that raise it, and only those are running then. */
function explainSelfStop(fault: Fault, warp: Warp): void {
  const raisers = warp.lanes().filter(({ isActive }) => isActive)
  const [first] = raisers
  if (!first) return
  Object.assign(fault, { thread: first.thread, lane: first.id })
  fault.lanes = warp.lanes().map(({ id, thread, isActive }) => ({
    lane: id,
    thread,
    address: null,
    addressHigh: null,
    status: isActive ? 'culprit' : 'idle',
  }))
  const others = raisers.length > 1 ? `, with ${counted(raisers.length - 1, 'more lane')} of its warp` : ''
  const text = `Thread ${dim3Text(first.thread)} of block ${dim3Text(warp.block.index)} ${fault.kind === 'assert' ? 'failed the assert' : 'trapped'}${others}.`
  fault.claims.unshift(claim('recorded', text, { kind: 'lane', warpId: fault.warpId!, lane: first.id }))
}

function explainAssert(dump: OpenedDump, fault: Fault, location: CodeLocation, replay: Replay): void {
  const { condition, file, line } = assertText(dump, location.fn, replay)
  const place = line === null ? '' : file === null ? ` on line ${line}` : ` at ${file}:${line}`
  if (condition !== null) fault.claims.unshift(claim('derived', `The assert${place} is: ${condition}`))
  else {
    if (place) fault.claims.unshift(claim('derived', `The assert is the one${place}.`))
    const remedy = `The program printed it on standard error. Or: ${CAPTURE_IN_FULL}`
    fault.unknowns.push({ what: "the assert's text", because: 'it lies in memory that the dump does not hold', remedy })
  }
}

/** A tensor copy's second bracket holds the address of its tensor map. */
function tensorMapClaim(replay: Replay): Claim | null {
  const { focus, items } = replay.trace
  const { sass, index } = items[focus]!.step!
  if (!/^UTMA(LDG|STG|REDG|PF)$/.test(sass.instructions[index]!.opcode)) return null
  const pair = operandRoles(sass, index)?.[1]?.registers ?? []
  const address = pair.length === 2 ? joinWords(pair.map((id) => replay.before(focus).register(id))) : null
  if (!address) return null
  const isBlank = replay.snapshot.memory('global', address.value, TENSOR_MAP_SIZE)?.every((byte) => byte === 0)
  const defect = isBlank
    ? ', and is all zeros: it was never filled in'
    : address.value % TENSOR_MAP_ALIGNMENT
      ? ', which is not a multiple of 64'
      : ''
  return claim(
    address.confidence === 'suspected' ? 'suspected' : 'derived',
    `Its tensor map is at ${hex(address.value)}${defect}.`,
  )
}

/** Adds what the lanes' registers say: the culprit, the address, and the values that the instruction read. */
export async function explainLanes(
  dump: OpenedDump,
  fault: Fault,
  warp: Warp,
  faulting: CodeLocation | null,
): Promise<void> {
  const isSelfStop = fault.kind === 'assert' || fault.kind === 'trap'
  if (isSelfStop) explainSelfStop(fault, warp)
  // The lanes that stop themselves are known, and any one of them has the assert's text.
  const wanted = isSelfStop ? warp.lanes().filter(({ id }) => id === fault.lane) : warp.lanes()
  const replayed = faulting && (await replayWarp(dump, warp, faulting, wanted))
  if (!replayed) return

  const culprit = isSelfStop ? null : explainAccess(dump, fault, replayed.focus, replayed.lanes)
  if (culprit) Object.assign(fault, { thread: culprit.lane.thread, lane: culprit.lane.id })
  const shown: LaneReplay | undefined =
    culprit ?? replayed.lanes.find(({ lane, executed }) => lane.isActive && executed !== false)
  if (!shown?.replay) return
  if (fault.kind === 'assert') explainAssert(dump, fault, faulting, shown.replay)
  if (isSelfStop) return

  fault.lane ??= shown.lane.id
  fault.operands = operandValues(shown.replay, shown.mayHaveRepeated)
  const tensorMap = tensorMapClaim(shown.replay)
  if (tensorMap) fault.claims.push(tensorMap)
}
