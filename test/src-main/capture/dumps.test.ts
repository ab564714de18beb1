import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { whyNoRequests } from '../../../src-main/capture/dump-settings'
import { KeptText } from '../../../src-main/capture/errors/kept-text'
import { CLI, faultline, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { itWith } from '../../helpers/programs'

/**
 * Stands in for a CUDA program and its driver. It prints a file, leaves dumps where the environment says, each with a
 * suffix to its name, and exits. If it is to hang, it does so only when it is asked for a dump, and
 * it ignores the first `ignores` requests.
 */
const PROGRAM = `
const fs = require('node:fs'), { execFileSync } = require('node:child_process')
const { prints, dumps = [], status = 0, hangs, ignores = 0, waitsMs = 0 } = JSON.parse(process.argv[2]), { env } = process
const named = (template, rank = 0) => template.replace('%h', 'host').replace('%p', process.pid + rank)
console.log('flags:', env.CUDA_COREDUMP_GENERATION_FLAGS ?? 'none')
function end() {
  if (prints) process.stderr.write(fs.readFileSync(prints))
  if (env.CUDA_ENABLE_COREDUMP_ON_EXCEPTION === '1')
    dumps.forEach(([path, suffix = ''], rank) => fs.copyFileSync(path, named(env.CUDA_COREDUMP_FILE, rank) + suffix))
  process.exitCode = status
}
if (hangs && env.CUDA_ENABLE_USER_TRIGGERED_COREDUMP === '1') {
  execFileSync('mkfifo', [named(env.CUDA_COREDUMP_PIPE)])
  const pipe = fs.openSync(named(env.CUDA_COREDUMP_PIPE), 'r+')
  const listen = (left) => fs.read(pipe, () => (left > 0 ? listen(left - 1) : end()))
  listen(ignores)
  process.kill(process.ppid, 'SIGUSR2')
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), 30_000).unref()
} else setTimeout(end, waitsMs)
`

const GATHER = fixturePath('dumps/gather-light.nvcudmp.xz')
const NO_DUMP = fixturePath('capture/bert_token_types.no-dump.txt')

function saved(name, contents) {
  const path = join(temporaryFolder(), name)
  writeFileSync(path, contents)
  return path
}

async function capture(options, behaviour) {
  const folder = temporaryFolder()
  const command = [process.execPath, saved('program.cjs', PROGRAM), JSON.stringify(behaviour)]
  const result = await faultline(['capture', '--dump-dir', folder, '--nvdisasm', 'none', ...options, '--', ...command])
  return { ...result, left: readdirSync(folder, { recursive: true }) }
}

describe('a dump', () => {
  it('is light, is inspected, and its JSON is kept apart from the output of the program', async () => {
    const { status, stdout, stderr, left } = await capture(['--format', 'json'], { dumps: [[GATHER]], status: 134 })
    expect(status).toBe(134)
    expect(JSON.parse(stdout).faults).toMatchObject([{ kind: 'illegal-address', offset: '0x100' }])
    expect(stderr).toMatch(/flags: .*skip_global_memory/)
    expect(left.at(-1)).toMatch(/gpu-host-\d+\.nvcudmp$/)
  })

  it('skips nothing with --full', async () => {
    expect((await capture(['--full'], { dumps: [[GATHER]] })).stdout).toMatch(/^flags: none\nIllegal address/)
  })

  it('fails a program that succeeded', async () => {
    expect((await capture([], { dumps: [[GATHER]] })).status).toBe(1)
  })

  it('is found with the ending that gzip_compress gives it', async () => {
    const packed = saved('packed', gzipSync(await fixtureBytes('dumps/gather-light.nvcudmp.xz')))
    expect((await capture([], { dumps: [[packed, '.gz']] })).stdout).toContain('Illegal address')
  })

  it.each([
    ['empty', '', /gave up on 1 more dump/],
    ['unreadable', '\x7fELF', /gpu-host-\d+\.nvcudmp: /],
  ])("is not hidden by another rank's %s one", async (_, contents, remark) => {
    const { status, stdout, stderr } = await capture([], { dumps: [[saved('bad', contents)], [GATHER]] })
    expect(stdout).toContain('Illegal address')
    expect(stderr).toMatch(remark)
    expect(status).toBe(1)
  })
})

describe('with no dump', () => {
  it.each([0, 5])('a program that exits with %i may still have had a fault', async (expected) => {
    const { status, stderr, left } = await capture([], { status: expected })
    expect({ status, left }).toEqual({ status: expected, left: [] })
    expect(stderr).toContain('does not prove that it had no fault')
  })

  it("PyTorch's asserts are explained, and the driver is said to have given up", async () => {
    const { status, stdout, stderr } = await capture([], { prints: NO_DUMP, status: 1 })
    expect(status).toBe(1)
    expect(stderr).toMatch(/^faultline: .*left no GPU dump\. The driver began one and gave up/m)
    expect(stdout).toContain('vectorized_gather_kernel')
    expect(stdout).toContain('ind >=0 && ind < ind_dim_size')
  })

  it('they are also read back from a log file, without what an earlier run left there', () => {
    const folder = temporaryFolder()
    const logged = (script) =>
      spawnSync(
        'sh',
        ['-c', '"$@" 2>>log', 'sh', process.execPath, CLI, 'capture', '--', 'sh', '-c', script, NO_DUMP],
        {
          cwd: folder,
          encoding: 'utf8',
        },
      ).stdout
    expect(logged('cat "$0" >&2; exit 1')).toContain('vectorized_gather_kernel')
    expect(logged('exit 1')).toBe('')
  })

  it('the first assert outlasts any amount of later text', () => {
    const kept = new KeptText()
    const assert = 'a.cu:1: kernel: block: [0,0,0], thread: [0,0,0] Assertion `x` failed.\n'
    const chatter = 'chatter\n'.repeat(500_000)
    for (const text of [chatter, assert.slice(0, 18), assert.slice(18), chatter, 'last\n']) kept.add(Buffer.from(text))
    expect([...new Set(kept.bytes().toString().split(/^/m))]).toEqual([assert, 'chatter\n', '[…]\n', 'last\n'])
  })
})

describe('a hang', () => {
  itWith('mkfifo')('is dumped on SIGUSR2, which is said to end the job', async () => {
    const { stdout, stderr } = await capture([], { hangs: true, dumps: [[fixturePath('dumps/hang.nvcudmp.xz')]] })
    expect(stderr).toContain('asked the program for a dump, which ends the job')
    expect(stdout).toContain('96 threads')
  })

  itWith('mkfifo')('is asked for its dump again if the driver ignores the first request', async () => {
    const dumps = [[fixturePath('dumps/hang.nvcudmp.xz')]]
    const { stdout, stderr } = await capture([], { hangs: true, ignores: 1, dumps })
    expect(stdout).toContain('96 threads')
    expect(stderr.match(/asked the program for a dump/g)).toHaveLength(1)
  })

  itWith('mkfifo')('that ends without the dump that was asked for is not taken for a quiet run', async () => {
    const { stderr } = await capture([], { hangs: true, status: 1 })
    expect(stderr).toContain('left no GPU dump. The driver did not answer the request for one')
  })

  it('is not dumped before the program uses a GPU', async () => {
    expect((await capture(['--hang-after', '0.01'], { waitsMs: 300 })).stderr).toContain('has not started to use a GPU')
  })

  it('cannot be dumped under WSL', () => {
    expect(whyNoRequests('linux', '5.15.167.4-microsoft-standard-WSL2')).toMatch(/does not support .* under WSL/)
    expect(whyNoRequests('linux', '6.1.0-18-amd64')).toBeNull()
  })

  it('has an option whose help says that it ends the job', () => {
    expect(execFileSync(process.execPath, [CLI, 'capture', '--help']).toString()).toMatch(/--hang-after.* end it/)
  })
})

describe('before the run', () => {
  it.each([
    ['is in no folder', () => join(temporaryFolder(), 'missing', 'report.md')],
    ['is a case in no folder', () => join(temporaryFolder(), 'missing', 'crash.faultline')],
    ['is a folder', temporaryFolder],
    ['is an earlier dump', () => saved('old.nvcudmp', '\x7fELF\0')],
    ['is the case of an earlier crash', earlierCase],
  ])('an -o that %s is refused', async (_, makePath) => {
    const [path, folder] = [await makePath(), temporaryFolder()]
    const trace = join(folder, 'ran')
    const { status, stderr } = await faultline(['capture', '--dump-dir', folder, '-o', path, '--', 'touch', trace])
    expect({ status, hasRun: existsSync(trace) }).toEqual({ status: 2, hasRun: false })
    expect(stderr).toContain(path)
  })

  async function earlierCase() {
    const path = join(temporaryFolder(), 'crash.faultline')
    expect((await faultline(['inspect', GATHER, '-o', path])).status).toBe(0)
    return path
  }

  it('a program that cannot be run is named', async () => {
    const { status, stderr } = await faultline(['capture', '--dump-dir', temporaryFolder(), '--', 'no-such; true'])
    expect(status).toBe(2)
    expect(stderr).toMatch(/^faultline: no-such; true: cannot be run/)
  })
})
