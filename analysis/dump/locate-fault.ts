import { instructionAt } from '../../parsers/sass/instruction'
import { UNDECODED } from '../../parsers/sass/model'
import type { CodeLocation } from '../code/catalog'
import { type CallStack, callersOf, callStackOf } from './call-stack'
import type { FaultSite } from './fault-sites'
import { gridOf, type OpenedDump } from './opened-dump'

/** The instruction that raises each kind of fault that records no error PC. The lane stands just after it. */
const RAISED_BY: Partial<Record<string, string>> = { assert: 'CALL', trap: 'BPT' }

/** The callers whose code is loaded with the fault's, for the replay. */
export const NEAREST_CALLERS = 6

export interface LocatedFault {
  /** The instruction to blame. */
  faulting: CodeLocation | null
  /** Where the warp stood. */
  stopped: CodeLocation | null
  /** Of `faulting` or, without one, of `stopped`. */
  callers: CallStack
}

export async function locateFault(dump: OpenedDump, site: FaultSite): Promise<LocatedFault> {
  const lane = site.stopped?.lane
  const grid = lane ? gridOf(lane.warp) : null
  const stopped = lane ? dump.locate(lane.pc, grid) : null
  const stack = lane ? callStackOf(dump, lane) : { calls: [], isWhole: false }
  const recorded = site.errorPc === null ? null : dump.locate(site.errorPc, grid)

  const { loader } = dump.workspace
  const involved = [recorded, stopped, ...stack.calls.slice(0, NEAREST_CALLERS)]
  await loader.loadAndKeep(involved.flatMap((location) => location?.fn ?? []))

  let faulting = recorded
  const opcode = RAISED_BY[site.exception.kind]
  if (site.errorPc === null && opcode && lane) {
    const before =
      stack.calls[lane.driverFrames - 1] ??
      (stopped && { ...stopped, offset: stopped.offset - lane.warp.device.instructionSize })
    const instruction = before && instructionAt((await loader.load(before.fn)).sass, before.offset)
    if (instruction?.opcode === opcode || instruction?.opcode === UNDECODED) faulting = before
  }
  return { faulting, stopped, callers: faulting ? callersOf(faulting, stopped, stack) : stack }
}
