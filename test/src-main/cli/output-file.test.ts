import { execFileSync, spawnSync } from 'node:child_process'
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { prepareReportOutput } from '../../../src-main/cli/output'
import { engineOn, POLICY } from '../../helpers/engine'
import { CLI, faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { FAULTS_SOURCE, fixtureBytes, fixturePath } from '../../helpers/fixtures'

const DUMP = fixturePath('dumps/gather-light.nvcudmp.xz')
const OTHER_DUMP = fixturePath('dumps/trap.nvcudmp.xz')
const CUBIN = fixturePath('code/policy.sm_90.cubin')
const LOG = fixturePath('dumps/gather.sanitizer.txt')
const PLAIN_DUMP = await fixtureBytes('dumps/trap.nvcudmp.xz')
const stored = (name) => readFileSync(fixturePath(name))
const onUnix = it.skipIf(process.platform === 'win32')

function saved(name, contents, folder = temporaryFolder()) {
  writeFileSync(join(folder, name), contents)
  return join(folder, name)
}

/** Runs a command whose `-o` must be refused, and leave the file and its folder as they were. */
async function expectKept(args, path, why) {
  const before = [readFileSync(path), readdirSync(dirname(path))]
  const { status, stdout, stderr } = await faultline([...args, '-o', path])
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(`${path}: it ${why}`)])
  expect([readFileSync(path), readdirSync(dirname(path))]).toEqual(before)
}

const inShell = (script, ...args) =>
  spawnSync('sh', ['-c', `faultline() { "$NODE" "$CLI" "$@"; }; ${script}`, 'sh', ...args], {
    env: { ...process.env, NODE: process.execPath, CLI },
    encoding: 'utf8',
  })

const invocationWith = (output) => ({
  operands: ['./app'],
  text: (option) => (option === 'output' ? output : undefined),
  list: () => [],
  flag: () => false,
})

describe('-o does not replace', () => {
  it.each([
    ['a dump', 'core', PLAIN_DUMP, 'is a dump'],
    ['a compressed dump', 'report.md', gzipSync(PLAIN_DUMP), 'is a dump'],
    ['a dump that was never filled', 'rank3.nvcudmp', '', 'is a dump'],
    ['a Moore Threads dump', 'core', stored('mudmp/synthetic-timeout.mudmp'), 'is a log, a listing or a dump'],
    ['an archive', 'job', zipSync({ 'a.txt': Buffer.from('a') }), 'is a dump, an archive'],
    ['a log', 'job.txt', stored('dumps/gather.stderr.txt'), 'is a log'],
    ["the sanitizer's XML", 'job.xml', stored('sanitizer/race.xml'), 'is a log'],
    ['PTX', 'kernel.txt', stored('code/policy.sm_90.ptx'), 'is a log, a listing'],
    ['a case', 'bug', stored('cases/version-1.faultline'), 'is a case'],
  ])('%s', (_, name, contents, why) => expectKept(['inspect', DUMP], saved(name, contents), why))

  it.each([[['audit', CUBIN]], [['triage', DUMP]], [['size', CUBIN]], [['diff', CUBIN, DUMP]], [['compilers', CUBIN]]])(
    'a dump in %j',
    (args) => expectKept(args, saved('core', PLAIN_DUMP), 'is a dump'),
  )

  it('the log of a job that has a report in it', async () => {
    const { stdout } = await faultline(['inspect', DUMP])
    const log = `Epoch 1\n\n${stored('dumps/gather.stderr.txt')}faultline: app left a dump\n${stdout}`
    await expectKept(['inspect', DUMP], saved('job.out', log), 'is a log')
  })

  it('the archive that the input is in', async () => {
    const archive = saved('job.zip', zipSync({ core: readFileSync(DUMP) }))
    await expectKept(['inspect', `${archive}/core`], archive, 'is a dump, an archive')
  })

  it('the source file or the binary that an input leads to', async () => {
    const source = saved('faults.cu', stored(FAULTS_SOURCE))
    await expectKept(['inspect', DUMP, '--source-root', dirname(source)], source, 'is source code')
    const program = saved('host-faults', await fixtureBytes('host/host-faults.xz'))
    await expectKept(['inspect', saved('core', stored('host/divide.core.xz'), dirname(program))], program, 'is a dump')
  })

  onUnix('an input, a dump or a source by another name', async () => {
    const folder = temporaryFolder()
    const log = saved('job.log', readFileSync(LOG), folder)
    linkSync(log, join(folder, 'hard'))
    symlinkSync('job.log', join(folder, 'soft'))
    for (const name of ['hard', 'soft']) await expectKept(['inspect', log], join(folder, name), 'is an input')
    symlinkSync(saved('core', PLAIN_DUMP), join(folder, 'dump.md'))
    await expectKept(['inspect', log], join(folder, 'dump.md'), 'is a dump')
    symlinkSync(saved('train.py', 'import torch\n'), join(folder, 'source.md'))
    await expectKept(['inspect', log], join(folder, 'source.md'), 'is source code')
    expect(inShell('faultline inspect - -o "$1" <"$1"', log).stderr).toContain('it is an input')
  })

  it('a file in a folder that is searched, even one that shows no crash', async () => {
    const folder = temporaryFolder()
    copyFileSync(DUMP, join(folder, 'rank0.xz'))
    mkdirSync(join(folder, 'logs'))
    const report = JSON.stringify(await faultlineJson(['inspect', OTHER_DUMP]), null, 2)
    for (const path of [saved('logs/rank1.log', 'step 1\n', folder), saved('rank2.json', report, folder)])
      await expectKept(['triage', folder], path, 'is an input in a folder')
    await expectKept(['audit', folder], saved('k.sass', stored('code/policy.sm_90.sass'), folder), 'is an input')
  })

  onUnix('a file that a searched folder links to', async () => {
    const [folder, log] = [temporaryFolder(), saved('rank1.log', 'step 1\n')]
    symlinkSync(dirname(log), join(folder, 'node1'))
    await expectKept(['triage', folder], log, 'is an input in a folder')
  })

  it("another node's triage, which is in the folder to be merged", async () => {
    const folder = temporaryFolder()
    await faultline(['triage', DUMP, '-o', join(folder, 'node0.json')])
    await faultline(['triage', OTHER_DUMP, '-o', join(folder, 'node1.json')])
    await expectKept(['triage', folder], join(folder, 'node1.json'), 'is an input')
    for (let run = 0; run < 2; run++)
      expect((await faultline(['triage', folder, '-o', join(folder, 'all.json')])).status).toBe(0)
  })

  it("another crash's case, though it has no notes", async () => {
    const path = join(temporaryFolder(), 'bug.faultline')
    await faultline(['inspect', OTHER_DUMP, '-o', path])
    await expectKept(['inspect', DUMP], path, 'is the case of another input')
    await expect((await engineOn([DUMP])).saveCase(path)).rejects.toThrow('is the case of another input')
  })

  onUnix('the file that its own output is appended to', () => {
    const log = saved('job.out', 'earlier\n')
    inShell('faultline inspect "$1" -o /dev/stdout >>"$2"; faultline inspect "$1" -o /dev/fd/3 3>>"$2"', DUMP, log)
    expect(readFileSync(log, 'utf8')).toMatch(/^earlier\nIllegal address[^]*\nIllegal address/)
  })
})

describe('-o replaces', () => {
  it.each(['txt', 'json', 'md', 'html'])('its own earlier .%s, also in the folder that it searches', async (ending) => {
    const folder = temporaryFolder()
    for (const path of [DUMP, CUBIN, LOG]) copyFileSync(path, join(folder, `${readdirSync(folder).length}`))
    for (const args of [
      ['inspect', DUMP, LOG],
      ['triage', folder],
      ['triage', folder, '--redact'],
      ['audit', folder],
    ]) {
      const path = join(folder, `result.${ending}`)
      const run = async () => [
        (await faultline([...args, '-o', path])).stderr,
        readFileSync(path, 'utf8').split('\n')[0],
      ]
      expect(await run(), args[0]).toEqual(await run())
      rmSync(path)
    }
  })

  it('a triage of dumps that have since been deleted', async () => {
    const folder = temporaryFolder()
    const args = ['triage', folder, '-o', join(folder, 'all.json')]
    copyFileSync(DUMP, join(folder, 'monday'))
    await faultline(args)
    rmSync(join(folder, 'monday'))
    copyFileSync(OTHER_DUMP, join(folder, 'tuesday'))
    await faultline(args)
    expect(JSON.parse(readFileSync(args[3], 'utf8')).groups).toMatchObject([{ kind: 'trap' }])
  })

  it.each(['', 'to be filled in\n'])('a text that is of no other use: %j', async (text) => {
    const path = saved('report.txt', text)
    await faultline(['inspect', DUMP, '-o', path])
    expect(readFileSync(path, 'utf8')).toMatch(/^Illegal address/)
  })

  it('a case of the same crash, and keeps its notes', async () => {
    const path = join(temporaryFolder(), 'bug.faultline')
    const author = await engineOn(POLICY)
    await author.add({ kind: 'summary' }, 'seen on Monday')
    await author.saveCase(path)
    const env = { FAULTLINE_DATA_DIR: temporaryFolder() }
    expect((await faultline(['inspect', ...POLICY, '-o', path], { env })).status).toBe(0)
    expect(await (await engineOn([path])).texts()).toEqual(['seen on Monday'])
  })

  onUnix('what a link leads to, also if that is not there yet, and not the link', async () => {
    const link = join(temporaryFolder(), 'latest.txt')
    symlinkSync('today.txt', link)
    for (let run = 0; run < 2; run++) expect((await faultline(['inspect', DUMP, '-o', link])).status).toBe(0)
    expect([lstatSync(link).isSymbolicLink(), existsSync(join(dirname(link), 'today.txt'))]).toEqual([true, true])
  })

  onUnix('nothing where it names a pipe or a device', () => {
    const pipe = join(temporaryFolder(), 'pipe')
    execFileSync('mkfifo', [pipe])
    const script = 'faultline inspect "$1" -o /dev/null && { faultline inspect "$1" -o "$2" & cat "$2"; }'
    expect(inShell(script, DUMP, pipe).stdout).toMatch(/^Illegal address/)
  })
})

describe.skipIf(process.platform === 'win32')('a bad -o', () => {
  it.each([
    ['missing/report.md', 'no such file or folder'],
    ['missing/bug.faultline', 'no such file or folder'],
    ['folder', 'it is a folder'],
    ['new/', 'it is a folder'],
    ['core/report.md', 'part of its path is not a folder'],
    ['core', 'it is a dump'],
    ['core.faultline', 'is not a case'],
    ['loop', 'its links form a loop'],
    ['x'.repeat(300), 'its name is too long'],
  ])('is found before the program of capture runs: %s', async (name, why) => {
    const folder = temporaryFolder()
    mkdirSync(join(folder, 'folder'))
    symlinkSync('loop', join(folder, 'loop'))
    for (const each of ['core', 'core.faultline']) saved(each, PLAIN_DUMP, folder)
    const before = readdirSync(folder)
    const args = ['capture', '--dump-dir', folder, '-o', `${folder}/${name}`, '--', 'touch', join(folder, 'ran')]
    expect(await faultline(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(why) })
    expect(readdirSync(folder)).toEqual(before)
  })

  it('is an empty name, or any case where the crash is yet to happen', () => {
    expect(() => prepareReportOutput(invocationWith(''))).toThrow('empty name')
    const invocation = invocationWith(saved('bug.faultline', stored('cases/version-1.faultline')))
    expect(() => prepareReportOutput(invocation, { isNewCrash: true })).toThrow('the case of another input')
  })

  it('is a folder or a file that the user may not write', () => {
    // Permissions do not bind root, so as root the command runs as another user, from a copy that this user can read.
    const folder = temporaryFolder()
    cpSync(join(ROOT, 'out/main'), join(folder, 'main'), { recursive: true })
    copyFileSync(process.execPath, join(folder, 'node'))
    for (const name of ['closed', 'open']) mkdirSync(join(folder, name))
    chmodSync(saved('open/final.txt', 'final\n', folder), 0o444)
    for (const [name, mode] of Object.entries({ '.': 0o755, closed: 0o555, open: 0o777 }))
      chmodSync(join(folder, name), mode)
    const options = { cwd: folder, encoding: 'utf8', ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) }
    for (const path of ['closed/report.md', 'open/final.txt'])
      expect(spawnSync('./node', ['main/cli.cjs', 'inspect', 'absent', '-o', path], options).stderr).toContain(
        `${path}: cannot be written: permission denied`,
      )
  })
})

describe('a result whose destination goes bad during the run', () => {
  async function rescued(name, spoil) {
    const [path, { engine, request }] = [join(temporaryFolder(), name), await engineOn([DUMP])]
    const finish = prepareReportOutput(invocationWith(path))
    await spoil(path)
    const { message } = await finish(engine, request)
      .then((write) => write())
      .catch((error) => error)
    return { path, elsewhere: /^.+: .+; the result is in (.+) instead$/.exec(message)[1] }
  }

  it('is saved beside a dump that has taken its name', async () => {
    const { path, elsewhere } = await rescued('report.md', (path) => writeFileSync(path, PLAIN_DUMP))
    expect(readFileSync(path).equals(PLAIN_DUMP)).toBe(true)
    expect(readFileSync(elsewhere, 'utf8')).toMatch(/^# Illegal address/)
    expect(dirname(dirname(elsewhere))).toBe(dirname(path))
  })

  it("is saved beside the case of another rank's crash", async () => {
    const save = (path) => faultline(['inspect', OTHER_DUMP, '-o', path])
    const { path, elsewhere } = await rescued('bug.faultline', save)
    const kindIn = async (file) => (await faultlineJson(['inspect', file])).faults[0].kind
    expect([await kindIn(path), await kindIn(elsewhere)]).toEqual(['trap', 'illegal-address'])
  })

  onUnix.each(['report.md', 'bug.faultline'])('is saved in the working folder if that of %s has gone', (name) => {
    const folder = temporaryFolder()
    // The command reads its input, which is more than a pipe holds, only after it has checked -o.
    const script = 'cd "$1"; mkdir out; { cat "$2"; rmdir out; } | faultline inspect - -o "out/$3"'
    const { status, stderr } = inShell(
      script,
      folder,
      saved('core', Buffer.concat([PLAIN_DUMP, Buffer.alloc(4 << 20)])),
      name,
    )
    const [made] = readdirSync(folder)
    expect([status, stderr]).toEqual([2, expect.stringContaining(`; the result is in ${made}/${name} instead`)])
    expect(readFileSync(join(folder, made, name)).length).toBeGreaterThan(500)
  })

  onUnix('is printed if no disk takes it', () => {
    const folder = temporaryFolder()
    const { stdout, stderr } = inShell('cd "$1"; ulimit -f 1; faultline audit "$2" -o all.json', folder, CUBIN)
    expect([JSON.parse(stdout).findings.length, readdirSync(folder)]).toEqual([2, []])
    expect(stderr).toContain('the result is on standard output instead')
  })
})
