import type { FunctionId } from '../../analysis/model/claims'
import type { Verified } from '../../analysis/model/findings'
import type { Mark, Side, WitnessRun, WitnessView } from '../../analysis/views/witness'
import { recall } from '../engine/ask'
import { hexOf } from '../ui/words'
import { goTo, useCode } from './code'
import { attempt, remark, showTab } from './frame'
import { useVerifying } from './verifying'
import { useViews, type WitnessPlace } from './views'

type Steps = NonNullable<WitnessPlace['steps']>

export const OTHER_SIDE = { ptx: 'sass', sass: 'ptx' } as const

/** The kernel that the user has chosen, or else the first that differs. */
export function shownKernel(
  rows = useVerifying.getState().rows,
  { witness } = useViews.getState(),
): Verified | undefined {
  return witness
    ? rows.find(({ functionId }) => functionId === witness.functionId)
    : rows.find(({ outcome }) => outcome === 'differs')
}

export const followedMark = ({ witness } = useViews.getState()): Mark => witness?.follows ?? 'parting'

/**
 * Gives the selected step on each side. By default, that is where PTX and SASS first differ or, if that is unknown,
 * where the difference shows.
 */
export function shownSteps(view: WitnessView, { witness } = useViews.getState()): Steps {
  const { ptx = null, sass = null, side = 'sass' } = witness?.steps ?? {}
  const stepIn = ({ steps, parting, effect }: WitnessRun, chosen: number | null): number =>
    Math.min(chosen ?? (witness?.follows === 'effect' ? null : parting) ?? effect ?? Infinity, steps.length - 1)
  return { ptx: stepIn(view.ptx, ptx), sass: stepIn(view.sass, sass), side }
}

/** Selects the instruction of the SASS step that is shown, so that the other panes show it too. */
export async function selectSassStep(functionId: FunctionId, view: WitnessView): Promise<void> {
  const { past, future, listing } = useCode.getState()
  const step = view.sass.steps[shownSteps(view).sass]
  const history = listing?.functionId === functionId ? { past, future } : undefined
  if (step) await goTo(functionId, hexOf(step.place), { keepsTab: true, history })
}

/** Selects a step on one side. The other side moves to the matching step, if there is one. */
export function chooseStep(functionId: FunctionId, view: WitnessView, side: Side, step: number): void {
  const [shown, other] = [shownSteps(view), OTHER_SIDE[side]]
  const steps = { ...shown, side, [side]: step, [other]: view[side].steps[step]!.counterpart ?? shown[other] }
  useViews.setState({ witness: { functionId, follows: followedMark(), steps } })
}

export function stepWitness(by: number): Promise<void> {
  const { functionId } = shownKernel()!
  return attempt(async () => {
    const view = await recall('witness', functionId, followedMark())
    if (typeof view === 'string') return
    const { side, [side]: from } = shownSteps(view)
    if (from + by in view[side].steps) chooseStep(functionId, view, side, from + by)
    else remark(by < 0 ? 'No earlier step is shown.' : 'No later step is shown.')
  })
}

export function showWitness(functionId: FunctionId, follows: Mark = 'parting'): void {
  useViews.setState({ witness: { functionId, follows, steps: null } })
  showTab('verify')
}
