/** The placeholders that replace redacted text. */
export const STAND_IN = { path: 'PATH', host: 'HOST', user: 'USER', word: 'HIDDEN', kernel: 'KERNEL' }

/**
 * Matches a placeholder. Text that is shared a second time already has placeholders, and a hidden word such as "host"
 * must not change them.
 */
export const ANY_STAND_IN = new RegExp(String.raw`^(?:${Object.values(STAND_IN).join('|')})\d*$`)

/** V8 rejects a pattern with a very long literal, so a longer text is matched by its start and its length. */
const LONGEST_LITERAL = 4096

export function literal(text: string): string {
  const characters = Array.from(text)
  const start = characters.slice(0, LONGEST_LITERAL).join('')
  const rest = characters.length - LONGEST_LITERAL
  return start.replace(/[.*+?^${}()|[\]\\]/g, '\\$&') + (rest > 0 ? `[^]{${rest}}` : '')
}

/** A pattern for any of some texts, which prefers the longest. It needs the `u` flag. */
export function anyOf(texts: Iterable<string>, patternFor = literal): string {
  // macOS spells a letter with an accent as two characters, and other systems as one.
  const spellings = new Set([...texts].flatMap((text) => [text, text.normalize('NFC'), text.normalize('NFD')]))
  const patterns = [...spellings].sort((a, b) => b.length - a.length).map(patternFor)
  return `(?:${patterns.join('|') || '(?!)'})`
}

/** One kind of private text. */
export interface Secrets {
  /** The name of this kind in an error message, such as "a folder". */
  what: string
  /** Matches the exact private strings that the inputs are known to contain. It has the `g` flag. */
  known: RegExp
  /** Removes those secrets, and whatever else has the shape of one. */
  remove(text: string): string
}
