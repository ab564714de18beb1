import { unlessDamaged } from '../errors'
import { lazy } from '../lazy'
import { readBody } from './body'
import { type PtxDeclaration, readDeclarations } from './declarations'
import type { PtxFunction, PtxModule, PtxScope, PtxVariable } from './model'
import { readWhole } from './operands'
import { Tokens } from './tokens'
import { newScope, readParameter, readVariables, skipAttribute } from './variables'

/** Whether a line is the `.version` directive, with which every PTX module starts. */
export function startsPtx(line: string): boolean {
  return /^\s*\.version\s+\d+\.\d+\s*(?:$|\/\/|\.target)/.test(line)
}

/** Such as `sm_90a`. */
export const targetOfPtx = (text: string): string | null =>
  /^\s*(?:\.version\s+\S+\s+)?\.target\s+(sm_\w+)/m.exec(text)?.[1] ?? null

/** Throws an `InputError` that names the line, if the module is malformed outside the bodies of its functions. */
export function readPtx(text: string): PtxModule {
  return readModule(text, (read) => read())
}

/**
 * Gives the functions that parse without error, and ignores the rest of the module. If `name` is given, only that
 * function is considered.
 */
export function wellFormedFunctions(text: string, name?: string): PtxFunction[] {
  const succeeds = (read: () => unknown): boolean =>
    unlessDamaged(
      () => (read(), true),
      () => false,
    )
  return readModule(text, succeeds).functions.filter(
    (fn) => (name === undefined || fn.name === name) && succeeds(() => fn.body()),
  )
}

function readModule(text: string, attempt: (read: () => void) => unknown): PtxModule {
  const functions: PtxFunction[] = []
  const scope = newScope(null)
  const files = new Map<string, string>()
  function read({ kind, text: statement, line }: PtxDeclaration): void {
    if (kind === 'setting' || kind === 'section' || statement.startsWith('.alias')) return
    const tokens = new Tokens(statement, line)
    if (tokens.accept('.file')) files.set(tokens.take(), tokens.take().slice(1, -1))
    else if (kind === 'function') functions.push(...readFunction(tokens, scope, files))
    else readVariables(tokens, scope)
  }
  for (const declaration of readDeclarations(text)) attempt(() => read(declaration))
  return { target: targetOfPtx(text), functions, variables: [...scope.variables.values()] }
}

/** Gives a list with the function, or an empty list for a prototype, which has a semicolon in place of a body. */
function readFunction(tokens: Tokens, outer: PtxScope, files: ReadonlyMap<string, string>): PtxFunction[] {
  const { line } = tokens
  while (['.visible', '.extern', '.weak'].includes(tokens.next)) tokens.take()
  const kind = tokens.accept('.entry') ? 'kernel' : 'function'
  if (kind === 'function') tokens.expect('.func')
  if (tokens.accept('.attribute')) skipAttribute(tokens)
  const readList = (): PtxVariable[] => (tokens.accept('(') ? tokens.listUntil(')', () => readParameter(tokens)) : [])
  const [results, name, parameters] = [readList(), tokens.name(), readList()]
  const directives = readDirectives(tokens)
  if (tokens.accept(';')) return []
  if (tokens.next !== '{') throw tokens.unexpected('"{"')
  const [text, firstLine] = [tokens.text.slice(tokens.position), tokens.line]
  const body = lazy(() => readBody(new Tokens(text, firstLine), newScope(outer, [...results, ...parameters]), files))
  return [{ name, kind, line, parameters, results, directives, body }]
}

function readDirectives(tokens: Tokens): PtxFunction['directives'] {
  const directives: PtxFunction['directives'] = new Map()
  while (tokens.next.startsWith('.')) {
    const [name, numbers] = [tokens.take().slice(1), [] as number[]]
    if (name === 'pragma') tokens.listUntil(';', () => tokens.take())
    else if (/^\d/.test(tokens.next))
      do numbers.push(Number(readWhole(tokens)))
      while (tokens.accept(','))
    directives.set(name, numbers)
  }
  return directives
}
