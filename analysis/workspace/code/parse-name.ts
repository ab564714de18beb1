import { OMITTED, splitList } from '../../../parsers/text/lists'

/** A function's name, with what differs between the tools' spellings taken out. */
export interface ParsedName {
  /** The parts of the qualified name, without template arguments, as in `['demo', 'merge_rows']`. */
  path: string[]
  /**
   * The template arguments of every part of the path, in order. Null if the name shows none. `...` stands for any left
   * out.
   */
  templateArguments: string[] | null
  parameters: string[] | null
  /** True if the name itself was cut short: `RankTop...`. */
  isCutShort: boolean
}

const ANONYMOUS = /\(anonymous namespace\)::|<unnamed>::|\b_(?:GLOBAL__N|INTERNAL)_\w*::/g

export function parseName(text: string): ParsedName {
  const name = text
    .replace(ANONYMOUS, '')
    .replaceAll('…', OMITTED)
    .replace(/operator ?\(\)/g, 'operator_call')
  let path = ''
  let templateArguments: string[] | null = null
  for (let at = 0; at < name.length; at++) {
    const character = name[at]!
    if (character === '<' || character === '(') {
      const list = splitList(name, at)
      const items = list.items.map(plainArgument)
      const isScope = /^(?: const)?::/.test(name.slice(list.end + 1, list.end + 10))
      if (character === '(' && !isScope && path !== '') return named(path, templateArguments, items)
      if (character === '<') templateArguments = [...(templateArguments ?? []), ...items]
      at = list.end
    } else if (character === ' ' && /[\w*&]/.test(name[at + 1] ?? '')) {
      // What came before was the return type.
      path = ''
      templateArguments = null
    } else if (!' *&'.includes(character)) path += character
  }
  return named(path, templateArguments, null)
}

function named(path: string, templateArguments: string[] | null, parameters: string[] | null): ParsedName {
  const isCutShort = path.endsWith(OMITTED)
  const parts = (isCutShort ? path.slice(0, -OMITTED.length) : path).split('::')
  return { path: parts.slice(parts.lastIndexOf(OMITTED) + 1), templateArguments, parameters, isCutShort }
}

/**
 * Normalises an argument, so that `(int)64`, `int=64` and `64u` become equal, as do `(bool)1` and `true`, or
 * `const float *` and `float const*`.
 */
function plainArgument(text: string): string {
  // If the argument is a function's address, only some demanglers print its parameter list, so that is dropped.
  return (text.startsWith('&') ? text.replace(/\([^()]*\)$/, '') : text)
    .replace(/\([\w: ]{1,200}\)(?=-?\d)|(?<![\w: ])[\w: ]{1,200}=(?=-?\d)|\b(?:const|volatile|__restrict_*)\b/g, '')
    .replace(/\btrue\b/g, '1')
    .replace(/\bfalse\b/g, '0')
    .replace(/\b(\d+)[uUlL]{1,3}\b/g, '$1')
    .replace(/\s/g, '')
}

/** One spelling for a function, whichever tool named it. */
export function canonicalName(text: string): string {
  const { path, templateArguments } = parseName(text)
  return path.join('::') + (templateArguments ? `<${templateArguments.join(',')}>` : '')
}

/** Scores how well `given` matches `actual`, where higher is better. Null if it cannot be a spelling of that name. */
export function nameFit(given: ParsedName, actual: ParsedName): number | null {
  const tail = actual.path.slice(-given.path.length)
  const pathFits = given.path.every((part, index) =>
    given.isCutShort && index === given.path.length - 1 ? tail[index]?.startsWith(part) : tail[index] === part,
  )
  if (!given.path.at(-1) || !pathFits || (given.templateArguments && !actual.templateArguments)) return null
  const templates = listFit(given.templateArguments, actual.templateArguments)
  // The sanitizer prints a template's parameter types as T1 and T2, so a mismatch of parameters only lowers the score.
  const parameters = listFit(given.parameters, actual.parameters) ?? -1
  return templates === null ? null : templates + parameters
}

/**
 * Scores how well two argument lists agree, or gives null if they conflict. Tools spell lambdas and nested templates in
 * so many ways that a difference in their spelling is not a conflict.
 */
function listFit(given: string[] | null, actual: string[] | null): number | null {
  if (!given?.length || !actual) return 0
  const numbers = (item: string): string => item.match(/(?<![\w#])-?\d+\b/g)?.join() ?? ''
  let agreeing = 0
  for (const [index, item] of given.entries()) {
    const other = actual[index]
    if (item.includes(OMITTED) || other?.includes(OMITTED)) return agreeing
    if (other === undefined) return null
    if (other === item || other.endsWith(`::${item}`)) agreeing++
    else if (/lambda|unnamed/.test(item + other)) continue
    else if (!/[<(]/.test(item + other) || numbers(item) !== numbers(other)) return null
  }
  return agreeing + Number(given.length === actual.length)
}
