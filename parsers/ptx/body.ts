import type { PtxBody, PtxInstruction, PtxScope, SourceLocation } from './model'
import { readOperands } from './operands'
import { isName, malformed, type Tokens } from './tokens'
import { newScope, readVariables, startsVariable } from './variables'

/** These directives do not affect what a function computes, so they are skipped. */
const PASSED_OVER = new Set(['.pragma', '.callprototype', '.calltargets'])

/** Reads a function's body, including its braces. `files` maps the file numbers in `.loc` directives to paths. */
export function readBody(tokens: Tokens, outer: PtxScope, files: ReadonlyMap<string, string>): PtxBody {
  const body: PtxBody = { instructions: [], variables: [] }
  let source: SourceLocation | null = null

  function readDirective(scope: PtxScope, label: string): void {
    if (startsVariable(tokens.next)) {
      for (const variable of readVariables(tokens, scope)) if (variable.space !== 'reg') body.variables.push(variable)
      return
    }
    const { line } = tokens
    const directive = tokens.take()
    if (directive === '.loc' || directive === '.file') {
      if (directive === '.loc') source = { file: files.get(tokens.take()) ?? null, line: Number(tokens.take()) || 0 }
      if (tokens.line === line) tokens.skipTo('\n')
    } else if (directive === '.branchtargets') {
      const targets = tokens.listUntil(';', () => tokens.name())
      scope.branchTargets.set(label, targets)
    } else if (PASSED_OVER.has(directive)) {
      tokens.skipTo(';')
      tokens.expect(';')
    } else throw malformed(line, `"${directive}" has no place in a function`)
  }

  /** Reads an instruction or a label. Returns the label's name, or an empty string for an instruction. */
  function readInstruction(scope: PtxScope): string {
    const { line, position } = tokens
    const guard: PtxInstruction['guard'] = tokens.accept('@')
      ? { isNegated: tokens.accept('!'), name: tokens.name() }
      : null
    if (!isName(tokens.next)) throw tokens.unexpected('an instruction')
    let opcode = tokens.take()
    if (!guard && tokens.accept(':')) {
      scope.labels.set(opcode, body.instructions.length)
      return opcode
    }
    while (/^\.[a-z]/i.test(tokens.next)) opcode += tokens.take()
    const operands = readOperands(tokens, ';', /^call\b/.test(opcode))
    const text = tokens.text.slice(position, tokens.position).trimEnd()
    body.instructions.push({ line, text, guard, opcode, operands, source, scope })
    return ''
  }

  function readBlock(scope: PtxScope): void {
    tokens.expect('{')
    for (let label = ''; !tokens.accept('}');) {
      if (tokens.next === '{') tokens.nested(() => readBlock(newScope(scope)))
      else if (tokens.next.startsWith('.')) readDirective(scope, label)
      else if (!tokens.accept(';')) label = readInstruction(scope)
    }
  }

  readBlock(newScope(outer))
  return body
}
