import type { ChildProcess } from 'node:child_process'
import { constants } from 'node:os'
import { createInterface } from 'node:readline'
import { firstLine, type StartHelper } from '../helper-shell'

/**
 * How long to wait for an answer from the witness, the helper shell described below. It cannot answer while it is
 * suspended.
 */
const ANSWER_MS = 2000
/** If the witness reported a signal this long before capture got one, the two were sent separately. */
const STALE_MS = 1000

/**
 * The witness's script prints the number of each signal that it gets, and answers each empty line that it reads with an
 * empty line. Any other line is the program's pid. A signal also makes `read` fail, so only a failure with no signal
 * means the end of the input. That happens when capture is killed, as by SIGKILL, and the script then kills the program
 * too.
 */
const script = (signals: readonly NodeJS.Signals[]): string => `
  for signal in ${signals.map((name) => constants.signals[name]).join(' ')}; do trap "echo $signal; hit=1" $signal; done
  trap '' PIPE
  echo
  while hit=; if read -r line; then program=\${line:-$program}; [ "$line" ] || echo; hit=1; fi; [ "$hit" ]; do :; done
  [ "$program" ] && kill -9 $program`

/**
 * Node cannot tell whether a signal was sent to capture alone or to the whole job, in which case the program has
 * already received it. The witness is an idle shell in the same process group, so it gets only the signals for the
 * whole job.
 */
export class Witness {
  private readonly reports: { signal: number; time: number }[] = []
  private readonly awaitingAnswer: (() => void)[] = []

  private constructor(private readonly shell: ChildProcess) {
    createInterface(shell.stdout!).on('line', (line) => {
      if (line === '') return this.awaitingAnswer.shift()?.()
      this.reports.push({ signal: Number(line), time: performance.now() })
    })
  }

  /** Gives null if the shell cannot be started. */
  static async start(signals: readonly NodeJS.Signals[], startHelper: StartHelper): Promise<Witness | null> {
    const shell = startHelper(script(signals), ['pipe', 'pipe', 'ignore'], 'same-group')
    return (await firstLine(shell.stdout!)) === null ? null : new Witness(shell)
  }

  /** From now on, the program is killed if capture is. */
  guard(pid: number): void {
    this.shell.stdin!.write(`${pid}\n`)
  }

  /** Whether the witness also got this signal, which capture got `count` times from `time` on. */
  async hasSeen(name: NodeJS.Signals, count: number, time: number): Promise<boolean> {
    // This waits for the shell to answer an empty line, because by then it has reported every signal that it has
    // received.
    await new Promise<void>((resolve) => {
      this.awaitingAnswer.push(resolve)
      setTimeout(resolve, ANSWER_MS).unref()
      this.shell.stdin!.write('\n')
    })
    const fresh = this.reports.splice(0).filter((report) => report.time > time - STALE_MS)
    const matching = fresh.filter(({ signal }) => signal === constants.signals[name]).slice(0, count)
    this.reports.push(...fresh.filter((report) => !matching.includes(report)))
    return matching.length > 0
  }

  dismiss(): void {
    this.shell.kill('SIGKILL')
  }
}
