import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { itWith, programPath } from '../../helpers/programs'
import { miscompile } from './helpers'

const [CUBIN, PTX] = [miscompile('carry-in.sm_90.cubin'), miscompile('carry-in.ptx')]

describe('verify', () => {
  it('pairs the namesakes in each folder of a cache, with any number of workers', async () => {
    const cache = temporaryFolder()
    for (const name of ['carry-in', 'neg16']) {
      mkdirSync(join(cache, name))
      copyFileSync(miscompile(`${name}.sm_90.cubin`), join(cache, name, 'kernel.cubin'))
      copyFileSync(miscompile(`${name}.ptx`), join(cache, name, 'kernel.ptx'))
    }
    const [alone, shared] = [await faultline(['verify', cache, '-j1']), await faultline(['verify', cache, '-j2'])]
    expect([alone.status, alone.stdout]).toEqual([
      1,
      expect.stringMatching(/^The SASS differs from its PTX in 2 kernels/),
    ])
    expect(shared).toEqual(alone)
  })

  it('does not pass a kernel without PTX', async () => {
    const { status, stdout, stderr } = await faultline(['verify', CUBIN, '--format=json'])
    expect([status, stderr]).toEqual([2, expect.stringContaining('its PTX is not among the inputs')])
    expect(JSON.parse(stdout).verified).toMatchObject([{ outcome: 'unchecked', covered: 0 }])
  })

  it.each([
    ['addc.u32 %r,%z,0;', 'addc.u32 %r,%z,,0;', /k\.ptx: line 28 /],
    ['.param .u32 n', '.param .u64 n', /from another build/],
  ])('refuses PTX that is malformed or does not fit', async (from, to, cause) => {
    const path = join(temporaryFolder(), 'k.ptx')
    writeFileSync(path, readFileSync(PTX, 'utf8').replace(from, to))
    const { status, stderr } = await faultline(['verify', CUBIN, path])
    expect([status, stderr]).toEqual([2, expect.stringMatching(cause)])
  })
})

it('keeps the witness of a crash in a case', async () => {
  const [dump, saved] = [miscompile('widest-tap.nvcudmp.xz'), join(temporaryFolder(), 'crash.faultline')]
  await faultline(['inspect', dump, '-o', saved])
  const { faults, findings } = await faultlineJson(['inspect', saved])
  expect(findings[0].witness).toMatchObject({ kind: 'address', got: faults[0].access.address, ptxLine: 48 })
})

describe('the reproducer of a wrong value', () => {
  itWith('python3')('lays out the witness, and prints both values', async () => {
    const folder = temporaryFolder()
    const env = { FAULTLINE_CUDA_BIN: temporaryFolder() }
    const { stderr } = await faultline(['reproduce', CUBIN, PTX, '-o', folder], { env })
    expect(stderr).toContain('not cut down, since no ptxas was found')
    const { expected, got } = JSON.parse((await faultline(['verify', CUBIN, PTX, '--format=json'])).stdout).findings[0]
      .witness
    const run = (result) => {
      const driver = [
        join(ROOT, 'test/reports/reproducer/stand-in-driver.py'),
        JSON.stringify({ result: Number(result), shift: 2 ** 30 }),
      ]
      const { status, stdout } = spawnSync(programPath('python3'), [...driver, join(folder, 'repro.py')], {
        encoding: 'utf8',
      })
      return [status, stdout]
    }
    expect(run(got)).toEqual([1, `The PTX gives ${expected}, and this GPU gave ${got}. Faultline predicted ${got}.\n`])
    expect(run(expected)[0]).toBe(0)
  })

  it('predicts no value that rests on the order of lanes, and reads back that of each lane', async () => {
    const folder = temporaryFolder()
    const inputs = ['uniform-latch.sm_90.cubin', 'uniform-latch.ptx'].map(miscompile)
    await faultline(['reproduce', ...inputs, '-o', folder], { env: { FAULTLINE_CUDA_BIN: temporaryFolder() } })
    const { result } = JSON.parse(readFileSync(join(folder, 'launch.json'), 'utf8'))
    expect([result.predicted, result.others.length]).toEqual([null, 32])
  })

  itWith('ptxas')('is cut down to PTX that still goes wrong', async () => {
    const [folder, given] = [temporaryFolder(), miscompile('neg16.ptx')]
    await faultline([
      'reproduce',
      miscompile('neg16.sm_90.cubin'),
      given,
      '-o',
      folder,
      '--ptxas',
      programPath('ptxas'),
    ])
    const [cubin, ptx] = [join(folder, 'kernel.cubin'), join(folder, 'kernel.ptx')]
    const statements = (path) => readFileSync(path, 'utf8').split(';').length
    expect(statements(ptx)).toBeLessThan(statements(given) - 4)
    expect((await faultline(['verify', cubin, ptx])).status).toBe(1)
  })
})

itWith('ptxas')('compilers tables a wrong value by level', async () => {
  const { builds } = await faultlineJson(['compilers', miscompile('neg16.ptx'), '--ptxas', programPath('ptxas')])
  expect([0, 3].map((level) => builds[level].findings.map(({ rule }) => rule))).toEqual([[], ['wrong-value']])
})
