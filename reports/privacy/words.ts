import { anyOf, type Secrets, STAND_IN } from './patterns'

/** A source line shorter than this, such as `return;`, is no secret and can occur anywhere. */
const SHORTEST_TELLING_LINE = 24

/** Splits the words to hide at commas and semicolons, because users type lists such as "a, b". */
export function splitWords(given: readonly string[] = []): string[] {
  const words = given.flatMap((each) => each.split(/[,;，；、]/)).map((word) => word.trim())
  return [...new Set(words.filter(Boolean))]
}

/** The user's words are removed wherever they occur, in upper or lower case. */
export function wordSecrets(words: readonly string[]): Secrets {
  const known = new RegExp(anyOf(words), 'giu')
  const standIns = new RegExp(anyOf(Object.values(STAND_IN)), 'gu')
  function remove(text: string): string {
    const spans = [...text.matchAll(standIns)].map(({ 0: name, index }) => [index, index + name.length] as const)
    return text.replace(known, (word, at: number) =>
      spans.some(([start, end]) => start <= at && at + word.length <= end) ? word : STAND_IN.word,
    )
  }
  return { what: 'a hidden word', known, remove }
}

/**
 * Source lines are removed from sentences that quote them. A line that the user pasted into a note was meant to be
 * shared, and stays.
 */
export function sourceSecrets(lines: readonly string[], notes: readonly string[]): Secrets {
  const telling = lines.filter(
    (line) => line.length >= SHORTEST_TELLING_LINE && !notes.some((note) => note.includes(line)),
  )
  const known = new RegExp(anyOf(telling), 'gu')
  return { what: 'a line of source', known, remove: (text) => text.replace(known, '…') }
}
