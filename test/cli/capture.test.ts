import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { faultline, temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import { itWith } from '../helpers/programs'

/** Stands in for a CUDA program and its driver: it leaves a real dump where the environment says. */
const PROGRAM = `
const fs = require('node:fs'), { execFileSync } = require('node:child_process')
const [mode, dump] = process.argv.slice(2), { env } = process
const named = (template) => template.replace('%h', 'host').replace('%p', process.pid)
console.log('flags:', env.CUDA_COREDUMP_GENERATION_FLAGS ?? 'none')
function crash() {
  fs.copyFileSync(dump, named(env.CUDA_COREDUMP_FILE))
  process.kill(process.pid, 'SIGKILL')
}
if (mode === 'crash' && env.CUDA_ENABLE_COREDUMP_ON_EXCEPTION === '1') crash()
if (mode === 'hang' && env.CUDA_ENABLE_USER_TRIGGERED_COREDUMP === '1') {
  execFileSync('mkfifo', [named(env.CUDA_COREDUMP_PIPE)])
  fs.read(fs.openSync(named(env.CUDA_COREDUMP_PIPE), 'r+'), crash)
  process.kill(process.ppid, 'SIGUSR2')
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), 30_000)
}
if (mode === 'slow') {
  setTimeout(() => {}, 300)
}
process.exitCode = mode === 'fail' ? 5 : 0
`

async function capture(options, mode, dump = 'gather-light') {
  const program = join(temporaryFolder(), 'program.cjs')
  const folder = temporaryFolder()
  writeFileSync(program, PROGRAM)
  const command = [process.execPath, program, mode, fixturePath(`dumps/${dump}.nvcudmp.xz`)]
  const result = await faultline(['capture', '--dump-dir', folder, '--nvdisasm', 'none', ...options, '--', ...command])
  return { ...result, left: readdirSync(folder, { recursive: true }) }
}

it('captures a light dump, inspects it, and keeps the JSON apart from the output of the program', async () => {
  const { status, stdout, stderr, left } = await capture(['--format', 'json'], 'crash')
  expect(status).toBe(0)
  expect(JSON.parse(stdout).faults).toMatchObject([{ kind: 'illegal-address', offset: '0x100' }])
  expect(stderr).toMatch(/flags: .*skip_global_memory/)
  expect(left.at(-1)).toMatch(/gpu-host-\d+\.nvcudmp$/)
})

it('skips nothing with --full', async () => {
  expect((await capture(['--full'], 'crash')).stdout).toMatch(/^flags: none\nIllegal address/)
})

itWith('mkfifo')('asks a hung program for a dump', async () => {
  const { stdout, stderr } = await capture([], 'hang', 'hang')
  expect(stderr).toContain('asked the program for a dump')
  expect(stdout).toContain('96 threads')
})

it('says so when --hang-after finds no GPU process to ask', async () => {
  expect((await capture(['--hang-after', '0.01'], 'slow')).stderr).toContain('has not started to use a GPU')
})

it.each([
  ['succeed', 0],
  ['fail', 2],
])('warns that no dump does not mean no fault when a program is to %s', async (mode, expected) => {
  const { status, stderr, left } = await capture([], mode)
  expect({ status, left }).toEqual({ status: expected, left: [] })
  expect(stderr).toContain('does not prove that it had no fault')
})

it('names a program that cannot be run', async () => {
  const { status, stderr } = await faultline([
    'capture',
    '--dump-dir',
    temporaryFolder(),
    '--',
    'no-such-program; true',
  ])
  expect(status).toBe(2)
  expect(stderr).toMatch(/^faultline: no-such-program; true: cannot be run/)
})
