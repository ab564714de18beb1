import { join } from 'node:path'
import { INSPECTING_HEAP, startEngineThread, USUAL_HEAP, VERIFYING_HEAP } from '../engine/thread'
import { runWithCodeCache } from './code-cache'
import { refuseDebugger } from './no-debugger'

/** These commands are often over in a fraction of a second, so their engine loads while the command line does. */
const QUICK_COMMANDS = new Map([
  ['inspect', INSPECTING_HEAP],
  ['audit', USUAL_HEAP],
  ['verify', VERIFYING_HEAP],
])

refuseDebugger()
const args = process.argv.slice(2)
const heap = QUICK_COMMANDS.get(args[0]!)
const threads = heap ? [startEngineThread(join(__dirname, 'worker.cjs'), heap)] : []
// A command that ends at its help or a usage error must not wait for the thread.
for (const thread of threads) thread.unref()
const { main } = runWithCodeCache(join(__dirname, 'cli-program.cjs'), 'cli') as typeof import('../cli/main')
void main(args, threads)
