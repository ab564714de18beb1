import type { ByteSource } from '../bytes/byte-source'
import { lazy } from '../lazy'
import { Part } from './parts'
import type { Row } from './row'
import type { SectionTree } from './section-tree'
import { type Dim3, Sm } from './threads'

export interface DumpedModule {
  handle: bigint
  /** The cubin as loaded, with addresses filled in. */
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

export class Device {
  readonly name: string | null
  readonly id: number
  readonly pciBus: number
  /** 90 for sm_90. */
  readonly arch: number
  readonly warpsPerSm: number
  /** The size of an instruction in bytes, which is 8 before Volta. */
  readonly instructionSize: number

  constructor(
    readonly tree: SectionTree,
    readonly row: Row,
    readonly stringAt: (index: number) => string | null,
  ) {
    this.name = stringAt(row.stringIndex(0))
    this.id = row.u32(24)
    this.pciBus = row.u32(28)
    this.warpsPerSm = row.u32(40)
    this.arch = row.u32(56) * 10 + row.u32(60)
    this.instructionSize = row.u32(64)
  }

  readonly sms = lazy(() => {
    const rows = this.tree.childRows(this.row, Part.sms)
    if (rows.length === 0 && this.grids().length > 0) this.tree.noteMissingThreads(`the SMs of device ${this.id}`)
    if (rows.some((row) => row.index > 0 && !row.isZeroed && row.u32(0) === 0))
      this.tree.noteContradiction(`some SMs of device ${this.id}`, 'several have the number 0')
    return rows.map((row) => new Sm(this, row))
  })

  readonly contexts = lazy(() =>
    this.tree.childRows(this.row, Part.contexts).map((row): Context => ({
      id: row.u64(0),
      sharedWindow: row.u64(8),
      localWindow: row.u64(16),
      modules: this.tree.childRows(row, Part.modules).map((module) => ({
        handle: module.u64(0),
        relocatedImage: this.tree.contents(module, Part.relocatedImage),
        image: this.tree.contents(module, Part.image),
      })),
    })),
  )

  readonly grids = lazy(() =>
    this.tree.childRows(this.row, Part.grids).map((row): Grid => ({
      id: row.u64(0),
      contextId: row.u64(8),
      entry: row.u64(24),
      moduleHandle: row.u64(32),
      parametersOffset: Number(row.u64(48)),
      gridSize: row.dim3(72),
      blockSize: row.dim3(84),
      clusterSize: row.has(104, 12) && row.u32(104) > 0 ? row.dim3(104) : null,
      parameters: this.tree.contents(row, Part.parameters),
      constantBanks: this.tree
        .childRows(row, Part.constantBanks)
        .map((bank) => ({ address: bank.u64(0), size: bank.u32(8), id: bank.u32(12) })),
    })),
  )

  grid(id: bigint): Grid | null {
    return this.grids().find((grid) => grid.id === id) ?? null
  }
}
