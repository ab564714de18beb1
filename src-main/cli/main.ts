import type { Worker } from 'node:worker_threads'
import { version } from '../../package.json'
import { leaveSharedOutputAlone } from '../capture/own-output'
import { describeSystemError } from '../files/system-error'
import { commandHelp, generalHelp, parseInvocation } from './arguments'
import type { Command } from './command'
import { auditCommand } from './commands/audit'
import { captureCommand } from './commands/capture'
import { compilersCommand } from './commands/compilers'
import { diffCommand } from './commands/diff'
import { extractCommand } from './commands/extract'
import { inspectCommand } from './commands/inspect'
import { reproduceCommand } from './commands/reproduce'
import { sizeCommand } from './commands/size'
import { triageCommand } from './commands/triage'
import { verifyCommand } from './commands/verify'
import { serveCommand, windowCommand } from './commands/window'
import { reportFailure } from './failure'

const COMMANDS = new Map<string, Command>([
  ['', windowCommand],
  ['serve', serveCommand],
  ['inspect', inspectCommand],
  ['audit', auditCommand],
  ['verify', verifyCommand],
  ['triage', triageCommand],
  ['diff', diffCommand],
  ['size', sizeCommand],
  ['extract', extractCommand],
  ['reproduce', reproduceCommand],
  ['compilers', compilersCommand],
  ['capture', captureCommand],
])

async function run(args: string[], readyThreads: Worker[]): Promise<number> {
  const [first = ''] = args
  if (first === 'capture') leaveSharedOutputAlone()
  watchOutput()
  if (first === '--version' || first === '-v') return print(`${version}\n`)
  if (first === '--help' || first === '-h' || first === 'help') return print(generalHelp(COMMANDS))

  const name = COMMANDS.has(first) ? first : ''
  const command = COMMANDS.get(name)!
  const invocation = parseInvocation(command, name ? args.slice(1) : args, { programFolder: __dirname, readyThreads })
  return invocation ? command.run(invocation) : print(commandHelp(name, command))
}

function print(text: string): number {
  process.stdout.write(text)
  return 0
}

function watchOutput(): void {
  // It is no error if a reader such as `head` closes the pipe early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return
    const status = reportFailure(
      describeSystemError(error, 'cannot be written', 'send it elsewhere').about('standard output'),
    )
    process.exitCode ||= status
  })
  // There is nowhere left to say that standard error is full or closed.
  process.stderr.on('error', () => {})
}

export async function main(args: string[], readyThreads: Worker[]): Promise<void> {
  const status = await run(args, readyThreads).catch(reportFailure)
  process.exitCode ??= status
}
