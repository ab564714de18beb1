/** Control characters, line separators, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

export function escapeCodePoint(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Text from an input, made safe for one line of a terminal. */
export function plainText(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\t' ? ' ' : escapeCodePoint(character)))
}
