import { spawnSync } from 'node:child_process'
import { constants } from 'node:os'
import { TOOL_ENVIRONMENT } from '../helper-shell'
import { procFile } from '../processes'

/** How a program ended. Either `status` or `signal` is null. */
export interface Ending {
  status: number | null
  signal: NodeJS.Signals | null
}

const LEAVES_CORE = /^SIG(?:QUIT|ILL|TRAP|ABRT|BUS|FPE|SEGV|XCPU|XFSZ|SYS)$/

export function describeEnding({ status, signal }: Ending): string {
  return signal ? `was ended by ${signal}` : `exited with status ${status}`
}

/**
 * Turns off core files for capture itself, since Node's would be mistaken for the program's, or overwrite it. Returns
 * whether that worked.
 */
function forbidCore(): boolean {
  const pattern = procFile('sys', 'kernel/core_pattern')
  // If core_pattern pipes cores to a program, Linux ignores the size limit unless it is exactly 1. If core_pattern
  // names a socket, no limit turns cores off.
  if (pattern.startsWith('@')) return false
  const limit = `--core=${pattern.startsWith('|') ? 1 : 0}`
  return spawnSync('prlimit', [`--pid=${process.pid}`, limit], { env: TOOL_ENVIRONMENT }).status === 0
}

/**
 * Returns the status to exit with. If a signal killed the program, the status is the number that a shell would show,
 * and capture kills itself with the same signal as it exits. A shell breaks out of a loop, and a launcher names the
 * signal, only when its child really died of one.
 */
export function endAs({ status, signal }: Ending): number {
  if (!signal) return status!
  process.once('exit', () => {
    if (LEAVES_CORE.test(signal) && !forbidCore()) return
    // Adding a listener and then removing all of them restores the default action, even for a signal that Node ignores.
    if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal)
    process.kill(process.pid, signal)
  })
  return 128 + constants.signals[signal]
}
