import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type AuditReport, auditWorkspace } from '../../analysis/tasks/audit/audit-report'
import type { AuditWorker } from '../../analysis/tasks/audit/audit-worker'
import { EVERYTHING } from '../../analysis/workspace/code/selection'
import { sha256 } from '../cases/machine'
import { stampOf } from '../files/stamp'
import { writeAtomically } from '../files/write-atomically'
import type { Session } from './session'

/**
 * The audit of all the open code. A library's takes minutes, so it is kept in the scratch folder, where it outlasts a
 * cancel, a reload, and any change of the inputs that leaves their code as it is.
 */
export async function keptAudit(session: Session, worker: AuditWorker): Promise<AuditReport> {
  const workspace = await session.workspace()
  const withCode = workspace.inputs.filter(({ cubins, listing, ptx }) => cubins ?? listing ?? ptx)
  const files = session.openFiles().filter((file) => withCode.some(({ name }) => name === file.name))
  const key = sha256(JSON.stringify(files.map(({ name, path }) => [name, path, stampOf(path)])))
  const path = join(session.settings.scratchFolder, `audit-${key}.json`)
  if (existsSync(path)) return JSON.parse(readFileSync(path, 'utf8')) as AuditReport
  const audit = await auditWorkspace(workspace, worker, EVERYTHING)
  // A file that was replaced since it was opened has a new stamp but the old code, so its audit is not stored.
  if (session.changedFiles().length > 0) return audit
  try {
    writeAtomically(path, JSON.stringify(audit), 0o600)
  } catch {
    // If there is no room to store the audit, it is computed again next time.
  }
  return audit
}
