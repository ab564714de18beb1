import { once } from 'node:events'
import { fstatSync, mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { isatty } from 'node:tty'
import { describeScratchError, describeSystemError } from '../files/system-error'
import { pipeTemplate, requestDumps } from './dump-requests'
import { type DumpChoices, dumpSettings, installedDriver } from './dump-settings'
import { NO_TAP, tapErrors } from './errors/tap'
import { helperStarter } from './helper-shell'
import { asText, type Inheritance } from './inherited/inheritance'
import { tellIfRead } from './own-output'
import { isInAnyEnvironment } from './processes'
import type { Recording } from './recorder/recording'
import type { RunFolder } from './run-folder'
import type { Ending } from './signals/ending'
import { ENDING_SIGNALS, RELAYED_SIGNALS, SignalRelay } from './signals/signal-relay'
import { releaseInherited, startProgram } from './start-program'

const REPEAT_MS = 10_000

export interface CaptureOptions extends DumpChoices {
  folder: RunFolder
  recording: Recording | null
  /** Asks for a dump if the program still runs after this long. SIGUSR2 asks for one at once. */
  hangAfterMs: number | null
  /** Keeps the program's output off standard output. */
  outputToStderr: boolean
}

export interface Outcome extends Ending {
  /** What was kept of the program's standard error. Null if that could not be read. */
  errors: Buffer | null
  /** Whether the program was killed by a termination signal, such as SIGINT or SIGKILL. */
  wasKilled: boolean
  wasAskedForDump: boolean
  /** Whether processes that the program started are still running. They can still write dumps. */
  hasSurvivors: boolean
}

/** All that capture changes in the program's environment. `undefined` removes a variable. */
function addedVariables(options: CaptureOptions, scratchFolder: string): NodeJS.ProcessEnv {
  const { variables, warnings } = dumpSettings(process.env, options, installedDriver())
  for (const warning of warnings) tellIfRead(warning)
  return {
    ...variables,
    // If this capture runs inside another, the program would otherwise inherit the outer one's values.
    ...(options.recording?.variables(process.env) ?? {
      FAULTLINE_RECORD_FOLDER: undefined,
      FAULTLINE_DUMP_MEMORY_BYTES: undefined,
    }),
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION: '1',
    CUDA_ENABLE_USER_TRIGGERED_COREDUMP: '1',
    CUDA_COREDUMP_FILE: options.folder.dumpTemplate,
    CUDA_COREDUMP_PIPE: pipeTemplate(scratchFolder),
  }
}

/**
 * Whether standard output and standard error lead to the same pipe or terminal. If so, capture must relay both, because
 * relaying only standard error would change the order of their lines.
 */
function isOutputShared(): boolean {
  const [output, errors] = [fstatSync(1), fstatSync(2)]
  return output.dev === errors.dev && output.ino === errors.ino
}

/** An interactive shell controls its jobs through standard error, so that must be the real terminal. */
function isInteractiveShell([program, ...args]: readonly string[]): boolean {
  const isShell = /^(?:ba|da|fi|t?c|k|z)?sh$/.test(basename(program!))
  return isShell && isatty(0) && isatty(2) && args.every((word) => word.startsWith('-'))
}

/**
 * Before and after the program runs, capture must survive a signal that only warns the job, such as a scheduler's
 * SIGUSR1, and any signal that it was started to ignore.
 */
function surviveSignals({ ignoredSignals }: Inheritance): void {
  for (const name of RELAYED_SIGNALS) {
    const isIgnored = ignoredSignals.includes(constants.signals[name])
    if (name !== 'SIGTSTP' && (isIgnored || !ENDING_SIGNALS.includes(name))) process.on(name, () => {})
  }
}

function makeScratchFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), 'faultline-'))
  } catch (error) {
    throw describeScratchError(error)
  }
}

/** Runs a program so that a GPU fault in it or in its children leaves a dump in the folder, and nothing else changes. */
export async function runWithDumps(inherited: Inheritance, options: CaptureOptions): Promise<Outcome> {
  surviveSignals(inherited)
  // Otherwise `pkill -f train.py` would find capture too, and the program would get the signal from both.
  process.title = 'faultline capture'
  const scratchFolder = makeScratchFolder()
  const variables = addedVariables(options, scratchFolder)
  let wasAskedForDump = false
  let repeater: NodeJS.Timeout | undefined
  function dumpNow(): void {
    const reached = requestDumps(scratchFolder)
    wasAskedForDump ||= reached > 0
    if (wasAskedForDump) options.recording?.stopSweeping()
    // The driver sometimes ignores a request, so the request is repeated until a dump is begun.
    if (wasAskedForDump)
      repeater ??= setInterval(() => {
        const { dumps, emptyDumps } = options.folder.collect()
        if (dumps.length + emptyDumps.length === 0) requestDumps(scratchFolder)
      }, REPEAT_MS)
    tellIfRead(
      reached > 0
        ? `asked ${reached === 1 ? 'the program' : `${reached} processes`} for a dump, which ends the job`
        : 'no dump can be asked for, as the program has not started to use a GPU',
    )
  }

  const startHelper = helperStarter(inherited.descriptors)
  const tap = isInteractiveShell(inherited.command) ? NO_TAP : await tapErrors(startHelper)
  const { stderr } = tap
  const stdout = options.outputToStderr ? 2 : 1
  const isTapped = stderr !== 2 && stderr !== 'pipe' && (options.outputToStderr || isOutputShared())
  const mayBeUnderNohup = !inherited.isExact && inherited.ignoredSignals.length === 0 && !isatty(1) && !isatty(2)
  const signals = await SignalRelay.start(startHelper, { mayBeUnderNohup, dumpNow, tell: tellIfRead })
  const timer = options.hangAfterMs === null ? undefined : setTimeout(dumpNow, options.hangAfterMs)

  async function run(): Promise<Ending> {
    const program = startProgram({ inherited, variables, stdout: isTapped ? stderr : stdout, stderr, scratchFolder })
    signals.follow(program)
    tap.follow?.(program)
    releaseInherited(inherited)
    const [status, signal] = (await once(program, 'exit')) as [Ending['status'], Ending['signal']]
    return { status, signal }
  }
  const ending = await run().catch((error: Error) => error)
  clearTimeout(timer)
  clearInterval(repeater)
  signals.close()

  // The scratch folder is kept if any of the program's processes is still running, because the driver has its pipe for
  // dump requests there.
  const hasSurvivors = isInAnyEnvironment(pipeTemplate(scratchFolder))
  if (!hasSurvivors) rmSync(scratchFolder, { recursive: true, force: true })
  const wasKilled = !(ending instanceof Error) && [...ENDING_SIGNALS, 'SIGKILL'].includes(ending.signal ?? '')
  const errors = await tap.finish({ hasSurvivors, wasKilled })
  if (ending instanceof Error)
    throw describeSystemError(ending, 'cannot be run', 'check its name and permissions').about(
      asText(inherited.command[0]!),
    )
  return { ...ending, errors, wasKilled, wasAskedForDump, hasSurvivors }
}
