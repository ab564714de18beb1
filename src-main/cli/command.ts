import type { Worker } from 'node:worker_threads'

export interface OptionSpec {
  /** What the help calls the option's value. A flag has none. */
  value?: string
  short?: string
  multiple?: boolean
  help: string
}

export interface Invocation {
  operands: string[]
  text(option: string): string | undefined
  list(option: string): string[]
  flag(option: string): boolean
  /** The folder of the built program, which holds `worker.cjs`. */
  programFolder: string
  /** Worker threads that are already loading the engine. A caller that uses one removes it from this list. */
  readyThreads: Worker[]
}

export interface Command {
  /** What follows the command's name in the help. */
  usage: string
  summary: string
  options: Record<string, OptionSpec>
  /** Returns the exit status. */
  run(invocation: Invocation): Promise<number>
}

export class UsageError extends Error {
  override readonly name = 'UsageError'
}

export function oneOf<T extends string>(invocation: Invocation, option: string, choices: readonly T[], fallback: T): T {
  const value = invocation.text(option) ?? fallback
  if (!choices.includes(value as T)) throw new UsageError(`--${option} takes ${choices.join(', ')}, not "${value}"`)
  return value as T
}
