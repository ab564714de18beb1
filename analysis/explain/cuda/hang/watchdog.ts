import { hex } from '../../../../parsers/bytes/hex'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import type { CodePoint } from '../../../isa/address-terms'
import { type ExplainedFault, fact } from '../../../model/facts'
import { sourcePlace } from '../../../model/format'
import type { CodeFunction } from '../../../workspace/code/catalog'
import { framesAt } from '../../../workspace/code/frames'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { guardsOf } from '../cause/guards'
import { polledValue, pollingOf } from './polls'
import { spinLoopAt } from './spin-loops'

/** Explains a trap that ends a loop which has waited too long, by what the loop was waiting for. */
export function explainWatchdog(
  dump: OpenedDump,
  fault: ExplainedFault,
  fn: CodeFunction,
  { sass, index }: CodePoint,
  lane: Lane,
): Partial<ExplainedFault> | null {
  const loops = guardsOf({ sass, index }).flatMap(({ onward: at }) => {
    const loop = at !== null && spinLoopAt(sass, at)
    return loop ? { at, loop } : []
  })
  // Several loops can share one trap, and then nothing tells which of them gave up.
  if (loops.length === 0 || loops.some(({ loop }) => loop.polls[0] !== loops[0]!.loop.polls[0])) return null
  const polling = pollingOf(dump, [lane], { sass, index: loops[0]!.at }, loops[0]!.loop)
  if (!polling) return null
  const { offset } = sass.instructions[polling.index]!
  const source = sourcePlace(framesAt(dump.workspace, { fn, offset }).at(-1)!) || null
  const role = { offset: hex(offset), pc: null, function: null, source }
  const data = { role, mbarrier: polling.mbarrier, poll: polledValue(polling) }
  const evidence = { kind: 'lane', warpId: fault.warpId!, lane: lane.id } as const
  return { poll: polling.poll, facts: [fact('gaveUp', 'derived', data, evidence)] }
}
