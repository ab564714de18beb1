import { lazy } from '../../../parsers/lazy'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'
import type { CodePoint } from '../history'
import type { LaneReplay } from '../warp-replay'
import { recoverFromEntry, recoverFromStop, type Recovery } from './recover'

/** The ways to run a faulting warp again. Each is made when it is first needed. */
export class SecondRun {
  constructor(
    private readonly dump: OpenedDump,
    readonly focus: CodePoint,
    private readonly lanes: readonly LaneReplay[],
  ) {}

  /** Null where the instruction is in a function that was compiled apart from its kernel. */
  readonly fromEntry = lazy(() => this.start(false))
  /** Where the sound run passed over code, this one takes the shortest way through it. */
  readonly guessed = lazy(() => this.start(true))

  fromStop(lane: LaneReplay): Recovery | null {
    return lane.replay && recoverFromStop(lane, this.lanes)
  }

  private start(guesses: boolean): ReturnType<typeof recoverFromEntry> | null {
    const [first] = this.lanes
    const canStart = first && this.focus.sass.kind === 'kernel' && gridOf(first.lane.warp)
    return canStart ? recoverFromEntry(this.dump, this.focus, this.lanes, guesses) : null
  }
}
