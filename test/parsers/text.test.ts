import { readdirSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { render } from '../../reports/render'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { memorySource } from '../../parsers/bytes/byte-source'
import { fixturePath, fixtureText } from '../helpers/fixtures'
import { inspectText } from '../helpers/inspect-text'
import { hostileText } from '../helpers/hostile-lines'

const samples = ['pastes', 'mudmp'].flatMap((folder) =>
  readdirSync(fixturePath(folder)).map((name) => `${folder}/${name}`),
)
const eachLine = (change) => (text) => text.split(/\r?\n/).map(change).join('\n')
const prefixed = (prefix) => eachLine((line) => prefix + line)
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

const DISGUISES = {
  CRLF: (text) => text.replace(/\r?\n/g, '\r\n'),
  'carriage returns alone': (text) => text.replace(/\r?\n/g, '\r'),
  'a byte order mark': (text) => `\ufeff${text}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'quote marks': prefixed('> > '),
  'CI timestamps': prefixed('2026-03-04T10:15:42.1234567Z '),
  'a rank': prefixed('[rank3]: '),
  'a coloured vLLM worker': prefixed('\x1b[1;36m(Worker_TP0 pid=77)\x1b[0;0m ERROR 03-04 10:15:42 [core.py:9] '),
  'a Ray worker': prefixed('(RayWorkerWrapper pid=9, ip=10.0.0.2) '),
  mpirun: prefixed('[1,7]<stderr>:'),
  srun: prefixed(' 12: '),
  Compose: prefixed('server-1  | '),
  "pytest's margin": prefixed('E       '),
  'line numbers': eachLine((line, index) => `${String(index + 1).padStart(6)}\t${line}`),
  'a JSON log': eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr' })),
  'no-break spaces': (text) => text.replaceAll(' ', '\u00a0'),
  'no indentation': eachLine((line) => line.trim().replace(/ +/g, ' ')),
  'double spacing': (text) => text.replace(/\n(?! +<<<| +b=)/g, '\n\n'),
  'a long quiet log around it': (text) => `${'step 7, loss 2.31\n'.repeat(100)}${text}\n${'done\n'.repeat(100)}`,
  HTML: (text) => `<p>It crashes:</p>\n<pre><code>${escaped(text)}</code></pre>`,
  'an issue page': (text) =>
    `# [Bug] CUDA error: misaligned address\n\nI keep getting \`CUDA error: misaligned address\` on my H100.\n\n\`\`\`text\n${text}\n\`\`\`\n\nThanks!`,
}

async function essence(bytes) {
  const { faults, waits, coverage, findings } = await inspectText(bytes)
  const bare = (name) => name?.replace(/\s/g, '')
  return {
    faults: faults.map(({ kind, kernel, pc, currentPc, offset, block, thread, access, frames, instruction }) => {
      const lines = frames.map(({ file, line }) => [file, line])
      return { kind, kernel: bare(kernel?.name), pc, currentPc, offset, block, thread, access, lines, instruction }
    }),
    waits: waits.map(({ pc, offset, threads, warps }) => ({ pc, offset, threads, warps })),
    instructions: coverage.instructions,
    findings: findings.map(({ rule, offsets }) => ({ rule, offsets })),
  }
}

async function expectSameUnder(disguise, names) {
  for (const name of names) {
    const original = fixtureText(name)
    expect(await essence(disguise(original)).catch(String), name).toEqual(await essence(original))
  }
}

describe('text as people pass it on', () => {
  for (const [title, disguise] of Object.entries(DISGUISES))
    it(`reads every sample the same with ${title}`, () => expectSameUnder(disguise, samples))

  const reports = samples.filter((name) => /\/(?:san|drv|xid|app|gdb-0[12])|synthetic-address/.test(name))
  it('restores lines that were run together', () =>
    expectSameUnder(
      (text) => text.replace(/\s*\n\s*/g, ' '),
      [...reports, 'pastes/sass-01-cuobjdump.txt', 'mudmp/synthetic-timeout.mudmp'],
    ))

  it('joins lines that a terminal cut at its edge', () =>
    expectSameUnder((text) => text.replace(/.{80}(?=.)/g, '$&\n'), reports))

  it('joins lines that a mail program broke at a space', () =>
    expectSameUnder(
      eachLine((line) => line.replace(/(?=.{73})(.{20,72}) /g, '$1\n')),
      reports,
    ))

  it('joins lines that were cut before a logger put a time on each piece', () =>
    expectSameUnder((text) => DISGUISES['CI timestamps'](text.replace(/.{80}(?=.)/g, '$&\n')), reports))

  it('gives a number whole or not at all, wherever a line was cut', async () => {
    const numbersOf = ({ faults }) =>
      faults.flatMap(({ pc, currentPc, offset, access, thread, block, lines }) =>
        [pc, currentPc, offset, access?.address, access?.size, thread, block, ...lines.map(([, line]) => line)].flatMap(
          (each) => (each === null || each === undefined ? [] : String(each)),
        ),
      )
    for (const name of reports) {
      // Where one thread's assert is lost, the next thread's would stand in for it.
      const original = fixtureText(name).replace(/(?<= failed\.\n)[^]*/, '')
      const written = original.match(/0x[\da-f]+\b/g)?.map((number) => `0x${BigInt(number).toString(16)}`) ?? []
      const whole = [...numbersOf(await essence(original)), ...written]
      // A longer line elsewhere hides the edge.
      for (const { index } of original.matchAll(/(?<=^.{56,}[\da-f_])[\da-f_]/gm)) {
        const cut = `${original.slice(0, index)}\n${original.slice(index)}\n${'- '.repeat(400)}`
        const found = await essence(cut).then(numbersOf, () => [])
        expect(whole, `${name} at ${index}`).toEqual(expect.arrayContaining(found))
      }
    }
  })

  it('keeps apart the reports of ranks that write at once', async () => {
    const [first, second] = ['san-04-kernel-plus-offset.txt', 'san-05-access-to.txt'].map((name) =>
      fixtureText(`pastes/${name}`).split('\n'),
    )
    const { faults } = await inspectText(first.map((line, at) => `0: ${line}\n1: ${second[at]}`).join('\n'))
    expect(faults.map(({ offset, thread }) => [offset, thread])).toEqual([
      ['0x7c0', [88, 0, 0]],
      ['0x1e30', [1, 0, 0]],
    ])
  })

  it('finds a report after a megabyte of progress bar, and counts lines as an editor does', async () => {
    const { faults } = await inspectText(`start\n${' 12%|###   | 3/25\r'.repeat(60_000)}CUDA error: misaligned address`)
    expect(faults[0].claims[0].evidence).toEqual([{ kind: 'line', input: 'pasted', line: 2 }])
  })

  it('reads a long listing whose lines end in carriage returns', () => {
    const listing = fixtureText('code/faults.sm_90.sass').repeat(3)
    const [clean, saved] = [listing, listing.replaceAll('\n', '\r')].map(
      (text) => readInput('listing', memorySource(Buffer.from(text))).listing,
    )
    expect(saved.map(({ instructions }) => instructions)).toEqual(clean.map(({ instructions }) => instructions))
  })

  it('keeps a bounded number of sites, and counts the rest', () => {
    const reportAt = (_, index) => `========= Illegal instruction\n=========     at k+0x${index.toString(16)}0\n`
    const { log } = readInput('log', memorySource(Buffer.from(Array.from({ length: 1000 }, reportAt).join(''))))
    expect([log.events.length, log.omitted]).toEqual([256, 744])
  })

  it('answers or refuses any hostile text, and prints none of its control characters', () =>
    fc.assert(
      fc.asyncProperty(hostileText, async (text) => {
        const report = await inspectText(text).catch((error) => {
          if (error.name !== 'InputError') throw error
        })
        if (report) expect(render(report, 'text').replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
      }),
      { seed: 5, numRuns: 300 },
    ))
})
