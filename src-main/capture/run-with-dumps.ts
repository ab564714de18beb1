import { spawn } from 'node:child_process'
import { closeSync, constants, mkdtempSync, openSync, readdirSync, rmSync, writeSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { describeSystemError, isSystemError } from '../files/system-error'
import { type DumpChoices, dumpSettings, installedDriver } from './dump-settings'

export const DUMP_EXTENSION = '.nvcudmp'

/** Enough of the end of standard error for the stacks of many ranks. */
const KEPT_BYTES = 1 << 20
/** A process that outlives the program can keep its standard error open. */
const DRAIN_MS = 200

/** Passed on, so that the program ends first and what it left is still inspected. A terminal sends SIGINT to both. */
const FORWARDED_SIGNALS = ['SIGTERM', 'SIGHUP'] as const

export interface CaptureOptions extends DumpChoices {
  folder: string
  /** Asks for a dump if the program still runs after this long. SIGUSR2 asks for one at once. */
  hangAfterMs: number | null
  /** Keeps the program's output off standard output. */
  outputToStderr: boolean
  tell(message: string): void
}

export interface Outcome {
  status: number | null
  signal: string | null
  /** The end of what the program wrote to standard error. */
  errors: Buffer
}

function dumpEnvironment(options: CaptureOptions, pipeFolder: string): NodeJS.ProcessEnv {
  const { environment, warnings } = dumpSettings(process.env, options, installedDriver())
  for (const warning of warnings) options.tell(warning)
  return {
    ...environment,
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION: '1',
    CUDA_ENABLE_USER_TRIGGERED_COREDUMP: '1',
    // The driver fills in the host and the process id, so that each rank has its own.
    CUDA_COREDUMP_FILE: join(resolve(options.folder), `gpu-%h-%p${DUMP_EXTENSION}`),
    CUDA_COREDUMP_PIPE: join(pipeFolder, 'pipe-%p'),
  }
}

/** Each process that uses a GPU has made a pipe, and dumps when it is written to. Returns how many were reached. */
function requestDumps(pipeFolder: string): number {
  return readdirSync(pipeFolder).filter((name) => {
    try {
      const pipe = openSync(join(pipeFolder, name), constants.O_WRONLY | constants.O_NONBLOCK)
      try {
        return writeSync(pipe, new Uint8Array(4096)) > 0
      } finally {
        closeSync(pipe)
      }
    } catch (error) {
      // Its process has ended.
      if (isSystemError(error)) return false
      throw error
    }
  }).length
}

/** Runs a program, without a shell, so that a GPU fault in it or in its children leaves a dump in the folder. */
export async function runWithDumps(program: string, args: string[], options: CaptureOptions): Promise<Outcome> {
  const pipeFolder = mkdtempSync(join(tmpdir(), 'faultline-'))
  const child = spawn(program, args, {
    env: dumpEnvironment(options, pipeFolder),
    stdio: ['inherit', options.outputToStderr ? process.stderr : 'inherit', 'pipe'],
  })
  let errors = Buffer.alloc(0)
  child.stderr!.pipe(process.stderr)
  child.stderr!.on('data', (chunk: Buffer) => (errors = Buffer.concat([errors, chunk]).subarray(-KEPT_BYTES)))
  function dumpNow(): void {
    const reached = requestDumps(pipeFolder)
    options.tell(
      reached > 0
        ? `asked ${reached === 1 ? 'the program' : `${reached} processes`} for a dump`
        : 'no dump can be asked for, as the program has not started to use a GPU',
    )
  }
  const handlers = [
    ['SIGUSR2', dumpNow] as const,
    ['SIGINT', () => {}] as const,
    ...FORWARDED_SIGNALS.map((signal) => [signal, () => child.kill(signal)] as const),
  ]
  for (const [signal, handler] of handlers) process.on(signal, handler)
  const timer = options.hangAfterMs === null ? undefined : setTimeout(dumpNow, options.hangAfterMs)
  try {
    return await new Promise((done, fail) => {
      child.on('error', fail)
      child.on('exit', () => setTimeout(() => child.stderr!.destroy(), DRAIN_MS).unref())
      child.on('close', (status, signal) => done({ status, signal, errors }))
    })
  } catch (error) {
    throw describeSystemError(error, 'cannot be run', 'check its name and permissions').about(program)
  } finally {
    clearTimeout(timer)
    for (const [signal, handler] of handlers) process.off(signal, handler)
    rmSync(pipeFolder, { recursive: true, force: true })
  }
}
