import type { Dim3 } from '../../parsers/cuda-core/row'
import { remember } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import type { SassFunction } from '../../parsers/sass/model'
import { WARP_SIZE } from '../isa/abi'
import { memoryUsesOf } from '../isa/memory-uses'
import type { Direction } from '../isa/spaces'
import { type AddressSpace, type Contents, NO_CONTENTS } from '../machine/address-space'
import { Run } from '../machine/executor/run'
import type { Step as Execution } from '../machine/executor/step'
import { lanesIn } from '../machine/executor/vector'
import { type Launch, pointIn, sassLaunch, volumeOf } from '../machine/launch'
import type { CodeFunction } from '../workspace/code/catalog'
import { trueSize } from './buffers'
import type { History } from './history'
import { parametersOfAccess } from './pointer-uses'
import { type Pointer, pointersOf } from './pointers'
import { recordedSpace } from './recorded-space'
import type { LaunchStep } from './timeline'

/** The most instructions that are executed for one block. */
const MOST_STEPS = 200_000
const MOST_THREADS = 1024

const isGlobal = (space: string): boolean => space === 'global' || space === 'generic'

/** Checks a launch's dimensions, because a damaged record can hold any numbers. */
const isLaunchable = (grid: Dim3, block: Dim3): boolean =>
  volumeOf(grid) > 0 && Number.isSafeInteger(volumeOf(grid)) && volumeOf(block) > 0 && volumeOf(block) <= MOST_THREADS

/** An out-of-bounds access: its address lies outside the buffer that its base pointer points into. */
export interface Stray {
  pointer: Pointer
  address: bigint
  size: number
  direction: Direction
  /** The instruction's offset in its function. */
  offset: number
  block: Dim3
  thread: Dim3
}

/** Selects the accesses that `findStrays` checks. */
export interface Scope {
  /** If set, only the accesses of the instruction at this offset count. */
  offset?: number
  /**
   * If set, an access also counts if its address is only approximately known. That happens after a float division,
   * which starts from an approximation.
   */
  allowsUnsure?: boolean
}

/** A recorded launch, prepared for replay in the executor. */
export class Rerun {
  /** How many instructions have been executed so far, over all blocks. */
  steps = 0
  /** Whether any access that was checked so far had a known address. */
  hasKnownAddresses = false
  private readonly bases = new Map<number, Pointer | null>()

  private constructor(
    readonly step: LaunchStep,
    readonly fn: CodeFunction,
    readonly sass: SassFunction,
    readonly launch: Launch,
    readonly space: AddressSpace,
    private readonly pointers: readonly Pointer[],
  ) {}

  /** Prepares a launch for replay. Null if its code or its parameters are missing, or its dimensions are invalid. */
  static async of(history: History, step: LaunchStep, dumped: Contents = NO_CONTENTS): Promise<Rerun | null> {
    const { grid, block, parameters } = step.event
    const fn = parameters.length > 0 && isLaunchable(grid, block) && history.functionOf(step.event)
    if (!fn) return null
    const { sass } = await history.workspace.loader.load(fn)
    const launch = sassLaunch(sass, { grid, block, parameters })
    return new Rerun(
      step,
      fn,
      sass,
      launch,
      await recordedSpace(history, step, dumped),
      await pointersOf(history, step),
    )
  }

  /** Runs one block, and calls `onStray` for each out-of-bounds access. Returns whether the block ran to its end. */
  findStrays(block: Dim3, onStray: (stray: Stray) => void, { offset, allowsUnsure = false }: Scope = {}): boolean {
    const only = offset === undefined ? null : indexAtOffset(this.sass, offset)
    const executed = (execution: Execution): void => {
      if ((only ?? execution.index) === execution.index) this.check(execution, block, allowsUnsure, onStray)
    }
    const run = new Run(this.launch, this.space, { observer: { executed }, hasCompany: true })
    const schedulers = run.startBlock(block)
    const ending = run.finish(MOST_STEPS)
    this.steps += run.steps
    return ending === 'ended' && schedulers.every(({ lostAt }) => lostAt === null)
  }

  private baseAt(index: number): Pointer | null {
    return remember(this.bases, index, () => {
      const uses = memoryUsesOf(this.sass.instructions[index]!).filter(({ space }) => isGlobal(space))
      const offsets = uses.flatMap((use) => parametersOfAccess(this.sass, index, use))
      const [only, other] = this.pointers.filter(({ offset }) => offsets.includes(offset))
      return other ? null : (only ?? null)
    })
  }

  private check(execution: Execution, block: Dim3, allowsUnsure: boolean, onStray: (stray: Stray) => void): void {
    for (const access of execution.executing === 0 ? [] : (execution.action?.accesses ?? [])) {
      const pointer = isGlobal(access.space) ? this.baseAt(execution.index) : null
      if (!pointer) continue
      const { buffer } = pointer.owner
      const end = buffer.address + trueSize(buffer)
      const doubts = [access.low, access.high, access.enabled].map((value) => execution.vectorOf(value))
      const doubtful = doubts.reduce(
        (all, { unknown, unsure }) => all | unknown | (allowsUnsure ? 0 : unsure),
        execution.uncertain,
      )
      for (const lane of lanesIn(execution.lanesOf(access) & ~doubtful)) {
        const address = execution.addressOf(access, lane)!
        this.hasKnownAddresses = true
        if (address >= buffer.address && address + BigInt(access.size) <= end) continue
        const thread = pointIn(this.launch.block, execution.warp.number * WARP_SIZE + lane)
        const { offset } = this.sass.instructions[execution.index]!
        onStray({ pointer, address, size: access.size, direction: access.direction, offset, block, thread })
      }
    }
  }
}
