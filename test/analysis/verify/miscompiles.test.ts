import { describe, expect, it } from 'vitest'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { workspaceOf } from '../../helpers/workspace'
import { miscompile, verdictOn } from './helpers'

// Each was confirmed on an H200: its -O0 build does what the PTX says, and the optimised one does not.
// The offset is that of the wrong instruction, where it is one that computes a value.
const MISCOMPILES = [
  ['abs-max', '0xf0'],
  ['abs-max-index', '0xa0'],
  ['carry-in', '0xc0'],
  ['lop3-table', '0xc0'],
  ['mask-compare', null],
  ['min16-predicate', '0xa0'],
  ['neg-shift-add', '0xe0'],
  ['neg16', null],
  ['packed-add-immediate', '0xc0'],
  ['packed-min-flag', null],
  ['rotate-sub', '0xc0'],
  ['stale-uniform', '0xb0'],
  ['uniform-latch', null],
]

describe.each(MISCOMPILES)('%s', (name, offset) => {
  const verdictFor = (level) => verdictOn(`miscompiles/${name}${level}.sm_90.cubin`, `miscompiles/${name}.ptx`)

  it('differs when it is optimised', async () => {
    const { verified, finding } = await verdictFor('')
    expect([verified.outcome, finding.rule, finding.severity]).toEqual(['differs', 'wrong-value', 'error'])
    expect(finding.witness.expected).not.toBe(finding.witness.got)
    if (offset) expect(finding.offsets).toContain(offset)
  })

  it('is the same at -O0, with all its instructions reached', async () => {
    const { verified, finding } = await verdictFor('-O0')
    expect([verified.outcome, verified.covered, finding]).toEqual(['same', verified.instructions, null])
  })
})

it('gives a witness that can be checked by hand', async () => {
  const { witness } = (await verdictOn('miscompiles/carry-in.sm_90.cubin', 'miscompiles/carry-in.ptx')).finding
  // The PTX adds a carry of 0 to z, which is word 64 of the input for thread 0.
  const z = witness.reads.find(({ name }) => name === `arg0[${64 + witness.thread[0]}]`).value
  expect([witness.ptxLine, witness.expected, Number(witness.got)]).toEqual([28, z, (Number(z) + 1) >>> 0])
})

it('follows a fault through cp.async, barriers and shuffles, by the PTX that the cubin holds', async () => {
  const { finding } = await verdictOn('miscompiles/block-scale.sm_90.cubin')
  expect(finding.related[0].message).toMatch(/^VIMNMX3 .* where max.s32 gives/)
  expect((await verdictOn('miscompiles/block-scale-O0.sm_90.cubin')).verified.outcome).toBe('same')
})

it('takes a histogram of shared atomics for the same', async () => {
  expect((await verdictOn('miscompiles/count-buckets.sm_90.cubin')).verified).toMatchObject({
    outcome: 'same',
    reason: null,
  })
})

it('blames the compiler for a crash that the PTX would not have had, from a dump without memory', async () => {
  const { faults, findings } = await inspect(
    await workspaceOf(['miscompiles/widest-tap.nvcudmp.xz'], { sources: miscompile('') }),
  )
  expect(faults[0].cause).toMatchObject({ kind: 'miscompile', confidence: 'derived' })
  expect(faults[0].claims[0].text).toMatch(/^ptxas 13.0.88 .* where its PTX reads taps\[0\]/)
  expect(findings).toMatchObject([
    { offsets: ['0xd0', '0x110'], witness: { got: faults[0].access.address, thread: [13, 0, 0] } },
  ])
})

describe('a check that fails on the GPU', () => {
  const reportOn = async (mode) => inspect(await workspaceOf([`miscompiles/checked-reach-${mode}.nvcudmp.xz`]))

  it.each([
    ['trap', ['0x90', '0xa0']],
    ['assert', ['0xa0', '0x1a0']],
  ])('is blamed on the compiler if the PTX passes it: %s', async (mode, offsets) => {
    const { faults, findings } = await reportOn(mode)
    expect([faults[0].kind, faults[0].cause.kind]).toEqual([mode, 'miscompile'])
    expect(findings).toMatchObject([{ offsets, witness: { kind: 'trap', thread: [0, 0, 0] } }])
  })

  it('is not blamed on the compiler if the PTX fails it too, though the kernel is miscompiled', async () => {
    const { faults, findings } = await reportOn('earned')
    expect([faults[0].kind, findings]).toEqual(['assert', []])
    expect(faults[0].cause?.kind).not.toBe('miscompile')
  })
})
