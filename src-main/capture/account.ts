import { counted } from '../../analysis/model/format'
import { memorySource } from '../../parsers/bytes/byte-source'
import type { Log } from '../../parsers/logs/log'
import { LogReader } from '../../parsers/logs/log-reader'
import { cleanLines } from '../../parsers/text/clean'
import { readLines } from '../../parsers/text/lines'
import { DUMP_BEGINS } from './errors/kept-text'
import type { Remains } from './run-folder'
import type { Outcome } from './run-with-dumps'

/** What capture concludes about a run before it opens any dump. */
export interface Account {
  /** Completes the sentence that starts "PROGRAM exited with status 1 and". */
  summary: string
  /** Whether the program's standard error has something, such as a GPU error, that belongs in the explanation. */
  hasTellingErrors: boolean
  /** False if the run shows no sign of a GPU fault. */
  isEventful: boolean
}

function logIn(errors: Buffer): Log | null {
  const reader = new LogReader()
  for (const line of cleanLines(readLines(memorySource(errors)))) reader.addLine(line)
  return reader.finish()
}

export function accountOf(outcome: Outcome, { dumps, emptyDumps, records }: Remains): Account {
  const { status, errors } = outcome
  const wasBegun = emptyDumps.length > 0 || Boolean(errors?.includes(DUMP_BEGINS))
  // The output of a clean run is not parsed, because a program that succeeds may still print an error's text, as a test
  // of its own error handling does.
  const log = errors && (status !== 0 || wasBegun || dumps.length > 0) ? logIn(errors) : null
  const namesFault = (log?.events.length ?? 0) > 0
  if (dumps.length > 0) {
    const lost = `The driver gave up on ${counted(emptyDumps.length, 'more dump')}, and left empty ${emptyDumps.join(', ')}`
    return {
      summary: `left ${dumps.join(', ')}${emptyDumps.length > 0 ? `. ${lost}` : ''}`,
      hasTellingErrors: namesFault || (log?.stacks.length ?? 0) > 0,
      isEventful: true,
    }
  }
  // With no dump, `capture` keeps a record only if the driver returned a GPU error to the program. So a record here is
  // itself evidence of a fault.
  const isOnlyRecorded = records.length > 0 && !wasBegun && !namesFault
  const why = isOnlyRecorded
    ? 'The driver told it of a GPU fault, but wrote no dump of it'
    : whyNoDump(wasBegun, log, outcome)
  return {
    summary: `left no GPU dump. ${why}`,
    hasTellingErrors: namesFault,
    isEventful: wasBegun || namesFault || isOnlyRecorded,
  }
}

function whyNoDump(wasBegun: boolean, log: Log | null, { errors, wasAskedForDump }: Outcome): string {
  const events = log?.events ?? []
  const explained = events.length > 0 ? '. What the program printed is explained instead' : ''
  const failure = log?.remarks.find(({ kind }) => kind === 'dump-failed')
  if (failure) return `The driver gave up on one: "${failure.text}"; try another --dump-dir${explained}`
  if (wasBegun) {
    const asserts = events.some(({ reporter }) => reporter === 'assert')
    const habit = asserts ? ', as it often does when many threads assert at once' : ''
    return `The driver began one and gave up${habit}. Another run may give one${explained}`
  }
  if (events.length > 0) return `It printed a GPU error, but the driver wrote no dump of it${explained}`
  if (wasAskedForDump) return 'The driver did not answer the request for one. Another run may give one'
  if (errors === null)
    return 'That does not prove that it had no fault, and its standard error could not be read for one'
  return 'That does not prove that it had no fault: compute-sanitizer finds those that the GPU does not report'
}
