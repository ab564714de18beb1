import { readAll } from '../../../parsers/bytes/byte-source'
import { viewOf } from '../../../parsers/bytes/cursor'
import { readStaticConstant } from '../../../parsers/cubin/static-data'
import { MemoryMap, rangeEnd } from '../../../parsers/cuda-core/memory'
import type { Dim3 } from '../../../parsers/cuda-core/row'
import type { Block, Lane, Warp } from '../../../parsers/cuda-core/threads'
import { lazy, remember } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { abiOf, LOCAL_TOP, SHARED_OFFSET_MASK } from '../../isa/abi'
import { fileOf, indexInFile, isPredicate, isUniformFile, type RegisterId, type ValueFile } from '../../isa/registers'
import type { AddressSpace as Space } from '../../isa/spaces'
import { clusterSizeOf, contextOf, gridOf, type OpenedDump } from '../../workspace/opened-dump'
import { type AddressSpace, type Contents, isUnmappable, NO_CONTENTS, overlapOf, type Piece } from '../address-space'
import type { OnChipContents } from '../executor/block'
import {
  LARGEST_BLOCK,
  type Launch,
  launchConstants,
  type LaunchShape,
  numberIn,
  type PlacedAddress,
  placeGeneric,
  sassLaunch,
  type Windows,
} from '../launch'
import { exceptionOf } from './exceptions'
import type { Known } from './lane-values'

// This file gives a dump in the terms that the executor takes: a launch, an address space, and what each lane holds.

const ONE_BLOCK: Dim3 = [1, 1, 1]

function windowsOf(warp: Warp): Windows {
  const { sharedWindow = 0n, localWindow = 0n } = contextOf(warp) ?? {}
  return { shared: sharedWindow, local: localWindow, sharedSize: abiOf(warp.device.arch)?.sharedWindow ?? LOCAL_TOP }
}

export const resolveGeneric = (warp: Warp, address: bigint): PlacedAddress => placeGeneric(windowsOf(warp), address)

/** A thread's number in its block. */
export const threadNumber = ({ thread, warp }: Lane): number =>
  numberIn(gridOf(warp)?.blockSize ?? LARGEST_BLOCK, thread)

export function contentsOf(memory: MemoryMap): Contents {
  return (start, length) => {
    const pieces: Piece[] = []
    // The ranges are few and long, so they are walked from the top of the span down.
    for (let end = start + BigInt(length); end > start;) {
      const range = memory.rangeBelow(end - 1n)
      if (!range || rangeEnd(range) <= start) break
      const from = range.address > start ? range.address : start
      pieces.push({ offset: Number(from - start), bytes: memory.read(from, Number(end - from)) })
      end = from
    }
    return pieces
  }
}

/** The global memory of a warp's launch. Its parameters can be read there too, by the address of their bank. */
export function spaceOf(dump: OpenedDump, warp: Warp): AddressSpace {
  const [memory, grid] = [dump.memoryOf(warp), gridOf(warp)]
  const bank = grid?.constantBanks.find(({ id }) => id === 0)?.address
  const parameters = lazy(() => (grid?.parameters ? readAll(grid.parameters) : new Uint8Array()))
  const dumped = contentsOf(memory)
  return {
    contents: (start, length) => [
      ...dumped(start, length),
      ...(bank ? overlapOf(bank + BigInt(grid!.parametersOffset), parameters(), start, length) : []),
    ],
    mayHaveChanged: true,
    ownerOf(address) {
      const mapping = memory.mappingAt(address)
      if (mapping) return { kind: 'mapping', ...mapping }
      return { kind: memory.isWhole || isUnmappable(address, address) ? 'nobody' : 'unknown' }
    },
  }
}

/** `learnt` has the constants that a light dump lacks, where a register has shown them. */
function shapeOf(dump: OpenedDump, warp: Warp, learnt?: Launch['constant']): LaunchShape {
  const grid = gridOf(warp)
  const { origin, name } = dump.kernelOf(grid) ?? {}
  function banks(id: number, offset: number): number | null {
    const bank = grid?.constantBanks.find((each) => each.id === id)
    const bytes = bank && offset < bank.size ? dump.dump.globalMemory().read(bank.address + BigInt(offset), 4) : null
    if (bytes?.length === 4) return viewOf(bytes).getUint32(0, true)
    const fixed = origin && 'cubin' in origin ? readStaticConstant(origin.cubin, name ?? '', id, offset) : null
    return fixed ?? learnt?.(id, offset) ?? null
  }
  return {
    grid: dump.gridBeyondRecord(warp) ? null : (grid?.gridSize ?? null),
    block: grid?.blockSize ?? null,
    cluster: clusterSizeOf(warp),
    parameters: grid?.parameters ? readAll(grid.parameters) : new Uint8Array(),
    parametersOffset: grid?.parametersOffset,
    windows: windowsOf(warp),
    bankAddress: grid?.constantBanks.find(({ id }) => id === 0)?.address,
    banks,
  }
}

export const launchOf = (dump: OpenedDump, warp: Warp, sass: SassFunction, learnt?: Launch['constant']): Launch =>
  sassLaunch(sass, shapeOf(dump, warp, learnt))

/** What the dump tells of a launch's constant banks. */
export const constantsOf = (dump: OpenedDump, warp: Warp): Launch['constant'] =>
  launchConstants(warp.device.arch, shapeOf(dump, warp))

function sharedOf(block: Block | undefined): MemoryMap {
  const contents = block?.sharedMemory()
  return new MemoryMap([contents ? { address: 0n, contents } : null])
}

/** Finds the block with a given index in a warp's launch, if that block is on the GPU. */
export function blockAt(warp: Warp, index: Dim3): Block | undefined {
  const isIt = (block: Block): boolean => block.gridId === warp.block.gridId && block.index.join() === index.join()
  return isIt(warp.block)
    ? warp.block
    : warp.device
        .sms()
        .flatMap((sm) => sm.blocks())
        .find(isIt)
}

export function onChipOf(warp: Warp): OnChipContents {
  const threads = new Map<string, Map<number, Lane>>()
  const lanesOf = (index: Dim3): Map<number, Lane> =>
    remember(
      threads,
      index.join(),
      () =>
        new Map(
          blockAt(warp, index)
            ?.warps()
            .flatMap((each) => each.lanes().map((lane) => [threadNumber(lane), lane])),
        ),
    )
  return {
    shared: (index) => contentsOf(sharedOf(blockAt(warp, index))),
    local(index, thread) {
      const stack = lanesOf(index).get(thread)?.localMemory()
      return stack ? contentsOf(new MemoryMap([stack])) : NO_CONTENTS
    },
  }
}

/** Some bytes as a lane would find them in the dump. Null unless all were captured. */
export function dumpedBytes(
  dump: OpenedDump,
  lane: Lane,
  declared: Space,
  given: bigint,
  length: number,
): Uint8Array | null {
  const { warp } = lane
  const { space, address } = declared === 'generic' ? resolveGeneric(warp, given) : { space: declared, address: given }
  const rank = numberIn((clusterSizeOf(warp) ?? ONE_BLOCK).map((size) => size || 1) as Dim3, warp.block.index)
  if (space === 'shared' && Number(address >> 24n) !== rank) return null
  const memory =
    space === 'global'
      ? dump.dump.globalMemory()
      : space === 'shared'
        ? sharedOf(warp.block)
        : new MemoryMap([lane.localMemory()])
  const bytes = memory.read(space === 'shared' ? address & SHARED_OFFSET_MASK : address, length)
  return bytes.length === length ? bytes : null
}

const registerFiles = new WeakMap<Lane, (id: RegisterId) => Known | null>()

/** A lane's registers where it stopped. */
export function registersOf(lane: Lane): (id: RegisterId) => Known | null {
  return remember(registerFiles, lane, () => {
    const { warp } = lane
    const isInDriver = lane.driverFrames > 0 || (lane.exception !== 0 && exceptionOf(lane.exception).kind === 'assert')
    const files: Partial<Record<ValueFile, number[]>> = {}
    const read = {
      R: () => lane.registers(),
      P: () => lane.predicates(),
      UR: () => warp.uniformRegisters(),
      UP: () => warp.uniformPredicates(),
    }
    return (id) => {
      const file = fileOf(id)
      // Inside the driver's code, as after a failed assert, the registers are no longer the program's.
      const word = isInDriver ? undefined : (files[file] ??= read[file]() ?? [])[indexInFile(id)]
      if (word === undefined) return null
      // The warp has one set of uniform registers, and the lanes that were running may have changed them.
      const isOthers = isUniformFile(id) && !lane.isActive
      return { value: isPredicate(id) ? Number(word !== 0) : word, confidence: isOthers ? 'suspected' : 'recorded' }
    }
  })
}
