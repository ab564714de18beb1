import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { RecordWriter } from '../../../helpers/record-writer'
import { workspaceOf } from '../../../helpers/workspace'
import { CHECK_LABELS, explain, LABELS, labelsWith, linesOf, scaleInto, withSegment } from './helpers'

const OTHER = 0x7fcf5fe10000n
const SIDE = 0x5151n
const made = (options = {}) =>
  withSegment(options).allocate(5, OTHER, ['int32', 32]).allocate(10, LABELS, ['int32', 32])

describe('a bad value', () => {
  it('is read from the copy that brought it', async () => {
    const { fault, said, unknown } = await explain(made().upload(11, LABELS, labelsWith(12)).launch(20, CHECK_LABELS))
    expect(fault.cause).toMatchObject({ kind: 'index', value: '12', bound: '10', confidence: 'derived' })
    expect(linesOf(fault.cause.frames)).toEqual([11, 10, 20])
    expect(said).toContain('got the value, 12, by a copy from the host at train.py:11.')
    expect(unknown).not.toContain('its value')
  })

  it('is followed through a copy on the GPU', async () => {
    const record = made().upload(6, OTHER, labelsWith(12)).copy(11, LABELS, OTHER, 128).launch(20, CHECK_LABELS)
    const { fault } = await explain(record)
    expect(fault.cause.value).toBe('12')
    expect(linesOf(fault.cause.frames)).toEqual([11, 10, 6, 20])
  })

  it('is not taken from a copy whose value would have passed', async () => {
    const { fault } = await explain(made().upload(11, LABELS, labelsWith(3)).launch(20, CHECK_LABELS))
    expect(fault.cause.value).toBeNull()
  })

  it('is not taken from a copy that a kernel has written over, and that kernel is named', async () => {
    const record = made().upload(11, LABELS, labelsWith(12)).launch(12, scaleInto(OTHER, LABELS))
    const { fault, said } = await explain(record.launch(13, scaleInto(LABELS, OTHER)).launch(20, CHECK_LABELS))
    expect(fault.cause.value).toBeNull()
    expect(said).toMatch(/last written by scale_into.*, launched from train\.py:12\. \[derived\]/)
  })

  it('is not blamed on a copy to other elements, or on one after the launch', async () => {
    const record = made().fill(11, LABELS, 128, 0x7f).fill(12, LABELS, 84, 0).launch(20, CHECK_LABELS)
    const { said } = await explain(record.fill(21, LABELS, 128, 0))
    expect(said).toContain('2,139,062,143, by a fill at train.py:11')
    expect(said).toContain('the byte 0x7f, repeated')
  })

  it('may lie in memory that nothing wrote', async () => {
    expect((await explain(made().launch(20, CHECK_LABELS))).said).toMatch(
      /train\.py:10, was not written .*\[suspected\]/,
    )
  })

  it('is not said to, if the record has lost or cannot describe work since', async () => {
    const lossy = made({ eventBytes: 512 })
    for (let step = 0; step < 20; step++) lossy.marker(11, 'syncDevice')
    for (const record of [lossy, made().marker(11, 'other')]) {
      const { said, unknown } = await explain(record.launch(20, CHECK_LABELS))
      expect(said).not.toContain('was not written')
      expect(unknown).toContain('what wrote argument 0')
    }
  })
})

describe('a buffer that is freed while its kernel is queued', () => {
  const floats = new Float32Array(32).fill(0.5)
  const freed = () =>
    made().nonBlockingStream(2, SIDE).upload(11, LABELS, labelsWith(3)).launch(20, CHECK_LABELS).free(26, LABELS)
  const reused = (record, stream) => record.allocate(15, LABELS, ['float32', 32]).upload(15, LABELS, floats, { stream })

  it('is the cause if another stream then writes it', async () => {
    const { fault, said } = await explain(reused(freed(), SIDE))
    expect(fault.cause).toMatchObject({ kind: 'freed', confidence: 'derived', value: '1056964608' })
    expect(fault.cause.frames[0].line).toBe(26)
    expect(linesOf(fault.buffers[0].freedAt)).toEqual([26])
    expect(said).toContain('the bits of the float 0.5')
  })

  it.each([
    ['its own stream', () => reused(freed(), 1)],
    ['a stream that follows the default one', () => reused(freed(), 0x77n)],
    [
      'a stream that waits for it',
      () => reused(freed().marker(27, 'record', { handle: 9 }).marker(28, 'wait', { handle: 9, stream: SIDE }), SIDE),
    ],
  ])('is no cause if %s writes it', async (_, record) => {
    const { fault } = await explain(record())
    expect(fault.cause.kind).toBe('index')
    expect(fault.buffers[0].freedAt).toEqual([])
  })
})

describe('a graph', () => {
  it('reads what took the place of its input', async () => {
    const record = made()
      .upload(11, LABELS, labelsWith(3))
      .graph((graph) => graph.launch(12, CHECK_LABELS))
    record.free(14, LABELS).allocate(16, LABELS, ['int32', 32]).upload(16, LABELS, labelsWith(99)).replay(17)
    const { fault, said } = await explain(record)
    expect(fault.cause).toMatchObject({ kind: 'freed', value: '99' })
    expect(said).toMatch(/freed at train\.py:14, before this kernel ran\. The graph that was captured at train\.py:12/)
  })

  it('keeps what was allocated and freed while it was captured', async () => {
    const record = withSegment().allocate(5, OTHER, ['int32', 32]).fill(5, OTHER, 128, 0)
    record.graph((graph) =>
      graph
        .allocate(10, LABELS, ['int32', 32])
        .launch(11, scaleInto(OTHER, LABELS))
        .launch(12, CHECK_LABELS)
        .free(13, LABELS),
    )
    const { fault, said } = await explain(record.replay(17))
    expect(fault.cause.kind).toBe('index')
    expect(said).not.toContain('freed')
  })
})

describe('an illegal address', () => {
  /** In this real dump, the thread reads 16 GiB past the table. */
  const GATHER = ['dumps/gather-light.nvcudmp.xz']
  const [TABLE, OUT, INDEX] = [0x7f5bade00000n, 0x7f5bade01000n, 0x7f5bade02000n]
  const gather = {
    name: '_Z11gather_rowsPKfPKxPfi',
    grid: [2, 1, 1],
    block: [64, 1, 1],
    parameters: [
      [8, TABLE],
      [8, INDEX],
      [8, OUT],
      [4, 128],
    ],
  }
  const buffers = () => new RecordWriter().allocate(3, TABLE, 4096).allocate(4, OUT, 4096).allocate(5, INDEX, 1024)

  it("is measured against its buffer's true bounds", async () => {
    const { said } = await explain(buffers().launch(9, gather), GATHER)
    expect(said).toContain('made at train.py:3, has 4,096 bytes. The read is 16 GiB past its end.')
  })

  it('is not measured against another pointer of its struct', async () => {
    // In this real dump the struct's pointer at byte 16 is null, and the one at byte 8 is sound.
    const dump = 'patterns/struct-light.nvcudmp.xz'
    const [{ kernel, launch, arguments: given }] = (await inspect(await workspaceOf([dump]))).faults
    const record = new RecordWriter().allocate(3, BigInt(given[1].fields[1].text), 256)
    const parameters = given.map(({ size, value }) => [size, value])
    const { fault, said } = await explain(record.launch(9, { name: kernel.mangled, ...launch, parameters }), [dump])
    expect(fault.buffers).toMatchObject([{ argument: 1, byte: 8 }])
    expect(said).not.toContain('train.py:3')
  })

  it('is not blamed on a freed buffer that it merely strayed into', async () => {
    const strayed = 0x7f5fade00000n
    const { fault } = await explain(
      buffers().allocate(6, strayed, 4096).free(7, strayed, 'device').launch(9, gather),
      GATHER,
    )
    expect(fault.cause.kind).toBe('index')
  })

  it('is blamed on the free of the memory that a loaded pointer leads to', async () => {
    const [list, gone] = [0x2a56000000n, 0x304800000n]
    const parameters = [
      [8, list],
      [4, 0x3f7d70a4],
      [8, 0],
      [8, 0],
    ]
    const record = new RecordWriter()
      .allocate(1, list, 512)
      .allocate(2, gone, 2 << 20, 'mapped')
      .allocate(3, gone, ['float32', 65536])
    record
      .free(7, gone)
      .free(8, gone, 'mapped')
      .launch(9, { name: 'multi_tensor_decay', grid: [64, 3, 1], block: [128, 1, 1], parameters })
    const { fault, said } = await explain(record, ['field/expandable-free.nvcudmp.xz'])
    expect(fault.cause.kind).toBe('freed')
    expect(linesOf(fault.cause.frames)).toEqual([7, 8, 3, 9])
    expect(said).toMatch(
      /^A buffer, float32\[65536\], made at train\.py:3, was freed at train\.py:7, and its memory was given back at train\.py:8/,
    )
  })
})
