import { type ByteSource, memorySource } from '../../parsers/bytes/byte-source'
import { type Hex, hex } from '../../parsers/bytes/hex'
import { MemoryMap, type MemoryRange, rangeEnd } from '../../parsers/cuda-core/memory'
import type { Warp } from '../../parsers/cuda-core/threads'
import { ascending } from '../../parsers/sorted'
import { constantsOf, resolveGeneric } from '../machine/dump/snapshot'
import type { WarpId } from '../model/claims'
import { findWarp, gridOf, type OpenedDump } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

export type ViewedSpace = 'global' | 'shared' | 'local' | 'parameter' | 'constant'

const PAGE_SIZE = 768
const ROW_SIZE = 16n
const MOST_RANGES = 256
const LARGEST_BANK = 0x10000

export interface MemoryRequest {
  /** The warp and lane whose shared, local and parameter memory is meant. */
  warpId: WarpId
  lane: number
  /** A generic address is looked up in the space whose window it lies in. */
  space: ViewedSpace | 'generic'
  /** The bank is given only for the constant space. */
  bank?: number
  /** Null for the start of what was captured. */
  address: Hex | null
}

export interface MemoryPage {
  space: ViewedSpace
  /** The address that was asked for, in that space. */
  pointed: Hex
  /** The constant banks of the launch. */
  banks: number[]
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
  constant: 'the dump holds nothing of this bank. Capture it without skip_constbank_memory.',
}

function rangeFrom(address: number, contents: ByteSource | null | undefined): MemoryRange | null {
  return contents ? { address: BigInt(address), contents } : null
}

/**
 * Collects the known parts of a constant bank. Besides the bank's own bytes, a dump can supply the arguments, the
 * launch's dimensions and the module's addresses.
 */
function bankRanges(dump: OpenedDump, warp: Warp, bank: number): MemoryRange[] {
  const constant = constantsOf(dump, warp)
  const size = gridOf(warp)?.constantBanks.find(({ id }) => id === bank)?.size ?? LARGEST_BANK
  const runs: { start: number; words: number[] }[] = []
  for (let offset = 0; offset < Math.min(size, LARGEST_BANK); offset += 4) {
    const word = constant(bank, offset)
    const last = runs.at(-1)
    if (word === null) continue
    if (last && last.start + 4 * last.words.length === offset) last.words.push(word)
    else runs.push({ start: offset, words: [word] })
  }
  return runs.map(({ start, words }) => ({
    address: BigInt(start),
    contents: memorySource(new Uint8Array(Uint32Array.from(words).buffer)),
  }))
}

function mapOf(workspace: Workspace, { warpId, lane, bank = 0 }: MemoryRequest, space: ViewedSpace): MemoryMap {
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
    case 'constant':
      return new MemoryMap(bankRanges(dump, warp, bank))
  }
}

function absenceAt(map: MemoryMap, address: bigint, space: ViewedSpace): string | null {
  if (!map.isCaptured) return `Not captured: ${NOTHING_CAPTURED[space]}`
  if (map.rangeAt(address)) return null
  if (map.mappingAt(address))
    return 'Not kept: the kernel had no pointer that leads here. capture --full keeps all memory.'
  const below = map.rangeBelow(address)
  const where = below
    ? `${hex(address - rangeEnd(below))} bytes past the end of the range at ${hex(below.address)}`
    : 'below its first range'
  return `Not captured: ${hex(address)} is outside the dump's ${space} memory, ${where}.`
}

function placeOf(warp: Warp, { space, address }: MemoryRequest): { space: ViewedSpace; address: bigint | null } {
  const given = address === null ? null : BigInt(address)
  return space === 'generic' ? resolveGeneric(warp, given ?? 0n) : { space, address: given }
}

export function memoryPage(workspace: Workspace, request: MemoryRequest): MemoryPage {
  const { dump, warp } = findWarp(workspace, request.warpId)
  const { space, address: given } = placeOf(warp, request)
  const map = mapOf(workspace, request, space)
  const asked = given ?? map.ranges[0]?.address ?? 0n
  const start = asked - (asked % ROW_SIZE)
  const bytes: (number | null)[] = []
  while (bytes.length < PAGE_SIZE) {
    const run = map.read(start + BigInt(bytes.length), PAGE_SIZE - bytes.length)
    bytes.push(...(run.length > 0 ? run : [null]))
  }
  const isLeftOut = bytes[Number(asked - start)] === null && dump.input.savedCase
  const below = map.rangeBelow(asked)
  const first = Math.max(0, (below ? map.ranges.indexOf(below) : 0) - MOST_RANGES / 2)
  return {
    space,
    pointed: hex(asked),
    banks: [...new Set([0, ...(gridOf(warp)?.constantBanks.map(({ id }) => id) ?? [])])].sort(ascending),
    address: hex(start),
    bytes,
    ranges: map.ranges
      .slice(first, first + MOST_RANGES)
      .map(({ address, contents }) => ({ address: hex(address), size: contents.size })),
    absence: isLeftOut
      ? 'Not in the case, which keeps little or none of the memory. The dump may have it.'
      : absenceAt(map, asked, space),
  }
}
