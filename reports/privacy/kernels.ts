import { briefName } from '../../analysis/model/brief-name'
import { remember } from '../../parsers/lazy'
import { anyOf, ANY_STAND_IN, type Secrets, STAND_IN } from './patterns'

const IDENTIFIER = /(?<![\p{L}\p{N}_])[\p{L}_][\p{L}\p{M}\p{N}_]*/gu
/**
 * Matches a mangled name. PTX names a function's parameters after it, so a `_param_N` ending is no part of the match.
 */
const MANGLED = /(?<![A-Za-z\d])_Z[A-Z\d][\p{L}\p{M}\p{N}_]*?(?=_param_\d+\b|(?![\p{L}\p{M}\p{N}_]))/gu
/** Matches the function in a frame that Python printed. A log can hold more stacks than its report names. */
const IN_PYTHON_STACK = new RegExp(String.raw`(?<=", line \d+,? in )${IDENTIFIER.source}`, 'gu')
const OF_THE_LANGUAGE =
  /^(?:void|bool|true|false|const|volatile|(?:un)?signed|u?(?:char|short|int|long|float|double)\d*(?:_t)?|operator|lambda|anonymous|namespace|auto|decltype)$/
/** Matches a word that is too long or too unusual to occur in a sentence by chance. */
const DISTINCTIVE = /^(?=.{3}).*[^a-z]|.{8}/u

const wordsOf = (name: string): string[] =>
  (name.match(IDENTIFIER) ?? []).filter((word) => !OF_THE_LANGUAGE.test(word) && !ANY_STAND_IN.test(word))
/** Drops a function's parameter list, which names only types. */
const withoutParameters = (name: string): string => name.replace(/\([^()]*\)(?: const)?$/, '')
const ownWord = (name: string): string[] =>
  wordsOf(name.replaceAll('(anonymous namespace)', '').split(/[<(]/)[0]!).slice(-1)

/**
 * Extracts the function's name and namespaces from a mangled name. The demangler refuses some names, such as those in
 * other alphabets.
 */
function unmangled(name: string): string {
  const start = /^_Z[A-Z]*/.exec(name)?.[0]
  if (!start) return name
  const parts: string[] = []
  // Each part has its length in bytes before it.
  let rest = new TextEncoder().encode(name.slice(start.length))
  for (let length; (length = /^\d+/.exec(new TextDecoder().decode(rest))?.[0]);) {
    parts.push(new TextDecoder().decode(rest.subarray(length.length, length.length + Number(length))))
    rest = rest.subarray(length.length + Number(length))
  }
  return parts.join('::')
}

export interface KernelNames {
  /** The function names that an earlier save of the same case hid. They keep the numbers that they were given then. */
  earlier: readonly string[]
  /** The function names that appear in the report. */
  reported: readonly string[]
  /** The function names that appear only in the code or the host's stack, such as those of inlined functions. */
  others: readonly string[]
  /**
   * Function names that are plain words, such as `forward`. They are hidden only where they are used as a name, and are
   * kept in sentences.
   */
  plain: readonly string[]
}

export interface Kernels extends Secrets {
  /** Hides text that is known to be a function's name, even if it is as plain a word as `load`. */
  nameOf(name: string): string
}

/**
 * Hides function names, by replacing each word in them with a numbered placeholder such as `KERNEL1`. `texts` are
 * searched for numbers that are already in use.
 */
export function kernelSecrets({ earlier, reported, others, plain }: KernelNames, texts: readonly string[]): Kernels {
  const demangled = (names: readonly string[]): string[] => names.map(unmangled)
  const inWords = (names: readonly string[]): string[] =>
    demangled(names).flatMap((name) => [...ownWord(name), ...wordsOf(withoutParameters(name))])

  const numbers = new Map([...new Set(inWords(earlier))].map((word, nth) => [word, nth + 1]))
  const taken = texts.flatMap((text) => text.match(/(?<=KERNEL)\d{1,6}/g) ?? [])
  let last = taken.reduce((most, each) => Math.max(most, Number(each)), numbers.size)
  const standIn = (word: string): string => STAND_IN.kernel + remember(numbers, word, () => ++last)
  const words = new Set(inWords([...earlier, ...reported, ...others]))
  const spoken = demangled([...earlier, ...reported])
  const anywhere = [...spoken.flatMap(ownWord), ...[...words].filter((word) => DISTINCTIVE.test(word))]
  for (const word of inWords(plain)) words.add(word)
  words.forEach(standIn)

  const known = new RegExp(String.raw`(?<![A-Za-z])${anyOf(anywhere)}(?![A-Za-z\d])`, 'gu')
  // A plain word, such as the namespace `at`, is hidden only where it is part of a name.
  const compound = [...spoken, ...spoken.map(briefName), ...demangled(others)].filter((name) => /[:<(]/.test(name))
  const inName = new RegExp(String.raw`${anyOf(compound)}|${IDENTIFIER.source}(?=::|[<(])`, 'gu')
  const withoutWords = (name: string): string =>
    name.replace(IDENTIFIER, (word) => (words.has(word) ? standIn(word) : word))

  /**
   * The unqualified function names, used to pick a mangled name's placeholder. A mangled name includes its namespaces
   * and template arguments, so it is replaced as a whole.
   */
  const owners = [...new Set(demangled([...earlier, ...reported, ...others]).flatMap(ownWord))]
  const symbols = new Map<string, string>()
  const copies = new Map<string, number>()
  function newSymbol(mangled: string): string {
    const name = standIn(
      owners.find((word) => mangled.includes(`${new TextEncoder().encode(word).length}${word}`)) ?? mangled,
    )
    const count = (copies.get(name) ?? 0) + 1
    copies.set(name, count)
    return count === 1 ? name : `${name}_${count}`
  }
  const remove = (text: string): string =>
    text
      .replace(MANGLED, (mangled) => remember(symbols, mangled, newSymbol))
      .replace(IN_PYTHON_STACK, (word) => (ANY_STAND_IN.test(word) ? word : standIn(word)))
      .replace(inName, withoutWords)
      .replace(known, (word) => standIn(word.normalize('NFC')))
  return { what: "a kernel's name", known, remove, nameOf: (name) => withoutWords(remove(name)) }
}
