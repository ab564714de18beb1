import type { ByteSource } from '../../parsers/bytes/byte-source'
import { type Hex, hex } from '../../parsers/bytes/hex'
import { MemoryMap, type MemoryRange, rangeEnd } from '../../parsers/cuda-core/memory'
import type { WarpId } from '../model/claims'
import { findWarp, gridOf } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

export type ViewedSpace = 'global' | 'shared' | 'local' | 'parameter'

const PAGE_SIZE = 768
const ROW_SIZE = 16n
const MOST_RANGES = 256

export interface MemoryRequest {
  /** Whose shared, local and parameter memory is meant. */
  warpId: WarpId
  lane: number
  space: ViewedSpace
  /** Null for the start of what was captured. */
  address: Hex | null
}

export interface MemoryPage {
  address: Hex
  /** Null where a byte was not captured. */
  bytes: (number | null)[]
  /** What was captured of this space, or the part of that nearest to the page. */
  ranges: { address: Hex; size: number }[]
  /** Why the byte that was asked for is missing. */
  absence: string | null
}

const NOTHING_CAPTURED: Record<ViewedSpace, string> = {
  global: 'the dump holds no global memory. Capture it without skip_global_memory.',
  shared: 'the block has no shared memory, or the dump was taken with skip_shared_memory.',
  local: 'the thread has no local memory, or the dump was taken with skip_local_memory.',
  parameter: 'the dump holds no parameters for this launch.',
}

function rangeFrom(address: number, contents: ByteSource | null | undefined): MemoryRange | null {
  return contents ? { address: BigInt(address), contents } : null
}

function mapOf(workspace: Workspace, { warpId, lane, space }: MemoryRequest): MemoryMap {
  const { dump, warp } = findWarp(workspace, warpId)
  const grid = gridOf(warp)
  switch (space) {
    case 'global':
      return dump.dump.globalMemory()
    case 'shared':
      return new MemoryMap([rangeFrom(0, warp.block.sharedMemory())])
    case 'local':
      return new MemoryMap(warp.lanes().map((each) => (each.id === lane ? each.localMemory() : null)))
    case 'parameter':
      return new MemoryMap([rangeFrom(grid?.parametersOffset ?? 0, grid?.parameters)])
  }
}

function absenceAt(map: MemoryMap, address: bigint, space: ViewedSpace): string | null {
  if (!map.isCaptured) return `Not captured: ${NOTHING_CAPTURED[space]}`
  if (map.rangeAt(address)) return null
  const below = map.rangeBelow(address)
  const where = below
    ? `${hex(address - rangeEnd(below))} bytes past the end of the range at ${hex(below.address)}`
    : 'below its first range'
  return `Not captured: ${hex(address)} is outside the dump's ${space} memory, ${where}.`
}

export function memoryPage(workspace: Workspace, request: MemoryRequest): MemoryPage {
  const map = mapOf(workspace, request)
  const asked = request.address === null ? (map.ranges[0]?.address ?? 0n) : BigInt(request.address)
  const start = asked - (asked % ROW_SIZE)
  const bytes: (number | null)[] = []
  while (bytes.length < PAGE_SIZE) {
    const run = map.read(start + BigInt(bytes.length), PAGE_SIZE - bytes.length)
    bytes.push(...(run.length > 0 ? run : [null]))
  }
  const isLeftOut = bytes[Number(asked - start)] === null && findWarp(workspace, request.warpId).dump.input.savedCase
  const below = map.rangeBelow(asked)
  const first = Math.max(0, (below ? map.ranges.indexOf(below) : 0) - MOST_RANGES / 2)
  return {
    address: hex(start),
    bytes,
    ranges: map.ranges
      .slice(first, first + MOST_RANGES)
      .map(({ address, contents }) => ({ address: hex(address), size: contents.size })),
    absence: isLeftOut
      ? 'Not in the case, which keeps little or none of the memory. The dump may have it.'
      : absenceAt(map, asked, request.space),
  }
}
