import type { Step } from '../../machine/executor/step'
import type { Warp } from '../../machine/executor/warp'
import type { KernelPair } from '../kernel-pair'
import { eachPlace, transfersOf } from '../running/accesses'
import { type Conduct, play, type Playing } from '../running/conduct'
import { FIRST_INNER_BUFFER, INNER_BUFFERS, isMapped, placeOf, pointerTo } from './buffers'
import { type Scenario, worldOf } from './scenario'
import { strayPointers } from './stray-pointers'
import type { Survey } from './survey'

const MOST_RERUNS = 3
const MOST_TRACED_STRAYS = 3
const MOST_KNOWN_POINTERS = 256
/**
 * After an access outside every buffer, the run goes on for this many more steps, not counting plain arithmetic. The
 * other warps can then load their pointers too, so that one rerun can give all of them valid ones.
 */
const STEPS_FOR_POINTERS = 300
/** How many times as much a traced step costs as an untraced one. */
export const TRACING_COST = 4

function withPointers(scenario: Scenario, uppers: Iterable<number>): Scenario {
  const cells = new Map(scenario.cells)
  for (const upper of uppers) {
    const pointer = pointerTo(FIRST_INNER_BUFFER + ((cells.size >> 1) % INNER_BUFFERS))
    if (!cells.has(upper)) cells.set(upper - 4, pointer % 2 ** 32).set(upper, Math.floor(pointer / 2 ** 32))
  }
  return cells.size === scenario.cells.size ? scenario : { ...scenario, cells }
}

/** Learns by running a kernel's PTX what its memory must hold: pointers where it follows them, and zeros in its locks. */
export class Needs {
  /** The buffers that the kernel has used for atomics or volatile loads. */
  readonly synchronising = new Set<number>()
  /** Set once a launch has ended only after those buffers were filled with zeros. */
  private hasLocks = false
  /** The cells that earlier launches have shown to hold a pointer. Each new launch starts with them, which mostly spares its reruns. */
  private readonly knownPointers = new Set<number>()
  private tracedStrays = 0

  constructor(
    private readonly pair: KernelPair,
    private readonly survey: Survey,
  ) {}

  withZeros(scenario: Scenario): Scenario {
    const isDone = [...this.synchronising].every((buffer) => scenario.zeroed.has(buffer))
    return isDone ? scenario : { ...scenario, zeroed: new Set(this.synchronising) }
  }

  /** Runs the PTX. If it lacks something, the scenario is mended and it is run again. `steps` counts all the runs. */
  run(given: Scenario, playing: Playing): { scenario: Scenario; ptx: Conduct; steps: number } {
    const first = withPointers(this.hasLocks ? this.withZeros(given) : given, this.knownPointers)
    for (let [scenario, reruns, steps] = [first, 0, 0]; ; reruns++) {
      const { ptx, pointers, isPolling } = this.watched(scenario, playing)
      steps += ptx.steps
      this.hasLocks ||= ptx.isWhole && !ptx.stray && scenario.zeroed !== first.zeroed
      let mended = ptx.stray ? this.withMorePointers(scenario, pointers) : scenario
      if (ptx.stray && mended === scenario && this.tracedStrays++ < MOST_TRACED_STRAYS) {
        steps += TRACING_COST * ptx.steps
        const isPointer = (offset: number): boolean => this.survey.pointers.has(offset - this.pair.parametersOffset - 4)
        mended = this.withMorePointers(scenario, strayPointers(ptx, isPointer))
      }
      if (!ptx.stray && ptx.ending === 'steps' && isPolling) mended = this.withZeros(scenario)
      if (mended === scenario || reruns === MOST_RERUNS) return { scenario, ptx, steps }
      scenario = mended
    }
  }

  private withMorePointers(scenario: Scenario, uppers: Iterable<number>): Scenario {
    for (const upper of uppers) if (this.knownPointers.size < MOST_KNOWN_POINTERS) this.knownPointers.add(upper)
    return withPointers(scenario, uppers)
  }

  /** `pointers` has the address of the upper word of each pointer that the run loaded. */
  private watched(scenario: Scenario, playing: Playing): { ptx: Conduct; pointers: Set<number>; isPolling: boolean } {
    const { pair, synchronising } = this
    const { pointerLoads, volatileAccesses } = this.survey
    const [world, pointers] = [worldOf(scenario, pair), new Set<number>()]
    let isPolling = false
    function watchMemory(step: Step, { block }: Warp): void {
      const loads = pointerLoads.get(step.index)
      if (!loads && !volatileAccesses.has(step.index)) return
      for (const transfer of transfersOf(step))
        eachPlace(step, block, transfer, (_, memory, address) => {
          if (memory !== block.device.global || !isMapped(address)) return
          if (loads?.includes(transfer.value) && address % 8 === 4) pointers.add(address)
          if (!transfer.access.isVolatile) return
          synchronising.add(placeOf(address).buffer)
          isPolling = true
        })
    }
    const grace = pointerLoads.size > 0 ? STEPS_FOR_POINTERS : 0
    const ptx = play(pair.ptxLaunch(world.shape), world, { ...playing, grace, watchMemory })
    return { ptx, pointers, isPolling }
  }
}
