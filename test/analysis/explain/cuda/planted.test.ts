import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { fixturePath } from '../../../helpers/fixtures'
import { workspaceOf } from '../../../helpers/workspace'

const SOURCES = fixturePath('../../bench/causes')
const { hangs, ...sets } = JSON.parse(readFileSync(`${SOURCES}/planted.json`, 'utf8'))
const crashes = Object.assign({}, ...Object.values(sets))
const dumps = readdirSync(fixturePath('planted')).map((file) => file.replace('.nvcudmp.xz', ''))
const caseOf = (dump) => dump.split('.')[0]
const reportOf = async (dump) => inspect(await workspaceOf([`planted/${dump}.nvcudmp.xz`], { sources: SOURCES }))
const fieldReport = async (name) => inspect(await workspaceOf([`field/${name}.nvcudmp.xz`]))
const said = ({ verdict }) => [verdict.headline, ...verdict.claims.map(({ text }) => text)].join('\n')

describe('the cause of a crash', () => {
  /** Their memory is not in the dump, and no register has kept the value. */
  const WITHOUT_VALUE = ['classes.light', 'spmv.light', 'rope.light', 'adapter.light']

  it.each(dumps.filter((dump) => caseOf(dump) in crashes && !['byte_count.light', 'layer.light'].includes(dump)))(
    'is the planted one: %s',
    async (dump) => {
      const { in: _language, full: _full, ...planted } = crashes[caseOf(dump)]
      const [{ cause, unknowns }] = (await reportOf(dump)).faults
      const lacksValue = WITHOUT_VALUE.includes(dump)
      expect(cause).toMatchObject({ ...planted, ...(lacksValue && { value: null }) })
      expect(unknowns.some(({ what }) => what === 'its value')).toBe(lacksValue)
    },
  )

  it('is left open where a count and a buffer disagree, and nothing tells which is wrong', async () => {
    const report = await reportOf('byte_count.light')
    expect(report.faults[0].cause).toBeNull()
    expect(said(report)).toMatch(/Either its limit, from count = 4,194,304, is too large, .* or the buffer/)
  })

  it('is left open between two arguments that are multiplied', async () => {
    const report = await reportOf('layer.light')
    expect(report.faults[0].cause).toBeNull()
    expect(said(report)).toMatch(/product of layer = 32,767 and layer_stride = 65,536 sends the read of cache 8 GiB/)
  })

  it.each([
    ['bag.light', 'ids[1322]', expect.stringMatching(/^weight \+ 16 × \(?ids\[1322\] × width/)],
    ['no_bias.light', 'problem.epilogue.bias', expect.stringMatching(/^problem\.epilogue\.bias \+ 4 × /)],
    // Triton has compiled one argument away, since it is 1.
    ['rope.light', 'positions[141]', expect.stringMatching(/^cos_sin \+ .*positions\[141\]/)],
  ])('has the names of the source: %s', async (dump, name, formula) => {
    expect((await reportOf(dump)).faults[0].cause).toMatchObject({ name, formula })
  })

  it.each([
    ['paged-attention', { kind: 'index', argument: 4, element: 89, value: '3000000' }],
    ['local-overrun', { kind: 'index', value: '176' }],
    ['cooperative', { kind: 'index', argument: 2, value: '100000' }],
    ['expandable-free', { kind: 'pointer', argument: 0, element: 1, value: '0x304800000' }],
  ])('is found without memory or source: %s', async (name, cause) => {
    expect((await fieldReport(name)).faults[0].cause).toMatchObject(cause)
  })

  it('comes with types from the PTX, the other kernel, and the grid of a cooperative launch', async () => {
    expect((await fieldReport('paged-attention')).faults[0].arguments[6]).toMatchObject({
      type: 'float',
      text: '0.088',
    })
    expect(said(await fieldReport('two-streams'))).toMatch(/innocent_decay.* was running/)
    expect((await fieldReport('cooperative')).faults[0].launch.grid).toEqual([32, 1, 1])
  })

  it('has the tensor map and the coordinates of a copy', async () => {
    const { tensorMap } = (await reportOf('big_batch.light')).faults[0]
    expect(tensorMap).toMatchObject({ dims: [64, 512, 400000], strides: [4, 256, 131072], box: [32, 32, 1] })
    expect(tensorMap.coordinates[2]).toBe(300000)
    expect((BigInt(tensorMap.touched[0]) - BigInt(tensorMap.base)) / 131072n).toBe(300000n)
  })
})

describe('the cause of a hang', () => {
  const ofHangs = dumps.filter((dump) => caseOf(dump) in hangs)

  it.each(ofHangs.filter((dump) => hangs[caseOf(dump)].wait))('is the planted one: %s', async (dump) => {
    const { wait, says = '' } = hangs[caseOf(dump)]
    const report = await reportOf(dump)
    const nested = Object.entries(wait).map(([key, value]) => [
      key,
      typeof value === 'object' ? expect.objectContaining(value) : value,
    ])
    expect(report.waits).toContainEqual(expect.objectContaining(Object.fromEntries(nested)))
    expect(said(report)).toContain(says)
  })

  it.each(ofHangs.filter((dump) => !hangs[caseOf(dump)].wait))('is not made up for a busy kernel: %s', async (dump) => {
    const report = await reportOf(dump)
    expect(said(report)).not.toMatch(/deadlock|never came|lacks|too high/i)
    expect(report.verdict.unknowns.map(({ what }) => what)).toContain('whether the program is stuck or only slow')
  })

  it('is no deadlock while the host can end the wait', async () => {
    expect(said(await reportOf('host_flag.light'))).toMatch(/^Every thread is waiting[^]*only the host, a peer/)
  })

  it('is the block that left a grid-wide wait, whose barrier lies two instructions back', async () => {
    const { waits } = await fieldReport('grid-sync-hang')
    expect(waits[0]).toMatchObject({ offset: '0x5f0', state: 'blocked', waitingOnOffset: '0x5d0' })
    expect(waits.flatMap(({ missingBlocks }) => missingBlocks)).toContainEqual([19, 0, 0])
  })

  it('is followed through a broadcast to the atomic', async () => {
    const polls = (await fieldReport('stale-lock-hang')).waits.flatMap(({ poll }) => poll ?? [])
    expect(polls[0]).toMatchObject({ argument: 2, element: 11, seen: '1', awaited: '0' })
  })

  it('is told from the registers alone when all are in their first wait', async () => {
    expect(said(await fieldReport('ring-phase-hang'))).toMatch(/^Deadlock[^]*first round, and all wait for parity 0/)
  })

  it('is told for a watchdog that traps', async () => {
    expect((await fieldReport('watchdog')).faults[0].poll).toMatchObject({ argument: 1, element: 5, awaited: '42' })
  })
})
