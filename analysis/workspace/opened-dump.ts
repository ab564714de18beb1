import type { CudaDump } from '../../parsers/cuda-core/dump'
import type { Context, Grid } from '../../parsers/cuda-core/launches'
import type { MemoryMap } from '../../parsers/cuda-core/memory'
import type { Dim3 } from '../../parsers/cuda-core/row'
import type { Warp } from '../../parsers/cuda-core/threads'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { ascending, lastAtOrBefore } from '../../parsers/sorted'
import type { WarpId } from '../model/claims'
import type { CodeFunction, CodeLocation, CodeModule } from './code/catalog'
import type { Input } from './inputs/input'
import type { Workspace } from './workspace'

/** The modules of one dump, by the addresses that they were loaded at. */
export class LoadedModules {
  /** Modules that could not be read while looking for a PC. */
  readonly warnings = new Set<string>()
  private readonly modules: CodeModule[]
  private readonly loadedFunctions = new Map<CodeModule, CodeFunction[]>()

  constructor(
    readonly workspace: Workspace,
    readonly input: Input,
  ) {
    this.modules = workspace.catalog.modules.filter((module) => module.input === input)
  }

  /**
   * Finds the function that holds a PC. The launch's own module is tried first, because a process can have hundreds of
   * modules and each is parsed only on demand.
   */
  locate(pc: bigint, launch: { moduleHandle: bigint } | null): CodeLocation | null {
    const own = this.modules.filter(({ embedded }) => launch && embedded?.handle === launch.moduleHandle)
    for (const module of [...own, ...this.modules]) {
      const functions = this.functionsOf(module)
      const fn = functions[lastAtOrBefore(functions, pc, ({ address }) => address!)]
      if (fn && pc - fn.address! < fn.size) return { fn, offset: Number(pc - fn.address!) }
    }
    return null
  }

  /** Whether any of the code that has been looked at is damaged. */
  get lacksCode(): boolean {
    return this.warnings.size > 0 || this.modules.some((module) => module.losses().length > 0)
  }

  private functionsOf(module: CodeModule): CodeFunction[] {
    return remember(this.loadedFunctions, module, () =>
      unlessDamaged(
        () => module.functions().filter(({ address }) => address !== null),
        (error) => {
          this.warnings.add(error.message)
          return []
        },
      ).sort((a, b) => ascending(a.address!, b.address!)),
    )
  }
}

/** A dump in a workspace, which ties its addresses to the catalog's functions. */
export class OpenedDump extends LoadedModules {
  private readonly grids = new Map<Grid, Dim3 | null>()
  /** For a dump without memory, maps each launch to the memory that the record shows the program to have had. */
  readonly recordedMemory = new Map<Grid | null, MemoryMap>()

  constructor(
    workspace: Workspace,
    input: Input,
    readonly dump: CudaDump,
  ) {
    super(workspace, input)
  }

  /** Global memory as a warp's launch found it. */
  memoryOf(warp: Warp): MemoryMap {
    return this.recordedMemory.get(gridOf(warp)) ?? this.dump.globalMemory()
  }

  kernelOf(grid: Grid | null): CodeFunction | null {
    return (grid && this.locate(grid.entry, grid)?.fn) ?? null
  }

  /** Lists a warp's kernel, and the functions that its lanes are in or will return to. */
  functionsRunBy(warp: Warp): CodeFunction[] {
    const grid = gridOf(warp)
    const places = new Set(warp.lanes().flatMap((lane) => [lane.pc, ...lane.returnAddresses()]))
    return [...new Set([...(grid ? [grid.entry] : []), ...places].flatMap((pc) => this.locate(pc, grid)?.fn ?? []))]
  }

  /**
   * A dump gives a cooperative launch a grid of one block. All its blocks are resident at once, so those that have not
   * exited give a lower bound on the real grid size. Null if no block lies outside the grid that the dump gives.
   */
  gridBeyondRecord(warp: Warp): Dim3 | null {
    const grid = gridOf(warp)
    if (!grid || grid.gridSize.some((size) => size > 1)) return null
    return remember(this.grids, grid, () => {
      const blocks = warp.device.sms().flatMap((sm) => sm.blocks().filter(({ gridId }) => gridId === grid.id))
      const size = [0, 1, 2].map((axis) =>
        blocks.reduce((most, { index }) => Math.max(most, index[axis]! + 1), 1),
      ) as Dim3
      return size.some((each) => each > 1) ? size : null
    })
  }

  warpId({ device, block, row }: Warp): WarpId {
    return [
      this.workspace.inputs.indexOf(this.input),
      device.row.index,
      block.sm.row.index,
      block.row.index,
      row.index,
    ].join('.')
  }
}

const opened = new WeakMap<Input, OpenedDump>()

export function openDump(workspace: Workspace, input: Input): OpenedDump | null {
  const { dump } = input
  return dump ? remember(opened, input, () => new OpenedDump(workspace, input, dump)) : null
}

export function gridOf({ device, block }: Warp): Grid | null {
  return device.grid(block.gridId)
}

export function clusterSizeOf(warp: Warp): Dim3 | null {
  return warp.block.clusterSize ?? gridOf(warp)?.clusterSize ?? null
}

export function contextOf(warp: Warp): Context | null {
  const contextId = gridOf(warp)?.contextId
  return warp.device.contexts().find(({ id }) => id === contextId) ?? null
}

export function findWarp(workspace: Workspace, id: WarpId): { dump: OpenedDump; warp: Warp } {
  const [inputIndex = -1, device = -1, sm = -1, block = -1, warpIndex = -1] = id.split('.').map(Number)
  const input = workspace.inputs[inputIndex]
  const dump = input && openDump(workspace, input)
  const warp = dump?.dump.devices[device]?.sms()[sm]?.blocks()[block]?.warps()[warpIndex]
  if (!dump || !warp) throw new InputError('mismatch', `the open inputs have no warp ${id}`)
  return { dump, warp }
}
