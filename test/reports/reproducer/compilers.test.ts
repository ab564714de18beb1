import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'
import { itWith, programPath } from '../../helpers/programs'

const PTX = fixturePath('code/policy.sm_90.ptx')

describe('compilers', () => {
  itWith('ptxas')('shows the cache-policy miscompile at -O3 and not at -O0', async () => {
    const { builds } = await faultlineJson(['compilers', PTX, '--ptxas', programPath('ptxas')])
    const isBroken = (level) =>
      builds.find((each) => each.level === level).findings.some(({ severity }) => severity === 'error')
    expect([isBroken(0), isBroken(3)]).toEqual([false, true])
  })

  itWith('ptxas')("puts the table into a report, from a dump's own PTX", async () => {
    const dump = fixturePath('dumps/policy-light.nvcudmp.xz')
    const { stdout } = await faultline(['inspect', dump, '--ptxas', programPath('ptxas'), '--format=markdown'])
    expect(stdout).toMatch(/\|.*-O0.*\|.*-O3/)
  })

  it('names a program that is no ptxas', async () => {
    const { status, stderr } = await faultline(['compilers', PTX, '--ptxas', process.execPath])
    expect([status, stderr]).toEqual([2, expect.stringContaining('does not run as ptxas')])
  })
})

describe.skipIf(process.platform === 'win32')('compilers, with a stand-in for ptxas', () => {
  const copyOf = (name) => `cp "${fixturePath(`code/${name}.sm_90.cubin`)}" "$5"`
  const [SOUND, BROKEN] = [copyOf('policy-repaired'), copyOf('policy')]
  const REFUSES = `printf 'ptxas warning : old\\nptxas %s, line 9; fatal   : Unsupported .version\\n' "$3" >&2; exit 255`

  /** It runs the shell command that is given for each level, and notes what it was asked to build. */
  function standIn(levels) {
    const path = join(temporaryFolder(), 'ptxas')
    const cases = levels.map((command, level) => `-O${level}) ${command};;`).join('\n')
    const script = `#!/bin/sh
[ "$1" = --version ] && echo 'release 12.8, V12.8.61' && exit
echo "$1 $(grep '^.target' "$3")" >"$0.asked"
case $2 in\n${cases}\nesac\n`
    writeFileSync(path, script, { mode: 0o755 })
    return path
  }

  it.each([
    ['sm_90', '-arch=sm_90 .target sm_90'],
    ['sm_90a', '-arch=sm_90a .target sm_90'],
    ['sm_100', '-arch=sm_100 .target sm_90'],
    ['sm_120', '-arch=sm_120 .target sm_120'],
  ])('builds for --arch %s the PTX that this code came from', async (arch, asked) => {
    const ptxas = standIn([SOUND, SOUND, SOUND, SOUND])
    const args = ['compilers', fixturePath('binaries/policy.three.fatbin'), '--arch', arch, '--ptxas', ptxas]
    expect((await faultlineJson(args)).target).toBe(arch)
    expect(readFileSync(`${ptxas}.asked`, 'utf8').trim()).toBe(asked)
  })

  it('builds no other architecture in place of one that the file lacks', async () => {
    const { status, stderr } = await faultline(['compilers', fixturePath('code/policy.sm_90.cubin'), '--arch=sm_100'])
    expect([status, stderr]).toEqual([2, expect.stringContaining('it holds no PTX for sm_100')])
  })

  it('counts only the builds that were checked, and says what became of the others', async () => {
    const ptxas = standIn([SOUND, REFUSES, 'echo "ptxas warning : slow" >&2; kill -SEGV $$', BROKEN])
    const { status, stdout } = await faultline(['compilers', PTX, '--ptxas', ptxas])
    expect(stdout).toMatch(/^1 of 2 checked builds of .* has a finding; ptxas crashed on 1; 1 did not build\n/)
    expect(stdout).toMatch(/12.8.61 +no finding +did not build +ptxas crashed +undefined-register/)
    expect(stdout).toContain('-O1: did not build: ptxas the PTX, line 9; fatal : Unsupported .version')
    expect([status, stdout]).toEqual([0, expect.stringContaining('-O2: crashed: it was ended by SIGSEGV')])
  })

  it('knows a crash behind a wrapper and an internal error, and does not pass without those builds', async () => {
    const internal = 'echo "ptxas fatal : (C7907) Internal compiler error." >&2; exit 255'
    const ptxas = standIn([SOUND, 'exit 134', internal, 'echo none >"$5"'])
    const path = join(temporaryFolder(), 'table.txt')
    for (let run = 0; run < 2; run++) {
      const { status, stderr } = await faultline(['compilers', PTX, '--ptxas', ptxas, '-o', path])
      expect([status, stderr]).toEqual([2, expect.stringContaining('3 of its 4 builds could not be checked')])
    }
    expect(readFileSync(path, 'utf8')).toMatch(/^0 of 1 checked build .*; ptxas crashed on 2; 1 could not be checked\n/)
  })
})
