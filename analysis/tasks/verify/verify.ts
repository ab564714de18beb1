import { InputError } from '../../../parsers/errors'
import { present } from '../../../parsers/lazy'
import type { Verified } from '../../model/findings'
import { counted } from '../../model/format'
import { type Report, UNKNOWN_ENVIRONMENT } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import { verifyHeadline } from '../../model/verified'
import type { KernelVerdict } from '../../verify/verify-kernel'
import { nothingSelected, type Selection, selectsArch } from '../../workspace/code/selection'
import type { Progress } from '../../workspace/workspace'
import type { WorkerPool } from '../audit/audit'
import type { OpenedInputs } from '../audit/audit-report'
import type { AuditWorker, Damage } from '../audit/audit-worker'
import { inParallel } from '../parallel'
import type { ListedKernel, VerifyWorker } from './verify-worker'

export type VerifyReport = Report & { verified: Verified[] }

export interface VerifyJob {
  pool: WorkerPool<VerifyWorker & Pick<AuditWorker, 'auditModules'>>
  /** Opens one group of inputs after another in the pool's workers. */
  groups: AsyncIterable<OpenedInputs> | OpenedInputs[]
  selection: Selection
  /** What the user named, for errors. */
  paths: readonly string[]
  progress: (update: Progress) => void
}

/** Each batch opens its module anew, so it has enough code to make up for that, and little enough to share out evenly. */
const BATCH_BYTES = 256 << 10

function inBatches(kernels: readonly ListedKernel[]): ListedKernel[][] {
  const batches: ListedKernel[][] = []
  let bytes = Infinity
  for (const kernel of kernels) {
    if (bytes >= BATCH_BYTES) [bytes] = [0, batches.push([])]
    batches.at(-1)!.push(kernel)
    bytes += kernel.bytes
  }
  return batches
}

/** Runs each selected kernel's PTX beside its SASS. The result does not depend on the number of workers. */
export async function runVerify(job: VerifyJob): Promise<{ report: VerifyReport; damage: Damage[] }> {
  const { pool, selection, paths, progress } = job
  const [inputs, verdicts, damage, archs]: [Report['inputs'], KernelVerdict[][], Damage[], (number | null)[]] = [
    [],
    [],
    [],
    [],
  ]
  for await (const opened of job.groups) {
    const modules = await pool.run((worker) => worker.auditModules())
    const selected = modules.filter(({ arch }) => selectsArch(selection, arch))
    progress({ task: `Reading ${counted(selected.length, 'module')}`, done: null, total: null })
    const listed = await inParallel(selected, pool.size, ({ id }) =>
      pool.run((worker) => worker.listKernels(id, selection)),
    )
    const kernels = listed.flatMap((each) => each.kernels)
    const task = `Verifying ${counted(kernels.length, 'kernel')}`
    let done = 0
    progress({ task, done, total: kernels.length })
    const batches = await inParallel(
      listed.flatMap((each) => inBatches(each.kernels)),
      pool.size,
      async (batch) => {
        const result = await pool.run((worker) => worker.verifyKernels(batch.map(({ id }) => id)))
        progress({ task, done: (done += batch.length), total: kernels.length })
        return result
      },
    )
    inputs.push(...opened.inputs)
    archs.push(...modules.map(({ arch }) => arch))
    damage.push(...[opened, ...listed, ...batches].flatMap((each) => each.damage))
    verdicts.push(batches.flatMap((each) => each.verdicts))
  }
  if (verdicts.flat().length === 0) {
    if (damage[0]) throw new InputError('unreadable', damage[0].message)
    throw nothingSelected(selection, archs).about(paths.length === 1 ? paths[0]! : `${paths[0]} and the rest`)
  }
  return { report: verifyReport(inputs, verdicts, damage), damage }
}

function verifyReport(inputs: Report['inputs'], groups: KernelVerdict[][], damage: readonly Damage[]): VerifyReport {
  // Each group numbers its functions from the start.
  const rows = <T extends { functionId: string }>(rowOf: (verdict: KernelVerdict) => T | null): T[] =>
    groups.flatMap((verdicts, nth) =>
      present(verdicts.map(rowOf)).map((row) => (nth === 0 ? row : { ...row, functionId: `${nth}:${row.functionId}` })),
    )
  const verified = rows((each) => each.verified)
  const warnings = [...new Set(damage.map(({ message }) => message))]
  const headline = verifyHeadline(verified, warnings.length)
  const unchecked = verified.filter(({ outcome }) => outcome === 'unchecked').length
  const instructions = verified.reduce((sum, each) => sum + each.instructions, 0)
  return {
    schemaVersion: SCHEMA_VERSION,
    inputs,
    environment: UNKNOWN_ENVIRONMENT,
    verdict: { headline, claims: [], unknowns: [] },
    faults: [],
    waits: [],
    findings: rows((each) => each.finding),
    policies: [],
    coverage: { functions: verified.length, instructions, unknownInstructions: 0, unanalysedFunctions: unchecked },
    checks: [{ rule: 'wrong-value', blindSpots: ['Only some launches were tried, so agreement is no proof.'] }],
    verified,
    warnings,
  }
}
