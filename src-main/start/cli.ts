import { join } from 'node:path'
import { startEngineThread, USUAL_HEAP, VERIFYING_HEAP } from '../engine/thread'
import { runWithCodeCache } from './code-cache'
import { refuseDebugger } from './no-debugger'

/** These commands are often over in a fraction of a second, so their engine loads while the command line does. */
const QUICK_COMMANDS = ['inspect', 'audit', 'verify']

refuseDebugger()
const args = process.argv.slice(2)
const heap = args[0] === 'verify' ? VERIFYING_HEAP : USUAL_HEAP
const threads = QUICK_COMMANDS.includes(args[0]!) ? [startEngineThread(join(__dirname, 'worker.cjs'), heap)] : []
// A command that ends at its help or a usage error must not wait for the thread.
for (const thread of threads) thread.unref()
const { main } = runWithCodeCache(join(__dirname, 'cli-program.cjs'), 'cli') as typeof import('../cli/main')
void main(args, threads)
