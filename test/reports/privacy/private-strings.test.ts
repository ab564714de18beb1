import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { unzipSync } from 'fflate'
import { expect, it } from 'vitest'
import { Redactor } from '../../../reports/redaction'
import { temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixtureText } from '../../helpers/fixtures'
import { engineOn, NOTHING } from '../../helpers/engine'

const FORMATS = ['markdown', 'html', 'json', 'sarif']
const ALPHABETS = [
  'jqxzQZ',
  'ñøßéÇü',
  'джщыЖЯ',
  'λξψΩΔ',
  'אבגשת',
  'ضظغق',
  '秘密研究鈴木',
  'ひみつカギ',
  '비밀연구',
  'कखगघ',
  '𐐀𐐁𐐨𐐩',
]

/** Letters that no fixture and no sentence has by chance. They are what is searched for. */
const letters = fc
  .constantFrom(...ALPHABETS)
  .chain((alphabet) => fc.string({ unit: fc.constantFrom(...Array.from(alphabet)), minLength: 6, maxLength: 8 }))
/** A folder's name round such letters. */
const folder = fc
  .tuple(
    letters,
    fc.constantFrom('#', '2026#', 'lr=#', '#.v2', '.#', 'My #', '#+x', '#@corp', '#(1)', '#,b', "o'#", '#😀'),
  )
  .map(([secret, shape]) => ({ secret, name: shape.replace('#', secret) }))
/** What people and programs write round a path. */
const MENTIONS = [
  'see #/k.cu:12',
  'nvcc -I#/include k.cu',
  'nvcc -I# k.cu',
  'path:#/k.cu',
  'file://#/k.cu',
  'PYTHONPATH=/opt/lib:#/src',
  '"#/data.bin"',
  '(#/k.cu)',
  '--out=#',
  '見て#/k.cu',
]
const ROOTS = ['/srv/#', '/home/#/src', '~/#', '../#', 'C:\\Users\\#', '\\\\share\\#']

/** As many whole letters as fit into the room that a name has in a cubin. */
function fitted(secret, size) {
  const bytes = Buffer.alloc(size, 'q')
  new TextEncoder().encodeInto(secret, bytes)
  return bytes.toString()
}

/** A file's text in each way that it could spell a string: as it is, escaped, and as PTX's lists of bytes. */
function spellingsOf(contents) {
  const text = Buffer.from(contents).toString()
  const lists = text.match(/\{[\d, ]+\}/g) ?? []
  return [
    text,
    text.replace(/(?:%[\dA-F]{2})+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
    text.replace(/&#x(\w+);|\\u([\da-f]{4})/g, (_, html, json) => String.fromCodePoint(parseInt(html ?? json, 16))),
    ...lists.map((list) => Buffer.from(list.slice(1, -1).split(',').map(Number)).toString()),
  ].join('\n')
}

/** By name, every file that can be shared of what is open. The case is saved at `path`. */
async function sharedFiles(opened, path, include, hasDump) {
  const files = {}
  for (const format of FORMATS) files[format] = await opened.exported(format, include)
  await opened.saveCase(path, include)
  const reproducer = hasDump ? (await opened.engine.reproducer(include)).files : []
  return { ...files, ...unzipSync(readFileSync(path)), ...Object.fromEntries(reproducer.map((f) => [f.name, f.bytes])) }
}

const foundIn = (files, secrets) =>
  Object.entries(files).flatMap(([name, contents]) => {
    const text = spellingsOf(contents).toLowerCase()
    return secrets.filter((secret) => text.includes(secret.toLowerCase())).map((secret) => `${name}: ${secret}`)
  })

/** Shares the inputs, then the case alone, and then saves over the case: the last two without asking to hide anything. */
async function expectNoLeak(inputs, note, hiding, secrets, hasDump) {
  const [data, path] = [temporaryFolder(), join(temporaryFolder(), 'bug.faultline')]
  const opened = await engineOn(inputs, { data })
  await opened.add({ kind: 'summary' }, note)
  const unredacted = await sharedFiles(opened, `${path}.whole`, { ...NOTHING, names: true }, hasDump)
  const planted = { ...unredacted, ...Object.fromEntries(inputs.map((input) => [input, readFileSync(input)])) }
  for (const secret of secrets) expect(foundIn(planted, [secret]), `${secret} is planted`).not.toEqual([])
  expect(foundIn(await sharedFiles(opened, path, { ...NOTHING, ...hiding }, hasDump), secrets)).toEqual([])

  const reopened = await engineOn([path], { data })
  expect(reopened.report.faults[0]).toMatchObject({ offset: opened.report.faults[0].offset })
  await reopened.add({ kind: 'title' }, note)
  expect(foundIn(await sharedFiles(reopened, path, NOTHING, hasDump), secrets)).toEqual([])

  await (await engineOn(inputs, { data })).saveCase(path)
  expect(foundIn(unzipSync(readFileSync(path)), secrets)).toEqual([])
}

const mention = fc
  .tuple(folder, fc.constantFrom(...MENTIONS), fc.constantFrom(...ROOTS))
  // Where a path ends in a folder with a space, and no quote follows, nothing tells its end from the rest of the sentence.
  .filter(([{ name }, text, root]) => !name.includes(' ') || text.includes('#/') || root.includes('#/'))
  .map(([{ secret, name }, text, root]) => ({ secret, text: text.replace('#', root.replace('#', name)) }))
const areApart = (secrets) =>
  new Set(secrets.map((each) => [...each].slice(0, 2).join().toLowerCase())).size === secrets.length

it('leaves no folder in a sentence, whatever its alphabet and whatever stands round it', () => {
  fc.assert(
    fc.property(mention, ({ secret, text }) => {
      expect(new Redactor(NOTHING, { home: '', user: '', host: '' }, {}).text(text)).not.toContain(secret)
    }),
    { seed: 22, numRuns: 3000 },
  )
})

it('shares no private string of a dump, its cubin, its path or its notes, also after saving again', async () => {
  const dumps = [
    { bytes: await fixtureBytes('dumps/assert.nvcudmp.xz'), name: 'check_labels' },
    { bytes: await fixtureBytes('dumps/nested.nvcudmp.xz'), name: 'read_cell' },
    { bytes: await fixtureBytes('dumps/nested-debug.nvcudmp.xz'), name: 'read_cell' },
  ]
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(0, 1, 2),
      fc.tuple(folder, mention, letters, letters, letters, letters),
      async (which, [place, said, first, second, built, called]) => {
        const { bytes, name } = dumps[which]
        const [buildFolder, functionName] = [fitted(built, 'rc/crashes'.length), fitted(called, name.length)]
        const secrets = [place.secret, said.secret, first, second, buildFolder, functionName]
        fc.pre(areApart(secrets))
        const inBytes = (text) => Buffer.from(text).toString('latin1')
        const changed = bytes
          .toString('latin1')
          .replaceAll('/src/crashes', inBytes(`/7${buildFolder}`))
          .replaceAll(name, inBytes(functionName))
        const parent = join(temporaryFolder(), place.name)
        mkdirSync(parent)
        const dump = join(parent, `${first}.nvcudmp`)
        writeFileSync(dump, changed, 'latin1')
        const note = `${said.text} \nIn ${dump}, ${functionName} of ${first} and x${second}y`
        await expectNoLeak([dump], note, { hidesKernels: true, hiddenWords: [`${first}, ${second}`] }, secrets, true)
      },
    ),
    { seed: 22, numRuns: 8, endOnFailure: true },
  )
})

it('shares no private string of a log, also after saving again', async () => {
  const report = fixtureText('dumps/gather.sanitizer.txt')
  await fc.assert(
    fc.asyncProperty(fc.tuple(folder, folder, folder, letters, letters, letters, letters), async (planted) => {
      const [program, script, source, key, setting, host, word] = planted
      const secrets = [program.secret, script.secret, source.secret, key, setting, host, word]
      fc.pre(areApart(secrets))
      const log = join(temporaryFolder(), 'job.log')
      const lines = [
        `TOKEN=${setting}`,
        `(cuda-gdb) run --token ${setting}`,
        `Starting program: ./train --token ${setting}`,
        report
          .replace(/Host Frame: main/, `Host Frame:/data/${program.name}/bin/${word}.so main`)
          .replaceAll('faults.cu', `/work/${source.name}/faults.cu`),
        `Dec 25 08:58:54 ${host}-7 kernel: NVRM: Xid (PCI:0000:19:00): 43, pid=99, name=python, Ch 00000008`,
        'Traceback (most recent call last):',
        `  File "/nfs/${script.name}/train.py", line 23, in <module>`,
        `    model = load(api_key="${key}")`,
        `RuntimeError: CUDA error: an illegal memory access was encountered on ${host}-7`,
      ]
      writeFileSync(log, lines.join('\n'))
      await expectNoLeak([log], `It is about ${word}`, { hiddenWords: [word] }, secrets, false)
    }),
    { seed: 22, numRuns: 15, endOnFailure: true },
  )
})
