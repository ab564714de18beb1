import { readdirSync, readFileSync } from 'node:fs'
import { constants } from 'node:os'

/**
 * Reads a process's file under /proc, with one character for each byte. The result is empty if the process has ended or
 * belongs to another user, or if this is not Linux.
 */
export function procFile(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1')
  } catch {
    return ''
  }
}

export interface ProcessState {
  isStopped: boolean
  group: number
  /** Whether it has a controlling terminal, which can hang up. */
  hasTerminal: boolean
}

export function stateOf(pid: number | 'self'): ProcessState | null {
  const stat = procFile(pid, 'stat')
  // The command name comes before these fields, in parentheses, and can itself contain spaces and parentheses.
  const [state, , group, , terminal] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return stat ? { isStopped: state === 'T', group: Number(group), hasTerminal: terminal !== '0' } : null
}

/** The numbers of the signals that are blocked, ignored or caught, from the text of /proc/PID/status. */
export function signalsIn(status: string, field: 'SigBlk' | 'SigIgn' | 'SigCgt'): number[] {
  const mask = BigInt(`0x${new RegExp(`^${field}:\\s*(\\w+)`, 'm').exec(status)?.[1] ?? 0}`)
  return Array.from({ length: 64 }, (_, bit) => bit + 1).filter((signal) => (mask >> BigInt(signal - 1)) & 1n)
}

export function hasHandler(pid: number, signal: NodeJS.Signals): boolean {
  return signalsIn(procFile(pid, 'status'), 'SigCgt').includes(constants.signals[signal])
}

/**
 * Whether any running process has `text` in its environment. Given a value that only the captured program was started
 * with, this tells whether any of that program's descendants is still running.
 */
export function isInAnyEnvironment(text: string): boolean {
  if (process.platform !== 'linux') return false
  const bytes = Buffer.from(text).toString('latin1')
  return readdirSync('/proc').some((pid) => /^\d+$/.test(pid) && procFile(pid, 'environ').includes(bytes))
}
