import { cpSync, writeFileSync } from 'node:fs'
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { readInput } from '../../../analysis/workspace/inputs/read-input'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const programOf = (core) => fixtureBytes(`host/${core.startsWith('arm') ? 'arm' : 'host'}-faults.xz`)

async function inspectCore(core, program) {
  const workspace = await workspaceOf([{ name: 'core', bytes: core }])
  const name = program?.[18] === 183 ? 'arm-faults' : 'host-faults'
  workspace.services.host.binariesAt = () => (program ? [{ name, source: memorySource(program) }] : [])
  return inspect(workspace)
}
const inspectFixture = async (core) => inspectCore(await fixtureBytes(`host/${core}.core.xz`), await programOf(core))

describe('cores of host processes', () => {
  const division = {
    kind: 'arithmetic',
    instruction: 'idiv dword ptr [rbp-8]',
    frames: [{ function: 'share', file: '/src/host/host-faults.c', line: 8 }],
  }
  const nullStore = { address: '0x14', size: 4, direction: 'write' }
  it.each([
    ['divide', { ...division, operands: [{ name: '[rbp-8]', value: '0x0' }] }, 'is zero'],
    ['divide-gdb', { ...division, operands: [{ value: '0x0' }] }, 'is zero'],
    ['overflow', { ...division, operands: [{ value: '0xffffffff' }] }, 'overflowed'],
    ['jit', { instruction: 'idiv ecx', frames: [], operands: [{ name: 'ecx', value: '0x0' }] }, 'JIT code'],
    ['store', { kind: 'illegal-address', access: { ...nullStore, confidence: 'recorded' } }, 'null + 0x14'],
    ['wild', { access: { address: '0xdeadbeefdeadbee0', confidence: 'derived' } }, 'nothing mapped'],
    ['call', { kind: 'invalid-pc', pc: '0x0', instruction: null }, 'function pointer'],
    ['abort', { kind: 'other', pc: null, instruction: null }, 'SIGABRT'],
    ['arm-store', { instruction: 'str w2, [x0, w1, sxtw #2]', access: nullStore, frames: [{ line: 12 }] }, 'mark+0x4'],
    ['arm-jit', { access: { address: '0x5c', direction: 'read' } }, 'JIT code'],
  ])('%s', async (core, fault, words) => {
    const { faults, verdict } = await inspectFixture(core)
    expect(faults).toMatchObject([fault])
    expect(verdict.claims.map(({ text }) => text).join(' ')).toContain(words)
  })

  it.each(['zlib', 'zstd'])('reads debug info that is compressed with %s', async (method) => {
    const [core, program] = await Promise.all([
      fixtureBytes('host/divide.core.xz'),
      fixtureBytes(`host/host-faults-${method}.xz`),
    ])
    expect((await inspectCore(core, program)).faults).toMatchObject([division])
  })

  it('shows the neighbours in JIT code, and the registers', async () => {
    const [{ instructions, registers, mapping }] = (await inspectFixture('jit')).hostCrashes
    expect(instructions.slice(0, 5).map(({ text }) => text)).toEqual([
      'mov eax, edi',
      'mov ecx, esi',
      'cdq',
      'idiv ecx',
      'ret',
    ])
    expect(registers).toContainEqual({ name: 'rax', value: '0x54' })
    expect(mapping).toMatchObject({ file: null, permissions: 'r-x' })
  })

  it('refuses a program of another build, and says what is missing', async () => {
    const program = await programOf('divide')
    program[program.indexOf('GNU\0', program.indexOf('GNU\0') + 1) + 4] ^= 1
    const { faults, warnings } = await inspectCore(await fixtureBytes('host/divide.core.xz'), program)
    expect(faults).toMatchObject([{ kind: 'arithmetic', instruction: null, frames: [] }])
    expect([faults[0].unknowns[0].remedy, warnings]).toEqual([
      'Open it beside the core.',
      [expect.stringContaining('another build')],
    ])
  })

  it('says that a core is cut off', async () => {
    const kernel = await fixtureBytes('host/divide.core.xz')
    expect((await inspectCore(kernel.subarray(0, 40_000))).warnings).toEqual([expect.stringContaining('cut off')])
    const gdb = (await fixtureBytes('host/divide-gdb.core.xz')).subarray(0, 40_000)
    expect(() => readInput('core', memorySource(gdb))).toThrow(/cut off before/)
  })

  it('answers or refuses a damaged core', async () => {
    const [core, program] = [await fixtureBytes('host/store.core.xz'), await programOf('store')]
    const changes = fc.array(fc.tuple(fc.integer({ min: 4, max: 4000 }), fc.nat(255)), { minLength: 1, maxLength: 40 })
    const property = fc.asyncProperty(changes, async (edits) => {
      const damaged = Buffer.from(core)
      for (const [at, byte] of edits) damaged[at] = byte
      await inspectCore(damaged, program).catch((error) => expect(error.name, error.stack).toBe('InputError'))
    })
    await fc.assert(property, { seed: 5, numRuns: 150 })
  })

  it('takes the program from the command line only with a core, or finds it beside the core', async () => {
    const [core, program] = ['divide.core.xz', 'host-faults.xz'].map((name) => fixturePath(`host/${name}`))
    expect((await faultlineJson(['inspect', program, core])).faults).toMatchObject([division])
    expect(await faultline(['inspect', program])).toMatchObject({ status: 2 })
    const folder = temporaryFolder()
    cpSync(core, join(folder, 'core.xz'))
    writeFileSync(join(folder, 'host-faults'), await programOf('divide'))
    expect((await faultlineJson(['inspect', join(folder, 'core.xz')])).faults).toMatchObject([division])
  })

  it('disassembles from the build alone, with no node_modules', () => {
    const folder = temporaryFolder()
    cpSync(join(ROOT, 'out/main'), folder, { recursive: true })
    const run = (core) =>
      execFileSync(process.execPath, [join(folder, 'cli.cjs'), 'inspect', fixturePath(core)]).toString()
    expect(run('host/jit.core.xz')).toContain('idiv ecx')
    expect(run('host/arm-jit.core.xz')).toContain('ldr w0')
  })
})
