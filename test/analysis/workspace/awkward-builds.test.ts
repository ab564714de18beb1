import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { Cubin } from '../../../parsers/cubin/cubin'
import { refuseLongListing } from '../../../parsers/listing/early-refusal'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { cubinWithoutTable, fixturePath } from '../../helpers/fixtures'

const run = (command, names, ...options) =>
  faultlineJson([command, ...names.map((name) => fixturePath(`awkward/${name}`)), '--nvdisasm', 'none', ...options])

describe('a listing', () => {
  it('that lacks a line differs from the whole by that line alone, and is said to lack it', async () => {
    const [{ rows, headline }] = (await run('diff', ['listing-gap.whole.sass', 'listing-gap.sass'])).diffs
    expect(rows.filter(({ status }) => status !== 'same').map(({ good }) => good.offset)).toEqual(['0x50'])
    expect(headline).toContain('lacks the line at 0x50')
  })

  it('without encodings is the same as its sm_80 cubin', async () => {
    const [{ headline }] = (await run('diff', ['diff-own-listing.cubin', 'diff-own-listing.sass'])).diffs
    expect(headline).toContain('same instructions')
  })

  it('of Pascal code belongs to its cubin', async () => {
    const pair = ['cubin', 'sass'].map((ending) => fixturePath(`awkward/old-arch-pair.${ending}`))
    const { scope, warnings } = JSON.parse((await faultline(['audit', ...pair, '--format', 'json'])).stdout)
    expect([scope.uncheckedFunctions, warnings]).toEqual([0, []])
  })
})

it('numbers inlined calls as ptxas does, where the line table repeats a row', async () => {
  const { faults } = await run('inspect', ['repeated-rows.sm_90.cubin'], '--pc', '_Z5plainPKfPficd+0xe30')
  expect(faults[0].frames.map(({ line }) => line)).toEqual([7, 8, 9])
})

it('decodes a form of HFMA2 that none of the seeds has', async () => {
  expect((await run('audit', ['decoder-hfma2.cubin'])).coverage).toMatchObject({
    instructions: 32,
    unknownInstructions: 0,
  })
})

describe('code that is not analysed', () => {
  it('is never headed "No findings"', async () => {
    expect(await faultline(['audit', fixturePath('awkward/listing-gap.sass')])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Not analysed[^]*line at 0x50/),
    })
  })

  it('fails an audit of binaries that has nothing else, whatever --fail-on says', async () => {
    expect(await faultline(['audit', fixturePath('awkward/old-arch-pair.cubin'), '--fail-on', 'never'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no table for sm_61'),
    })
  })

  it('fails only a strict audit beside code that is', async () => {
    const both = ['awkward/listing-gap.sass', 'code/policy-repaired.sm_90.cubin'].map(fixturePath)
    expect((await faultline(['audit', ...both])).status).toBe(0)
    expect((await faultline(['audit', ...both, '--fail-on', 'warning'])).status).toBe(2)
  })

  it('fails any audit where it could not be decoded, beside code that could', async () => {
    const healthy = fixturePath('code/policy-repaired.sm_90.cubin')
    const garbled = readFileSync(healthy)
    const cubin = new Cubin(memorySource(garbled))
    for (const { section } of cubin.functions()) garbled.fill(0, section.offset, section.offset + section.size)
    for (const bytes of [cubinWithoutTable(), garbled]) {
      const other = join(temporaryFolder(), 'other.cubin')
      writeFileSync(other, bytes)
      const { status, stdout } = await faultline(['audit', healthy, other, '--nvdisasm', 'none'])
      expect([status, stdout]).toEqual([2, expect.stringMatching(/^.*could not be checked/)])
    }
  })

  it('is refused by a count of its lines, where a listing is past the limit', () => {
    const lines = Array.from({ length: 2 ** 20 + 9 }, (_, nth) => `/*${(nth + 4096).toString(16)}0*/ NOP ;`)
    expect(() => refuseLongListing(memorySource(Buffer.from(lines.join('\n'))))).toThrow('instructions in one function')
  })
})
