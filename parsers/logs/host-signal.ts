import type { TextLine } from '../text/clean'
import type { LogSink } from './log'
import { CONVERSATION } from './prose'

/** The signals that leave a core file, with their numbers on Linux and their descriptions in the C library. */
const SIGNALS: [name: string, number: number, words: string][] = [
  ['SIGSEGV', 11, 'Segmentation fault'],
  ['SIGBUS', 7, 'Bus error'],
  ['SIGFPE', 8, 'Floating[ -]point exception'],
  ['SIGILL', 4, 'Illegal instruction'],
  ['SIGABRT', 6, 'Aborted'],
]

/** These match a signal as shells, Python, gdb, torchrun, MPI, Slurm and glog report it. */
const PATTERNS = SIGNALS.map(([name, number, words]) => {
  const forms = [
    String.raw`(?:^|: line \d+: +\d+ |: task \d+: |^\[\d+\]\+? +(?:\d+ )?|^zsh: )${words} +\(core dumped\)`,
    String.raw`(?:: line \d+: +\d+ |: task \d+: |Fatal Python error: |Signal: )${words}`,
    String.raw`(?:(?:received|terminated with|terminated by|died with|killed by|caught) (?:signal |<Signals\.)?)${name}\b`,
    String.raw`(?:Caught|exited on) signal ${number} \(${words}`,
    String.raw`\bSignal ${number} \(${name}\) received|\*\*\* ${name} .{0,40}received`,
    String.raw`failed \(exitcode: -${number}\) local_rank`,
    ...(name === 'SIGSEGV'
      ? [String.raw`^${words}(?:: 11)?$|\]: segfault at [\da-f]+ ip |^!+ Segfault encountered`]
      : []),
  ]
  return { name, pattern: new RegExp(forms.join('|'), 'i') }
})
const MAY_NAME_SIGNAL = /SIG[A-Z]{3}|ignal|core dumped|egfault|egmentation|Fatal Python|exitcode: -|: (?:line|task) \d/

/** Notes a line that says that a signal killed the host process. No GPU exception causes that directly. */
export function readHostSignal(line: TextLine, sink: LogSink): void {
  const { text } = line
  if (text.length > 1000 || !MAY_NAME_SIGNAL.test(text) || CONVERSATION.test(text.replace(/\S*[/\\]\S*/g, ''))) return
  const signal = PATTERNS.find(({ pattern }) => pattern.test(text))
  if (signal) sink.addRemark('host-signal', signal.name, line)
}
