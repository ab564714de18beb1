import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'

type Stdio = Extract<StdioOptions, unknown[]>

/** The system's own folders come first, so that a user's `cat` or `script` is not taken for the tool. */
export const TOOL_ENVIRONMENT = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, SHELL: '/bin/sh', LC_ALL: 'C' }

/** A scheduler sends its signals to every process of a job, and those that carry the output must outlast the program. */
export const IGNORE_SIGNALS = `trap '' HUP INT QUIT ABRT USR1 USR2 ALRM TERM TSTP XCPU VTALRM PROF IO SYS`

/** Starts a shell script that does for capture what Node cannot. */
export type StartHelper = (script: string, stdio: Stdio, place: 'own-session' | 'same-group') => ChildProcess

/** A helper gets /dev/null in place of the `inherited` descriptors, so that it keeps no lock or pipe of the job open. */
export function helperStarter(inherited: readonly number[]): StartHelper {
  return (script, stdio, place) => {
    const nothing = openSync('/dev/null', 'r')
    const masks = Object.fromEntries(inherited.map((descriptor) => [descriptor, nothing]))
    const helper = spawn('/bin/sh', ['-c', script], {
      stdio: withDescriptors(stdio, masks),
      env: TOOL_ENVIRONMENT,
      cwd: '/',
      detached: place === 'own-session',
    })
    closeSync(nothing)
    // If a helper cannot start or ends early, its caller sees the helper's output end, so the errors can be ignored.
    for (const each of [helper, ...helper.stdio]) each?.on('error', () => {})
    return helper
  }
}

/** `first`, and after it each descriptor of `rest` at the number that is its key. */
export function withDescriptors(first: Stdio, rest: Record<number, number>): Stdio {
  const length = Math.max(first.length, ...Object.keys(rest).map((number) => Number(number) + 1))
  return Array.from({ length }, (_, number) => first[number] ?? rest[number] ?? 'ignore')
}

/** Null if the helper ended without printing a line. */
export function firstLine(output: Readable): Promise<string | null> {
  return new Promise((resolve) => {
    createInterface(output).once('line', resolve)
    output.once('close', () => resolve(null))
  })
}

/** Lets a helper run on after capture has exited. The helper reads end-of-file on each of its pipes from capture. */
export function leave(helper: ChildProcess): void {
  for (const stream of helper.stdio) stream?.destroy()
  helper.unref()
}
