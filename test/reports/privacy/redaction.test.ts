import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { Part, SHT_LOUSER } from '../../../parsers/cuda-core/parts'
import { Redactor } from '../../../reports/redaction'
import { faultline, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { allTextOf, engineOn, entriesOf, EVERYTHING, NOTHING, POLICY } from '../../helpers/engine'

const MAX = { home: '/nfs/people/max', user: 'max', host: 'desk9.lab' }
const redacted = (value, include = NOTHING) => new Redactor(include, MAX, value).data(value)

describe('names', () => {
  it.each([
    ['input', '/scratch/jsmith/aurora/crash.nvcudmp', 'crash.nvcudmp'],
    ['input', 'dumps/rank3/crash.nvcudmp', 'rank3/crash.nvcudmp'],
    ['input', '/nfs/people/max/core_1766650000_rack17.lab_99.nvcudmp', 'core_1766650000_HOST_99.nvcudmp'],
    ['input', 'gpu-h200-node-17-4242.nvcudmp', 'gpu-HOST-4242.nvcudmp'],
    ['file', 'C:\\Users\\Jane Doe\\k.cu', 'k.cu'],
    ['message', 'see /mnt/home2/jdoe/x/k.cu:12 as max@desk9', 'see k.cu:12 as USER@HOST'],
    ['message', 'max(n, 1) / 2 at https://example.org/a/b', 'max(n, 1) / 2 at https://example.org/a/b'],
    ['message', 'POST /api/v1/completions, /v1/models.', 'POST /api/v1/completions, /v1/models.'],
    ['message', 'in /api/jdoe/k.cu and /v1/Jane/runs', 'in k.cu and PATH'],
    ['functionName', 'max::max_pool', 'max::max_pool'],
  ])('go from paths and hosts alone: %s %s', (field, text, expected) => {
    expect(redacted({ [field]: text })).toEqual({ [field]: expected })
  })

  it('go however long they are', () => {
    const long = 'a1'.repeat(20_000)
    const subject = {
      file: `${'src/'.repeat(10_000)}k.cu`,
      message: `host=node-${long}`,
      kernel: long,
      mangled: `_Z${long.length}${long}v`,
    }
    expect(redacted(subject, { ...NOTHING, hidesKernels: true })).toEqual({
      file: 'k.cu',
      message: 'host=HOST',
      kernel: 'KERNEL1',
      mangled: 'KERNEL1',
    })
  })

  it('of kernels and chosen words are hidden in every export, and a case still opens at its fault', async () => {
    const opened = await engineOn(POLICY)
    await opened.add({ kind: 'summary' }, 'Project Aurora: stream_tiles fails')
    const include = { ...NOTHING, hidesKernels: true, hiddenWords: ['aurora'] }
    const path = join(temporaryFolder(), 'bug.faultline')
    await opened.saveCase(path, include)
    expect(await opened.exported('html')).toMatch(/Aurora: stream_tiles/)
    for (const format of ['markdown', 'html', 'json', 'sarif'])
      expect(await opened.exported(format, include), format).not.toMatch(/aurora|stream_tiles/i)
    expect(allTextOf(path)).not.toMatch(/aurora|stream_tiles/i)
    expect((await engineOn([path])).report.faults[0].offset).toBe(opened.report.faults[0].offset)
  })
})

describe("the host's functions", () => {
  const HIDING = { ...NOTHING, hidesKernels: true }
  const frame = (name, file = 'train.py') => ({ function: name, file, line: file && 7, isOwn: true })

  it('are hidden with the kernels, and sentences keep their plain words', () => {
    const hostFrames = [frame('sparseRouter'), frame('backward'), frame('route', null), frame('<module>')]
    const subject = { kernel: 'gemm', hostFrames, message: 'in the backward pass of route, from sparseRouter' }
    expect(redacted(subject)).toEqual(subject)
    const hidden = redacted(subject, HIDING)
    expect(hidden.hostFrames.map((each) => each.function)).toEqual(['KERNEL3', 'KERNEL4', 'KERNEL2', '<module>'])
    expect(hidden.message).toBe('in the backward pass of KERNEL2, from KERNEL3')
  })

  it("are hidden in a log's stacks, in every export and in a case", async () => {
    const log = join(temporaryFolder(), 'job.log')
    const lines = [
      'Traceback (most recent call last):',
      '  File "/job/train.py", line 30, in router',
      '  File "/job/train.py", line 12, in sparseMixer',
      'RuntimeError: CUDA error: an illegal memory access was encountered',
    ]
    writeFileSync(log, `${lines.join('\n')}\n`)
    const opened = await engineOn([log])
    expect(await opened.exported('json')).toMatch(/sparseMixer[^]*router/)
    const path = join(temporaryFolder(), 'bug.faultline')
    await opened.saveCase(path, HIDING)
    expect(allTextOf(path)).not.toMatch(/router|sparseMixer/)
    for (const format of ['markdown', 'html', 'json', 'sarif'])
      expect(await opened.exported(format, HIDING), format).not.toMatch(/router|sparseMixer/)
  })
})

describe('the last check', () => {
  it('refuses a file with a private string that got past redaction, and not one whose format spells it', () => {
    const redactor = new Redactor({ ...NOTHING, hiddenWords: ['aurora', 'message'] }, MAX, {})
    const data = redactor.data({ message: 'Aurora in a message' })
    expect(redactor.written('a.json', data, JSON.stringify)).toBe('{"message":"HIDDEN in a HIDDEN"}')
    expect(() => redactor.written('a.json', { message: 'Aurora' }, JSON.stringify)).toThrow(
      'a.json would hold a hidden',
    )
    expect(() => redactor.check('k.cubin', Buffer.from('\0/nfs/people/max/k.cu\0'))).toThrow('would hold a folder')
  })

  it('writes no case whose memory has a hidden word', async () => {
    const [dump, path] = ['dump', 'bug.faultline'].map((name) => join(temporaryFolder(), name))
    const bytes = await fixtureBytes('dumps/gather.nvcudmp.xz')
    const table = Number(bytes.readBigUInt64LE(40))
    const headers = Array.from({ length: bytes.readUInt16LE(60) }, (_, nth) => table + 64 * nth)
    for (const at of headers.filter((each) => bytes.readUInt32LE(each + 4) === SHT_LOUSER + Part.localMemory))
      bytes.write('aurora', Number(bytes.readBigUInt64LE(at + 24)))
    writeFileSync(dump, bytes)
    const opened = await engineOn([dump])
    await expect(opened.saveCase(path, { ...EVERYTHING, hiddenWords: ['aurora'] })).rejects.toThrow('"aurora"')
    expect(existsSync(path)).toBe(false)
  })
})

describe('a hidden case', () => {
  it('is not saved over on a machine that does not know its words, unless they are given', async () => {
    const path = join(temporaryFolder(), 'bug.faultline')
    const include = { ...NOTHING, hiddenWords: ['policy'] }
    await (await engineOn(POLICY)).saveCase(path, include)
    const elsewhere = await engineOn(POLICY)
    await expect(elsewhere.saveCase(path)).rejects.toThrow('hides words that this machine has no record of')
    await elsewhere.saveCase(path, include)
    await (await engineOn([path])).saveCase(path)
    expect(JSON.parse(Buffer.from(entriesOf(path)['faultline.json'])).hiding).toMatchObject({ words: 1 })
  })
})

describe('redaction', () => {
  it('leaves out a struct passed by value, in a case too', async () => {
    const opened = await engineOn(['patterns/struct.nvcudmp.xz', 'patterns/patterns.sm_90.sass'].map(fixturePath))
    const struct = opened.report.faults[0].arguments.find(({ size }) => size > 8)
    expect(await opened.exported('json', EVERYTHING)).toContain(struct.value)
    expect(await opened.exported('json')).not.toContain(struct.value)
    const bytes = Buffer.from(struct.value.slice(2).padStart(struct.size * 2, '0'), 'hex')
      .reverse()
      .toString('latin1')
    for (const include of [NOTHING, EVERYTHING]) {
      const path = join(temporaryFolder(), 'bug.faultline')
      await opened.saveCase(path, include)
      expect(allTextOf(path).includes(bytes)).toBe(include.memory)
    }
  })

  it('takes no line of a local file that a dump names, unless asked; and then says which file', async () => {
    const folder = temporaryFolder()
    const [dump, source] = [join(folder, 'dump'), join(folder, 'crashes', 'policy.cu')]
    writeFileSync(dump, await fixtureBytes('dumps/policy.nvcudmp.xz'))
    mkdirSync(join(folder, 'crashes'))
    // It names the kernel, or it would be refused as another file.
    writeFileSync(source, 'private line of stream_tiles\n'.repeat(40))
    const opened = await engineOn([dump, POLICY[1]])
    expect(opened.report.faults[0].frames[0].text).toContain('private line')
    const path = join(folder, 'bug.faultline')
    await opened.saveCase(path)
    const texts = [
      allTextOf(path),
      ...(await Promise.all(['markdown', 'html', 'json', 'sarif'].map((format) => opened.exported(format)))),
    ]
    for (const text of texts) expect(text).not.toMatch(/private line|lines may have moved/)
    expect(await (await engineOn([path])).exported('markdown', EVERYTHING)).not.toContain('private line')

    const { stdout, stderr } = await faultline([
      'inspect',
      dump,
      POLICY[1],
      '--format',
      'markdown',
      '--include',
      'source',
    ])
    expect(stdout).toContain('private line')
    expect(stderr).toContain(`Lines of ${source}`)
    expect((await faultline(['inspect', dump, POLICY[1], '--redact'])).stdout).toMatch(
      /^(?![^]*private line)Illegal instruction/,
    )
  })
})
