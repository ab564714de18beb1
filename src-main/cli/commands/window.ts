import type { Command, OptionSpec } from '../command'
import { NVDISASM_OPTION, SOURCE_ROOT_OPTION } from '../with-engine'

const OPTIONS: Record<string, OptionSpec> = {
  example: { value: 'NAME', help: 'Open an example that comes with Faultline' },
  port: { value: 'N', help: 'The port to serve on; 0 takes any free one' },
  ...SOURCE_ROOT_OPTION,
  ...NVDISASM_OPTION,
}

// The server is loaded only when one of these runs, so that the other commands start fast.

export const windowCommand: Command = {
  usage: '[FILE…]',
  summary: 'Open the desktop window or, where there can be none, serve the same app',
  options: OPTIONS,
  run: async (invocation) => (await import('../run-app')).runApp(invocation, 'window'),
}

export const serveCommand: Command = {
  usage: '[FILE…]',
  summary: 'Serve the app on 127.0.0.1, and print its URL',
  options: OPTIONS,
  run: async (invocation) => (await import('../run-app')).runApp(invocation, 'server'),
}
