import { type Hex, hex, hexOrNull } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'
import type { Warp } from '../../parsers/cuda-core/threads'
import { remember } from '../../parsers/lazy'
import { argumentsOf } from '../machine/dump/arguments'
import type { Argument } from '../model/arguments'
import type { FunctionId, WarpId } from '../model/claims'
import { isDump } from '../workspace/inputs/input'
import { findWarp, gridOf, LoadedModules, openDump, type OpenedDump } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

/** A PC at which some threads stopped. */
export interface Position {
  pc: Hex
  functionId: FunctionId | null
  offset: Hex | null
}

export interface MappedWarp {
  id: WarpId
  /** The warp's slot in its SM. */
  slot: number
  /** The indices of the warp's first and last threads that have not exited. */
  threads: [Dim3, Dim3] | null
  hasFaulted: boolean
  isDiverged: boolean
  /** The PC of the warp's active lanes, as an index into the device's `positions`, or -1 if the warp has no lanes. */
  position: number
}

export interface MappedSm {
  id: number
  /** The SM recorded an exception, whether or not the warp that raised it is still there. */
  hasFaulted: boolean
  blocks: { index: Dim3; warps: MappedWarp[] }[]
}

export interface DeviceMap {
  input: string
  name: string | null
  id: number
  sms: MappedSm[]
  positions: Position[]
}

export interface WarpView {
  id: WarpId
  sm: number
  block: Dim3
  kernelId: FunctionId | null
  /** The function that holds the warp's error PC. */
  faultingFunctionId: FunctionId | null
  arguments: Argument[]
  /** The lanes that have not exited. */
  lanes: (Position & { lane: number; thread: Dim3; isActive: boolean })[]
}

function positionOf(dump: OpenedDump, warp: Warp, pc: bigint): Position {
  const location = dump.locate(pc, gridOf(warp))
  return { pc: hex(pc), functionId: location?.fn.id ?? null, offset: hexOrNull(location?.offset) }
}

function mapsOf(dump: OpenedDump): DeviceMap[] {
  return dump.dump.devices.map((device) => {
    const positions: Position[] = []
    const indices = new Map<bigint, number>()
    function mapWarp(warp: Warp): MappedWarp {
      const lanes = warp.lanes()
      const pc = (lanes.find(({ isActive }) => isActive) ?? lanes[0])?.pc
      return {
        id: dump.warpId(warp),
        slot: warp.id,
        threads: lanes[0] ? [lanes[0].thread, lanes.at(-1)!.thread] : null,
        hasFaulted: warp.errorPc !== null || warp.hitBreakpoint || lanes.some(({ exception }) => exception !== 0),
        isDiverged: warp.activeLanes !== warp.validLanes,
        position: pc === undefined ? -1 : remember(indices, pc, () => positions.push(positionOf(dump, warp, pc)) - 1),
      }
    }
    const sms = device.sms().map((sm, done, all): MappedSm => {
      dump.workspace.services.progress({ task: 'Mapping the warps', done, total: all.length })
      const blocks = sm.blocks().map((block) => ({ index: block.index, warps: block.warps().map(mapWarp) }))
      return { id: sm.id, hasFaulted: sm.exception !== 0, blocks }
    })
    return { input: dump.input.name, name: device.name, id: device.id, sms, positions }
  })
}

/** Every GPU of every open dump. */
export function gpuMap(workspace: Workspace): DeviceMap[] {
  return workspace.inputs.flatMap((input) => openDump(workspace, input) ?? []).flatMap(mapsOf)
}

/** The code that was loaded at an address, in a dump or as a listing gives it. */
export function locatePc(workspace: Workspace, pc: Hex): { functionId: FunctionId; offset: Hex } | null {
  for (const input of workspace.inputs.filter((each) => isDump(each) || each.listing)) {
    const location = (openDump(workspace, input) ?? new LoadedModules(workspace, input)).locate(BigInt(pc), null)
    if (location) return { functionId: location.fn.id, offset: hex(location.offset) }
  }
  return null
}

export function warpView(workspace: Workspace, id: WarpId): WarpView {
  const { dump, warp } = findWarp(workspace, id)
  const grid = gridOf(warp)
  const kernel = dump.kernelOf(grid)
  return {
    id,
    sm: warp.block.sm.id,
    block: warp.block.index,
    kernelId: kernel?.id ?? null,
    faultingFunctionId: warp.errorPc === null ? null : positionOf(dump, warp, warp.errorPc).functionId,
    arguments: kernel && grid ? argumentsOf(workspace, kernel, grid) : [],
    lanes: warp.lanes().map((lane) => ({
      lane: lane.id,
      thread: lane.thread,
      isActive: lane.isActive,
      ...positionOf(dump, warp, lane.pc),
    })),
  }
}
