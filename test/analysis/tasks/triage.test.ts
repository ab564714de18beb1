import { cpSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { crashOf } from '../../../analysis/tasks/triage/signature'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath, fixtureText } from '../../helpers/fixtures'
import { inspectAll, inspectText } from '../../helpers/inspect-text'

const WAITED =
  '[rank2]:[E304 10:15:43.1 ProcessGroupNCCL.cpp:616] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8) ran for 600001 milliseconds'
const signatureOf = async (...inputs) => crashOf(await inspectAll(inputs)).signature

describe('roles', () => {
  async function triageOf(logs) {
    const folder = temporaryFolder()
    logs.forEach((log, rank) => writeFileSync(join(folder, `${rank}.log`), log))
    return faultlineJson(['triage', folder])
  }
  const gist = ({ groups }) => groups.map(({ role, machine, members }) => [basename(members[0].input), role, machine])

  it('put a failed machine first, and say that it is not the kernel', async () => {
    const report = await triageOf([
      WAITED,
      'RuntimeError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error',
      'RuntimeError: CUDA error: unspecified launch failure',
      'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.',
    ])
    expect(gist(report)).toEqual([
      ['3.log', 'culprit', 'derived'],
      ['2.log', 'culprit', null],
      ['1.log', 'culprit', 'suspected'],
      ['0.log', 'bystander', null],
    ])
    expect(report.verdict.claims.map(({ text }) => text).join()).toMatch(/3.log shows .* the machine, not your kernel/)
  })

  it('warn that under MPS an innocent process fails too, where several failed in different ways', async () => {
    const logs = [
      'RuntimeError: CUDA error: misaligned address',
      'RuntimeError: CUDA error: unspecified launch failure',
    ]
    expect((await triageOf(logs)).verdict.unknowns).toMatchObject([{ because: expect.stringContaining('under MPS') }])
    expect((await triageOf([logs[0], logs[0], WAITED])).verdict.unknowns).toEqual([])
  })

  it("tell Julia's exceptions apart by the user's line, and a listed collective from other work", async () => {
    const julia = fixtureText('reports/julia-exception.txt')
    const listed = (name) => `*  0  -  0 4471 Active 0x0f (4,1,1) (512,1,1) ${name}()`
    const { groups } = await triageOf([julia, julia.replace(':41', ':50'), listed('ncclDevKernel'), listed('sort')])
    expect(groups.map(({ role, signatureText }) => `${role}: ${signatureText}`)).toEqual([
      'culprit: assert blur.jl:41',
      'culprit: assert blur.jl:50',
      'suspect: hang sort',
      'bystander: hang ncclDevKernel',
    ])
  })

  it('blame the rank that died on the host, and not those whose kernels gave up on it', async () => {
    const gaveUp = (rank) =>
      `DeepEP timeout check failed: rank = ${rank}, thread = 1, value = 0)\nCUDA error: unspecified launch failure`
    const report = await triageOf([gaveUp(0), 'Fatal Python error: Segmentation fault', gaveUp(2)])
    expect(gist(report)).toEqual([
      ['1.log', 'culprit', null],
      ['0.log', 'bystander', null],
    ])
  })
})

describe('signatures', () => {
  it('are the same for other runs, load addresses and tools', async () => {
    const reports = ['.nvcudmp.xz', '-light.nvcudmp.xz', '-noline.nvcudmp.xz', '.sanitizer.txt', '.cuda-gdb.txt']
    const signatures = await Promise.all(reports.map((end) => signatureOf(`dumps/gather${end}`)))
    expect(new Set(signatures).size).toBe(1)
    expect(await signatureOf('dumps/policy.sanitizer.txt')).toBe(await signatureOf('dumps/policy.nvcudmp.xz'))
    expect(await signatureOf('dumps/null-store.nvcudmp.xz')).not.toBe(signatures[0])
  })

  it.each(['trap', 'assert', 'hang'])('of a %s do not depend on instruction text', async (name) => {
    const dump = `dumps/${name}.nvcudmp.xz`
    expect(await signatureOf(dump, 'code/faults.sm_90.sass')).toBe(await signatureOf(dump))
  })

  it('tell a wait in a collective from a hang of its own', async () => {
    const timeout = fixtureText('mudmp/synthetic-timeout.mudmp')
    expect(crashOf(await inspectText(timeout)).role).toBe('suspect')
    const collective = timeout.replaceAll('_Z11ring_reducePfi', '_Z20mcclKernel_AllReducev')
    expect(crashOf(await inspectText(collective)).role).toBe('bystander')
  })
})

describe('faultline triage', () => {
  it('groups dumps, logs and reports, culprits first, and one bad file spoils no other', async () => {
    const folder = temporaryFolder()
    const write = (name, contents) => writeFileSync(join(folder, name), contents)
    write('0.log', WAITED)
    write('1.log', WAITED)
    cpSync(fixturePath('dumps/gather-light.nvcudmp.xz'), join(folder, '2.dump'))
    const { stdout: saved } = await faultline(['inspect', fixturePath('dumps/gather.cuda-gdb.txt'), '--format', 'json'])
    write('3.json', saved)
    write('4.json', saved.slice(0, 900))
    write('5.dump', (await fixtureBytes('dumps/gather-light.nvcudmp.xz')).subarray(0, 5000))
    write('6.json', '{"schemaVersion": 1, "inputs": [], "faults": 7}')
    write('notes.txt', 'nothing here')
    cpSync(fixturePath('dumps/hang.nvcudmp.xz'), join(folder, '7.dump'))

    const report = await faultlineJson(['triage', folder, '--nvdisasm', 'none'])
    const names = (items) => items.map(({ input }) => basename(input))
    expect(report.groups.map(({ role, members }) => [role, names(members)])).toEqual([
      ['culprit', ['2.dump', '3.json']],
      ['suspect', ['7.dump']],
      ['bystander', ['0.log', '1.log']],
    ])
    expect(report.groups[0]).toMatchObject({ offset: '0x100', instruction: 'LDG.E R6, desc[UR4][R6.64]' })
    expect([names(report.unusable), report.passedOver]).toEqual([['4.json', '5.dump', '6.json'], 1])

    const again = await faultline(['triage', '-', join(folder, '0.log')], { input: JSON.stringify(report) })
    expect(again.stdout).toContain('Of 6 inputs, 2 faulted, 1 stopped with no fault and 3 waited in a collective')
  })

  it('exits with 2 if nothing can be used', async () => {
    expect(await faultline(['triage', temporaryFolder()])).toMatchObject({ status: 2, stdout: '' })
  })
})
