import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { accessSync, closeSync, constants, existsSync, openSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { TOOL_ENVIRONMENT, withDescriptors } from './helper-shell'
import { asBytes, asText, type Inheritance } from './inherited/inheritance'

export interface Start {
  inherited: Inheritance
  /** What capture adds to the environment, or removes from it with `undefined`. Only the program gets these. */
  variables: NodeJS.ProcessEnv
  stdout: number
  stderr: number | 'pipe'
  /** A private folder that lasts as long as the program. */
  scratchFolder: string
}

const ENV = '/usr/bin/env'
/** A shell sets these itself, or changes its behaviour for them. */
const SHELL_VARIABLES = '_ PWD OLDPWD SHLVL IFS PS1 PS2 PS4 PPID OPTIND LINENO SHELLOPTS BASHOPTS'.split(' ')

const isUtf8 = (bytes: string): boolean => asBytes(asText(bytes)) === bytes
const quoted = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`
const forNode = (variables: Iterable<[string, string]>): NodeJS.ProcessEnv =>
  Object.fromEntries([...variables].map((pair) => pair.map(asText) as [string, string]))

/**
 * Throws the error that `spawn` would give if the program is missing or not executable. When the program is started
 * through a shell, that shell would only print the error and exit.
 */
function requireProgram(name: string, path = '/usr/bin:/bin'): void {
  const places = name.includes('/') ? [name] : path.split(':').map((folder) => join(folder, name))
  const files = places.map((place) => Buffer.from(place, 'latin1')).filter((place) => existsSync(place))
  let refusal = Object.assign(new Error(), { syscall: 'spawn', code: files.length > 0 ? 'EISDIR' : 'ENOENT' })
  for (const file of files.filter((each) => statSync(each).isFile()))
    try {
      return accessSync(file, constants.X_OK)
    } catch (error) {
      refusal = error as typeof refusal
    }
  throw refusal
}

/**
 * Gives the option of `env` that starts a program with these signals blocked, if it is supported. Only GNU env has it,
 * since coreutils 8.31.
 */
function blockingOptions(signals: readonly number[]): string[] {
  const option = `--block-signal=${signals.join(',')}`
  return signals.length > 0 && spawnSync(ENV, [option, 'true'], { env: TOOL_ENVIRONMENT }).status === 0 ? [option] : []
}

/**
 * Node starts every child with default signal handling and with Node's own limit on open files, and can pass only
 * UTF-8. This script restores the original state and then execs the program. `env` sets the variables that a shell
 * would not pass on unchanged.
 */
function restoringScript({ command, ...inherited }: Inheritance, variables: [string, string][]): string {
  const words = [
    ...blockingOptions(inherited.blockedSignals),
    ...SHELL_VARIABLES.flatMap((name) => ['-u', name]),
    '--',
    ...variables.map((pair) => pair.join('=')),
    // env would take a program path such as lr=0.1/train for a variable, so such a program is started through a `nice`
    // that changes nothing.
    ...(command[0]!.includes('=') ? ['nice', '-n', '0'] : []),
    ...command,
  ]
  return [
    ...inherited.ignoredSignals.map((signal) => `trap '' ${signal} 2>/dev/null`),
    ...(inherited.openFileLimit ? [`ulimit -S -n ${inherited.openFileLimit}`] : []),
    `exec ${ENV} ${words.map(quoted).join(' ')}\n`,
  ].join('\n')
}

/**
 * Starts the program as it would have been started without capture, in capture's own process group and on its terminal.
 */
export function startProgram({ inherited, variables, stdout, stderr, scratchFolder }: Start): ChildProcess {
  const { command, descriptors, ignoredSignals, blockedSignals, openFileLimit } = inherited
  const stdio = withDescriptors([0, stdout, stderr], Object.fromEntries(descriptors.map((each) => [each, each])))
  const environment = new Map(inherited.environment)
  for (const [name, value] of Object.entries(variables))
    if (value === undefined) environment.delete(name)
    else environment.set(name, asBytes(value))

  const needsShell =
    ignoredSignals.length + blockedSignals.length > 0 ||
    openFileLimit !== null ||
    ![...command, ...[...environment].flat()].every(isUtf8)
  if (!needsShell) return spawn(asText(command[0]!), command.slice(1).map(asText), { stdio, env: forNode(environment) })

  requireProgram(command[0]!, environment.get('PATH'))
  // Other users can read the arguments of env, so it is given only the variables that need it.
  const needsEnv = ([name, value]: [string, string]): boolean =>
    name in variables || SHELL_VARIABLES.includes(name) || !/^[A-Za-z_]\w*$/.test(name) || !isUtf8(value)
  const script = join(scratchFolder, 'start.sh')
  writeFileSync(script, restoringScript(inherited, [...environment].filter(needsEnv)), 'latin1')
  return spawn('/bin/sh', [script], { stdio, env: forNode([...environment].filter((pair) => !needsEnv(pair))) })
}

/**
 * Closes capture's copies of the descriptors that the program inherited. Otherwise a process at the other end of a pipe
 * would not see the program close it.
 */
export function releaseInherited({ descriptors, environment }: Inheritance): void {
  // PMI_FD stays open. MPICH's launcher kills every rank as soon as a failed rank's connection closes, which would cut
  // off capture's explanation.
  for (const descriptor of descriptors) if (String(descriptor) !== environment.get('PMI_FD')) closeSync(descriptor)
  if (process.platform === 'win32') return
  closeSync(0)
  openSync('/dev/null', 'r')
}
