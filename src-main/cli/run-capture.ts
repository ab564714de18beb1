import { release } from 'node:os'
import { InputError } from '../../parsers/errors'
import { accountOf } from '../capture/account'
import { leavesMemoryToRecorder, platformAdvice } from '../capture/dump-settings'
import { readInheritance } from '../capture/inherited/inheritance'
import { leaveTerminalAlone, tell, tellIfRead } from '../capture/own-output'
import { Recording } from '../capture/recorder/recording'
import { RunFolder } from '../capture/run-folder'
import { type CaptureOptions, type Outcome, runWithDumps } from '../capture/run-with-dumps'
import { describeEnding, endAs } from '../capture/signals/ending'
import { recordsFor, withRecordsBeside } from '../files/record-files'
import type { Invocation } from './command'
import { reportFailure } from './failure'
import type { prepareReportOutput } from './output'
import { UNUSABLE, withEngines } from './with-engine'

/** The exit status of a program that succeeded although it left a crash's dump. */
const CRASHED = 1

type Finish = ReturnType<typeof prepareReportOutput>

/**
 * Writes the report, and returns whether it has a fault. An unreadable file is named, and the others are still
 * explained.
 */
async function explain(invocation: Invocation, paths: string[], finish: Finish): Promise<boolean> {
  const id = { task: 'inspect', options: {} } as const
  const { write, hasFault } = await withEngines(invocation, async ({ first: engine }) => {
    const files = paths.map((path) => ({ path }))
    const { usable, damage } = await engine.openUsable({ files, sourceRoots: invocation.list('source-root') })
    const write = usable.length > 0 ? await finish(engine, { id }) : null
    return {
      hasFault: usable.length < files.length || (await engine.report(id)).faults.length > 0,
      write: () => {
        write?.()
        for (const { message } of damage) tell(message)
      },
    }
  })
  write()
  return hasFault
}

/**
 * Removes the memory that the kernel could not reach from dumps for which the recorder turned memory on. It did so only
 * to get the kernel's values.
 */
async function trimDumps(dumps: readonly string[]): Promise<void> {
  for (const dump of dumps)
    for (const record of recordsFor(dump)) {
      const { trimDump } = await import('../capture/recorder/trim-dump')
      try {
        trimDump(dump, record)
      } catch (error) {
        // An `InputError` is not reported here, because the damage is reported when the dump is explained.
        if (!(error instanceof InputError)) tellIfRead(`${dump} keeps all its memory: ${(error as Error).message}`)
      }
    }
}

/** Says what became of the run and explains it. Returns the status to exit with if the program's own is 0. */
async function conclude(
  invocation: Invocation,
  outcome: Outcome,
  options: CaptureOptions,
  finish: Finish,
): Promise<number> {
  const { folder, recording } = options
  recording?.stopSweeping()
  recording?.keep('telling')
  const remains = folder.collect()
  const { summary, hasTellingErrors, isEventful } = accountOf(outcome, remains)
  const say = isEventful ? tell : tellIfRead
  // A job that the user interrupted needs no explanation of why it ended.
  if (isEventful || !outcome.wasKilled) {
    say(`${invocation.operands[0]} ${describeEnding(outcome)} and ${summary}`)
    const advice = remains.dumps.length === 0 && platformAdvice(process.platform, release())
    if (advice) say(advice)
    if (outcome.hasSurvivors) say(`processes that it started still run, and any dump of theirs goes to ${folder.path}`)
  }

  // With no dump, a record still tells which launches were unfinished, or what a stream waits for.
  const isRecordTelling = remains.dumps.length === 0 && (isEventful || outcome.wasAskedForDump)
  if (isRecordTelling && remains.records.length === 0) recording?.keep('all')
  recording?.remove()
  if (leavesMemoryToRecorder(process.env, options)) await trimDumps(remains.dumps)
  const inputs = isRecordTelling ? folder.collect().records : withRecordsBeside(remains.dumps)
  try {
    if (hasTellingErrors) inputs.push(folder.keepErrors(outcome.errors!))
  } catch (error) {
    reportFailure(error as Error)
  }
  const hasDump = remains.dumps.length + remains.emptyDumps.length > 0
  try {
    const hasFault = inputs.length > 0 && (await explain(invocation, inputs, finish))
    // A dump that was asked for, and that shows no fault, does not count as a crash.
    return hasDump && (hasFault || !outcome.wasAskedForDump) ? CRASHED : 0
  } catch (error) {
    reportFailure(error as Error)
    return hasDump ? CRASHED : UNUSABLE
  }
}

export async function runCapture(
  invocation: Invocation,
  choices: Omit<CaptureOptions, 'folder' | 'recording'>,
  finish: Finish,
): Promise<number> {
  const inherited = readInheritance(invocation.operands)
  leaveTerminalAlone()
  const folder = new RunFolder(invocation.text('dump-dir') ?? '.')
  let outcome: Outcome | undefined
  let recording: Recording | null = null
  try {
    if (!invocation.flag('no-record')) recording = Recording.start(invocation.programFolder, folder)
    const options = { ...choices, folder, recording }
    outcome = await runWithDumps(inherited, options)
    const ownStatus = await conclude(invocation, outcome, options, finish)
    // If the program failed, its own exit status is kept, whatever goes wrong in the explanation.
    return outcome.status === 0 ? ownStatus : (process.exitCode = endAs(outcome))
  } finally {
    recording?.remove()
    if (!outcome?.hasSurvivors) folder.removeIfEmpty()
  }
}
