import { parseArgs } from 'node:util'
import { type Command, type Invocation, UsageError } from './command'

/** Null if help was asked for. */
export function parseInvocation(
  command: Command,
  args: string[],
  program: Pick<Invocation, 'programFolder' | 'readyThreads'>,
): Invocation | null {
  const options = Object.fromEntries(
    Object.entries(command.options).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
    ]),
  )
  let parsed: { values: Record<string, unknown>; positionals: string[] }
  try {
    parsed = parseArgs({ args, allowPositionals: true, options: { ...options, help: { type: 'boolean', short: 'h' } } })
  } catch (error) {
    throw new UsageError((error as Error).message.split(/\.\s/)[0])
  }
  const { values, positionals } = parsed
  if (values.help) return null
  return {
    operands: positionals,
    text: (option) => values[option] as string | undefined,
    list: (option) => (values[option] as string[] | undefined) ?? [],
    flag: (option) => values[option] === true,
    ...program,
  }
}

function table(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}\n`).join('')
}

function optionTable({ options }: Command): string {
  return table(
    Object.entries(options).map(([name, { value, short, help }]) => [
      `${short ? `-${short}, ` : ''}--${name}${value ? ` ${value}` : ''}`,
      help,
    ]),
  )
}

const synopsis = (name: string, { usage }: Command): string => ['faultline', name, usage].filter(Boolean).join(' ')

export function commandHelp(name: string, command: Command): string {
  return `Usage: ${synopsis(name, command)}\n\n${command.summary}.\n\n${optionTable(command)}`
}

/** The command with the empty name is the one that runs when none is named. */
export function generalHelp(commands: ReadonlyMap<string, Command>): string {
  const unnamed = commands.get('')
  return [
    'Faultline explains GPU crashes.\n',
    table([...commands].map(([name, command]) => [synopsis(name, command), command.summary])),
    ...(unnamed ? [optionTable(unnamed)] : []),
    'Run "faultline COMMAND --help" for its options. A FILE of "-" is standard input.\n',
  ].join('\n')
}
