import { join } from 'node:path'
import type { InputSummary } from '../../analysis/model/report'
import type { Progress } from '../../analysis/workspace/workspace'
import { connect, type Connection } from '../../relay/connect'
import { plainText } from '../../reports/formats/plain-text'
import type { EngineApi } from '../engine/api'
import { EngineHost } from '../engine/host'
import type { InputFile, OpenRequest } from '../engine/session'
import type { EngineSettings } from '../engine/settings'
import type { Heap } from '../engine/thread'
import { spool } from '../files/spool'
import { describeSystemError } from '../files/system-error'
import { locateNvdisasm } from '../nvdisasm/locate'
import { type Invocation, type OptionSpec, UsageError } from './command'
import { ProgressLine } from './progress-line'

export const NVDISASM_OPTION: Record<string, OptionSpec> = {
  nvdisasm: { value: 'PATH', help: 'The nvdisasm to use; "none" forbids it' },
}

export const SOURCE_ROOT_OPTION: Record<string, OptionSpec> = {
  'source-root': {
    value: 'DIR',
    multiple: true,
    help: 'Where the sources are: a folder, or FROM=TO to replace a prefix',
  },
}

/** The exit status for input that cannot be used. */
export const UNUSABLE = 2

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export function engineSettings(invocation: Invocation): EngineSettings {
  return { nvdisasm: locateNvdisasm(invocation.text('nvdisasm')) }
}

export function workerFile({ programFolder }: Invocation): string {
  return join(programFolder, 'worker.cjs')
}

/** What to open for the given paths. Standard input, named `-`, is first copied into the scratch folder. */
export async function openRequest(
  invocation: Invocation,
  scratchFolder: string,
  paths = invocation.operands,
): Promise<OpenRequest> {
  const files: InputFile[] = []
  for (const path of new Set(paths)) {
    const file = path === '-' ? { path: join(scratchFolder, 'stdin'), name: 'standard input' } : { path }
    if (path === '-')
      await spool(process.stdin, file.path).catch((error: unknown) => {
        throw describeSystemError(error, 'cannot be kept', 'name a file, or set TMPDIR').about('standard input')
      })
    files.push(file)
  }
  return { files, sourceRoots: invocation.list('source-root') }
}

export interface Engines {
  first: EngineApi
  /** The scratch folder of the first engine. */
  scratchFolder: string
  /** Starts a further engine, whose progress is not shown. */
  startAnother(): EngineApi
  progress: (update: Progress) => void
}

/** Runs `work` with engines. It shows progress, and leaves no temporary file, also when it is interrupted. */
export async function withEngines<T>(
  invocation: Invocation,
  work: (engines: Engines) => Promise<T>,
  heap?: Heap,
): Promise<T> {
  const settings = engineSettings(invocation)
  const running: { host: EngineHost; connection: Connection<EngineApi> }[] = []
  function start(): (typeof running)[number] {
    const host = new EngineHost(workerFile(invocation), settings, invocation.readyThreads.pop(), heap)
    running.push({ host, connection: connect<EngineApi>(host) })
    return running.at(-1)!
  }
  const { host, connection } = start()
  const line = new ProgressLine()
  const engines: Engines = {
    first: connection.engine,
    scratchFolder: host.scratchFolder,
    startAnother: () => start().connection.engine,
    progress: (update) => line.update(update),
  }
  connection.onProgress(engines.progress)

  let interrupt = (): void => {}
  const interrupted = new Promise<never>((_, reject) => {
    interrupt = () => {
      reject(Object.assign(new Error('Interrupted'), { code: 'cancelled' }))
      process.stdin.destroy()
    }
  })
  // If a signal already has a listener, capture was started with it ignored, as under nohup.
  for (const signal of STOP_SIGNALS) if (process.listenerCount(signal) === 0) process.on(signal, interrupt)
  try {
    return await Promise.race([interrupted, work(engines)])
  } finally {
    // Disconnect first, because a call that is still queued would otherwise start a new worker.
    for (const each of running) each.connection.disconnect('Interrupted')
    line.clear()
    await Promise.all(running.map((each) => each.host.close()))
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt)
  }
}

/**
 * Calls `withEngines` with the command's files open. If some files of an archive are unread, it says so and fails the
 * command.
 */
export async function withInputs<T>(
  invocation: Invocation,
  work: (engine: EngineApi, inputs: InputSummary[], engines: Engines) => Promise<T>,
): Promise<T> {
  if (invocation.operands.length === 0) throw new UsageError('no file was given')
  let inputs: InputSummary[] = []
  try {
    return await withEngines(invocation, async (engines) => {
      inputs = await engines.first.open(await openRequest(invocation, engines.scratchFolder))
      return work(engines.first, inputs, engines)
    })
  } finally {
    for (const message of inputs.flatMap(({ unread = [] }) => unread)) {
      process.stderr.write(`faultline: ${plainText(message)}\n`)
      process.exitCode = UNUSABLE
    }
  }
}
