import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'

type Stdio = Extract<StdioOptions, unknown[]>

/** The system's folders come first in PATH, so that a user's own `cat` or `script` does not shadow the standard one. */
export const TOOL_ENVIRONMENT = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, SHELL: '/bin/sh', LC_ALL: 'C' }

/**
 * A job scheduler sends its signals to every process of a job. The helpers that forward the program's output ignore
 * them, because they must outlive the program.
 */
export const IGNORE_SIGNALS = `trap '' HUP INT QUIT ABRT USR1 USR2 ALRM TERM TSTP XCPU VTALRM PROF IO SYS`

/** Starts a helper: a shell script that does something for capture that Node cannot do. */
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

/**
 * Builds a `stdio` array for `spawn`. It starts with `first`, and `rest` maps further descriptor numbers in the child
 * to descriptors of this process.
 */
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
