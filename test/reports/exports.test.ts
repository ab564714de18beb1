import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import Ajv from 'ajv'
import fc from 'fast-check'
import MarkdownIt from 'markdown-it'
import { describe, expect, it } from 'vitest'
import { shellWord } from '../../reports/document/commands'
import { noteQuote } from '../../reports/document/note-text'
import { LONGEST_MARKDOWN, renderMarkdown } from '../../reports/formats/markdown'
import { publishedSchemas } from '../../reports/schema/published'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../helpers/cli'
import { fixturePath, fixtureText } from '../helpers/fixtures'
import { engineOn, entriesOf, EVERYTHING, NOTHING, POLICY } from '../helpers/engine'

const require = createRequire(import.meta.url)
const markdown = new MarkdownIt({ html: true, linkify: true })

function validator(schema, ajv = new Ajv()) {
  const validate = ajv.compile(schema)
  return (value) => (validate(value) ? [] : validate.errors)
}
const published = (name) => validator(JSON.parse(readFileSync(join(ROOT, `docs/schemas/${name}.schema.json`), 'utf8')))
const reportErrors = published('report')
const sarifErrors = validator(
  require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json'),
  new Ajv({ schemaId: 'auto', format: 'full' }).addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json')),
)

describe('schemas', () => {
  it('are published as they are in the code; scripts/write-schemas.ts renews them', () => {
    for (const [name, text] of publishedSchemas())
      expect(readFileSync(join(ROOT, 'docs/schemas', name), 'utf8')).toBe(text)
  })

  it('hold for dumps, hangs, host cores, logs and listings, which all export', async () => {
    const inputs = [
      POLICY,
      ...['gather', 'hang', 'assert', 'cluster'].map((name) =>
        [`dumps/${name}.nvcudmp.xz`, 'code/faults.sm_90.sass'].map(fixturePath),
      ),
      ...['mudmp/synthetic-address.mudmp', 'mudmp/synthetic-timeout.mudmp', 'host/divide.core.xz'].map((name) => [
        fixturePath(name),
      ]),
      ...readdirSync(fixturePath('pastes')).map((name) => [fixturePath(`pastes/${name}`)]),
    ]
    for (const paths of inputs) {
      const { exported, report } = await engineOn(paths)
      expect(reportErrors(JSON.parse(JSON.stringify(report))), paths[0]).toEqual([])
      expect(reportErrors(JSON.parse(await exported('json'))), paths[0]).toEqual([])
      expect(sarifErrors(JSON.parse(await exported('sarif'))), paths[0]).toEqual([])
      expect(await exported('markdown'), paths[0]).not.toMatch(/\bundefined\b(?!-)|\[object|\bNaN\b/)
    }
  })

  it('hold for an audit, a diff and a case', async () => {
    const audit = ['audit', POLICY[1], '--format']
    expect(reportErrors(JSON.parse((await faultline([...audit, 'json'])).stdout))).toEqual([])
    const { status, stdout } = await faultline([...audit, 'sarif'])
    const sarif = JSON.parse(stdout)
    expect([status, sarifErrors(sarif)]).toEqual([1, []])
    expect(sarif.runs[0].results.map(({ ruleId }) => ruleId)).toEqual(['undefined-register', 'cache-policy'])
    expect(sarif.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri).toBe(
      'test/fixtures/code/policy.sm_90.sass',
    )
    expect(published('diff')(await faultlineJson(['diff', POLICY[1], '--good', '<false>', '--bad', '<true>']))).toEqual(
      [],
    )
    const manifest = entriesOf(fixturePath('cases/version-1.faultline'))['faultline.json']
    expect(published('case')(JSON.parse(Buffer.from(manifest).toString()))).toEqual([])
  })

  it('allow added fields, and refuse wrong ones', async () => {
    const { report } = await engineOn(POLICY)
    expect(reportErrors({ ...report, later: 1, faults: [{ ...report.faults[0], later: 1 }] })).toEqual([])
    expect(reportErrors({ ...report, faults: [{ ...report.faults[0], offset: 400 }] })).not.toEqual([])
    expect(sarifErrors({ version: '2.1.0', runs: [{ tool: {} }] })).not.toEqual([])
  })
})

describe('text from inputs and notes', () => {
  const AWKWARD = '<b>bold</b> ``` `tick` a|b @someone #12 [x](https://example.org) **y** \x1b[31mred \u202e'
  const ACTIVE = /@|#\d|:\/\//

  /** What a Markdown reader makes of it: the kinds of element, and the text outside code. */
  function parsed(text) {
    const tokens = markdown.parse(text, {}).flatMap((token) => [token, ...(token.children ?? [])])
    const contents = (type) => tokens.filter((token) => token.type === type).map(({ content }) => content)
    return {
      types: tokens.map(({ type }) => type),
      prose: contents('text').join(' '),
      html: [...contents('html_block'), ...contents('html_inline')],
    }
  }

  it('stays text in every format', async () => {
    const listing = join(temporaryFolder(), 'listing')
    writeFileSync(
      listing,
      fixtureText('code/policy.sm_90.sass').replaceAll('_Z12stream_tilesILb1EEvPK4int4PS0_PKjj', 'k<b>@someone|`x`'),
    )
    const opened = await engineOn([{ path: listing, name: AWKWARD }])
    const [finding] = opened.report.findings
    const lines = `${AWKWARD}\n# heading\n---\n</details>\n\n    indented\n1. item`
    await opened.add({ kind: 'title' }, AWKWARD)
    await opened.add({ kind: 'summary' }, lines)
    await opened.add({ kind: 'instruction', offset: '0x190' }, lines)
    await opened.add({ kind: 'finding', offset: '0x190', rule: finding.rule, registers: finding.registers }, lines, {
      status: 'dismissed',
    })

    const texts = {}
    for (const format of ['markdown', 'html', 'json', 'sarif']) {
      texts[format] = await opened.exported(format, { ...NOTHING, names: true })
      for (const character of ['\x1b', '\u202e']) expect(texts[format], format).not.toContain(character)
      expect(texts[format], format).toContain('@someone')
    }
    const { types, prose, html } = parsed(texts.markdown)
    expect(prose).not.toMatch(ACTIVE)
    expect(prose).toContain('<b>bold</b>')
    for (const type of ['link_open', 'image', 'hr', 'ordered_list_open', 'code_block'])
      expect(types).not.toContain(type)
    for (const tags of html) expect(tags).toMatch(/^(<details>\n<summary>[^<]*<\/summary>|<\/details>)\n$/)
    expect(texts.html).not.toMatch(/<(b|script|a|img|link)\b/)
    expect(JSON.parse(texts.json).notes.map(({ text }) => text)).toContain(lines)
    const sarif = JSON.parse(texts.sarif)
    expect(sarifErrors(sarif)).toEqual([])
    expect(sarif.runs[0].results.map(({ suppressions }) => suppressions.length)).toEqual([1, 0])
  })

  it('is code where a note sets it as code', async () => {
    const opened = await engineOn(POLICY)
    await opened.add({ kind: 'summary' }, 'Call `f<T>(x)` *twice*:\n```cuda\nk<<<1, 2>>>();\n```\n<i>done</i>')
    const tokens = markdown.parse(await opened.exported('markdown'), {}).flatMap((token) => token.children ?? token)
    const contents = (type) => tokens.filter((token) => token.type === type).map(({ content }) => content)
    expect(contents('code_inline')).toContain('f<T>(x)')
    expect(contents('fence')).toContain('k<<<1, 2>>>();\n')
    expect(contents('text').join('')).toMatch(/\*twice\*.*<i>done<\/i>/)
    expect(await opened.exported('html')).toMatch(/<code>f&.*T&.*\(x\)<\/code>[^]*<pre[^]*k&/)
  })

  it('changes neither the structure of Markdown nor its own characters', () => {
    const pieces = fc.constantFrom(
      ...'`*_[]()<>|\\~&$#@!:-+=.'.split(''),
      ' ',
      ' ',
      'a',
      '1',
      '```',
      '<b>',
      '&amp;',
      'www.',
      '\\|',
    )
    const text = fc
      .array(pieces, { minLength: 1, maxLength: 12 })
      .map((parts) => parts.join(''))
      .filter((each) => each.trim() !== '')
    const document = (a, b) =>
      renderMarkdown([
        { kind: 'heading', level: 1, line: [a] },
        { kind: 'paragraph', line: [a, { style: 'code', text: b }, a] },
        { kind: 'quote', lead: [], body: [{ line: [a] }, { line: [b] }] },
        { kind: 'list', items: [[a]] },
        { kind: 'table', head: ['h', 'h'], rows: [[a, { style: 'code', text: b }]] },
        { kind: 'code', language: 'text', lines: [{ text: b }] },
      ])
    const structure = (source) => parsed(source).types.filter((type) => type !== 'text' && type !== 'code_inline')
    const shown = (source) =>
      markdown
        .parse(source, {})
        .flatMap((token) => token.children ?? [token])
        .map(({ content }) => content)
        .join('')
        .replace(/\s/g, '')
    fc.assert(
      fc.property(text, text, (a, b) => {
        expect(structure(document(a, b))).toEqual(structure(document('a', 'b')))
        expect(parsed(document(a, b)).prose).not.toMatch(/@/)
        expect(shown(document(a, b))).toBe([a, a, b, a, a, b, a, 'hh', a, b, b].join('').replace(/\s/g, ''))
      }),
      { seed: 3, numRuns: 400 },
    )
  })

  it.skipIf(process.platform === 'win32')('is one word in a command', () => {
    const words = ["it's", '$HOME `x` $(x)', 'a b;c', '*', '~']
    expect(execFileSync('sh', ['-c', `printf '%s\\n' ${words.map(shellWord).join(' ')}`], { encoding: 'utf8' })).toBe(
      `${words.join('\n')}\n`,
    )
  })
})

describe('Markdown', () => {
  it.each([
    ['long notes', 3, 'a long line of a note\n'.repeat(3000)],
    ['many notes', 150, 'x|'.repeat(400)],
  ])('fits a GitHub issue with %s, and keeps the verdict', async (_, count, text) => {
    const opened = await engineOn(POLICY)
    for (let nth = 0; nth < count; nth++) await opened.add({ kind: 'instruction', offset: '0x190' }, text)
    const exported = await opened.exported('markdown', EVERYTHING)
    expect(exported.length).toBeLessThanOrEqual(LONGEST_MARKDOWN)
    expect(exported).toMatch(/^# Illegal instruction[^]*miscompiled[^]*Shortened to fit/)
    expect((await opened.exported('html', EVERYTHING)).length).toBeGreaterThan(LONGEST_MARKDOWN)
  })
})

it("keeps the levels of a note's nested list in Markdown", () => {
  const html = markdown.render(renderMarkdown([noteQuote(['Note'], '- outer\n    - inner')]))
  expect(html).toContain(`- outer<br>\n${'\u00a0'.repeat(4)}- inner`)
})
