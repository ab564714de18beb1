import type { ChildProcess } from 'node:child_process'
import { constants } from 'node:os'
import { setTimeout as delay } from 'node:timers/promises'
import type { StartHelper } from '../helper-shell'
import { hasHandler, stateOf } from '../processes'
import { Witness } from './witness'

/** Each of these asks a job to end. */
export const ENDING_SIGNALS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM']

/** Every signal that Node can listen for, except those that the kernel sends about capture's own faults and writes. */
export const RELAYED_SIGNALS = [
  ...ENDING_SIGNALS,
  ...(['SIGABRT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGTSTP', 'SIGCONT', 'SIGURG', 'SIGXCPU'] as const),
  ...(['SIGVTALRM', 'SIGPROF', 'SIGWINCH', 'SIGIO', 'SIGPWR', 'SIGSYS'] as const),
].filter((name) => name in constants.signals)

/**
 * Repeats of a signal within this time count as one signal. `timeout` signals the pid and then its process group, and a
 * job scheduler signals one process after another.
 */
const SETTLE_MS = 50

export interface SignalOptions {
  /** Set if capture cannot tell whether it was started under nohup. */
  mayBeUnderNohup: boolean
  /** Called for a SIGUSR2 that was sent to capture alone. A SIGUSR2 for the whole job is left to the program. */
  dumpNow(): void
  tell(message: string): void
}

/** Makes sure that the program gets each signal once, whether it was sent to capture alone or to the whole job. */
export class SignalRelay {
  private readonly listeners = new Map<NodeJS.Signals, () => void>()
  /** How often each signal has arrived during the SETTLE_MS that follow its first arrival. */
  private readonly settling = new Map<NodeJS.Signals, number>()
  private program: ChildProcess | null = null
  private isSuspending = false

  private constructor(
    private readonly witness: Witness | null,
    private readonly options: SignalOptions,
  ) {
    for (const name of RELAYED_SIGNALS) this.listeners.set(name, () => void this.receive(name))
    this.listeners.set('SIGCHLD', () => this.suspendWithProgram())
    for (const [name, listener] of this.listeners) process.on(name, listener)
  }

  /**
   * The caller must start the program in the same turn of the event loop in which this resolves. Otherwise a signal
   * could arrive while there is no program to forward it to.
   */
  static async start(startHelper: StartHelper, options: SignalOptions): Promise<SignalRelay> {
    const witness = process.platform === 'win32' ? null : await Witness.start(RELAYED_SIGNALS, startHelper)
    return new SignalRelay(witness, options)
  }

  follow(program: ChildProcess): void {
    this.program = program
    if (program.pid !== undefined) this.witness?.guard(program.pid)
  }

  close(): void {
    this.program = null
    this.witness?.dismiss()
    for (const [name, listener] of this.listeners) process.off(name, listener)
  }

  private async receive(name: NodeJS.Signals): Promise<void> {
    // On Windows only the console sends signals, and it sends them to all of its processes.
    if (process.platform === 'win32') return
    if (name === 'SIGTSTP' || name === 'SIGCONT') this.isSuspending = name === 'SIGTSTP'
    const earlier = this.settling.get(name) ?? 0
    this.settling.set(name, earlier + 1)
    if (earlier > 0) return
    const time = performance.now()
    await delay(SETTLE_MS)
    const count = this.settling.get(name)!
    this.settling.delete(name)
    const wasForJob = await this.witness?.hasSeen(name, count, time)
    const pid = this.program?.pid
    if (pid === undefined) return
    if (wasForJob) passToOwnGroup(pid, name)
    else this.pass(pid, name)
    this.suspendWithProgram()
  }

  private pass(pid: number, name: NodeJS.Signals): void {
    if (name === 'SIGUSR2') this.options.dumpNow()
    else if (name === 'SIGHUP' && this.options.mayBeUnderNohup && !hasHandler(pid, name))
      this.options.tell('SIGHUP was not passed on, as "node FILE" hides whether nohup was used; SIGTERM ends the job')
    // A SIGTSTP is not passed on if a SIGCONT has arrived since.
    else if (name !== 'SIGTSTP' || this.isSuspending) send(pid, name)
  }

  /**
   * After SIGTSTP, suspends capture only once the program has stopped. The shell takes the terminal back as soon as
   * capture stops, and a program that handles SIGTSTP may stop late, or never.
   */
  private suspendWithProgram(): void {
    const pid = this.program?.pid
    if (!this.isSuspending || pid === undefined || stateOf(pid)?.isStopped === false) return
    this.isSuspending = false
    process.removeAllListeners('SIGTSTP')
    process.kill(process.pid, 'SIGTSTP')
    process.on('SIGTSTP', this.listeners.get('SIGTSTP')!)
  }
}

/**
 * A program such as `timeout` moves to a process group of its own, and then misses the signals for capture's group.
 * Without capture, it would have led the job's group and received them, so they are forwarded.
 */
function passToOwnGroup(pid: number, name: NodeJS.Signals): void {
  if (stateOf(pid)?.group === pid && stateOf('self')?.group === process.pid) send(-pid, name)
}

function send(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name)
  } catch {
    // The program has just ended, or now runs as another user, as with sudo.
  }
}
