import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { memorySource } from '../../parsers/bytes/byte-source'
import { Cubin } from '../../parsers/cubin/cubin'
import { zeroedInModule } from '../../parsers/cuda-core/zeroed-module'
import { faultline, temporaryFolder } from '../helpers/cli'
import { fixtureBytes, fixturePath } from '../helpers/fixtures'
import { itWith, programPath } from '../helpers/programs'
import { engineOn, entriesOf, NOTHING } from '../helpers/engine'

const cubinOf = (bytes) => new Cubin(memorySource(bytes))
const namesIn = (bytes) =>
  cubinOf(bytes)
    .functions()
    .map(({ name }) => name)
const holds = (bytes, part) => Buffer.from(bytes).includes(part)
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer)

/** The cubins of a dump's case and of its reproducer. */
async function sharedCubins(name, ...options) {
  const [dump, folder] = [fixturePath(`${name}.nvcudmp.xz`), temporaryFolder()]
  const path = join(temporaryFolder(), 'bug.faultline')
  expect((await faultline(['inspect', dump, '-o', path, ...options])).stderr).toContain('Your compiled code')
  expect((await faultline(['reproduce', dump, '-o', folder, ...options])).status).toBe(0)
  return [entriesOf(path)['code/0.cubin'], readFileSync(join(folder, 'kernel.cubin'))]
}

describe('the cubin of a case or a reproducer', () => {
  it("has the failing kernel with its strings and variables, and nothing of the module's other kernels", async () => {
    const whole = await fixtureBytes('launches/calls.nvcudmp.xz')
    const others = ['bystander', 'otherTable', 'descend', "the bystander's own text", words(0x1badb002)]
    for (const part of others) expect(holds(whole, part)).toBe(true)
    const [ofCase, ofReproducer] = await sharedCubins('launches/calls')
    // A light dump has lost these. They are where nvcc put them.
    const offsets = Object.fromEntries(
      cubinOf(ofReproducer)
        .elf.symbols()
        .map(({ name, value }) => [name, value]),
    )
    expect(offsets).toMatchObject({ steps: 0n, bias: 24n })
    for (const bytes of [ofCase, ofReproducer]) {
      expect(namesIn(bytes)).toEqual(['_Z5callsii'])
      for (const part of ['_Z6thricei', 'value %d, limit %d', words(11, 12, 13, 14), words(30, 40)])
        expect(holds(bytes, part), String(part)).toBe(true)
      for (const part of [...others, words(0x5ec2e700)]) expect(holds(bytes, part), String(part)).toBe(false)
      expect(
        cubinOf(bytes)
          .embeddedPtx()
          .match(/\.entry \w+/g),
      ).toEqual(['.entry _Z5callsii'])
    }
  })

  it('has the functions that the kernel calls, with the same code and lines', async () => {
    const opened = await engineOn([fixturePath('dumps/nested-debug.nvcudmp.xz')])
    const path = join(temporaryFolder(), 'bug.faultline')
    await opened.saveCase(path, { ...NOTHING, names: true })
    expect(namesIn(entriesOf(path)['code/0.cubin'])).toEqual(['_Z5blendPKfx', '_Z6smoothPKfPKx', '_Z5relaxPKfPKxPf'])
    const [{ offset, frames, functionId }] = opened.report.faults
    const reopened = await engineOn([path])
    expect(await reopened.engine.codeIdentity(reopened.report.faults[0].functionId)).toEqual(
      await opened.engine.codeIdentity(functionId),
    )
    const cubin = cubinOf(entriesOf(path)['code/0.cubin'])
    expect(cubin.frames(cubin.functions()[0], Number(offset))[0]).toMatchObject({
      file: frames[0].file,
      line: frames[0].line,
    })
  })

  itWith(
    'nvdisasm',
    'cuobjdump',
    'ptxas',
  )("is read by NVIDIA's tools, whichever words are hidden", async () => {
    const hiding = ['--hide-kernels', '--hide', 'text, global, info, entry, nv, debug, steps']
    for (const bytes of await sharedCubins('launches/calls', ...hiding)) {
      const [path, ptx] = ['k.cubin', 'k.ptx'].map((name) => join(temporaryFolder(), name))
      writeFileSync(path, bytes)
      writeFileSync(ptx, cubinOf(bytes).embeddedPtx())
      const run = (program, ...args) => spawnSync(programPath(program), args, { encoding: 'utf8' })
      expect(run('nvdisasm', '-g', path)).toMatchObject({ status: 0, stdout: expect.stringContaining('.text.KERNEL1') })
      expect(run('cuobjdump', '-elf', path)).toMatchObject({ status: 0, stderr: '' })
      expect(run('ptxas', '-arch=sm_90', ptx, '-o', path)).toMatchObject({ status: 0 })
      expect(holds(bytes, 'steps')).toBe(false)
    }
  })

  it('is not taken for damaged in a dump of the reproducer, though most of its symbols are blank', async () => {
    const opened = await engineOn([fixturePath('launches/many.sm_90.cubin.xz')])
    await opened.add({ kind: 'instruction', offset: '0x0' }, 'this one', { functionId: '0.0' })
    const path = join(temporaryFolder(), 'bug.faultline')
    await opened.saveCase(path)
    const bytes = entriesOf(path)['code/0.cubin']
    const table = cubinOf(bytes).elf.find('.symtab')
    const sectors = Array.from({ length: table.size >> 9 }, (_, nth) => ((table.offset >> 9) + nth + 1) << 9)
    expect(sectors.some((at) => bytes.subarray(at, at + 512).every((byte) => byte === 0))).toBe(true)
    expect(zeroedInModule(memorySource(bytes))).toBe(null)
    bytes.fill(0, table.offset, table.offset + table.size)
    expect(zeroedInModule(memorySource(bytes))).toBe('tables')
  })
})
