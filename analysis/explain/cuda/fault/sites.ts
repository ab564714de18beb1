import type { CudaDump } from '../../../../parsers/cuda-core/dump'
import type { Dim3 } from '../../../../parsers/cuda-core/row'
import type { Lane, Sm, Warp } from '../../../../parsers/cuda-core/threads'
import { present, remember } from '../../../../parsers/lazy'
import { indexAtOffset, instructionAt } from '../../../../parsers/sass/instruction'
import { UNDECODED } from '../../../../parsers/sass/model'
import { RETURN_ADDRESS } from '../../../isa/abi'
import { opcodeOf } from '../../../isa/opcodes'
import { callersOf, type CallStack, callStackOf } from '../../../machine/dump/call-stack'
import { exceptionAt, exceptionOf, TRAP, UNKNOWN_EXCEPTION } from '../../../machine/dump/exceptions'
import { NEAREST_CALLERS } from '../../../machine/dump/last-pass'
import type { Exception } from '../../../model/facts/dumps'
import type { CodeLocation } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'

/** The warps that raised one exception at one place. */
export interface FaultSite {
  exception: Exception
  errorPc: bigint | null
  sm: Sm
  /**
   * The first of these warps in launch order. Null if the warp has exited or is lost, and only its SM recorded the
   * exception.
   */
  stopped: { warp: Warp; lane: Lane } | null
  count: number
}

function compareDim3(a: Dim3, b: Dim3): number {
  return a[2] - b[2] || a[1] - b[1] || a[0] - b[0]
}

/** Says whether one lane comes before another in the order of the launch. */
export function comesFirst(a: Lane, b: Lane): boolean {
  return (compareDim3(a.warp.block.index, b.warp.block.index) || compareDim3(a.thread, b.thread)) < 0
}

function siteOfWarp(warp: Warp): FaultSite | null {
  const { sm } = warp.block
  const lanes = warp.lanes()
  const marked = lanes.filter(({ exception }) => exception !== 0)
  if (marked.length === 0 && warp.errorPc === null && !warp.hitBreakpoint) return null
  const candidates = marked.length > 0 ? marked : lanes
  const lane = candidates.find(({ isActive }) => isActive) ?? candidates[0]
  const code = lane?.exception || (warp.errorPc === null ? 0 : sm.exception || UNKNOWN_EXCEPTION)
  const exception = code ? exceptionAt(code, warp.errorPc) : TRAP
  return { exception, errorPc: warp.errorPc, sm, stopped: lane ? { warp, lane } : null, count: 1 }
}

/** Ranks a fault lower if it can follow from another, as a missing block, a trap or an assert can. */
function rank({ exception, errorPc, stopped }: FaultSite): number {
  if (exception.kind === 'cluster-block-missing') return 4
  if (exception.kind === 'trap') return 3
  return errorPc === null ? 2 : stopped ? 0 : 1
}

/** Lists the places at which warps faulted, the likeliest cause first. */
export function findFaultSites(dump: CudaDump): FaultSite[] {
  const sites = new Map<string, FaultSite>()
  const add = (site: FaultSite): void => {
    const place = site.errorPc ?? site.stopped?.lane.pc
    const known = remember(sites, `${site.sm.device.row.index} ${site.exception.name} ${place}`, () => ({
      ...site,
      count: 0,
    }))
    known.count++
    if (site.stopped && (!known.stopped || comesFirst(site.stopped.lane, known.stopped.lane)))
      Object.assign(known, { sm: site.sm, stopped: site.stopped })
  }

  for (const sm of dump.devices.flatMap((device) => device.sms())) {
    const own = sm.blocks().flatMap((block) => block.warps().flatMap((warp) => siteOfWarp(warp) ?? []))
    own.forEach(add)
    if (sm.exception === 0) continue
    const exception = exceptionOf(sm.exception)
    const isShownByWarp = own.some((site) =>
      sm.errorPc === null ? site.exception.name === exception.name : site.errorPc === sm.errorPc,
    )
    if (!isShownByWarp) add({ exception, errorPc: sm.errorPc, sm, stopped: null, count: 1 })
  }
  return [...sites.values()].sort((a, b) => rank(a) - rank(b) || b.count - a.count)
}

/** A warp runs on for no more than this many instructions after a trap. */
const NEAR_TRAP = 8

/** A debugger's breakpoint marks a warp just as a trap does. Only the code tells them apart. */
export async function isAtBreakpoint(dump: OpenedDump, { exception, stopped }: FaultSite): Promise<boolean> {
  const lane = exception === TRAP && stopped?.lane.driverFrames === 0 ? stopped.lane : null
  const place = lane && dump.locate(lane.pc, gridOf(lane.warp))
  if (!place) return false
  const { sass } = await dump.workspace.loader.load(place.fn)
  const index = indexAtOffset(sass, place.offset)
  const near = sass.instructions.slice(Math.max(0, index - NEAR_TRAP), index + 1)
  return index >= 0 && near.every((each) => each.opcode !== UNDECODED && opcodeOf(each).raises !== 'trap')
}

export interface LocatedFault {
  /** The instruction to blame. */
  faulting: CodeLocation | null
  /** Where the warp stood. */
  stopped: CodeLocation | null
  /** The callers of `faulting`, or of `stopped` if there is no faulting instruction. */
  callers: CallStack
}

/**
 * Finds the call that a lane last made, by the return address in R20 and R21. The driver can report a lane that asserted
 * as standing far from that call.
 */
function lastCallOf(dump: OpenedDump, lane: Lane): CodeLocation | null {
  const [low, high] = lane.registers()?.slice(RETURN_ADDRESS, RETURN_ADDRESS + 2) ?? []
  const after = high === undefined ? null : (BigInt(high) << 32n) | BigInt(low!)
  return after === null ? null : dump.locate(after - BigInt(lane.warp.device.instructionSize), gridOf(lane.warp))
}

/** The `assert` macro calls this function of the CUDA headers, which a `-G` build does not inline. */
const ASSERT_WRAPPER = '__assert_fail'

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
  const { kind } = site.exception
  if (kind === 'invalid-pc' && site.errorPc === 0n) faulting = stack.calls[0] ?? null
  if (site.errorPc === null && (kind === 'assert' || kind === 'trap') && lane) {
    const innermost =
      stack.calls[lane.driverFrames - 1] ??
      (stopped && { ...stopped, offset: stopped.offset - lane.warp.device.instructionSize })
    const before = (innermost?.fn.name === ASSERT_WRAPPER && stack.calls[lane.driverFrames]) || innermost
    for (const place of present([before, kind === 'assert' && lastCallOf(dump, lane)])) {
      const instruction = instructionAt((await loader.load(place.fn)).sass, place.offset)
      if (instruction && (opcodeOf(instruction).raises === kind || instruction.opcode === UNDECODED)) faulting ??= place
    }
  }
  return { faulting, stopped, callers: faulting ? callersOf(faulting, stopped, stack) : stack }
}
