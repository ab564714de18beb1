import type { FunctionId } from '../model/claims'
import type { ExplainedFault, Fact, Outcome } from '../model/facts'
import type { HostCrash } from '../model/host'
import type { MudmpRecord } from '../model/mudmp'
import type { Environment } from '../model/report'
import type { Wait } from '../model/waits'
import type { Input } from '../workspace/inputs/input'
import type { Workspace } from '../workspace/workspace'

/** What one input says about the crash, once joined with the code in the others. */
export interface Explanation {
  /** The likeliest cause first. */
  faults: ExplainedFault[]
  waits: Wait[]
  environment: Partial<Environment>
  /** The outcome counts only if no input has a fault. Its `wait` evidence indexes this explanation's `waits`. */
  outcome: Outcome | null
  warnings: string[]
  /** What this input adds to the first fault, whichever input that fault is from. */
  context?: Partial<ExplainedFault>
  /** These facts are added to the first fault too. Unlike `context`, they are taken from every input. */
  besideFault?: Fact[]
  mudmp?: MudmpRecord[]
  hostCrash?: HostCrash
  hostSignal?: string
}

/** What the user says about the place of a fault, where the inputs do not settle it. */
export interface InspectOptions {
  /** `KERNEL+OFFSET`. */
  pc?: string
  /** Such as `sm_90`: the architecture that ran. */
  arch?: string
  /** The functions that the user chose from a fault's `candidates`. */
  choose?: FunctionId[]
}

/** Returns null for an input that holds nothing of its kind. */
export type Explainer = (input: Input, workspace: Workspace, options: InspectOptions) => Promise<Explanation | null>

/** The most faults that are explained for one input. */
export const MOST_SITES = 64
