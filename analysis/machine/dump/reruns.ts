import { lazy, remember } from '../../../parsers/lazy'
import { INSTRUCTION_SIZE, type SassFunction } from '../../../parsers/sass/model'
import type { CodePoint } from '../../isa/address-terms'
import { LinkedProgram } from '../../isa/linked-program'
import { SassProgram } from '../../isa/sass-program'
import type { RunLimit } from '../../model/facts/causes'
import { loadWithCallees } from '../../workspace/code/callees'
import type { CodeFunction } from '../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'
import { callStackOf } from './call-stack'
import { type RunFromEntry, runFromEntry } from './from-entry'
import { canStart, indexIn, type Manner, type Setting, settingOf } from './guided-run'
import type { LaneReplay } from './last-pass'
import { addressAt, type Recovery } from './recovery'

/** The ways to run a faulting warp again from its kernel's entry. Each is made when it is first needed. */
export class Reruns {
  /** The reruns of each dump's first fault are kept, because its PTX is later run on the values that they recovered. */
  static readonly firsts = new WeakMap<OpenedDump, Reruns>()
  private readonly made = new Map<string, RunFromEntry>()
  private readonly sample: LaneReplay | undefined

  private constructor(
    private readonly dump: OpenedDump,
    readonly focus: CodePoint,
    readonly lanes: readonly LaneReplay[],
    /** The kernel, and then the functions that it calls. It is empty if the dump lacks the launch. */
    readonly code: ReadonlyMap<CodeFunction, SassFunction>,
  ) {
    this.sample = lanes.find(({ lane, replay }) => lane.isActive && replay) ?? lanes[0]
    if (!Reruns.firsts.has(dump)) Reruns.firsts.set(dump, this)
  }

  static async of(dump: OpenedDump, focus: CodePoint, lanes: readonly LaneReplay[]): Promise<Reruns> {
    const kernel = lanes[0] && dump.kernelOf(gridOf(lanes[0].lane.warp))
    return new Reruns(dump, focus, lanes, kernel ? await loadWithCallees(dump.workspace.loader, kernel) : new Map())
  }

  /**
   * The launch to replay. Null if the dump lacks the launch, or if the kernel does not reach the target instruction
   * through direct calls.
   */
  readonly setting = lazy((): Setting | null => {
    const { dump, focus, sample } = this
    const [kernel, ...callees] = this.code.values()
    if (!sample || !kernel || !canStart(sample.lane.warp, kernel)) return null
    const program = callees.length > 0 ? new LinkedProgram(kernel, callees) : SassProgram.of(kernel)
    const own = settingOf(dump, sample.lane.warp, kernel, sample.replay?.constant)
    const calls = callStackOf(dump, sample.lane).calls.flatMap(({ fn, offset }) => {
      const start = program.startOf(fn.name)
      return start === null ? [] : start + offset / INSTRUCTION_SIZE
    })
    return program.startOf(focus.sass.name) === null ? null : { ...own, launch: { ...own.launch, program }, calls }
  })

  /**
   * Gives the replay of a lane's last pass, and the runs from the entry that were made without a guess. It starts no
   * new run.
   */
  soFar(lane: number): Recovery[] {
    const last = this.lanes.find((each) => each.lane.id === lane)?.replay
    return [...(last ? [last] : []), ...this.made.values()]
      .map(({ recovery }) => recovery)
      .filter(({ confidence }) => confidence !== 'suspected')
  }

  /** Why none of the runs without a guess found where the warp stopped. Null if one did. */
  get failure(): RunLimit | null {
    const sound = [...this.made.values()].filter(({ recovery }) => recovery.confidence !== 'suspected')
    return sound.every(({ failure }) => failure) ? (sound.at(-1)?.failure ?? null) : null
  }

  /**
   * Yields a run of the warp alone, and then a run of its whole block if that could tell more. If `guesses` is set, the
   * runs take the shortest path at branches of unknown direction. If the address comes from shared memory, the block is
   * run first, and that run is the only one if it reaches the dump's state.
   */
  *fromEntry(guesses = false, mayGain = (): boolean => true): Generator<Recovery> {
    const whole = this.isAddressFromBlock() ? this.run({ guesses, hasBlock: true }) : null
    if (whole && !whole.failure) return yield whole.recovery
    const alone = this.run({ guesses, hasBlock: false })
    if (alone) yield alone.recovery
    if (alone?.recovery.readsOthers && (alone.failure || mayGain()))
      yield this.run({ guesses, hasBlock: true })!.recovery
  }

  /**
   * Whether the faulting address depends on a load from shared memory, which another warp of the block may have
   * written.
   */
  private readonly isAddressFromBlock = lazy((): boolean => {
    const { replay, lane } = this.sample ?? {}
    const step = replay?.recovery.readsOthers ? replay.recovery.executions[0] : undefined
    return (step?.action?.accesses ?? [])
      .flatMap((access) => replay!.recovery.plainDependence(addressAt(step!, access, lane!.id)).sources)
      .some(({ leaf }) => leaf.kind === 'memory' && leaf.load.value.access.space === 'shared')
  })

  private run(manner: Manner): RunFromEntry | null {
    const { focus, sample } = this
    const setting = this.setting()
    if (!setting) return null
    const stopped = this.lanes.flatMap(({ lane, stop }) => {
      const index = stop && indexIn(setting, stop)
      return index === null ? [] : { lane, index }
    })
    // If the run without guesses met no unknown branch, a run that may guess would be the same.
    const sound = this.made.get(JSON.stringify({ ...manner, guesses: false }))
    if (sound && !sound.wasUndecided) return sound
    return remember(this.made, JSON.stringify(manner), () =>
      runFromEntry(setting, indexIn(setting, focus)!, stopped, sample!.lane, manner),
    )
  }
}
