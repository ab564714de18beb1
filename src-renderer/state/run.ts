import type { Fault } from '../../analysis/model/faults'
import type { CauseTerm } from '../../analysis/views/cause-terms'
import type { RunRequest } from '../../analysis/views/recovered-runs'
import type { Execution, RunStep } from '../../analysis/views/run-steps'
import { ask } from '../engine/ask'
import { goTo, useCode } from './code'
import { attempt, remark } from './frame'
import { useSession } from './session'
import { useThread } from './thread'

/** Makes the request to replay one lane of a fault's warp. Null unless the fault has a warp and an instruction. */
export function runToFault(
  { warpId, functionId, offset, access, lanes, lane: culprit }: Fault,
  lane: number,
): RunRequest | null {
  const address =
    (lane === culprit ? access?.address : null) ?? lanes.find((each) => each.lane === lane)?.address ?? null
  return warpId && functionId && offset ? { warpId, lane, functionId, offset, address, isToFault: true } : null
}

/**
 * Makes the request to replay the chosen lane: up to its warp's fault if it executed that instruction, and otherwise up
 * to where it stopped.
 */
export function chosenRun({ warp, lane, state } = useThread.getState()): RunRequest | null {
  if (!warp || !state) return null
  const fault = useSession.getState().report?.faults.find(({ warpId }) => warpId === warp.id)
  const toFault = fault && fault.lanes.find((each) => each.lane === lane)?.status !== 'idle' && runToFault(fault, lane)
  if (toFault) return toFault
  const { functionId, offset } = state
  return functionId && offset ? { warpId: warp.id, lane, functionId, offset, address: null, isToFault: false } : null
}

let queue = Promise.resolve()
let latestJump = 0

/**
 * Moves to the step that `choose` returns, or stays if it returns null. Moves are queued, so that holding a key down
 * loses no step.
 */
function move(choose: (number: number) => number | null, keepsTab: boolean): Promise<void> {
  async function work(): Promise<void> {
    const { state, step: from } = useThread.getState()
    const request = chosenRun()
    if (!request) return
    const start = from ?? (await ask('runStep', request, null))
    const wanted = typeof start === 'string' ? 0 : choose(start.number)
    if (wanted === null) return
    const step = typeof start === 'string' ? start : await ask('runStep', request, wanted)
    if (useThread.getState().state !== state) return
    if (typeof step === 'string') return remark(`The lane's run is unknown, because ${step}.`)
    if (step.number !== wanted) remark(wanted < 0 ? 'The run starts here.' : 'The run ends here.')
    const { past, future } = useCode.getState()
    await goTo(step.functionId, step.index, { keepsTab, history: { past, future } })
    useThread.setState({ step })
  }
  return (queue = queue.then(() => attempt(work)))
}

export const stepRun = (by: number): Promise<void> => move((number) => number + by, false)

/** Shows a step of the run. Of several that are asked for at once, as by a slider, only the last is shown. */
export function showStep(number: number, keepsTab = false): Promise<void> {
  const jump = ++latestJump
  return move(() => (jump === latestJump ? number : null), keepsTab)
}

/**
 * Fills in a load's unknown result from a cause's term. The verdict can infer what a lane loaded from another lane's
 * fault, which the lane's own replay does not know.
 */
function withLoaded(step: RunStep, { value, isFloat, confidence, cell }: CauseTerm): RunStep {
  const isWholeResult = cell?.size === 4 * step.results.length
  if (value === null || isFloat || !/^(-?\d+|0x[\da-f]+)$/.test(value) || !isWholeResult) return step
  const wordOf = (nth: number): number => Number(BigInt.asUintN(32, BigInt(value) >> BigInt(32 * nth)))
  const results = step.results.map((each, nth) =>
    each.value === null ? { ...each, value: wordOf(nth), confidence } : each,
  )
  return { ...step, results }
}

/** Steps the chosen lane to one execution of an instruction. If its run has none, only the instruction is shown. */
export function showExecution(execution: Execution, term?: CauseTerm): Promise<void> {
  return attempt(async () => {
    const { state } = useThread.getState()
    const request = chosenRun()
    await goTo(execution.functionId, execution.offset)
    const step = request && (await ask('runStepAt', request, execution))
    if (useThread.getState().state === state) useThread.setState({ step: step && term ? withLoaded(step, term) : step })
  })
}

export const leaveRun = (): void => useThread.setState({ step: null })
