import type { ByteSource } from '../bytes/byte-source'
import { lazy } from '../lazy'
import { type Grid, readContexts, readGrids } from './launches'
import type { MemoryRange } from './memory'
import { Part } from './parts'
import type { Dim3, Row } from './row'
import type { SectionTree } from './section-tree'

// Field offsets in this file are those of the structs in NVIDIA's cudacoredump.h.
// Children are read anew on each call and not kept: a full GPU has 270,000 lanes.

/** The index is a CUDBGBarrierScope. */
const BARRIER_SCOPES = [null, 'warp', 'warp group', 'block', 'cluster', 'kernel']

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

  readonly contexts = lazy(() => readContexts(this.tree, this.row))
  readonly grids = lazy(() => readGrids(this.tree, this.row))

  grid(id: bigint): Grid | null {
    return this.grids().find((grid) => grid.id === id) ?? null
  }
}

export class Sm {
  readonly id: number
  /** The SM keeps the exception even if the warp that raised it has exited. It is 0 for none, and before driver 555. */
  readonly exception: number
  readonly errorPc: bigint | null
  /** For a cluster exception, the block that was being accessed. */
  readonly targetBlock: Dim3 | null
  readonly exceptionText: string | null

  constructor(
    readonly device: Device,
    readonly row: Row,
  ) {
    this.id = row.isZeroed ? row.index : row.u32(0)
    this.exception = row.isZeroed ? 0 : (row.optionalU32(8) ?? 0)
    this.errorPc = row.has(16, 8) && row.u32(12) ? row.u64(16) : null
    this.targetBlock = row.has(28, 12) && row.u32(24) ? row.dim3(28) : null
    this.exceptionText = device.stringAt(row.stringIndex(40))
  }

  blocks(): Block[] {
    const { device } = this
    const blocks = device.tree.childRows(this.row, Part.blocks).map((row) => new Block(this, row))
    if (blocks.every(({ gridId }) => gridId !== 0n || device.grid(gridId))) return blocks
    device.tree.noteContradiction(`the blocks of SM ${this.id}`, 'they belong to no launch')
    return []
  }
}

export class Block {
  readonly gridId: bigint
  readonly index: Dim3
  readonly clusterIndex: Dim3 | null
  /** Drivers record the cluster's size from 565 on. It can differ from the launch's, if that names a preferred size. */
  readonly clusterSize: Dim3 | null

  constructor(
    readonly sm: Sm,
    readonly row: Row,
  ) {
    this.gridId = row.u64(0)
    this.index = row.dim3(8)
    this.clusterIndex = row.has(24, 12) ? row.dim3(24) : null
    this.clusterSize = row.has(40, 12) && row.u32(40) > 0 ? row.dim3(40) : null
  }

  sharedMemory(): ByteSource | null {
    return this.sm.device.tree.contents(this.row, Part.sharedMemory)
  }

  warps(): Warp[] {
    const { tree } = this.sm.device
    const rows = tree.childRows(this.row, Part.warps)
    if (rows.length === 0 && !tree.child(this.row, Part.warps))
      tree.noteMissingThreads(`the warps of block (${this.index.join()})`)
    return rows.map((row) => new Warp(this, row))
  }
}

export class Warp {
  readonly device: Device
  /** The warp's slot in its SM. */
  readonly id: number
  readonly errorPc: bigint | null
  readonly validLanes: number
  /** The lanes that were running together; the other valid ones have diverged. */
  readonly activeLanes: number
  /** True if a breakpoint instruction stopped the warp. A trap is such an instruction. */
  readonly hitBreakpoint: boolean
  readonly sharedMemorySize: number | null

  constructor(
    readonly block: Block,
    readonly row: Row,
  ) {
    this.device = block.sm.device
    this.errorPc = row.u32(24) ? row.u64(0) : null
    this.id = row.u32(8)
    this.validLanes = row.u32(12)
    this.activeLanes = row.u32(16)
    this.hitBreakpoint = row.u32(20) !== 0
    this.sharedMemorySize = row.optionalU32(40)
  }

  /** The barrier that the warp waits at. Drivers record it from 590 on. */
  barrier(): { scope: string; detail: string | null } | null {
    const scope = BARRIER_SCOPES[this.row.optionalU32(64) ?? 0]
    return scope ? { scope, detail: this.device.stringAt(this.row.stringIndex(72)) } : null
  }

  /** True only if the driver records that the warp is at no barrier, so false also where the driver does not say. */
  get isAtNoBarrier(): boolean {
    return this.row.optionalU32(64) === 0
  }

  uniformRegisters(): number[] | null {
    return this.device.tree.words(this.row, Part.uniformRegisters)
  }

  uniformPredicates(): number[] | null {
    return this.device.tree.words(this.row, Part.uniformPredicates)
  }

  /** The lanes that each of B0 to B15 waits for. */
  convergenceBarriers(): number[] | null {
    return this.device.tree.words(this.row, Part.convergenceBarriers)
  }

  lanes(): Lane[] {
    const { tree } = this.device
    const rows = tree.childRows(this.row, Part.lanes)
    if (rows.length === 0 && this.validLanes !== 0 && !tree.child(this.row, Part.lanes))
      tree.noteMissingThreads(`the lanes of a warp of block (${this.block.index.join()})`)
    const lanes = rows.map((row) => new Lane(this, row))
    const listed = lanes.reduce((mask, { id }) => mask | (1 << id), 0) >>> 0
    const isInOrder = lanes.every(({ id }, nth) => nth === 0 || id > lanes[nth - 1]!.id)
    if (lanes.length === 0 || (isInOrder && listed === this.validLanes)) return lanes
    tree.noteContradiction(
      `the lanes of a warp of block (${this.block.index.join()})`,
      "they are not those in the warp's own row",
    )
    return []
  }
}

export class Lane {
  /** The lane's PC when the dump was taken, which is not where it faulted. */
  readonly pc: bigint
  readonly id: number
  readonly thread: Dim3
  /** The driver sets this on every lane of a faulting warp, whether or not that lane caused the fault. */
  readonly exception: number
  /** How many return addresses the lane has, whether or not the dump still holds them. */
  readonly callDepth: number
  /** How many of the lane's innermost frames are in the driver's code, such as `__assertfail`. */
  readonly driverFrames: number

  constructor(
    readonly warp: Warp,
    private readonly row: Row,
  ) {
    this.pc = row.u64(0)
    this.id = row.u32(16)
    this.thread = row.dim3(20)
    this.exception = row.u32(32)
    this.callDepth = row.u32(36)
    this.driverFrames = row.u32(40)
  }

  get isActive(): boolean {
    return ((this.warp.activeLanes >>> this.id) & 1) === 1
  }

  registers(): number[] | null {
    return this.warp.device.tree.words(this.row, Part.registers)
  }

  predicates(): number[] | null {
    return this.warp.device.tree.words(this.row, Part.predicates)
  }

  /** Lists the return addresses on the lane's call stack, innermost first. */
  returnAddresses(): bigint[] {
    return this.warp.device.tree
      .childRows(this.row, Part.callStack)
      .sort((a, b) => a.u32(16) - b.u32(16))
      .map((frame) => frame.u64(8))
  }

  localMemory(): MemoryRange | null {
    const { tree } = this.warp.device
    return tree.range(tree.child(this.row, Part.localMemory), Part.localMemory)
  }
}
