import { readAll } from '../../../parsers/bytes/byte-source'
import { hex } from '../../../parsers/bytes/hex'
import type { Warp } from '../../../parsers/cuda-core/threads'
import { unlessDamaged } from '../../../parsers/errors'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { FAR } from '../../explain/cuda/fault/outliers'
import { WARP_SIZE } from '../../isa/abi'
import { instructionOf } from '../../isa/address-terms'
import { type AddressSpace, overlapOf } from '../../machine/address-space'
import { pointersIn } from '../../machine/dump/arguments/values'
import { replayWarp } from '../../machine/dump/last-pass'
import { addressAt } from '../../machine/dump/recovery'
import { Reruns } from '../../machine/dump/reruns'
import { launchOf, spaceOf } from '../../machine/dump/snapshot'
import { hasLane } from '../../machine/executor/vector'
import { numberIn } from '../../machine/launch'
import type { Source } from '../../machine/trace/dependence'
import type { Fault } from '../../model/faults'
import type { Finding } from '../../model/findings'
import { accountForCrash } from '../../verify/crash'
import { type CellName, type Witnessed, wrongValue } from '../../verify/finding'
import type { World } from '../../verify/inputs/scenario'
import { pairOf } from '../../verify/kernel-pair'
import { sourceOf } from '../../verify/pairing'
import type { CodeLocation } from '../../workspace/code/catalog'
import { clusterSizeOf, findWarp, gridOf, type OpenedDump } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'

const MOST_CELLS = 64

type FaultSite = Pick<Fault, 'access' | 'arguments' | 'functionId' | 'kind' | 'launch' | 'offset' | 'thread' | 'warpId'>

async function rerunsOf(dump: OpenedDump, warp: Warp, location: CodeLocation): Promise<Reruns | null> {
  const first = Reruns.firsts.get(dump)
  const isOwn = first?.lanes[0] && dump.warpId(first.lanes[0].lane.warp) === dump.warpId(warp)
  if (isOwn && instructionOf(first.focus).offset === location.offset) return first
  const replayed = await replayWarp(dump, warp, location)
  return replayed && Reruns.of(dump, replayed.focus, replayed.lanes)
}

/**
 * A light dump has no memory. This recovers from its registers the loaded values that a bad address was computed from,
 * and gives them as the contents of memory.
 */
async function cellsBehind(
  dump: OpenedDump,
  warp: Warp,
  location: CodeLocation,
  lane: number,
): Promise<AddressSpace['contents']> {
  const pending = ((await rerunsOf(dump, warp, location))?.soFar(lane) ?? []).flatMap((recovery) => {
    const step = recovery.executions.findLast(({ executing }) => hasLane(executing, lane))
    return step?.action!.accesses.map((access) => ({ recovery, quantity: addressAt(step, access, lane) })) ?? []
  })
  const cells: { address: bigint; bytes: Uint8Array }[] = []
  for (const { recovery, quantity } of pending) {
    const dependence = recovery.dependence(quantity)
    const isSure = ({ terms }: Source): boolean => terms.every((term) => term.isSure)
    for (const source of dependence.sources.filter(isSure)) {
      const [{ leaf, bits }, value] = [source, dependence.valueOf(source)]
      if (leaf.kind !== 'memory' || value === null || pending.length > MOST_CELLS) continue
      pending.push({ recovery, quantity: leaf.load.start })
      if (leaf.load.address !== null)
        cells.push({ address: leaf.load.address, bytes: new Uint8Array(BigUint64Array.of(value).buffer, 0, bits / 8) })
    }
  }
  return (start, length) => cells.flatMap(({ address, bytes }) => overlapOf(address, bytes, start, length))
}

/**
 * Makes a function that names a memory location as an element of the nearest pointer argument below it, or else by its
 * address.
 */
function cellNames({ arguments: all }: FaultSite): CellName {
  const pointers = all.flatMap((each) =>
    each.fields.length === 0 ? pointersIn(each).map((start) => ({ ...each, start })) : [],
  )
  return (address, size) => {
    const [nearest] = pointers
      .filter(({ start }) => address >= start && address - start < FAR / 4n && (address - start) % BigInt(size) === 0n)
      .sort((a, b) => Number(b.start - a.start))
    return nearest
      ? `${nearest.name ?? `arg${nearest.index}`}[${(address - nearest.start) / BigInt(size)}]`
      : hex(address)
  }
}

/** Runs the faulting warp's PTX on the dump's own launch. Null unless the PTX would not have faulted. */
export async function witnessInCrash(workspace: Workspace, fault: FaultSite): Promise<Witnessed | null> {
  const { access, kind, functionId, offset, thread, warpId } = fault
  const address = access?.space === 'global' && access.address !== null ? BigInt(access.address) : null
  if (!functionId || !offset || !thread || !warpId || (address === null && kind !== 'trap' && kind !== 'assert'))
    return null
  const fn = workspace.catalog.function(functionId)
  const { dump, warp } = findWarp(workspace, warpId)
  const grid = gridOf(warp)
  const source = fn === dump.kernelOf(grid) ? sourceOf(workspace, fn) : null
  if (!grid?.parameters || !source || 'reason' in source) return null

  const { sass } = await workspace.loader.load(fn)
  const [launch, dumped, memory] = [launchOf(dump, warp, sass), spaceOf(dump, warp), dump.dump.globalMemory()]
  const number = numberIn(grid.blockSize, thread)
  const location = { fn, offset: Number(offset) }
  const told =
    memory.isCaptured || address === null ? null : await cellsBehind(dump, warp, location, number % WARP_SIZE)
  const pointers = fault.arguments.flatMap(pointersIn)
  const world: World = {
    shape: {
      grid: fault.launch?.grid ?? grid.gridSize,
      block: grid.blockSize,
      cluster: clusterSizeOf(warp),
      parameters: readAll(grid.parameters),
      windows: launch.windows.shared ? launch.windows : undefined,
      banks: (bank, at) => launch.constant(bank, at),
    },
    // Memory may have changed since the fault. It can still be used as it is, because a result counts only if the SASS
    // crashes on it in the same way.
    space: {
      ...dumped,
      mayHaveChanged: false,
      contents: (...range) => [...dumped.contents(...range), ...(told?.(...range) ?? [])],
    },
    blocks: [warp.block.index],
    onlyWarp: Math.floor(number / WARP_SIZE),
    // Where the dump does not say what is mapped, an address counts as valid if it lies a little past a pointer
    // argument.
    isMapped: (at) =>
      dumped.ownerOf(BigInt(at)).kind === 'mapping' ||
      (dumped.ownerOf(BigInt(at)).kind === 'unknown' && pointers.some((start) => at >= start && at < start + FAR / 4n)),
  }
  return unlessDamaged(
    () => {
      const pair = pairOf(source, fn, sass, true)
      if (typeof pair === 'string') return null
      const account = accountForCrash(pair, world, {
        thread: number,
        index: indexAtOffset(sass, location.offset),
        address,
      })
      return account && { pair, world, account, nameOf: cellNames(fault) }
    },
    () => null,
  )
}

export async function blameCompiler(workspace: Workspace, fault: FaultSite): Promise<Finding | null> {
  const witnessed = await witnessInCrash(workspace, fault)
  return witnessed && wrongValue(workspace.placeOf(workspace.catalog.function(fault.functionId!)), witnessed)
}
