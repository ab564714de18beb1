import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { diffRows } from '../../../analysis/tasks/diff/diff-functions'
import { faultline, faultlineJson } from '../../helpers/cli'
import { fixturePath, fixtureText } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const LISTING = fixturePath('code/policy.sm_90.sass')
const differing = (rows) => rows.filter(({ status }) => status !== 'same')
const summary = (rows) => differing(rows).map(({ status, good, bad }) => `${status} ${(bad ?? good).text}`)

async function functionsOf(text) {
  return (await workspaceOf([{ name: 'listing', bytes: text }])).inputs[0].listing
}

async function rowsOf(good, bad) {
  const listing = (lines) =>
    `.target sm_90\nFunction : k\n${lines.map((line, nth) => `/*${(nth * 16).toString(16).padStart(4, '0')}*/ ${line} ;`).join('\n')}`
  return diffRows((await functionsOf(listing(good)))[0], (await functionsOf(listing(bad)))[0])
}

describe('faultline diff', () => {
  it('shows just the two LDGSTS lines of the repaired build', async () => {
    const files = ['policy-repaired', 'policy'].map((name) => fixturePath(`code/${name}.sm_90.cubin`))
    const { diffs, identical } = await faultlineJson(['diff', ...files, '--nvdisasm', 'none'])
    expect([diffs.length, identical]).toEqual([1, 1])
    expect(summary(diffs[0].rows)).toEqual([
      'changed LDGSTS.E.BYPASS.128 [R9+UR0], desc[UR1][R4.64]',
      'changed LDGSTS.E.BYPASS.128 [R9+UR0+0x800], desc[UR1][R6.64]',
    ])
    expect(diffs[0].good).toMatchObject({ ptxas: '13.0.88', ownFindings: [] })
    expect(diffs[0].bad.ownFindings.map(({ rule }) => rule)).toEqual(['undefined-register', 'cache-policy'])
  })

  it('aligns two siblings across shifted offsets', async () => {
    const { stdout } = await faultline(['diff', LISTING, '--good', '<false>', '--bad', '<true>'])
    expect(stdout.match(/^[-+] +\w{4} +\S+/gm).map((line) => line.split(/ +/).join(' '))).toEqual([
      '+ 0040 ULDC',
      '+ 0130 UMOV',
      '- 0170 LDGSTS.E.BYPASS.128',
      '+ 0190 LDGSTS.E.BYPASS.128',
      '- 0180 LDGSTS.E.BYPASS.128',
      '+ 01a0 LDGSTS.E.BYPASS.128',
    ])
    expect(stdout).toContain('Found only in the bad one')
  })

  it('says what to do when it cannot tell what to compare', async () => {
    expect(await faultline(['diff', LISTING])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--good and --bad'),
    })
    const unrelated = await faultline(['diff', LISTING, fixturePath('code/faults.sm_90.sass')])
    expect(unrelated).toMatchObject({ status: 2, stderr: expect.stringContaining('narrow each side') })
  })
})

describe('the alignment', () => {
  const LOADS = ['LDC R2, c[0x0][0x210]', 'LDC R3, c[0x0][0x214]']

  it('sees no difference in real code whose registers are all renamed', async () => {
    const text = fixtureText('code/faults.sm_90.sass')
    const renamed = await functionsOf(
      text
        .replace(/\bR(\d+)\b/g, (_, index) => `R${Number(index) + 8}`)
        .replace(/\bP([01])\b/g, (_, index) => `P${1 - index}`),
    )
    for (const [nth, fn] of (await functionsOf(text)).entries())
      // A call to code elsewhere passes values in fixed registers.
      if (!fn.instructions.some(({ text: line }) => line.includes('CALL.ABS')))
        expect(summary(diffRows(fn, renamed[nth])), fn.name).toEqual([])
  })

  it('sees swapped operands, and equal text that reads another value', async () => {
    expect(summary(await rowsOf([...LOADS, 'STS [R2], R3'], [...LOADS, 'STS [R3], R2']))).toEqual([
      'changed STS [R3], R2',
    ])
    const rows = await rowsOf(
      [...LOADS, 'STS [R2], R3', 'EXIT'],
      ['LDC R2, c[0x0][0x210]', 'LDC R4, c[0x0][0x214]', 'STS [R2], R3', 'EXIT'],
    )
    expect(differing(rows)).toMatchObject([
      { status: 'changed', reason: 'R3 is never written (good: R3 comes from 0010)' },
    ])
  })

  it('tells a moved instruction from a changed one', async () => {
    const rows = await rowsOf([...LOADS, 'STS [R2], R3'], [LOADS[1], LOADS[0], 'STS [R2], R3'])
    expect(differing(rows).map(({ status }) => status)).toEqual(['moved', 'moved'])
  })

  it('blames a changed instruction alone, though its readers look alike and have changed places', async () => {
    const loads = ['@P0 LDS R4, [R2]', '@P0 LDS R5, [R3]']
    const body = (test, order) => [...LOADS, `ISETP.${test}.AND P0, PT, R2, RZ, PT`, ...order, 'STS [R4], R5']
    const rows = await rowsOf(body('NE', loads), body('EQ', loads.toReversed()))
    expect(summary(rows).filter((row) => !row.startsWith('moved'))).toEqual(['changed ISETP.EQ.AND P0, PT, R2, RZ, PT'])
  })

  it('does not mind which of two equal constants is read', async () => {
    const zeros = [...LOADS, 'MOV R4, RZ', 'MOV R5, RZ']
    const rows = await rowsOf([...zeros, 'STS [R2], R4', 'STS [R3], R5'], [...zeros, 'STS [R2], R5', 'STS [R3], R4'])
    expect(summary(rows)).toEqual([])
  })

  it('follows a branch across an insertion, and sees one that goes elsewhere', async () => {
    const body = (target, ...extra) => [
      ...LOADS,
      'ISETP.NE.AND P0, PT, R2, RZ, PT',
      `@P0 BRA ${target}`,
      ...extra,
      'STS [R2], R3',
      'STS [R3], RZ',
      'EXIT',
    ]
    expect(summary(await rowsOf(body('0x50'), body('0x60', 'MEMBAR.SC.GPU')))).toEqual(['added MEMBAR.SC.GPU'])
    expect(summary(await rowsOf(body('0x50'), body('0x60')))).toEqual(['changed @P0 BRA 0x60'])
  })

  it('has every instruction of each side once, in order', async () => {
    const functions = await functionsOf(fixtureText('code/faults.sm_90.sass'))
    const offsetsOf = ({ instructions }) =>
      instructions
        .slice(0, instructions.findLastIndex(({ opcode }) => opcode !== 'NOP') + 1)
        .map(({ offset }) => offset)
    fc.assert(
      fc.property(fc.constantFrom(...functions), fc.constantFrom(...functions), (good, bad) => {
        const rows = diffRows(good, bad)
        for (const [side, fn] of Object.entries({ good, bad }))
          expect(rows.flatMap((row) => (row[side] ? [Number(row[side].offset)] : []))).toEqual(offsetsOf(fn))
      }),
      { seed: 5, numRuns: 60 },
    )
  })
})
