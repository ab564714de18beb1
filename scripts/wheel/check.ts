// Usage: npm run test:wheel. Installs the wheel in a new virtual environment and with --target, unpacks the archive,
// and uses each with no Node on the PATH.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { checkServed, FAULT } from '../check-served'

const scratch = mkdtempSync(join(tmpdir(), 'faultline-wheel-'))
const run = (program: string, args: string[], env = process.env): string =>
  execFileSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })

async function check(route: string, prefix: string, home: string): Promise<void> {
  const env = { PATH: join(prefix, 'bin'), FAULTLINE_OFFLINE: '1', FAULTLINE_DATA_DIR: scratch }
  const dump = resolve('examples/gather/gather.nvcudmp.xz')
  assert(run('faultline', ['inspect', dump], env).includes(FAULT))
  await checkServed('faultline', ['--example', 'gather'], { cwd: scratch, env })
  const ignoredSignals = (...wrapper: string[]): string =>
    run('/usr/bin/nohup', [...wrapper, '/bin/grep', 'SigIgn', '/proc/self/status'], env)
  assert.equal(ignoredSignals('faultline', 'capture', '--dump-dir', scratch, '--'), ignoredSignals())
  // The process's memory map is checked, because the dynamic loader only warns if it cannot load the recorder.
  if (process.arch === 'x64')
    assert.match(
      run('faultline', ['capture', '--dump-dir', scratch, '--', '/bin/cat', '/proc/self/maps'], env),
      /recorder\.so/,
    )
  // pipx puts the command on the PATH as a link, so a link is tried too.
  symlinkSync(join(prefix, 'bin/faultline'), join(scratch, route))
  run(join(scratch, route), ['reproduce', dump, '-o', join(scratch, 'repro')], { ...env, PATH: process.env.PATH })
  for (const notice of ['main/licences/node.txt', 'main/licences/llvm.txt', 'renderer/licences/dompurify.txt'])
    assert(existsSync(join(prefix, home, 'faultline/out', notice)), `${notice} is missing`)
  console.log(`${route}: inspect, capture, serve and reproduce work`)
}

try {
  const [wheel, archive] = run('npm', ['run', '--silent', 'wheel']).trim().split('\n').slice(-2)
  const venv = join(scratch, 'venv')
  run('python3', ['-m', 'venv', venv])
  const install = ['install', '--quiet', '--no-index', '--disable-pip-version-check', wheel!]
  run(join(venv, 'bin/pip'), install)
  await check('wheel', venv, 'libexec')
  run(join(venv, 'bin/pip'), [...install, '--target', join(scratch, 'packages')])
  await check('target', join(scratch, 'packages'), 'libexec')
  run('tar', ['-xzf', archive!, '-C', scratch])
  await check(
    'archive',
    join(
      scratch,
      readdirSync(scratch).find((each) => each.startsWith('faultline-'))!,
    ),
    'lib',
  )
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
