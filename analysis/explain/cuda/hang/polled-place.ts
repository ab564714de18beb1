import { hex, hexBytes } from '../../../../parsers/bytes/hex'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { accessesOf } from '../../../isa/accesses'
import { addressTerms, effectiveAddress } from '../../../machine/addresses'
import { argumentsOf } from '../../../machine/arguments'
import { replayWarp } from '../../../machine/warp-replay'
import { type Claim, claim } from '../../../model/claims'
import { dim3Text } from '../../../model/format'
import type { CodeLocation } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { signedDistance } from '../../address-meaning'
import { pointerArgument } from '../pointer-argument'

/** What one spinning thread polls, and what that place holds. */
export async function polledPlaceClaim(dump: OpenedDump, lane: Lane, poll: CodeLocation): Promise<Claim | null> {
  const replayed = await replayWarp(dump, lane.warp, poll)
  const replay = replayed?.lanes.find((each) => each.lane.id === lane.id)?.replay
  if (!replayed || !replay) return null
  const { focus } = replayed
  const instruction = focus.sass.instructions[focus.index]!
  const [access] = accessesOf(instruction)
  const address = access && effectiveAddress(focus, access, replay.before(replay.trace.focus))
  if (!address || address.exact === null) return null

  const grid = gridOf(lane.warp)
  const args = grid && poll.fn.kind === 'kernel' ? argumentsOf(dump.workspace, poll.fn, grid) : []
  const pointer = pointerArgument(focus, addressTerms(focus, access) ?? [], args)
  const distance = pointer?.value && pointer.field === null ? address.exact - pointer.value : null
  const origin =
    distance === null ? '' : ` (argument ${pointer!.index}${distance ? ` ${signedDistance(distance)}` : ''})`
  const isMbarrier = instruction.opcode === 'SYNCS'
  const place = `${isMbarrier ? 'the mbarrier at ' : ''}${access.space === 'shared' ? 'shared address ' : ''}${hex(address.exact)}${origin}`
  const bytes = isMbarrier ? null : replay.snapshot.memory(access.space, address.exact, access.size)
  const holds = bytes ? `, which holds ${hex(BigInt(`0x${hexBytes(bytes.slice().reverse())}`))}` : ''
  const needs = isMbarrier
    ? ' Its phase ends only when all the arrivals, and all the bytes, that it expects have come.'
    : ''
  return claim(
    address.confidence,
    `Thread ${dim3Text(lane.thread)} of block ${dim3Text(lane.warp.block.index)} polls ${place}${holds}.${needs}`,
    {
      kind: 'lane',
      warpId: dump.warpId(lane.warp),
      lane: lane.id,
    },
  )
}
