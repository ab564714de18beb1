import { InputError } from '../../parsers/errors'
import { lazy } from '../../parsers/lazy'
import { type Secrets, STAND_IN } from './patterns'

/**
 * Binary data is searched only for strings of at least this many characters, since shorter ones occur in it by chance.
 */
export const SHORTEST_IN_BINARY = 6
const LONGEST_QUOTED = 60
const MARKDOWN_ESCAPE = /\\(?=[_*[\]<>#&|`~$!()+=-])/g

/** The first private string in a text that `isExcused` does not account for. */
export function findSecret(
  secrets: readonly Secrets[],
  text: string,
  isExcused: (found: string) => boolean,
): { what: string; found: string } | null {
  const passed = new Set<string>()
  for (const { what, known } of secrets)
    for (const [found] of text.matchAll(known)) {
      if (!passed.has(found) && !isExcused(found)) return { what, found }
      passed.add(found)
    }
  return null
}

/**
 * Searches a finished file for the known private strings, and throws if it finds one. `ownText` gives the text that the
 * format itself produces, such as the key `text` in JSON or `.global` in PTX. A match in that text is allowed, because
 * the user may have chosen to hide such a word.
 */
export function requireNoSecrets(
  secrets: readonly Secrets[],
  name: string,
  contents: string | Uint8Array,
  ownText: () => string,
): void {
  const isBinary = typeof contents !== 'string'
  const unescaped = (text: string): string => (isBinary ? text : text.replace(MARKDOWN_ESCAPE, ''))
  const own = lazy(() => unescaped([...Object.values(STAND_IN), ownText()].join('\n')).toLowerCase())
  const leak = findSecret(
    secrets,
    unescaped(isBinary ? new TextDecoder().decode(contents) : contents),
    (found) => (isBinary && found.length < SHORTEST_IN_BINARY) || own().includes(found.toLowerCase()),
  )
  if (leak)
    throw new InputError(
      'unsupported',
      `nothing is written, since ${name} would hold ${leak.what}, "${leak.found.slice(0, LONGEST_QUOTED)}", that cannot be taken out of it; include less, or let that in`,
    )
}
