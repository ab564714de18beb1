import fc from 'fast-check'
import { marked } from 'monaco-editor/base/common/marked/marked'
import { expect, it } from 'vitest'
import { plain } from '../../src-renderer/editor/markdown'

const PIECES = [
  '**b**',
  '_i_',
  '`c`',
  '[l](t)',
  '![i](t)',
  '<b>',
  'https://a.example',
  'www.a.example',
  'a@b.example',
  '\n\n# ',
  '- ',
  '1. ',
  '\\',
  '~~',
  '|',
  '&amp;',
  ' ',
  'x',
]

it("gives Monaco's Markdown reader nothing but text, whatever an input holds", () => {
  const kinds = (markdown) =>
    marked.lexer(markdown).flatMap(({ type, tokens = [] }) => [type, ...tokens.map((token) => token.type)])
  expect(kinds('[l](t)')).toContain('link')
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...PIECES)), (pieces) => {
      expect(
        kinds(plain(pieces.join(''))).filter((kind) => !['paragraph', 'text', 'escape', 'space'].includes(kind)),
      ).toEqual([])
    }),
    { seed: 1 },
  )
})
