import { remember } from '../../parsers/lazy'
import { pointIn } from '../machine/launch'
import type { FunctionId } from '../model/claims'
import type { Dim3 } from '../model/faults'
import type { Report } from '../model/report'
import { witnessInCrash } from '../tasks/inspect/blame-compiler'
import { type Account, threadNumberOf } from '../verify/evidence/account'
import type { Witnessed } from '../verify/finding'
import { pairOf } from '../verify/kernel-pair'
import { sourceOf } from '../verify/pairing'
import type { Deed } from '../verify/running/accesses'
import { search } from '../verify/search'
import { witnessed } from '../verify/verify-kernel'
import type { Workspace } from '../workspace/workspace'
import { type Execution, executionsOf, type Side, type StepValues, valuesOf, warpResults } from './witness-steps'

export type { Side }

/**
 * The two points of interest in a witness: `parting`, where PTX and SASS first differ, and `effect`, where the
 * difference shows. A value can pass between threads, so the two can be in different threads, and a view follows the
 * thread of only one of them.
 */
export type Mark = 'parting' | 'effect'

/** Of a long run, only this many steps are shown before and after the mark that the view follows. */
const MOST_AROUND = 1500

/** One instruction as the witness's thread executed it. */
export interface WitnessStep extends StepValues {
  /** The instruction's line in the PTX, or its offset in the SASS. */
  place: number
  text: string
  /**
   * The matching step on the other side: the one at the same mark, or one that gives the same result in every lane of
   * the warp.
   */
  counterpart: number | null
}

/** What the witness's thread did on one side. Other fields name a step by its index in `steps`. */
export interface WitnessRun {
  thread: Dim3
  blockIndex: Dim3
  steps: WitnessStep[]
  /** How many steps the whole run has, and how many of them come before the first that is given. */
  count: number
  omitted: number
  /** The first step at which this side, PTX or SASS, differs from the other. Null if that step could not be found. */
  parting: number | null
  /** The store, access or trap in which the difference shows. Null if this side has none. */
  effect: number | null
}

export type WitnessView = Record<Side, WitnessRun> & {
  /** True if the launch is that of a dump, and false if it was generated. */
  isOfCrash: boolean
}

/** Gives the step and the lane of a mark on one side, or null if that side has none. */
function deedAt(mark: Mark, side: Side, { parting, inPtx, inSass }: Account): Deed | null {
  if (mark === 'effect') return side === 'ptx' ? inPtx : inSass
  const step = parting?.[side]
  return step ? { step, lane: parting.lanes[side] } : null
}

const threadKey = (deed: Deed): string => `${deed.step.warp.block.index.join()} ${threadNumberOf(deed)}`

function runOf(side: Side, whole: Witnessed, follows: Mark): { run: WitnessRun; executions: Execution[] } {
  const { pair, world, account } = whole
  const deed =
    (follows === 'parting' && (deedAt(follows, side, account) ?? deedAt(follows, 'sass', account))) || account.deed
  const witness = { ...whole, account: { ...account, deed } }
  const all = executionsOf(side, witness)
  const [parting, effect] = (['parting', 'effect'] as const).map((mark) => {
    const marked = deedAt(mark, side, account)
    return marked && threadKey(marked) === threadKey(deed) ? all.findIndex((each) => each.includes(marked.step)) : -1
  }) as [number, number]
  const thread = pointIn(world.shape.block!, threadNumberOf(deed))
  const omitted = Math.max(
    0,
    ((follows === 'parting' ? [parting, effect] : [effect]).find((at) => at >= 0) ?? all.length) - MOST_AROUND,
  )
  const executions = all.slice(omitted, omitted + 2 * MOST_AROUND)
  const ifGiven = (at: number): number | null => (at - omitted in executions ? at - omitted : null)
  const steps = executions.map((execution): WitnessStep => {
    const { index } = execution[0]
    return {
      place: side === 'ptx' ? pair.instructionAt(index).line : pair.sass.instructions[index]!.offset,
      text: (side === 'ptx' ? pair.instructionAt(index) : pair.sass.instructions[index]!).text.replace(/\s+/g, ' '),
      counterpart: null,
      ...valuesOf(execution, side, witness),
    }
  })
  return {
    run: {
      thread,
      blockIndex: [...deed.step.warp.block.index],
      steps,
      count: all.length,
      omitted,
      parting: ifGiven(parting),
      effect: ifGiven(effect),
    },
    executions,
  }
}

/**
 * Pairs PTX and SASS steps by their results, because ptxas reorders and fuses instructions. Of several steps with the
 * same result, it takes the one whose relative position in its run is closest.
 */
function pairUp(steps: WitnessStep[], own: (string | null)[], others: (string | null)[]): void {
  const byResult = new Map<string | null, number[]>()
  others.forEach((result, at) => result !== null && remember(byResult, result, () => []).push(at))
  steps.forEach((step, at) => {
    const distance = (other: number): number => Math.abs(other / others.length - at / own.length)
    step.counterpart = byResult.get(own[at]!)?.reduce((a, b) => (distance(b) < distance(a) ? b : a)) ?? null
  })
}

function viewOf(witness: Witnessed, isOfCrash: boolean, follows: Mark): WitnessView {
  const [ptx, sass] = [runOf('ptx', witness, follows), runOf('sass', witness, follows)]
  const [ptxResults, sassResults] = [ptx.executions.map(warpResults), sass.executions.map(warpResults)]
  pairUp(ptx.run.steps, ptxResults, sassResults)
  pairUp(sass.run.steps, sassResults, ptxResults)
  for (const mark of ['effect', 'parting'] as const) {
    const [inPtx, inSass] = [ptx.run[mark], sass.run[mark]]
    if (inPtx === null || inSass === null) continue
    ptx.run.steps[inPtx]!.counterpart = inSass
    sass.run.steps[inSass]!.counterpart = inPtx
  }
  return { ptx: ptx.run, sass: sass.run, isOfCrash }
}

/**
 * Runs the launch of a kernel's `wrong-value` finding again: the crash's own launch if the crash is blamed on the
 * kernel, and otherwise the one that `verify` finds. A string says why that cannot be done.
 */
export async function witnessView(
  workspace: Workspace,
  report: Report,
  id: FunctionId,
  follows: Mark,
): Promise<WitnessView | string> {
  const fn = workspace.catalog.function(id)
  const source = sourceOf(workspace, fn)
  if ('reason' in source) return source.reason
  const fault = report.faults.find(({ functionId, cause }) => functionId === id && cause?.kind === 'miscompile')
  if (fault) {
    const inCrash = await witnessInCrash(workspace, fault)
    return inCrash ? viewOf(inCrash, true, follows) : 'the memory that the crash rests on is not among the inputs'
  }
  const pair = pairOf(source, fn, (await workspace.loader.load(fn)).sass)
  if (typeof pair === 'string') return pair
  const { counterexample } = search(pair)
  return counterexample
    ? viewOf(witnessed(pair, counterexample), false, follows)
    : 'the open PTX is not found to differ'
}
