import type { FunctionId } from '../../analysis/model/claims'
import type { Verified } from '../../analysis/model/findings'
import type { Report } from '../../analysis/model/report'
import type { VerifyWorker } from '../../analysis/tasks/verify/verify-worker'
import type { Mark, WitnessView } from '../../analysis/views/witness'
import type { Session } from './session'

/** Adds the window's calls to those that the command line uses. The window's verdicts are cached for its reports. */
export interface VerifyEngine extends VerifyWorker {
  allKernels(): Promise<FunctionId[]>
  /**
   * Verifies kernels in order for a short time, and gives the results so far. It always finishes at least one kernel.
   */
  verifySome(ids: FunctionId[]): Promise<Verified[]>
  /**
   * Gives the PTX run and the SASS run of the launch on which a kernel differs, or else the reason why they cannot be
   * made.
   */
  witness(id: FunctionId, follows: Mark): Promise<WitnessView | string>
}

// These modules are loaded on first use, so that `inspect` starts fast.
const steps = (): Promise<typeof import('../../analysis/tasks/verify/verify-worker')> =>
  import('../../analysis/tasks/verify/verify-worker')
const verdicts = (): Promise<typeof import('./kept-verdicts')> => import('./kept-verdicts')

export function verifyEngine(session: Session, inspected: () => Promise<Report>): VerifyEngine {
  return {
    listKernels: async (moduleId, selection) =>
      (await steps()).listKernels(await session.workspace(), moduleId, selection),
    verifyKernels: async (ids) => (await steps()).verifyKernels(await session.workspace(), ids),
    allKernels: async () => (await (await verdicts()).keptVerdicts(session)).allKernels(),
    verifySome: async (ids) => (await (await verdicts()).keptVerdicts(session)).verifySome(ids),
    async witness(id, follows) {
      const { witnessView } = await import('../../analysis/views/witness')
      return witnessView(await session.workspace(), await inspected(), id, follows)
    },
  }
}
