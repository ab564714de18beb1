import { constants } from 'node:os'
import { procFile, signalsIn } from '../processes'
import { guessDescriptors, seemsToIgnoreHangups } from './guesses'

/**
 * The process state that `capture` was started with, which the program would have inherited if it were run directly.
 * Arguments and environment strings have one character for each byte (latin1), because they need not be UTF-8.
 */
export interface Inheritance {
  /** The program and its arguments. */
  command: string[]
  environment: Map<string, string>
  /** The inherited file descriptors from 3 on. */
  descriptors: number[]
  ignoredSignals: number[]
  blockedSignals: number[]
  /** The soft limit, if it is known. */
  openFileLimit: string | null
  /** False if no launcher ran note.sh, as with `node cli.cjs`. The descriptors and signals are then inferred. */
  isExact: boolean
}

const NOTE_VARIABLE = /^FAULTLINE_(?:LAUNCHER|INHERITED|DESCRIPTORS|ENVIRONMENT_\d+)$/

export const asBytes = (text: string): string => Buffer.from(text).toString('latin1')
export const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString()

function variablesIn(block: string): Map<string, string> {
  const variables = new Map<string, string>()
  for (const entry of block.split('\0')) {
    const at = entry.indexOf('=', 1)
    if (at > 0 && !NOTE_VARIABLE.test(entry.slice(0, at))) variables.set(entry.slice(0, at), entry.slice(at + 1))
  }
  return variables
}

function ownEnvironment(): string {
  const known = Object.entries(process.env).map(([name, value]) => asBytes(`${name}=${value}`))
  return procFile('self', 'environ') || known.join('\0')
}

function notedEnvironment(): string {
  let encoded = ''
  for (let nth = 1; process.env[`FAULTLINE_ENVIRONMENT_${nth}`]; nth++)
    encoded += process.env[`FAULTLINE_ENVIRONMENT_${nth}`]
  return Buffer.from(encoded, 'base64').toString('latin1')
}

/** Recovers the raw bytes of the arguments from /proc, because Node has replaced any that are not valid UTF-8. */
function originalWords(command: readonly string[]): string[] {
  const last = procFile('self', 'cmdline').split('\0').slice(0, -1).slice(-command.length)
  return command.map((word, nth) => (last[nth] !== undefined && asText(last[nth]) === word ? last[nth] : asBytes(word)))
}

/** Parses the launcher's `ls -ln /proc/self/fd`, and leaves out the descriptor that `ls` opened to read that folder. */
function listedDescriptors(listing: string): number[] {
  const listed = [...listing.matchAll(/ (\d+) -> (?!\/proc\/\d+\/fd$)/gm)]
  return listed.map(([, number]) => Number(number)).filter((descriptor) => descriptor > 2)
}

/** This must be called before any file is opened, and before `process.title` is set. */
export function readInheritance(command: readonly string[]): Inheritance {
  const { FAULTLINE_LAUNCHER: launcher, FAULTLINE_INHERITED: note, FAULTLINE_DESCRIPTORS: listing } = process.env
  // `node` can be a version manager's shim that stays alive as the parent process. The state that the launcher saved is
  // then still used, except for its descriptors, which the shim may not have passed on.
  const isNoted = note && [process.pid, process.ppid].includes(Number(launcher))
  const environment = variablesIn((isNoted && notedEnvironment()) || ownEnvironment())
  const guessedSignals = (): number[] => (seemsToIgnoreHangups() ? [constants.signals.SIGHUP] : [])
  return {
    command: originalWords(command),
    environment,
    descriptors: listing && Number(launcher) === process.pid ? listedDescriptors(listing) : guessDescriptors(),
    ignoredSignals: isNoted ? signalsIn(note, 'SigIgn') : guessedSignals(),
    blockedSignals: isNoted ? signalsIn(note, 'SigBlk') : [],
    openFileLimit: (isNoted && /^Max open files +(\d+)/m.exec(note)?.[1]) || null,
    isExact: Boolean(isNoted),
  }
}
