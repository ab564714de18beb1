import type { FunctionId } from '../model/claims'
import type { ExplainedFault, Fact, Outcome } from '../model/facts'
import type { HostCrash } from '../model/host'
import type { MudmpRecord } from '../model/mudmp'
import type { Environment } from '../model/report'
import type { Wait } from '../model/waits'
import type { Input } from '../workspace/inputs/input'
import type { Workspace } from '../workspace/workspace'

/** What one input says about the crash, after it has been matched with the code in the other inputs. */
export interface Explanation {
  /** The likeliest cause first. */
  faults: ExplainedFault[]
  waits: Wait[]
  environment: Partial<Environment>
  /** The outcome is used only if no input has a fault. Its `wait` evidence indexes this explanation's `waits`. */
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

/** The user's hints about where a fault is, for when the inputs leave that ambiguous. */
export interface InspectOptions {
  /** The fault's location, as `KERNEL+OFFSET`. */
  pc?: string
  /** Such as `sm_90`: the architecture that ran. */
  arch?: string
  /** The functions that the user chose from a fault's `candidates`. */
  choose?: FunctionId[]
}

/** Explains one kind of input, and returns null for an input of any other kind. */
export type Explainer = (input: Input, workspace: Workspace, options: InspectOptions) => Promise<Explanation | null>

/** The most faults that are explained for one input. */
export const MOST_SITES = 64
