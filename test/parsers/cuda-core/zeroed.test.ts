import { describe, expect, it } from 'vitest'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { CudaDump } from '../../../parsers/cuda-core/dump'
import { Part, SHT_LOUSER } from '../../../parsers/cuda-core/parts'
import { fixtureBytes } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

// Every dump here is synthetic: a real one, with some bytes changed.
const PAGE = 4096
const reportOn = async (bytes) => inspect(await workspaceOf([{ name: 'dump', bytes }]))
const zeroed = (bytes, start, end = bytes.length) => Buffer.from(bytes).fill(0, start, Math.min(end, bytes.length))
const sectionsOf = (bytes, part) =>
  new CudaDump(memorySource(bytes)).tree.sections
    .all()
    .filter(({ type, size }) => type === SHT_LOUSER + Part[part] && size)

/** The report, or the refusal, must say so; and what is still claimed must be what the whole dump shows. */
async function expectDamageTold(bytes, whole) {
  const report = await reportOn(bytes).catch((error) => error)
  if (report instanceof Error) return expect(report.message).toMatch(/^dump: .*damaged/)
  expect(report.warnings.join()).toContain('damaged')
  expect(report.findings.filter(({ severity }) => severity !== 'note')).toEqual([])
  if (report.faults.length === 0) expect(report.verdict.headline).toMatch(/damaged|incomplete/)
  for (const { kind, thread, offset } of report.faults) {
    expect(kind).toBe(whole.faults[0].kind)
    expect([null, whole.faults[0].thread]).toContainEqual(thread)
    expect([null, whole.faults[0].offset]).toContain(offset)
  }
}

describe.each(['gather-light', 'trap', 'hang'])('%s', (name) => {
  it('is called damaged whichever page of its threads or its section table is zeroed', async () => {
    const bytes = await fixtureBytes(`dumps/${name}.nvcudmp.xz`)
    const whole = await reportOn(bytes)
    expect(whole.warnings).toEqual([])
    const [first, last] = [sectionsOf(bytes, 'sms')[0].offset, sectionsOf(bytes, 'lanes').at(-1).offset]
    const table = Number(bytes.readBigUInt64LE(40))
    for (let page = first - (first % PAGE); page < bytes.length - 128; page += PAGE) {
      const changed = zeroed(bytes, page, page + PAGE)
      // Registers of threads that the answer does not need are never read.
      const { verdict } = await reportOn(changed).catch(() => ({}))
      const isNeeded = page <= first || page >= table || (page <= last && last < page + PAGE)
      if (isNeeded || JSON.stringify(verdict) !== JSON.stringify(whole.verdict)) await expectDamageTold(changed, whole)
    }
  })

  it.each([100, 2935, 9000, 20_000, 40_000])('is called damaged with its last %i bytes zeroed', async (length) => {
    const bytes = await fixtureBytes(`dumps/${name}.nvcudmp.xz`)
    await expectDamageTold(zeroed(bytes, bytes.length - length), await reportOn(bytes))
  })
})

it('does not take zeroed registers for values', async () => {
  const bytes = await fixtureBytes('dumps/gather-light.nvcudmp.xz')
  const sector = Math.floor(sectionsOf(bytes, 'registers')[6].offset / 512) * 512
  await expectDamageTold(zeroed(bytes, sector, sector + 512), await reportOn(bytes))
})

it("notices lanes that are not those of their warp's row", async () => {
  const bytes = await fixtureBytes('dumps/gather-light.nvcudmp.xz')
  const [{ offset }] = sectionsOf(bytes, 'lanes')
  await expectDamageTold(zeroed(bytes, offset + 100, offset + 400), await reportOn(bytes))
})

it("notices a zeroed page in the kernel's code", async () => {
  const bytes = await fixtureBytes('dumps/gather-light.nvcudmp.xz')
  const whole = await reportOn(bytes)
  const load = Buffer.from(whole.faults[0].excerpt.map((line) => line.bytes.replaceAll(' ', '')).join(''), 'hex')
  const page = Math.floor(bytes.indexOf(load) / PAGE) * PAGE
  await expectDamageTold(zeroed(bytes, page, page + PAGE), whole)
})

it("does not take a debugger's breakpoint for a trap", async () => {
  const bytes = await fixtureBytes('dumps/hang.nvcudmp.xz')
  bytes.writeUInt32LE(1, sectionsOf(bytes, 'warps')[0].offset + 20)
  const { faults, waits, verdict } = await reportOn(bytes)
  expect([faults, waits.length]).toEqual([[], 2])
  expect(verdict.claims.map(({ text }) => text).join()).toContain("A debugger's breakpoint")
})

it('suspects the far lane when the dump holds its address, as for the memory of another GPU', async () => {
  const bytes = await fixtureBytes('dumps/gather.nvcudmp.xz')
  const address = BigInt((await reportOn(bytes)).faults[0].access.address)
  const header = Number(bytes.readBigUInt64LE(40)) + 64 * sectionsOf(bytes, 'globalMemory')[0].index
  bytes.writeBigUInt64LE(address & ~0x1fffffn, header + 16)
  const [fault] = (await reportOn(bytes)).faults
  expect(fault).toMatchObject({ thread: [6, 0, 0], cause: { confidence: 'suspected' } })
})

it.each([
  [15, 'Lane Nonmigratable Atomic'],
  [16, 'Lane Invalid Atomic'],
  [36, 'TMA Syscall Error'],
])('names exception %i', async (code, name) => {
  const bytes = await fixtureBytes('dumps/gather-light.nvcudmp.xz')
  const [{ offset, size, entrySize }] = sectionsOf(bytes, 'lanes')
  for (let row = offset; row < offset + size; row += entrySize) bytes.writeUInt32LE(code, row + 32)
  expect((await reportOn(bytes)).faults[0].exception).toBe(name)
})
