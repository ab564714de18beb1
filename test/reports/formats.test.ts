import { readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { faultline, ROOT } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'

// After a change that is meant, run "npx vitest run test/reports/formats --update" and read the difference.

const library = createRequire(import.meta.url)(join(ROOT, 'out/main/library.cjs'))
const relative = (name) => `test/fixtures/${name}`
const SOURCE_ROOTS = [relative('src'), 'examples/gather', 'examples/cache-policy']
const OPTIONS = { nvdisasm: 'none', sourceRoots: SOURCE_ROOTS }
const SOURCES = SOURCE_ROOTS.flatMap((root) => ['--source-root', root])
// Names are kept, since those to leave out depend on the machine.
const INCLUDE = { names: true, memory: true, source: true }

async function opened(names) {
  const inputs = await library.open(names.map(relative), OPTIONS)
  onTestFinished(() => inputs.close())
  return inputs
}

const filesIn = (folder, pattern) =>
  readdirSync(fixturePath(folder))
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => `${folder}/${name}`)

const programOf = (core) => (core.includes('arm-') ? 'host/arm-faults.xz' : 'host/host-faults.xz')

describe('the terminal', () => {
  it.each([
    ['dumps', filesIn('dumps', /\.nvcudmp/).map((name) => [name])],
    ['patterns', filesIn('patterns', /\.nvcudmp/).map((name) => [name])],
    ['logs', [...filesIn('dumps', /\.txt$/), ...filesIn('pastes', /^(?!sass)/)].map((name) => [name])],
    ['listings', filesIn('pastes', /^sass/).map((name) => [name])],
    ['joined', filesIn('dumps', /\.txt$/).map((name) => [name, 'code/faults.sm_90.cubin', 'code/policy.sm_90.cubin'])],
    ['damaged', filesIn('damaged', /^(disk-full|killed)/).map((name) => [name])],
    ['mudmp', filesIn('mudmp', /mudmp$/).map((name) => [name])],
    ['host', filesIn('host', /^(?!abort).*\.core\.xz$/).map((name) => [name, programOf(name)])],
  ])('explains %s', async (group, sets) => {
    const texts = []
    for (const names of sets)
      texts.push(`$ inspect ${names.join(' ')}\n\n${library.renderText(await (await opened(names)).inspect())}`)
    await expect(texts.join('\n')).toMatchFileSnapshot(`expected/${group}.txt`)
  })

  // An abort stops inside libc, which is disassembled only if this machine has the same build. So no snapshot is taken.
  it('explains an abort on the host', async () => {
    const text = library.renderText(await (await opened(['host/abort.core.xz', 'host/host-faults.xz'])).inspect())
    expect(text).toMatch(/^SIGABRT on the host\n/)
    expect(text).toContain('Thread 2697 of host-faults got SIGABRT at 0x7fe4056abeec, in libc.so.6.  [recorded]')
    expect(text).toContain('Unknown: the cause, because the signal was sent, not raised by an instruction.')
  })
})

const EXTENSIONS = { json: 'json', markdown: 'md', html: 'html', sarif: 'sarif' }

describe.each([
  ['gather-light', ['dumps/gather-light.nvcudmp.xz']],
  ['policy', ['dumps/policy.nvcudmp.xz', 'code/policy.sm_90.ptx']],
  ['hang', ['dumps/hang.nvcudmp.xz']],
  ['sanitizer', ['dumps/nested.sanitizer.txt', 'code/faults.sm_90.cubin']],
  ['mudmp', ['mudmp/synthetic-timeout.mudmp']],
  ['host', ['host/divide.core.xz', 'host/host-faults.xz']],
])('the exports of %s', (title, names) => {
  it.each(Object.entries(EXTENSIONS))('as %s', async (format, extension) => {
    const inputs = await opened(names)
    const { text } = await inputs.export(await inputs.inspect(), format, INCLUDE)
    await expect(text).toMatchFileSnapshot(`expected/exports/${title}.${extension}`)
  })
})

describe.each([
  ['audit', ['code/policy.sm_90.cubin', 'pastes/sass-14-bare-fragment.md'], Object.keys(EXTENSIONS)],
  ['verify', ['miscompiles/carry-in.sm_90.cubin', 'miscompiles/carry-in.ptx'], Object.keys(EXTENSIONS)],
  ['diff', ['code/policy-repaired.sm_90.cubin', 'code/policy.sm_90.cubin'], ['json', 'markdown', 'html']],
  [
    'triage',
    ['dumps/gather.nvcudmp.xz', 'dumps/gather.stderr.txt', 'dumps/hang.nvcudmp.xz'],
    ['json', 'markdown', 'html'],
  ],
  ['size', ['code/faults.sm_90.cubin'], ['json']],
])('%s', (command, names, formats) => {
  it.each(['text', ...formats])('as %s', async (format) => {
    const options =
      command === 'size' ? SOURCES : ['--nvdisasm', 'none', ...(command !== 'triage' ? ['--include', 'names'] : [])]
    const { stdout } = await faultline([command, ...names.map(relative), '--format', format, ...options])
    await expect(stdout).toMatchFileSnapshot(`expected/commands/${command}.${EXTENSIONS[format] ?? 'txt'}`)
  })
})
