import { existsSync, readFileSync } from 'node:fs'
import { type AuditReport, auditWorkspace } from '../../analysis/tasks/audit/audit-report'
import type { AuditWorker } from '../../analysis/tasks/audit/audit-worker'
import { EVERYTHING } from '../../analysis/workspace/code/selection'
import { writeAtomically } from '../files/write-atomically'
import { fileForCode } from './file-for-code'
import type { Session } from './session'

/** The audit of all the open code. A library's takes minutes, so it is kept on the disk. */
export async function keptAudit(session: Session, worker: AuditWorker): Promise<AuditReport> {
  const [workspace, path] = [await session.workspace(), await fileForCode(session, 'audit')]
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
