/* oxlint-disable no-control-regex */

/** Most lines match none of this, and so skip the slower replacements. */
const MAY_HAVE_MARKUP = /[^\t -~]|[&\\`]|^\s*[{"]|<\/?[a-z]|\[[\d;]*m|\*\*|textPayload: /

const TERMINAL_CODE =
  /(?:\x1b|\u241b|\ufffd|\^\[|\\(?:x1[bB]|u001[bB]|033|e)|#033)(?:\[[\d;?]{0,24}[A-Za-z]|\(B)|\x1b\][^\x07\x1b]{0,512}(?:\x07|\x1b\\)|\[\d\d?(?:;\d{1,3}){0,8}m/g
const INVISIBLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u00ad\u200b-\u200f\u2060\ufeff]/g
const WIDE_SPACE = /[\u00a0\u2000-\u200a\u202f\u3000]/g
const HTML_BREAK = /<br ?\/?>|<\/(?:p|div|li|tr|pre)>/g
const HTML_TAG =
  /<\/?(?:pre|code|span|div|p|td|tr|li|details|summary|blockquote|strong|em|html|body)(?: [\w-]+=[^<>]{0,2000})?>/g
const ENTITY = /&(?:(lt|gt|amp|quot|apos|nbsp)|#(\d{1,5})|#x([\da-f]{1,4}));/gi
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'", nbsp: ' ' }
/** Matches the two characters `\n`, unless they are part of a Windows path such as `C:\new`. */
const ESCAPED_BREAK = /(?:\\r)?\\n(?![a-z])/g
const CONTENT_KEY =
  /^(?:\d*|log|msg|message|text|textPayload|body|line|content|error|exception|exc_info|evalue|output)$/i
const FENCE = /(?:`{3,}|~{3,})(?:[a-z+-]{1,12}(?=\s|$))?/g
const QUOTED_AS_CODE = /^([\s>]*)`([^`]+)`\s*$/

/** Undoes what terminals, web pages, Markdown and JSON loggers do to a line. The result can be several lines. */
export function withoutMarkup(line: string): string[] {
  if (!MAY_HAVE_MARKUP.test(line)) return [line]
  return (jsonStrings(line) ?? yamlPayload(line) ?? line)
    .replace(TERMINAL_CODE, '')
    .replace(HTML_BREAK, '\n')
    .replace(HTML_TAG, '')
    .replace(ENTITY, (_, name?: string, decimal?: string, hexadecimal?: string) =>
      name ? ENTITIES[name.toLowerCase()]! : String.fromCharCode(Number(decimal ?? `0x${hexadecimal}`)),
    )
    .replace(INVISIBLE, '')
    .replace(WIDE_SPACE, ' ')
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replaceAll('\u2026', '...')
    .replace(ESCAPED_BREAK, '\n')
    .replaceAll('\\_', '_')
    .replace(/\*\*(global|shared|local)\*\*/, '__$1__')
    .replace(FENCE, '\n')
    .split(/[\r\n\u2028]+/)
    .map((text) => text.replace(QUOTED_AS_CODE, '$1$2'))
}

/** Extracts the message from a record in the YAML that `gcloud logging read` prints by default. */
function yamlPayload(line: string): string | null {
  const [, quote, text] = /^\s*textPayload: (['"]?)(.*)\1$/.exec(line) ?? []
  if (text === undefined) return null
  return quote === '"' ? (jsonStrings(`"${text}"`) ?? text) : text.replaceAll("''", "'")
}

/** The strings in a line of JSON: a record of a structured log, or a row of a notebook's output. */
function jsonStrings(line: string): string | null {
  const text = line.trim().replace(/,$/, '')
  const isMember = /^"[\w-]{1,40}": ?"/.test(text)
  if (!isMember && !/^(?:\[?\{ ?"|")/.test(text)) return null
  const strings: string[] = []
  let writer = ''
  try {
    JSON.parse(isMember ? `{${text}}` : text, (key, value: unknown) => {
      if (key === 'pod_name' && typeof value === 'string' && /^[\w.-]{1,120}$/.test(value)) writer = `[pod/${value}] `
      else if (typeof value === 'string' && (CONTENT_KEY.test(key) || value.length > 40)) strings.push(value.trimEnd())
      return value
    })
  } catch {
    return null
  }
  return strings.join('\n').replace(/^(?=.)/gm, writer)
}
