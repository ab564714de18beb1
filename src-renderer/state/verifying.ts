import { create } from 'zustand'
import type { FunctionId } from '../../analysis/model/claims'
import type { Verified } from '../../analysis/model/findings'
import { counted, grouped } from '../../analysis/model/format'
import { mergeVerified } from '../../analysis/model/verified'
import type { Progress } from '../../analysis/workspace/workspace'
import { ask, watchInputs } from '../engine/ask'
import { useCode } from './code'
import { widen } from './findings'
import { attempt, remark, showTab } from './frame'
import { useSession } from './session'
import { useViews } from './views'

const KERNELS_PER_CALL = 256
/** While kernels are being verified, new results are added to the report this often. A difference is added at once. */
const SHOWING_MS = 1000

interface Verifying {
  /** The results that are in the report, and therefore also in an export. */
  rows: Verified[]
  /** The kernels that were asked for and are not in the report yet, in the order that they are verified. */
  waiting: FunctionId[]
  /** How many kernels the running task has finished, and how many it has in all. */
  done: number
  total: number
}

export const useVerifying = create<Verifying>(() => ({ rows: [], waiting: [], done: 0, total: 0 }))

export function progressOf({ waiting, done, total }: Verifying): Progress | null {
  return waiting.length === 0 ? null : { task: `Verified ${grouped(done)} of ${counted(total, 'kernel')}`, done, total }
}

/** Moves finished kernels from the waiting ones into the report. */
async function show(finished: Map<FunctionId, Verified>, isCurrent: () => boolean): Promise<void> {
  if (finished.size === 0 || !isCurrent()) return
  await widen(({ verified = [] }) => ({ verified: [...new Set([...verified, ...finished.keys()])] }))
  if (!isCurrent()) return
  useVerifying.setState(({ rows, waiting }) => ({
    rows: mergeVerified({ verified: rows, findings: [] }, [...finished.values()]),
    waiting: waiting.filter((id) => !finished.has(id)),
  }))
  finished.clear()
}

/**
 * Verifies the waiting kernels in short calls, so that the engine can answer others in between. Results from before a
 * cancel are kept.
 */
async function verifyWaiting(): Promise<void> {
  const isCurrent = watchInputs()
  const finished = new Map<FunctionId, Verified>()
  const next = (): FunctionId[] => useVerifying.getState().waiting.filter((id) => !finished.has(id))
  try {
    for (let shownAt = performance.now(); isCurrent() && next().length > 0;) {
      const rows = await ask('verifySome', next().slice(0, KERNELS_PER_CALL))
      if (!isCurrent()) return
      for (const row of rows) finished.set(row.functionId, row)
      useVerifying.setState(({ done }) => ({ done: done + rows.length }))
      const isDue = performance.now() > shownAt + SHOWING_MS || rows.some(({ outcome }) => outcome === 'differs')
      if (!isDue && next().length > 0) continue
      await show(finished, isCurrent)
      shownAt = performance.now()
    }
  } finally {
    await attempt(() => show(finished, isCurrent))
    if (isCurrent()) useVerifying.setState({ waiting: [], done: 0, total: 0 })
  }
}

/** Queues kernels to be verified. If a task is already running, they join it ahead of the kernels that are waiting. */
export function verifyKernels(ids: FunctionId[]): Promise<void> {
  return attempt(async () => {
    const known = new Set(useSession.getState().reportId.verified)
    const { waiting: before, total } = useVerifying.getState()
    const waiting = [...new Set([...ids.filter((id) => !known.has(id)), ...before])]
    useVerifying.setState({ waiting, total: total + waiting.length - before.length })
    if (before.length === 0 && waiting.length > 0) await verifyWaiting()
  })
}

export function verifyShown(): Promise<void> {
  const { functionId } = useCode.getState().listing!
  showTab('verify')
  useViews.setState({ witness: { functionId, steps: null } })
  return verifyKernels([functionId])
}

export function verifyAll(): Promise<void> {
  const isCurrent = watchInputs()
  showTab('verify')
  return attempt(async () => {
    const ids = await ask('allKernels')
    if (ids.length === 0) remark('The inputs hold no kernel.')
    else if (isCurrent()) await verifyKernels(ids)
  })
}
