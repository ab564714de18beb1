import { type Block, type Line, type Span, spanText } from '../document/blocks'
import { plainText } from '../plain-text'
import { STYLE } from './style'

/** Should any markup get through, it can neither run nor fetch anything. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

const escaped = (text: string): string => plainText(text).replace(/[&<>"]/g, (character) => ENTITIES[character]!)

function spanHtml(span: Span): string {
  const text = escaped(spanText(span))
  if (typeof span === 'string') return text
  return 'code' in span
    ? `<code>${text}</code>`
    : 'strong' in span
      ? `<strong>${text}</strong>`
      : `<span class="tag">${text}</span>`
}

const lineHtml = (line: Line): string => line.map(spanHtml).join('')
const each = (tag: string, contents: string[]): string => contents.map((html) => `<${tag}>${html}</${tag}>`).join('')

function blockHtml(block: Block): string {
  switch (block.kind) {
    case 'heading':
      return each(`h${block.level}`, [lineHtml(block.line)])
    case 'paragraph':
      return each('p', [lineHtml(block.line)])
    case 'quote': {
      const text = block.text.trim().split(/\r?\n/).map(escaped).join('\n')
      return `<blockquote>${each('p', [lineHtml(block.lead), text].filter(Boolean))}</blockquote>`
    }
    case 'list':
      return `<ul>${each('li', block.items.map(lineHtml))}</ul>`
    case 'table': {
      const rows = block.rows.map((cells) => each('td', cells.map(lineHtml)))
      return `<table>${each('tr', [each('th', block.head.map(escaped)), ...rows])}</table>`
    }
    case 'code':
      return `<pre>${block.lines.map(({ text, mark }) => `<span${mark ? ` class="${mark}"` : ''}>${escaped(text)}</span>`).join('\n')}</pre>`
    case 'fold':
      return `<details><summary>${escaped(block.title)}</summary>\n${block.blocks.map(blockHtml).join('\n')}\n</details>`
  }
}

/** One page with no script, which loads nothing. */
export function renderHtml(blocks: readonly Block[]): string {
  const title =
    blocks
      .find((block) => block.kind === 'heading')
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
    ...blocks.map(blockHtml),
    '</body>',
    '</html>\n',
  ].join('\n')
}
