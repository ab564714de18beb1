import type { PtxScope, PtxSpace, PtxVariable } from './model'
import { readWhole } from './operands'
import { malformed, type Tokens } from './tokens'

const SPACES = new Set(['reg', 'param', 'local', 'shared', 'global', 'const', 'tex'])
const LINKAGES = new Set(['extern', 'visible', 'weak', 'common'])
const HANDLES = new Set(['texref', 'samplerref', 'surfref'])

export const startsVariable = (token: string): boolean =>
  token.startsWith('.') && (SPACES.has(token.slice(1)) || LINKAGES.has(token.slice(1)))

/** How many bits a type such as `u32` or `f16x2` has. Null for any other word. */
export function bitsOfType(type: string): number | null {
  const [, bits, count = 1] = /^(?:[bsuf]|bf|tf)(8|16|32|64|128)(?:x([24]))?$/.exec(type) ?? []
  return bits ? Number(bits) * Number(count) : type === 'pred' ? 1 : null
}

/** Passes over the parentheses after `.attribute`. */
export function skipAttribute(tokens: Tokens): void {
  tokens.expect('(')
  for (let depth = 1; depth > 0;) {
    if (tokens.next === '') throw tokens.unexpected('")"')
    const token = tokens.take()
    depth += token === '(' ? 1 : token === ')' ? -1 : 0
  }
}

/** Reads the part of a declaration before the first name: its state space, type, alignment and so on. */
function readKind(tokens: Tokens): PtxVariable {
  let [space, type, vectorLength, align, isPointer, isExtern] = ['', '', 1, 0, false, false]
  while (tokens.next.startsWith('.')) {
    const { line } = tokens
    const word = tokens.take().slice(1)
    // After `.ptr`, a state space and an alignment describe the memory that is pointed to, not the variable.
    if (SPACES.has(word)) space ||= word
    else if (word === 'align') {
      const given = Number(readWhole(tokens))
      if (!isPointer) align = given
    } else if (word === 'ptr') isPointer = true
    else if (word === 'attribute') skipAttribute(tokens)
    else if (/^v[248]$/.test(word)) vectorLength = Number(word[1])
    else if (LINKAGES.has(word)) isExtern ||= word === 'extern'
    else if (bitsOfType(word) !== null || HANDLES.has(word)) type = word
    else throw malformed(line, `".${word}" has no place in a declaration`)
  }
  if (!space || !type) throw tokens.unexpected(space ? 'a type' : 'a state space')
  const size = Math.ceil((bitsOfType(type) ?? 64) / 8) * vectorLength
  align = Math.max(align, size)
  return { name: '', space: space as PtxSpace, type, vectorLength, size, align, isArray: false, isPointer, isExtern }
}

function readNamed(tokens: Tokens, kind: PtxVariable): PtxVariable {
  const variable = { ...kind, name: tokens.name() }
  while (tokens.accept('[')) {
    variable.isArray = true
    variable.size *= tokens.next === ']' ? 0 : Number(BigInt.asUintN(48, readWhole(tokens)))
    tokens.expect(']')
  }
  return variable
}

export const readParameter = (tokens: Tokens): PtxVariable => readNamed(tokens, readKind(tokens))

/** Adds the variables of one declaration to a scope, and returns them. Initialisers are skipped. */
export function readVariables(tokens: Tokens, scope: PtxScope): PtxVariable[] {
  const kind = readKind(tokens)
  return tokens.listUntil(';', () => {
    const variable = readNamed(tokens, kind)
    if (tokens.accept('<')) {
      scope.numbered.set(variable.name, { variable, count: Number(readWhole(tokens)) })
      tokens.expect('>')
    } else scope.variables.set(variable.name, variable)
    if (tokens.accept('=')) tokens.skipTo(';')
    return variable
  })
}

export function newScope(outer: PtxScope | null, variables: readonly PtxVariable[] = []): PtxScope {
  const byName = new Map(variables.map((variable) => [variable.name, variable]))
  return { outer, variables: byName, numbered: new Map(), labels: new Map(), branchTargets: new Map() }
}

/** Tries `find` on each scope from the innermost outwards, and gives the first result. */
export function lookUpIn<T>(scope: PtxScope, find: (scope: PtxScope) => T | undefined): T | undefined {
  for (let each: PtxScope | null = scope; each; each = each.outer) {
    const found = find(each)
    if (found !== undefined) return found
  }
  return undefined
}

/** Resolves a name. The same variable always gives the same object, even a register from a range such as `%r<8>`. */
export function variableNamed(scope: PtxScope, name: string): PtxVariable | undefined {
  return lookUpIn(scope, ({ variables, numbered }) => {
    const known = variables.get(name)
    if (known || numbered.size === 0) return known
    for (let end = name.length - 1; end > 0 && /\d/.test(name[end]!); end--) {
      const range = numbered.get(name.slice(0, end))
      if (range && Number(name.slice(end)) < range.count)
        return variables.set(name, { ...range.variable, name }).get(name)
    }
    return undefined
  })
}
