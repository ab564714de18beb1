const COMMENT_OR_STRING = /("[^"\n]*")|\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)/g
/** These end with their line. Any other statement ends with a semicolon or with its body. */
const LINE_DIRECTIVE = /\.(version|target|address_size|file)\b[^\n]*/y
/** Matches a function's header up to its name. The groups are the kind of function and its name. */
const FUNCTION_HEAD = /\.(entry|func)\s+(?:\.attribute\s*\([^{};]*?\)\s*\)\s*)?(?:\([^(){};]*\)\s*)?([\w$%]+)/
const VARIABLE_NAME = /^[^=;]*?\.(?:global|const|shared|local|tex|alias)\b[^=;]*?\s([A-Za-z_$%][\w$]*)\s*[[=;,]/

/** A statement at the top level of a PTX module. */
export interface PtxDeclaration {
  /** A `setting` applies to the whole module, as `.target` does. A `section` holds debug information. */
  kind: 'setting' | 'file' | 'section' | 'function' | 'variable' | 'unknown'
  /** The name of the function or variable that is declared. Null for any other declaration. */
  name: string | null
  /** Without comments. */
  text: string
  /** The 1-based line on which the statement starts. */
  line: number
}

/** Removes comments but keeps their line breaks, so that line numbers do not change. */
function withoutComments(text: string): string {
  return text.replace(COMMENT_OR_STRING, (found, quoted?: string) => quoted ?? found.replace(/[^\n]/g, ''))
}

function endOfStatement(code: string, start: number): number {
  const marks = /"[^"\n]*"|\.pragma\b[^;]*;|[{};=]/g
  marks.lastIndex = start
  let [depth, hasInitialiser] = [0, false]
  for (let found; (found = marks.exec(code));) {
    const [mark] = found
    if (mark === '=' && depth === 0) hasInitialiser = true
    depth += mark === '{' ? 1 : mark === '}' ? -1 : 0
    // A `.pragma` ends the statement if it also started it. It can also appear in a function's header, which then
    // continues.
    const isEnd = mark === ';' || (mark === '}' && !hasInitialiser) || (mark.startsWith('.') && found.index === start)
    if (isEnd && depth <= 0) return marks.lastIndex
  }
  return code.length
}

function classify(text: string): Pick<PtxDeclaration, 'kind' | 'name'> {
  if (text.startsWith('.section')) return { kind: 'section', name: null }
  if (text.startsWith('.pragma')) return { kind: 'setting', name: null }
  const head = text.split('{', 1)[0]!
  const [ofFunction, ofVariable] = [FUNCTION_HEAD.exec(head)?.[2], VARIABLE_NAME.exec(head)?.[1]]
  return { kind: ofFunction ? 'function' : ofVariable ? 'variable' : 'unknown', name: ofFunction ?? ofVariable ?? null }
}

/** Never fails: what is not understood is of the kind `unknown`. */
export function readDeclarations(ptx: string): PtxDeclaration[] {
  const code = withoutComments(ptx)
  const declarations: PtxDeclaration[] = []
  const starts = /\S/g
  let [line, counted] = [1, 0]
  for (let found; (found = starts.exec(code));) {
    for (; counted < found.index; counted++) if (code[counted] === '\n') line++
    LINE_DIRECTIVE.lastIndex = found.index
    const directive = LINE_DIRECTIVE.exec(code)
    const text = directive?.[0] ?? code.slice(found.index, endOfStatement(code, found.index))
    const kind = directive?.[1] === 'file' ? 'file' : 'setting'
    declarations.push({ ...(directive ? { kind, name: null } : classify(text)), text, line })
    starts.lastIndex = found.index + text.length
  }
  return declarations
}

/**
 * Gives the initialiser of a variable that is declared as a list of bytes, as strings and structs are. Any bytes of the
 * variable beyond that list are zero.
 */
export function initialBytes({ text }: PtxDeclaration): Uint8Array | null {
  const list = splitAtByteList(text)?.[1]
  return list === undefined ? null : Uint8Array.from(list.split(','), Number)
}

/** Rewrites a variable's declaration so that it is initialised with `bytes`. */
export function withInitialBytes({ text }: PtxDeclaration, bytes: Uint8Array): string {
  const [head, list, end] = splitAtByteList(text)!
  return head + bytes.join(', ') + list.replace(/[^\n]/g, '') + end
}

function splitAtByteList(text: string): [head: string, list: string, end: string] | null {
  const [, head, list, end] = /^([^=]*\.[bsu]8\s[^=]*=\s*\{)([\d\s,]+)(\}\s*;)$/.exec(text) ?? []
  return list === undefined ? null : [head!, list, end!]
}
