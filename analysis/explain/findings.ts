import type { Hex } from '../../parsers/bytes/hex'
import { type Claim, claim, type FunctionId } from '../model/claims'
import type { Fault } from '../model/faults'
import type { Finding } from '../model/findings'
import { counted, listingOffset } from '../model/format'
import type { Wait } from '../model/waits'

/** An instruction that some lanes of a warp have executed while the dump shows the others elsewhere. */
interface PartialWarp {
  functionId: FunctionId | null
  offset: Hex | null
  lanes: number
}

function partialWarps(faults: readonly Fault[], waits: readonly Wait[]): PartialWarp[] {
  const faulted = faults.map(({ functionId, offset, divergedLanes }) => ({
    functionId,
    offset,
    lanes: divergedLanes ?? 0,
  }))
  const waiting = waits
    .filter(({ state }) => state === 'blocked')
    .map((wait) => ({ functionId: wait.functionId, offset: wait.waitingOnOffset, lanes: wait.divergedThreads ?? 0 }))
  return [...faulted, ...waiting].filter(({ lanes }) => lanes > 0)
}

/** `unconverged-warp` says that a warp can be split at an instruction. A dump's lane masks can show that one was. */
export function confirmDivergence(
  findings: readonly Finding[],
  faults: readonly Fault[],
  waits: readonly Wait[],
): Claim[] {
  const seen = partialWarps(faults, waits)
  return findings.flatMap(({ rule, functionId, offsets }, index) => {
    const warp =
      rule === 'unconverged-warp' &&
      seen.find((each) => each.functionId === functionId && offsets.includes(each.offset ?? ''))
    if (!warp) return []
    const text = `The lane masks bear out the unconverged-warp finding: ${listingOffset(warp.offset!)} was reached with ${counted(warp.lanes, 'lane')} diverged.`
    return claim('derived', text, { kind: 'finding', index })
  })
}
