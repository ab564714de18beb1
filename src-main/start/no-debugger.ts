import { createRequire } from 'node:module'

/** After this long, a debugger that was asked for while Node started is listening, and can be closed. */
const SETTLED_MS = 500

/** On SIGUSR1, Node opens a debugger on a port, through which any user of the machine can run code. Schedulers send it. */
export function refuseDebugger(): void {
  process.on('SIGUSR1', () => {})
  if (!process.features.inspector || /--inspect(?!-p)/.test(`${process.execArgv.join()} ${process.env.NODE_OPTIONS}`))
    return
  // A signal that came before the listener has opened the debugger all the same. It is closed later, since
  // node:inspector is too slow to load at every start.
  setTimeout(() => {
    const inspector = createRequire(__filename)('node:inspector') as typeof import('node:inspector')
    if (inspector.url()) inspector.close()
  }, SETTLED_MS).unref()
}
