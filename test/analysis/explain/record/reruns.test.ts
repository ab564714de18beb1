import { describe, expect, it } from 'vitest'
import { fixtureBytes, fixtureText } from '../../../helpers/fixtures'
import { RecordWriter } from '../../../helpers/record-writer'
import { CHECK_LABELS, explain, LABELS, labelsWith, linesOf, scaleInto, withSegment } from './helpers'

const SOURCE = 0x7fcf5ff00000n
/** 256 floats, which end 1,024 bytes below the labels. */
const BELOW = LABELS - 2048n
const made = (labels = labelsWith(3)) =>
  withSegment()
    .allocate(4, SOURCE, ['float32', 4096])
    .allocate(5, BELOW, ['float32', 256])
    .allocate(10, LABELS, ['int32', 32])
    .upload(11, LABELS, labels)
const scale = (count) => scaleInto(SOURCE, BELOW, count, { grid: [Math.ceil(count / 32), 1, 1] })

describe('an overrun', () => {
  it('is found in the one block of many that reaches the bad value', async () => {
    const { fault, said } = await explain(made().launch(15, scale(4096)).launch(20, CHECK_LABELS))
    expect(fault.cause).toMatchObject({ kind: 'overrun', confidence: 'derived', element: 21 })
    expect(said).toMatch(/overwritten by scale_into.*, launched from train\.py:15\. \[derived\]/)
    expect(said).toContain(
      'Its store at faults.cu:16 runs at least 15,360 bytes past the end of its argument 1, which has 1,024',
    )
  })

  it('is not blamed if it stops short of the bad value', async () => {
    const { fault, said } = await explain(
      made()
        .launch(15, scale(512 + 21))
        .launch(20, CHECK_LABELS),
    )
    expect(fault.cause.kind).toBe('index')
    expect(said).toContain('That is not the bad value')
  })

  it('is not blamed if the buffer was written again after it', async () => {
    const record = made().launch(15, scale(4096)).upload(16, LABELS, labelsWith(12)).launch(20, CHECK_LABELS)
    expect((await explain(record)).fault.cause).toMatchObject({ kind: 'index', value: '12' })
  })

  it('can be of a fill', async () => {
    const { fault, said } = await explain(made().fill(15, BELOW, 4096, 0x7f).launch(20, CHECK_LABELS))
    expect(fault.cause.kind).toBe('overrun')
    expect(said).toContain(
      'It runs 3,072 bytes past the end of a buffer, which has 1,024 bytes and was made at train.py:5',
    )
  })

  it('is found from a real record and a printed assert alone', async () => {
    const { fault } = await explain(await fixtureBytes('records/overrun.flrec.xz'), ['records/overrun.stderr.txt'])
    expect(fault.cause).toMatchObject({ kind: 'overrun', confidence: 'derived', bound: '1000' })
    expect(linesOf(fault.cause.frames)).toEqual([10, 27, 23, 24, 28])
  })
})

describe('with no dump', () => {
  const printed = { name: 'stderr.txt', bytes: fixtureText('dumps/assert.stderr.txt').match(/^.*Assertion.*$/m)[0] }
  const withCode = async (launch) => ({ ...launch, code: { bytes: await fixtureBytes('code/faults.sm_90.cubin') } })

  it('the printed thread is run again, which tells its launch, its element and its value', async () => {
    const check = await withCode(CHECK_LABELS)
    const record = made().launch(20, check).upload(21, LABELS, labelsWith(12)).launch(22, check).launch(23, check)
    const { fault } = await explain(record, [printed])
    expect(fault.launchedFrom).toMatchObject({ frame: { line: 22 }, confidence: 'derived' })
    expect(fault.cause).toMatchObject({ element: 21, value: '12', bound: '10', confidence: 'derived' })
  })

  it('one bad index is found in whichever block reads it, with the copy that brought it', async () => {
    const [table, index, out, count] = [0x7f0000000000n, 0x7f0000400000n, 0x7f0000800000n, 3200]
    const parameters = [table, index, out].map((pointer) => [8, pointer]).concat([[4, count]])
    const gather = await withCode({ name: '_Z11gather_rowsPKfPKxPfi', grid: [count / 32, 1, 1], parameters })
    const ids = BigInt64Array.from({ length: count }, (_, nth) => (nth === 1300 ? 1n << 32n : 5n))
    const record = new RecordWriter({ firstError: 700 }).allocate(3, table, 4096).allocate(4, index, 8 * count)
    const { fault, said } = await explain(
      record
        .allocate(5, out, 4 * count)
        .upload(6, index, ids)
        .launch(9, gather),
      [],
    )
    expect(fault.cause).toMatchObject({ argument: 1, element: 1300, value: '4294967296', confidence: 'suspected' })
    expect(said).toContain('got that value by a copy from the host at train.py:6')
  })

  it('the launch that leaves mapped memory is suspected of an illegal address', async () => {
    const [from, to] = [0x7f0000000000n, 0x7f0000400000n]
    const over = (count) => withCode(scaleInto(to, from, count, { grid: [count / 1024, 1, 1], block: [1024, 1, 1] }))
    const record = new RecordWriter({ firstError: 700 }).allocate(3, from, 4096).allocate(4, to, 8 << 20)
    // The first runs past its buffer, but within the page that holds that, where nothing faults.
    const { report, said } = await explain(record.launch(8, await over(2048)).launch(9, await over(1 << 20)), [])
    expect(report.verdict.headline).toMatch(/probably launched from train\.py:9$/)
    expect(said).toMatch(
      /run again from the record, writes outside argument 1, where nothing is mapped\. \[suspected\]/,
    )
  })
})
