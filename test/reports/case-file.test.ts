import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { strFromU8, strToU8, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { mapStrings } from '../../analysis/model/claims'
import { memorySource } from '../../parsers/bytes/byte-source'
import { readCase } from '../../reports/case/read-case'
import { sha256 } from '../../src-main/cases/machine'
import { faultline, faultlineJson, temporaryFolder } from '../helpers/cli'
import { fixtureBytes, fixturePath } from '../helpers/fixtures'
import { allTextOf, engineOn, entriesOf, EVERYTHING, POLICY } from '../helpers/engine'

const FROZEN = fixturePath('cases/version-1.faultline')
const AT_FAULT = { kind: 'instruction', offset: '0x190' }
const casePath = () => join(temporaryFolder(), 'bug.faultline')
const withoutIds = (value) => mapStrings(value, (text, field) => (field.endsWith('Id') || field === 'id' ? 'id' : text))

/** All that the window shows of the first fault or wait. */
async function seen({ engine, report }) {
  const [fault] = report.faults
  const id = fault?.functionId ?? fault?.currentFunctionId ?? report.waits[0]?.functionId
  const { warpId, lane } = fault ?? report.waits[0]?.sample ?? {}
  const { texts, offsets, branches, lines, files } = id ? await engine.listing(id) : {}
  return withoutIds({
    report,
    listing: { texts, offsets, branches, lines, files },
    encodings: id && (await engine.encodings(id)),
    warp: warpId && (await engine.warp(warpId)),
    lane: warpId && (await engine.lane(warpId, lane)),
    map: (await engine.gpuMap()).map(({ sms }) => sms),
  })
}

describe('a case', () => {
  it.each([
    [['dumps/policy.nvcudmp.xz', 'code/policy.sm_90.sass']],
    [['dumps/gather.nvcudmp.xz', 'code/faults.sm_90.sass']],
    [['code/faults.sm_90.sass', 'dumps/hang.nvcudmp.xz']],
    [['dumps/nested.nvcudmp.xz', 'code/faults.sm_90.sass']],
    [['code/policy.sm_90.sass']],
    [['pastes/gdb-04-errorpc-disassembly-registers.txt']],
    [['pastes/xid-03-31.txt']],
    [['mudmp/synthetic-address.mudmp']],
    [['host/divide.core.xz']],
  ])('of %j shows what its inputs showed', async (names) => {
    const original = await engineOn(names.map(fixturePath))
    const path = casePath()
    await original.saveCase(path, EVERYTHING)
    expect(await seen(await engineOn([path]))).toEqual(await seen(original))
  })

  it('keeps its links when it is not the first input, and can be saved again', async () => {
    const beside = await engineOn([fixturePath('code/faults.sm_90.cubin'), FROZEN])
    const alone = await seen(await engineOn([FROZEN]))
    expect(await seen(beside)).toEqual(alone)
    const path = casePath()
    await beside.saveCase(path, EVERYTHING)
    const again = await engineOn([path])
    expect(await seen(again)).toEqual(alone)
    expect(await again.texts()).toEqual(await beside.texts())
  })

  it('of version 1 opens, under any name, with no toolkit', async () => {
    const renamed = join(temporaryFolder(), 'attachment.zip')
    copyFileSync(FROZEN, renamed)
    const report = await faultlineJson(['inspect', renamed, '--nvdisasm', 'none'])
    expect(report.faults[0]).toMatchObject({ kind: 'illegal-instruction', offset: '0x190' })
    expect(report.notes.map(({ anchor }) => anchor.kind).sort()).toEqual([
      'diff',
      'finding',
      'instruction',
      'range',
      'register',
      'summary',
      'title',
    ])
    // The hashes that it was saved with still find their functions.
    expect(report.notes.filter(({ functionId }) => functionId === report.faults[0].functionId)).toHaveLength(5)
    expect(report.diffs[0].headline).toBe('2 instructions changed and 2 added')
    const { listing, lane } = await seen(await engineOn([FROZEN]))
    expect(listing.texts[0x19]).toBe('LDGSTS.E.BYPASS.128 [R9+UR0], desc[UR1][R4.64]')
    expect(lane.registers[9]).toBe(0x800)
  })

  it('holds memory only when asked to, and is small either way', async () => {
    const original = await engineOn(['dumps/gather.nvcudmp.xz', 'code/faults.sm_90.sass'].map(fixturePath))
    const page = ({ engine, report: { faults } }) =>
      engine.memory({ warpId: faults[0].warpId, lane: 0, space: 'global', address: faults[0].arguments[1].value })
    const [plain, full] = [casePath(), casePath()]
    await original.saveCase(plain)
    await original.saveCase(full, EVERYTHING)
    expect((await page(await engineOn([full]))).bytes.slice(0, 512)).toEqual((await page(original)).bytes.slice(0, 512))
    expect(await page(await engineOn([plain]))).toMatchObject({
      ranges: [],
      absence: expect.stringContaining('Not in the case'),
    })
    expect(statSync(full).size).toBeLessThan(original.report.inputs[0].size / 100)
  })

  it('has no home folder or user name, not even in its cubin', async () => {
    const dump = join(temporaryFolder(), 'core_1766650000_rack17_4242.nvcudmp')
    const bytes = (await fixtureBytes('dumps/policy.nvcudmp.xz')).toString('latin1')
    writeFileSync(dump, bytes.replaceAll('/src/crashes', '/home/zquser'), 'latin1')
    const original = await engineOn([dump, POLICY[1]])
    await original.add(AT_FAULT, '/home/zquser/run.sh fails on rack17')
    const [plain, full] = [casePath(), casePath()]
    await original.saveCase(plain)
    await original.saveCase(full, EVERYTHING)
    expect(strFromU8(entriesOf(full)['code/0.cubin'], true)).toContain('/home/zquser')
    expect(allTextOf(plain)).not.toMatch(/zquser|rack17/)
    const opened = await engineOn([plain])
    expect(await opened.texts()).toEqual(['run.sh fails on HOST'])
    expect((await seen(opened)).listing.files).toContain(opened.report.faults[0].frames[0].file)
  })
})

describe('a case that is passed on', () => {
  it("does not gain its receiver's notes from other crashes in the same code", async () => {
    const [path, data] = [casePath(), temporaryFolder()]
    const author = await engineOn(POLICY)
    await author.add(AT_FAULT, 'from the author')
    await author.saveCase(path)
    await (await engineOn([fixturePath('dumps/policy-light.nvcudmp.xz')], { data })).add(AT_FAULT, 'private')
    const receiver = await engineOn([path], { data })
    await receiver.add(AT_FAULT, 'a reply')
    await receiver.saveCase(path)
    expect(await (await engineOn([path])).texts()).toEqual(['a reply', 'from the author'])
  })

  it('shows the log that it was made from, and joins a cubin that is added later', async () => {
    const path = casePath()
    await (await engineOn([fixturePath('dumps/policy.sanitizer.txt')])).saveCase(path)
    expect(strFromU8(entriesOf(path)['logs/0.txt'])).toContain('Illegal instruction')
    expect((await engineOn([path])).report.faults[0].instruction).toBeNull()
    const joined = await faultlineJson(['inspect', path, fixturePath('code/policy.sm_90.cubin')])
    expect(joined.faults[0].instruction).toMatch(/^LDGSTS/)
  })

  it('lists only the memory that it has', async () => {
    const contents = async (dump) =>
      (await faultline(['inspect', fixturePath(`dumps/${dump}.nvcudmp.xz`), '--include=memory', '-o', casePath()]))
        .stderr
    expect(await contents('gather')).toContain('global memory')
    expect(await contents('gather-light')).not.toContain('global memory')
  })
})

describe('saving over a file', () => {
  it.each(['triage', 'size'])('is refused by %s, where the file is a case', async (command) => {
    const path = join(temporaryFolder(), 'bug.saved')
    copyFileSync(FROZEN, path)
    const { status, stderr } = await faultline([command, fixturePath('dumps/gather.nvcudmp.xz'), '-o', path])
    expect([status, stderr]).toEqual([2, expect.stringContaining('it is a case')])
    expect(readFileSync(path)).toEqual(readFileSync(FROZEN))
  })
  it('keeps what another window saved there, and both versions of a note that both changed', async () => {
    const path = casePath()
    const author = await engineOn(POLICY)
    await author.add(AT_FAULT, 'first')
    const doomed = await author.add({ kind: 'summary' }, 'to be deleted')
    await author.saveCase(path)
    const [one, other] = [await engineOn([path]), await engineOn([path])]
    const shared = (await one.annotated()).notes.find(({ text }) => text === 'first')
    await one.change(shared, { text: 'changed by one' })
    await one.change(doomed, { isDeleted: true })
    await other.change(shared, { text: 'changed by the other' })
    await other.add({ kind: 'title' }, 'a title')
    expect((await one.saveCase(path)).mergedNotes).toBe(0)
    expect((await other.saveCase(path)).mergedNotes).toBe(1)
    expect(await (await engineOn([path])).texts()).toEqual(['a title', 'changed by one', 'changed by the other'])
    expect(allTextOf(path)).not.toContain('to be deleted')
  })

  it('loses nothing when processes do it at once', async () => {
    const path = casePath()
    const folders = [temporaryFolder(), temporaryFolder(), temporaryFolder()]
    for (const [nth, data] of folders.entries()) await (await engineOn(POLICY, { data })).add(AT_FAULT, `note ${nth}`)
    await Promise.all(
      folders.map((data) =>
        faultline(['inspect', ...POLICY, '--nvdisasm', 'none', '-o', path], { env: { FAULTLINE_DATA_DIR: data } }),
      ),
    )
    expect(await (await engineOn([path])).texts()).toEqual(['note 0', 'note 1', 'note 2'])
    expect(readdirSync(join(path, '..'))).toEqual(['bug.faultline'])
  })

  it("refuses another input's annotated case, and a file that is no case", async () => {
    const other = await engineOn([fixturePath('pastes/xid-03-31.txt')])
    const path = casePath()
    copyFileSync(FROZEN, path)
    await expect(other.saveCase(path)).rejects.toThrow('the case of another input')
    expect(readFileSync(path)).toEqual(readFileSync(FROZEN))
    writeFileSync(path, 'a thesis')
    await expect(other.saveCase(path)).rejects.toThrow('is not a case')
  })
})

describe('a case that cannot be read', () => {
  const read = (bytes) => readCase('bug.faultline', memorySource(bytes), sha256)
  function changed(name, change) {
    const entries = entriesOf(FROZEN)
    return zipSync({ ...entries, [name]: strToU8(JSON.stringify(change(JSON.parse(strFromU8(entries[name]))))) })
  }

  it('says so if it is newer, and opens if it only has more fields', () => {
    expect(() => read(changed('faultline.json', () => ({ version: 2, writtenBy: 'Faultline 3.1' })))).toThrow(
      'bug.faultline: a case of version 2, saved by Faultline 3.1; this Faultline reads version 1, so update it',
    )
    expect(read(changed('faultline.json', (manifest) => ({ ...manifest, more: 1 }))).cubins).toHaveLength(1)
  })

  it('names what is wrong', () => {
    expect(() => read(changed('faultline.json', (manifest) => ({ ...manifest, subject: '../x' })))).toThrow(
      'wrong value at subject',
    )
    expect(() => read(changed('notes.json', () => []))).toThrow('notes.json does not have the hash')
    expect(() => read(readFileSync(FROZEN).subarray(0, 3000))).toThrow('cut off')
  })

  it('is refused before an entry that claims too much is unpacked', () => {
    const bytes = Buffer.from(zipSync({ ...entriesOf(FROZEN), 'report.json': new Uint8Array(1e6) }, { level: 0 }))
    const directoryEntry = bytes.lastIndexOf('report.json') - 46
    bytes.writeUInt32LE(5e8, directoryEntry + 24)
    expect(() => read(bytes)).toThrow('report.json claims 500000000 bytes')
  })

  it('gives an InputError or the same report, whichever byte is damaged', () => {
    const original = readFileSync(FROZEN)
    const { report } = read(original).savedCase
    fc.assert(
      fc.property(fc.nat(original.length - 1), fc.integer({ min: 1, max: 255 }), (at, flip) => {
        const bytes = Buffer.from(original)
        bytes[at] ^= flip
        let outcome
        try {
          outcome = read(bytes).savedCase.report
        } catch (error) {
          return (expect(error.name).toBe('InputError'), true)
        }
        expect(outcome).toEqual(report)
      }),
      { seed: 7, numRuns: 200 },
    )
  })
})
