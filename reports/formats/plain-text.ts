/** Control characters, line separators, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

function escapeCodePoint(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Text from an input, made safe for one line of a terminal. */
export function plainText(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\t' ? ' ' : escapeCodePoint(character)))
}

/** JSON allows these characters unescaped, but a terminal would act on them. */
const LEFT_RAW_BY_JSON = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g

export function renderJson(report: unknown): string {
  return `${JSON.stringify(report, null, 2).replace(LEFT_RAW_BY_JSON, escapeCodePoint)}\n`
}
