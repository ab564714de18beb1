import { littleEndian } from '../../../../parsers/bytes/hex'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { memoryUsesOf } from '../../../isa/memory-uses'
import { memoryEffectOf } from '../../../isa/opcodes'
import { addressTerms, effectiveAddress } from '../../../machine/addresses'
import { argumentsOf } from '../../../machine/arguments'
import { replayWarp } from '../../../machine/warp-replay'
import { fact, type Fact } from '../../../model/facts'
import type { CodeLocation } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { pointerArgument } from '../pointer-argument'

/** What one spinning thread polls, and what that place holds. */
export async function polledPlace(dump: OpenedDump, lane: Lane, poll: CodeLocation): Promise<Fact | null> {
  const replayed = await replayWarp(dump, lane.warp, poll)
  const replay = replayed?.lanes.find((each) => each.lane.id === lane.id)?.replay
  if (!replayed || !replay) return null
  const { focus } = replayed
  const instruction = focus.sass.instructions[focus.index]!
  const [access] = memoryUsesOf(instruction)
  const address = access && effectiveAddress(focus, access, replay.before(replay.history.focus))
  if (!address || address.exact === null) return null

  const grid = gridOf(lane.warp)
  const args = grid && poll.fn.kind === 'kernel' ? argumentsOf(dump.workspace, poll.fn, grid) : []
  const pointer = pointerArgument(focus, addressTerms(focus, access) ?? [], args)
  const isMbarrier = memoryEffectOf(instruction)?.kind === 'mbarrier'
  const bytes = isMbarrier ? null : replay.snapshot.memory(access.space, address.exact, access.size)
  const polled = {
    thread: lane.thread,
    block: lane.warp.block.index,
    address: address.exact,
    isShared: access.space === 'shared',
    isMbarrier,
    from:
      pointer?.value && pointer.field === null
        ? { argument: pointer.index, distance: address.exact - pointer.value }
        : null,
    holds: bytes && littleEndian(bytes),
  }
  return fact('polled', address.confidence, polled, { kind: 'lane', warpId: dump.warpId(lane.warp), lane: lane.id })
}
