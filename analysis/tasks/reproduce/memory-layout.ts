import { hex } from '../../../parsers/bytes/hex'
import type { Cubin } from '../../../parsers/cubin/cubin'
import { type Extent, type MemoryMap, rangeEnd } from '../../../parsers/cuda-core/memory'
import type { Warp } from '../../../parsers/cuda-core/threads'
import { present } from '../../../parsers/lazy'
import { magnitude } from '../../../parsers/sorted'
import { defectOf } from '../../explain/cuda/cause/pointer-defect'
import { pieceOf } from '../../explain/cuda/fault/outliers'
import { pointersIn } from '../../machine/dump/arguments/values'
import type { Argument } from '../../model/arguments'
import type { Fault } from '../../model/faults'
import type { MemorySpan } from '../../model/reproducer'
import { contextOf } from '../../workspace/opened-dump'
import { placed } from './placed-values'
import { holeAt, joinExtents, without } from './regions'
import type { Seeds } from './seeds'

/** A dump without memory does not give buffer sizes, so this many bytes are mapped from each pointer on. */
const REACH = 512n << 20n
/**
 * The address of a zeroed buffer for valid pointers to point to. Any address will do, since the script relocates memory
 * if it has to.
 */
export const SCRATCH = 0x600000000000n
const DATA_PIECE = 1 << 20

/**
 * Finds the device pointers in the arguments. A struct's padding can hold stale host stack data, so a word inside a
 * struct counts only if it looks like a GPU address.
 */
function devicePointers(all: readonly Argument[], warp: Warp): bigint[] {
  const near = contextOf(warp)?.sharedWindow ?? 0n
  const isTyped = (pointer: bigint): boolean => all.some(({ size, value }) => size === 8 && BigInt(value!) === pointer)
  const isPlausible = (pointer: bigint): boolean =>
    magnitude(pointer - near) < 1n << 41n ||
    isTyped(pointer) ||
    (pointer < 1n << 37n && pointer % 256n === 0n && BigInt.asUintN(32, pointer) > 0xffffn)
  return [...new Set(all.flatMap(pointersIn))].filter((pointer) => !defectOf(pointer, warp) && isPlausible(pointer))
}

function badPointerOf({ cause, tensorMap }: Fault): bigint | null {
  if (cause?.kind === 'tensor-map' && tensorMap) return BigInt(tensorMap.touched?.[0] ?? tensorMap.base)
  return cause?.kind === 'pointer' && cause.value !== null ? BigInt(cause.value) : null
}

export interface MemoryLayout {
  mapped: Extent[]
  /** The kernel's valid pointers. */
  pointers: bigint[]
  isSound: (pointer: bigint) => boolean
}

/** Chooses the memory to map, so that the kernel's valid pointers work and its bad address stays unmapped. */
export function layOutMemory(
  memory: MemoryMap,
  { arguments: all, cubin, warp }: { arguments: Argument[]; cubin: Cubin; warp: Warp },
  fault: Fault | undefined,
  seeds: Seeds,
): MemoryLayout {
  const badPointer = fault ? badPointerOf(fault) : null
  const isSound = (pointer: bigint): boolean =>
    !defectOf(pointer, warp) && (badPointer === null || pieceOf(pointer) !== pieceOf(badPointer))
  const loadedPointers = [
    ...seeds.values,
    ...(seeds.bad && fault?.cause?.kind === 'alignment' ? [seeds.bad] : []),
  ].flatMap(({ size, value }) => (size === 8 ? value : []))
  const cells = [...seeds.values, ...(seeds.bad ? [seeds.bad] : [])]
    .filter((seed) => 'address' in placed(cubin, seed))
    .map(({ address }) => address)
  const pointers = [...devicePointers(all, warp), ...loadedPointers].filter(isSound)

  // If the cause is an integer overflow, the launch's other threads access memory up to the point where the offset
  // wraps.
  const base = all[fault?.access?.argument ?? -1]
  const wrap =
    fault?.cause?.kind === 'overflow' && base && seeds.address !== null
      ? magnitude(seeds.address - BigInt(base.value!))
      : 0n
  const extentOf = (pointer: bigint): Extent => {
    const range = memory.rangeAt(pointer)
    return range
      ? { start: range.address, end: rangeEnd(range) }
      : { start: pointer, end: pointer + (BigInt(fault?.cause?.value ?? 0) > 0n && wrap > 0n ? wrap + REACH : REACH) }
  }
  const isGlobalFault = fault?.access?.space === 'global' && fault.kind !== 'misaligned-address'
  const bad = present(
    [badPointer, isGlobalFault && (seeds.address ?? BigInt(fault.access!.address ?? 0))].map((each) => each || null),
  )
  const wanted = joinExtents([...pointers.map(extentOf), ...cells.map((cell) => ({ start: cell, end: cell + 8n }))])
  const mapped = [
    ...without(
      wanted,
      bad.map((address) => holeAt(address, [...pointers, ...cells])),
    ),
    { start: SCRATCH, end: SCRATCH + REACH },
  ]

  return { mapped, pointers, isSound }
}

/** The parts of some mappings that are not all zeros. */
export function dataIn(memory: MemoryMap, extents: readonly Extent[]): MemorySpan[] {
  return memory.ranges
    .filter((range) => extents.some(({ start, end }) => range.address >= start && rangeEnd(range) <= end))
    .flatMap(({ address, contents }) => {
      const starts = Array.from({ length: Math.ceil(contents.size / DATA_PIECE) }, (_, nth) => nth * DATA_PIECE)
      return starts.flatMap((at): MemorySpan[] => {
        const piece = contents.read(at, Math.min(DATA_PIECE, contents.size - at))
        return piece.some(Boolean) ? [[hex(address + BigInt(at)), piece.length]] : []
      })
    })
}
