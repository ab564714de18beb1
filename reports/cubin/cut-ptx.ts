import { isLiteral } from '../../parsers/cubin/unrelocate'
import { groupBy } from '../../parsers/lazy'
import { initialBytes, type PtxDeclaration, readDeclarations, withInitialBytes } from '../../parsers/ptx/declarations'
import type { Redactor } from '../redaction'
import { sharedValue } from './strings'
import { isFixedName, sharedName } from './symbol-names'

const IDENTIFIER = /(?<![\w$%.])[A-Za-z_$][\w$]*/g
/**
 * Matches PTX's own words: a directive or a modifier, a register, a number, an opcode, and the few bare keywords. The
 * group captures any other word, which is one of the user's names.
 */
const TOKEN = new RegExp(
  [
    String.raw`"[^"\n]*"|\.target[^\n]*|\.[\w:]+|%[\w$]*|\d\w*`,
    String.raw`(?<=(?:[;{}:]|\.loc[^\n]*\n|@!?[\w$%]+\s)\s{0,200})[a-z]\w*(?=[.;]|\s+[\w$%[({-])`,
    String.raw`\b(?:generic(?=\()|WARP_SZ\b|func_retval\d+\b)`,
    `(${IDENTIFIER.source})`,
  ].join('|'),
  'g',
)
/**
 * Matches a register that is declared by itself, and not in a numbered range such as `%r<9>`. A person chose such a
 * name, so it is redacted.
 */
const SINGLE_REGISTER = /%[\w$]+(?![\w$<])/g
/** Matches the name of a numbered range of registers where it is declared, such as the `%r` of `%r<9>`. */
const DECLARED_RANGE = /%[\w$]+(?=<\d)/g
/** Matches the name of a register range both in its declaration (`%r<9>`) and in a use (`%r3`). */
const RANGE_IN_USE = /%[\w$]+?(?=<\d|\d+(?![\w$<]))/g
export const FILE_IN_PTX = /(?<=").*(?=")/
/**
 * Matches the inlining part of a `.loc` line. That has to go, since it refers to a label in a debug section that is
 * left out.
 */
const INLINED_AT = /(?<=\.loc\s[\d\s]{1,40}),\s*function_name[^\n]*/g

/** The statements that some functions need: their own, and all that they refer to, directly or not. */
export function neededDeclarations(ptx: string, functions: Iterable<string>): PtxDeclaration[] {
  const all = readDeclarations(ptx)
  const byName = new Map(groupBy(all, ({ name }) => name).map((alike) => [alike[0]!.name, alike]))
  const needed = new Set([...functions].flatMap((name) => byName.get(name) ?? []))
  for (const { text } of needed)
    for (const name of new Set(text.match(IDENTIFIER))) byName.get(name)?.forEach((each) => needed.add(each))
  const files = new Set([...needed].flatMap(({ text }) => text.match(/(?<=\.loc\s+)\d+/g) ?? []))
  return all.filter((each) => {
    if (each.kind === 'file') return files.has(/\d+/.exec(each.text)?.[0] ?? '')
    return each.kind === 'setting' || each.kind === 'section' || needed.has(each)
  })
}

/** Redacts the names of numbered ranges of registers, which a person chooses in inline or handwritten PTX. */
function withSharedRanges(text: string, redactor: Redactor): string {
  const renamed = new Map<string, string>()
  for (const range of new Set(text.match(DECLARED_RANGE))) {
    const shared = `%${redactor.symbol(range.slice(1))}`
    // Append `$` to the redacted name. If that name ended in a digit, the digit would run into the register number.
    if (shared !== range) renamed.set(range, `${shared}$`)
  }
  return renamed.size === 0 ? text : text.replace(RANGE_IN_USE, (range) => renamed.get(range) ?? range)
}

function sharedText(declaration: PtxDeclaration, redactor: Redactor): string {
  const { kind, name, text } = declaration
  // With `.target debug`, ptxas requires the debug sections, but accepts empty ones.
  if (kind === 'section') return `${/^\.section\s+[\w.]+/.exec(text)?.[0] ?? ''} { }`
  if (kind === 'file') return text.replace(FILE_IN_PTX, (path) => redactor.path(path).replaceAll('"', "'"))
  // PTX writes a string as a list of byte values, which a text search would miss, so it is decoded and redacted here.
  const bytes = kind === 'variable' ? initialBytes(declaration) : null
  const shared = bytes && sharedValue(bytes, isLiteral({ name: name! }), redactor)
  const named = new Set(text.match(/\.reg\b[^;{)]*/g)?.flatMap((each) => each.match(SINGLE_REGISTER) ?? []))
  const redacted = (shared ? withInitialBytes(declaration, shared) : text)
    .replace(INLINED_AT, '')
    .replace(TOKEN, (token, word?: string) => (word ? sharedName(word, redactor) : token))
    .replace(SINGLE_REGISTER, (register) => (named.has(register) ? `%${redactor.symbol(register.slice(1))}` : register))
  return withSharedRanges(redacted, redactor)
}

/**
 * Writes PTX with only these statements, without comments. Each line keeps its number, which line tables and findings
 * refer to.
 */
export function writePtx(declarations: readonly PtxDeclaration[], redactor: Redactor): string {
  let line = 1
  const pieces = declarations.map((declaration) => {
    const gap = declaration.line > line ? '\n'.repeat(declaration.line - line) : line > 1 ? ' ' : ''
    const text = sharedText(declaration, redactor).replace(/[ \t\r]+$/gm, '')
    line = Math.max(line, declaration.line) + text.split('\n').length - 1
    return gap + text
  })
  return `${pieces.join('')}\n`
}

/** The words in some PTX that belong to the language or the toolkit, and not to the user. */
export function ownTextOfPtx(ptx: string): string {
  return ptx
    .replace(/(?<=\.file\s+\d+\s+)"[^"\n]*"/g, '')
    .replace(TOKEN, (token, word?: string) => (word && !isFixedName(word) ? '' : token))
}
