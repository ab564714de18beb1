import type { Input } from '../inputs/input'
import type { Fault } from '../report/faults'
import type { Environment, Verdict } from '../report/report'
import type { Wait } from '../report/waits'
import type { Workspace } from '../workspace'

/** What one input says about the crash, once joined with the code in the others. */
export interface Explanation {
  /** The likeliest cause first. */
  faults: Fault[]
  waits: Wait[]
  environment: Partial<Environment>
  /** For an input with no fault. Its `wait` evidence counts within this explanation's `waits`. */
  verdict: Verdict | null
  warnings: string[]
}

/** Returns null for an input that holds nothing of its kind. */
export type Explainer = (input: Input, workspace: Workspace) => Promise<Explanation | null>
