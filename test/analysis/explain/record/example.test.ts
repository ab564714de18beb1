import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { open } from '../../../../src-main/library'
import { allTextOf } from '../../../helpers/engine'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../../helpers/fixtures'
import { itWith, programPath } from '../../../helpers/programs'
import { explain } from './helpers'

// These records and the dump are real. Those among the fixtures have lost only the unused parts of their sections.

const [DUMP, RECORD] = ['train.nvcudmp.xz', 'train.flrec.xz'].map((name) => join(ROOT, 'examples/overrun', name))
const LAUNCHED = /^Failed assert in embed, launched from train\.py:28/

describe('a record beside its dump', () => {
  it('is found by inspect, and gives the answer that the README opens with', async () => {
    const { status, stdout } = await faultline(['inspect', DUMP])
    expect(status).toBe(0)
    expect(stdout).toMatch(LAUNCHED)
    const opening = readFileSync(join(ROOT, 'README.md'), 'utf8').split('```')[1]
    for (const line of opening.split('\n')) expect(stdout).toContain(line)
  })

  it('is taken by the library', async () => {
    const inputs = await open([DUMP, RECORD])
    const { verdict } = await inputs.inspect()
    await inputs.close()
    expect(verdict.headline).toMatch(LAUNCHED)
  })

  it('is joined to it by triage, and is no crash of its own', async () => {
    const { groups } = await faultlineJson(['triage', join(ROOT, 'examples/overrun')])
    expect(groups).toMatchObject([{ headline: expect.stringMatching(LAUNCHED), members: [{ cause: { argument: 0 } }] }])
  })

  it('that was lost is joined by triage to the printed assert', async () => {
    const folder = temporaryFolder()
    copyFileSync(RECORD, join(folder, 'gpu-vm-819.flrec.xz'))
    copyFileSync(fixturePath('records/overrun.stderr.txt'), join(folder, 'stderr.txt'))
    const { groups } = await faultlineJson(['triage', folder])
    expect(groups).toMatchObject([{ members: [{ cause: { kind: 'overrun' } }] }])
  })

  itWith('tar')('is joined by triage in an archive too, as is one whose dump was lost', async () => {
    const folder = temporaryFolder()
    for (const run of ['whole', 'lost']) mkdirSync(join(folder, run))
    copyFileSync(DUMP, join(folder, 'whole/a.nvcudmp.xz'))
    copyFileSync(RECORD, join(folder, 'whole/a.flrec.xz'))
    copyFileSync(RECORD, join(folder, 'lost/gpu-vm-819.flrec.xz'))
    copyFileSync(fixturePath('records/overrun.stderr.txt'), join(folder, 'lost/stderr.txt'))
    execFileSync(programPath('tar'), ['-cf', 'runs.tar', 'whole', 'lost'], { cwd: folder })
    const { groups } = await faultlineJson(['triage', join(folder, 'runs.tar')])
    const kinds = groups.flatMap(({ members }) => members.map(({ cause }) => cause?.kind))
    expect(kinds).toEqual(['overrun', 'overrun'])
  })

  it('that is damaged leaves the answer of the dump', async () => {
    const folder = temporaryFolder()
    copyFileSync(DUMP, join(folder, 'a.nvcudmp.xz'))
    writeFileSync(join(folder, 'a.flrec'), 'FLRECORD')
    const { faults, warnings } = await faultlineJson(['inspect', join(folder, 'a.nvcudmp.xz')])
    expect(faults[0]).toMatchObject({ launchedFrom: null, cause: { bound: '1000' } })
    expect(warnings).toEqual([expect.stringMatching(/a\.flrec: a record that is passed over: cut off/)])
  })
})

describe('what is shared', () => {
  const PRIVATE = /\/src\/overrun|site-packages|torch\.randint|BLOCK=1024|FLRECORD/

  it.each(['md', 'html', 'sarif', 'faultline'])(
    'as %s has the lines, but no folders, source or record',
    async (extension) => {
      const path = join(temporaryFolder(), `shared.${extension}`)
      await faultline(['inspect', DUMP, '-o', path])
      const text = extension === 'faultline' ? allTextOf(path) : readFileSync(path, 'utf8')
      expect(text).toContain('train.py:24')
      expect(text).not.toMatch(PRIVATE)
    },
  )

  it('as a case opens with the same answer', async () => {
    const path = join(temporaryFolder(), 'shared.faultline')
    await faultline(['inspect', DUMP, '-o', path])
    const [saved, fresh] = [await faultlineJson(['inspect', path]), await faultlineJson(['inspect', DUMP])]
    expect(saved.verdict.headline).toBe(fresh.verdict.headline)
    expect(saved.faults[0].buffers.map(({ tensor }) => tensor)).toEqual([
      'int64[640]',
      'float32[1000, 32]',
      'float32[640, 32]',
    ])
  })
})

it('a real hang with no kernel has its wait, though its program is not at hand', async () => {
  const { said, unknown } = await explain(await fixtureBytes('records/stream-wait.flrec.xz'), [])
  expect(said).toMatch(/to be at least 4\. \[derived\]\nThe last value that a stream writes there is 3/)
  expect(unknown).toContain('the lines in hang_stream_wait')
})
