import type { ByteSource } from '../bytes/byte-source'
import { Part } from './parts'
import type { Dim3, Row } from './row'
import type { SectionTree } from './section-tree'

export interface DumpedModule {
  handle: bigint
  /** The cubin as the driver loaded it, with its relocations applied. */
  relocatedImage: ByteSource | null
  /** The cubin as built. Light dumps skip it. */
  image: ByteSource | null
}

export interface Context {
  id: bigint
  /** Where shared and local memory appear among generic addresses. */
  sharedWindow: bigint
  localWindow: bigint
  modules: DumpedModule[]
}

export interface ConstantBank {
  id: number
  /** Where the bank lies in global memory. */
  address: bigint
  size: number
}

/** A kernel launch. */
export interface Grid {
  id: bigint
  contextId: bigint
  entry: bigint
  moduleHandle: bigint
  gridSize: Dim3
  blockSize: Dim3
  clusterSize: Dim3 | null
  /** Where the parameters start in constant bank 0. */
  parametersOffset: number
  parameters: ByteSource | null
  constantBanks: ConstantBank[]
}

// Field offsets in this file are those of the structs in NVIDIA's cudacoredump.h.

export function readContexts(tree: SectionTree, device: Row): Context[] {
  return tree.childRows(device, Part.contexts).map((row): Context => ({
    id: row.u64(0),
    sharedWindow: row.u64(8),
    localWindow: row.u64(16),
    modules: tree.childRows(row, Part.modules).map((module) => ({
      handle: module.u64(0),
      relocatedImage: tree.contents(module, Part.relocatedImage),
      image: tree.contents(module, Part.image),
    })),
  }))
}

export function readGrids(tree: SectionTree, device: Row): Grid[] {
  return tree.childRows(device, Part.grids).map((row): Grid => ({
    id: row.u64(0),
    contextId: row.u64(8),
    entry: row.u64(24),
    moduleHandle: row.u64(32),
    parametersOffset: Number(row.u64(48)),
    gridSize: row.dim3(72),
    blockSize: row.dim3(84),
    clusterSize: row.has(104, 12) && row.u32(104) > 0 ? row.dim3(104) : null,
    parameters: tree.contents(row, Part.parameters),
    constantBanks: tree
      .childRows(row, Part.constantBanks)
      .map((bank) => ({ address: bank.u64(0), size: bank.u32(8), id: bank.u32(12) })),
  }))
}
