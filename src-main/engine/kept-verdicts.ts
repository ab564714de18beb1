import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import type { FunctionId } from '../../analysis/model/claims'
import type { Verified } from '../../analysis/model/findings'
import { counted } from '../../analysis/model/format'
import { type Damage, functionsOf } from '../../analysis/tasks/audit/audit-worker'
import { listKernels, type VerifiedBatch, verifyFunctions } from '../../analysis/tasks/verify/verify-worker'
import type { KernelVerdict } from '../../analysis/verify/verify-kernel'
import { EVERYTHING } from '../../analysis/workspace/code/selection'
import type { Workspace } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import { fileForCode } from './file-for-code'
import type { Session } from './session'

/** `verifySome` returns after the kernel that takes it past this time, so that the engine can answer other calls. */
const BATCH_MS = 250

/** What has been verified of the open code. Each verdict is added to a file at once, so that a cancel loses none. */
class KeptVerdicts {
  private readonly verdicts = new Map<FunctionId, KernelVerdict>()
  private readonly damage: Damage[] = []

  constructor(
    private readonly session: Session,
    private readonly workspace: Workspace,
    private readonly path: string,
  ) {
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []
    // A line that was cut off by a full disk lacks the tab that ends a whole one.
    for (const line of lines) if (line.endsWith('\t')) this.adopt(JSON.parse(line) as VerifiedBatch)
  }

  allKernels(): FunctionId[] {
    const { catalog, services } = this.workspace
    const task = `Reading ${counted(catalog.modules.length, 'module')}`
    return catalog.modules.flatMap(({ id }, done) => {
      services.progress({ task, done, total: catalog.modules.length })
      const { kernels, damage } = listKernels(this.workspace, id, EVERYTHING)
      if (damage.length > 0) this.keep({ verdicts: [], damage })
      return kernels.map((kernel) => kernel.id)
    })
  }

  async verifySome(ids: readonly FunctionId[]): Promise<Verified[]> {
    await this.verifyUntil(Date.now() + BATCH_MS, ids)
    return ids.flatMap((id) => this.verdicts.get(id)?.verified ?? [])
  }

  async of(ids: readonly FunctionId[]): Promise<VerifiedBatch> {
    await this.verifyUntil(Infinity, ids)
    return { verdicts: ids.map((id) => this.verdicts.get(id)!), damage: this.damage }
  }

  private async verifyUntil(deadline: number, ids: readonly FunctionId[]): Promise<void> {
    const missing = ids.filter((id) => !this.verdicts.has(id))
    for (const fn of functionsOf(this.workspace, missing)) {
      this.keep(await verifyFunctions(this.workspace, [fn]))
      if (Date.now() > deadline) return
    }
  }

  private adopt({ verdicts, damage }: VerifiedBatch): void {
    for (const verdict of verdicts) this.verdicts.set(verdict.verified.functionId, verdict)
    this.damage.push(...damage)
  }

  private keep(batch: VerifiedBatch): void {
    this.adopt(batch)
    // A file that was replaced since it was opened has a new stamp but the old code, so its verdicts are not stored.
    if (this.session.changedFiles().length > 0) return
    try {
      appendFileSync(this.path, `\n${JSON.stringify(batch)}\t`, { mode: 0o600 })
    } catch {
      // If there is no room to store the verdict, the next worker computes it again.
    }
  }
}

const kept = new WeakMap<Workspace, KeptVerdicts>()

export async function keptVerdicts(session: Session): Promise<KeptVerdicts> {
  const [workspace, path] = [await session.workspace(), await fileForCode(session, 'verdicts')]
  return remember(kept, workspace, () => new KeptVerdicts(session, workspace, path))
}
