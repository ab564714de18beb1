import { type ChildProcess, spawnSync } from 'node:child_process'
import { closeSync, constants, openSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { firstLine, IGNORE_SIGNALS, leave, type StartHelper, TOOL_ENVIRONMENT } from '../helper-shell'

/**
 * Node cannot create a pseudo-terminal, but util-linux's `script` can. The program itself is not run under `script`,
 * because it would lose its keyboard input, session and job control. This shell script runs there instead. It prints
 * the new terminal's name, turns off its translation of line ends, and keeps it open until capture and every other
 * writer have closed it.
 */
const HOLDER = `${IGNORE_SIGNALS}
  terminal=$(tty) && stty -opost -echo && echo $terminal >&3 || exit
  exec </dev/null >/dev/null 2>&1
  read -r _ <&3
  held() { for each in /proc/[0-9]*/fd/[12]; do [ $each -ef $terminal ] && return; done; false; }
  while held; do sleep 1; done`

export interface PseudoTerminal {
  descriptor: number
  /** Keeps this terminal at the size of the real one. */
  followSize(program: ChildProcess): void
  close(): void
}

function stty(terminal: number, ...args: string[]): string {
  const { stdout } = spawnSync('stty', args, { stdio: [terminal, 'pipe', 'ignore'], env: TOOL_ENVIRONMENT })
  return stdout?.toString().trim() ?? ''
}

/**
 * Opens a pseudo-terminal with the size of the terminal on standard error. What is written to it goes to the descriptor
 * `output`. Null if `script` is not available.
 */
export async function openTerminal(output: number, startHelper: StartHelper): Promise<PseudoTerminal | null> {
  const command = `exec script -q -f -c '${HOLDER.replaceAll("'", '"')}' /dev/null`
  const script = startHelper(`${IGNORE_SIGNALS}; ${command}`, ['pipe', output, 'ignore', 'pipe'], 'own-session')
  let descriptor: number
  try {
    descriptor = openSync((await firstLine(script.stdio[3] as Readable)) ?? '', constants.O_RDWR | constants.O_NOCTTY)
  } catch {
    leave(script)
    return null
  }

  let size = ''
  let program: ChildProcess | undefined
  function copySize(): void {
    const now = stty(2, 'size')
    if (now === size || now === '') return
    const [rows, columns] = (size = now).split(' ') as [string, string]
    stty(descriptor, 'rows', rows, 'cols', columns)
    // The program is signalled again, since this terminal still had the old size when the first SIGWINCH came.
    program?.kill('SIGWINCH')
  }
  copySize()
  process.on('SIGWINCH', copySize).on('SIGCONT', copySize)
  return {
    descriptor,
    followSize: (started) => void (program = started),
    close() {
      process.off('SIGWINCH', copySize).off('SIGCONT', copySize)
      closeSync(descriptor)
      leave(script)
    },
  }
}
