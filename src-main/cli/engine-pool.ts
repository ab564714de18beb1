import { availableParallelism, totalmem } from 'node:os'
import type { WorkerPool } from '../../analysis/tasks/audit/audit'
import type { OpenedInputs } from '../../analysis/tasks/audit/audit-report'
import type { EngineApi } from '../engine/api'
import type { InputFile } from '../engine/session'
import { USUAL_HEAP } from '../engine/thread'
import { type Invocation, type OptionSpec, UsageError } from './command'
import type { Engines } from './with-engine'

export const JOBS_OPTION: Record<string, OptionSpec> = {
  jobs: { value: 'N', short: 'j', help: 'The most workers to use; by default one per core' },
}

export function jobCount(invocation: Invocation, heap = USUAL_HEAP): number {
  const chosen = invocation.text('jobs')
  if (chosen !== undefined && !/^[1-9]\d{0,2}$/.test(chosen))
    throw new UsageError(`--jobs takes a number from 1 to 999, not "${chosen}"`)
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity)
  return Number(chosen ?? Math.max(1, Math.min(availableParallelism(), Math.floor(memory / heap.bytesPerWorker))))
}

interface Member {
  engine: EngineApi
  /** The files that this engine has open. */
  files: InputFile[]
}

/** Engines that have the same files open. Each is started, and opens them, only when there is work for it. */
export class EnginePool implements WorkerPool<EngineApi> {
  /** The most recently used engine comes last. */
  private readonly idle: Member[] = []
  private readonly waiting: ((member: Member) => void)[] = []
  private started = 0
  private files: InputFile[] = []

  constructor(
    private readonly engines: Engines,
    readonly size: number,
  ) {}

  /** Call this only while no task runs. Files that cannot be used are left out, and listed in the result. */
  open(files: InputFile[]): Promise<OpenedInputs> {
    return this.withMember(async (member) => {
      const { usable, ...opened } = await member.engine.openUsable({ files })
      this.files = member.files = usable
      return opened
    })
  }

  run<T>(task: (engine: EngineApi) => Promise<T>): Promise<T> {
    return this.withMember(async (member) => {
      if (member.files !== this.files) await member.engine.open({ files: this.files })
      member.files = this.files
      return task(member.engine)
    })
  }

  private async withMember<T>(task: (member: Member) => Promise<T>): Promise<T> {
    const member =
      this.idle.pop() ?? this.startMember() ?? (await new Promise<Member>((take) => this.waiting.push(take)))
    try {
      return await task(member)
    } finally {
      const next = this.waiting.shift()
      if (next) next(member)
      else this.idle.push(member)
    }
  }

  private startMember(): Member | null {
    if (this.started === this.size) return null
    return { engine: this.started++ === 0 ? this.engines.first : this.engines.startAnother(), files: [] }
  }
}
