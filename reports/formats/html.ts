import { type Line, type Passage, type Span, spanText } from '../document/passages'
import { plainText } from './plain-text'

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --text: #1d2127; --dim: #59616d; --rule: #d9dde3; --sunk: #f5f6f8;
  --accent: #1f5fbf; --bad: #fde7e7; --good: #e2f5e6 }
@media (prefers-color-scheme: dark) {
  :root { --page: #16181d; --text: #e2e5ea; --dim: #9ba3b0; --rule: #333842; --sunk: #1e2128; --accent: #7fb0ff;
    --bad: #4a2326; --good: #1d3a26 }
}
body { max-width: 66rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.55 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.3 }
h2 { margin-top: 2.2rem; padding-bottom: .25rem; border-bottom: 1px solid var(--rule); font-size: 1.15rem }
h3 { margin: 1.5rem 0 0; font-size: 1rem }
code, pre { font-family: ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace }
code { padding: .05em .3em; border-radius: 4px; background: var(--sunk); font-size: .88em }
pre { display: grid; padding: .6rem 0; overflow-x: auto; border: 1px solid var(--rule); border-radius: 6px;
  background: var(--sunk); font-size: 12.5px }
pre span { min-height: 1lh; padding: 0 .8rem }
.fault, .removed { background: var(--bad) }
.fault { font-weight: 600 }
.added { background: var(--good) }
.comment, body > p:last-child { color: var(--dim) }
body > p:last-child { margin-top: 2.5rem; font-size: .85rem }
.tag { padding: 0 .5em; border: 1px solid var(--rule); border-radius: 1em; color: var(--dim); font-size: .8em; white-space: nowrap }
table { margin: 1rem 0; border-collapse: collapse; font-size: .93em }
th, td { padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top }
th { color: var(--dim); font-weight: 600 }
th, td { overflow-wrap: normal }
td code { overflow-wrap: anywhere }
li { margin: .3rem 0 }
blockquote { margin: 1rem 0; padding: .1rem 1rem; border-left: 3px solid var(--accent) }
blockquote p { margin: .3rem 0; white-space: pre-wrap }
details { margin: .6rem 0 }
summary { color: var(--accent); cursor: pointer }
`

/**
 * This Content Security Policy is a second defence: any markup that gets past the escaping can neither run nor fetch
 * anything.
 */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

const escaped = (text: string): string => plainText(text).replace(/[&<>"]/g, (character) => ENTITIES[character]!)

function spanHtml(span: Span): string {
  const text = escaped(spanText(span))
  if (typeof span === 'string') return text
  if (span.style === 'code' || span.style === 'quiet') return `<code>${text}</code>`
  return span.style === 'strong'
    ? `<strong>${text}</strong>`
    : span.style === 'tag'
      ? `<span class="tag">${text}</span>`
      : text
}

const lineHtml = (line: Line): string => line.map(spanHtml).join('')
const each = (tag: string, contents: string[]): string => contents.map((html) => `<${tag}>${html}</${tag}>`).join('')

function passageHtml(passage: Passage): string {
  switch (passage.kind) {
    case 'heading':
      return each(`h${passage.level}`, [lineHtml(passage.line)])
    case 'paragraph':
      return each('p', [lineHtml(passage.line)])
    case 'quote': {
      const parts = passage.body.map((part) =>
        'line' in part ? lineHtml(part.line) : `</p><pre>${part.code.map(escaped).join('\n')}</pre><p>`,
      )
      const html = each('p', [lineHtml(passage.lead), parts.join('\n')].filter(Boolean))
      return `<blockquote>${html.replace(/\n(?=<\/p><pre>)|(?<=<\/pre><p>)\n/g, '').replaceAll('<p></p>', '')}</blockquote>`
    }
    case 'list':
      return `<ul>${each('li', passage.items.map(lineHtml))}</ul>`
    case 'table': {
      const rows = passage.rows.map((cells) => each('td', cells.map(spanHtml)))
      return `<table>${each('tr', [each('th', passage.head.map(escaped)), ...rows])}</table>`
    }
    case 'code':
      return `<pre>${passage.lines.map(({ text, mark }) => `<span${mark ? ` class="${mark}"` : ''}>${escaped(text)}</span>`).join('\n')}</pre>`
    case 'fold':
      return `<details><summary>${escaped(passage.title)}</summary>\n${passage.passages.map(passageHtml).join('\n')}\n</details>`
  }
}

/** One page with no script, which loads nothing. */
export function renderHtml(passages: readonly Passage[]): string {
  const title =
    passages
      .find((passage) => passage.kind === 'heading')
      ?.line.map(spanText)
      .join('') ?? ''
  return [
    '<!doctype html>',
    '<html lang="en">',
    '<head>',
    '<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<title>${escaped(title)}</title>`,
    `<style>${STYLE}</style>`,
    '</head>',
    '<body>',
    ...passages.map(passageHtml),
    '</body>',
    '</html>\n',
  ].join('\n')
}
