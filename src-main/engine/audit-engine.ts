import { createHash } from 'node:crypto'
import {
  type AuditReport,
  auditWorkspace,
  type OpenedInputs,
  summariseOpened,
} from '../../analysis/tasks/audit/audit-report'
import { type AuditWorker, auditWorker, type Damage, type Digest } from '../../analysis/tasks/audit/audit-worker'
import { type ExtractWorker, extractWorker } from '../../analysis/tasks/extract/extract-worker'
import type { InputFile, OpenRequest, Session } from './session'

export interface AuditEngine extends AuditWorker, ExtractWorker {
  /** Like `open`, but leaves out the files that cannot be used. Another engine can `open` the usable ones. */
  openUsable(request: OpenRequest): Promise<OpenedInputs & { usable: InputFile[] }>
  /** Runs the checks on every function of the open inputs, in this worker alone. */
  audit(): Promise<AuditReport>
}

const digest: Digest = (description, code) => createHash('sha256').update(description).update(code).digest('base64')

export function auditEngine(session: Session): AuditEngine {
  const worker = auditWorker(() => session.workspace(), digest)
  return {
    ...worker,
    ...extractWorker(() => session.workspace()),
    audit: async () => auditWorkspace(await session.workspace(), worker),

    async openUsable(request) {
      const refused: Damage[] = []
      let unrelated = 0
      const { inputs } = await session.open(request, ({ path, name = path, mayBeUnrelated }, { code, message }) => {
        if (mayBeUnrelated && (code === 'unrecognised' || code === 'empty')) unrelated++
        else refused.push({ input: name, message })
      })
      const opened = summariseOpened(inputs)
      return {
        ...opened,
        unrelatedFiles: opened.unrelatedFiles + unrelated,
        damage: [...refused, ...opened.damage],
        usable: session.openFiles(),
      }
    },
  }
}
