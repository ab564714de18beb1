import { describe, expect, it } from 'vitest'
import { Cubin } from '../../../../parsers/cubin/cubin'
import { fixtureBytes, fixtureSource, fixtureText } from '../../../helpers/fixtures'
import { PENDING, RecordWriter } from '../../../helpers/record-writer'
import { ASSERT, CHECK_LABELS, explain, LABELS, labelsWith, linesOf, scaleInto, withSegment } from './helpers'

const PACKAGES = '/venv/lib/python3.12/site-packages'
const MODEL = [`${PACKAGES}/torch/nn/functional.py:2567`, `${PACKAGES}/models/bert.py:99`, '/job/train.py:23']
const made = (options = {}) => withSegment(options).allocate(19, LABELS, ['int32', 32])

/** A launch of a cubin's first kernel, with zeros for its parameters. */
async function kernelIn(name) {
  const cubin = new Cubin(await fixtureSource(name))
  const [kernel] = cubin.functions()
  return { name: kernel.name, parameters: cubin.attributes(kernel).parameters.map(({ size }) => [size, 0]) }
}

describe("a dump's launch", () => {
  it("is found by its parameters, and leads with the user's line and then the model's", async () => {
    const other = { ...CHECK_LABELS, parameters: CHECK_LABELS.parameters.with(1, [4, 11]) }
    const { report, fault } = await explain(made().launch(20, other).launch(MODEL, CHECK_LABELS).launch(30, other))
    expect(report.verdict.headline).toMatch(/, launched from train\.py:23$/)
    expect(fault.hostFrames.map(({ line, isOwn }) => [line, isOwn])).toEqual([
      [2567, false],
      [99, false],
      [23, true],
    ])
    expect(linesOf(fault.hostSteps.at(-1).frames)).toEqual([99, 23])
    expect(fault.buffers).toMatchObject([
      {
        argument: 0,
        address: '0x7fcf5fe02800',
        size: 128,
        tensor: 'int32[32]',
        allocatedAt: [{ line: 19 }],
        freedAt: [],
      },
    ])
  })

  it("is not a compiler's generated line", async () => {
    const stack = ['/tmp/torchinductor_me/2s/c2spp.py:410', `${PACKAGES}/torch/_dynamo/eval_frame.py:9`, 'run.py:14']
    const { fault } = await explain(made().launch(stack, CHECK_LABELS))
    expect(fault.launchedFrom.frame).toMatchObject({ file: '/job/run.py', line: 14 })
    expect(linesOf(fault.hostSteps.at(-1).frames)).toEqual([410, 14])
  })

  it('is none that the host saw finish, or that the driver refused', async () => {
    const record = made().launch(20, CHECK_LABELS).marker(21, 'syncStream').launch(22, CHECK_LABELS)
    const { fault } = await explain(
      record.marker(23, 'syncStream', { result: PENDING }).launch(24, CHECK_LABELS, { result: 710 }),
    )
    expect(fault.launchedFrom).toMatchObject({ frame: { line: 22 }, confidence: 'derived' })
  })

  it('is only suspected among several that fit, and so is all that rests on it', async () => {
    const record = made().upload(19, LABELS, labelsWith(77)).launch(20, CHECK_LABELS).launch(22, CHECK_LABELS)
    const { report, said, unknown } = await explain(record)
    expect(report.verdict.headline).toMatch(/probably launched from/)
    expect(said).toMatch(/the value, 77, .* \[suspected\]/)
    expect(unknown).toMatch(/2 launches .* from train\.py:20 and train\.py:22/)
  })

  it('is found in a graph whose capture the ring has lost', async () => {
    const record = made({ eventBytes: 1024 }).graph((graph) => graph.launch(15, CHECK_LABELS))
    for (let step = 0; step < 50; step++) record.replay(19).marker(21, 'syncDevice')
    const { fault, said } = await explain(record.upload(20, LABELS, labelsWith(10)).replay(19))
    expect(said).toContain('captured at train.py:15, and replayed at train.py:19')
    expect(fault.cause.value).toBe('10')
    expect(fault.buffers[0].allocatedAt[0].line).toBe(19)
  })

  it.each([
    ['N5torch8autograd9generated15GatherBackward0E', 'GatherBackward0'],
    ['N5torch8autograd7CppNodeIN6vision3ops12_GLOBAL__N_120DeformConv2dFunctionEEE', 'DeformConv2dFunction'],
  ])('in a backward pass gives the forward line', async (node, name) => {
    const backward = { node, forward: 12 }
    const { report, said } = await explain(made().launch(null, CHECK_LABELS, { backward }))
    expect(report.verdict.headline).toMatch(/, in the backward pass of train\.py:12$/)
    expect(said).toContain(`This is the backward pass, ${name}, of train.py:12.`)
  })
})

describe('a record that cannot be used', () => {
  const sound = () => made().launch(20, CHECK_LABELS).bytes()
  const changed = (change) => ((bytes) => (change(bytes), bytes))(sound())

  it.each([
    ['of another run', made().launch(20, scaleInto(LABELS, LABELS)).bytes(), /may be of another run/],
    ['of a later version', changed((bytes) => bytes.writeUInt32LE(2, 8)), /version 2/],
    ['cut off', sound().subarray(0, 4000), /cut off/],
    [
      'with a broken ring',
      changed((bytes) => bytes.writeUInt32LE(12, bytes.readUInt32LE(128))),
      /its events are damaged/,
    ],
  ])('%s is named and passed over', async (_, bytes, why) => {
    const { report, fault } = await explain(bytes)
    expect(report.warnings).toEqual([expect.stringMatching(/^run\.flrec: a record that is passed over/)])
    expect(report.warnings[0]).toMatch(why)
    expect(fault).toMatchObject({ launchedFrom: null, buffers: [], cause: { element: 21 } })
  })

  it("is one of another process, by the dump's name", async () => {
    const dump = { name: 'gpu-node7-4243.nvcudmp', bytes: await fixtureBytes(ASSERT) }
    expect((await explain(sound(), [dump])).fault.launchedFrom).toBeNull()
    expect((await explain(sound(), [{ ...dump, name: 'gpu-node7-4242.nvcudmp' }])).fault.launchedFrom).not.toBeNull()
  })
})

describe('with no dump', () => {
  const printed = { name: 'stderr.txt', bytes: fixtureText('dumps/assert.stderr.txt').match(/^.*Assertion.*$/m)[0] }

  it('the printed assert finds its launch by name and shape', async () => {
    const record = made()
      .launch(20, scaleInto(LABELS, LABELS))
      .launch(21, { ...CHECK_LABELS, block: [16, 1, 1] })
    const { fault } = await explain(record.launch(22, CHECK_LABELS), [printed])
    expect(fault).toMatchObject({ launchedFrom: { frame: { line: 22 } }, buffers: [{ tensor: 'int32[32]' }] })
  })

  it('an assert in a function of another name finds the launch whose module has its file', async () => {
    const inLambda = { ...printed, bytes: printed.bytes.replace(/void check_labels\(.*?\)/, 'operator()') }
    const code = async (name) => ({ bytes: await fixtureBytes(`code/${name}.sm_90.cubin`) })
    const innocent = { ...(await kernelIn('code/policy.sm_90.cubin')), code: await code('policy') }
    const record = made()
      .launch(21, innocent)
      .launch(22, { ...CHECK_LABELS, code: await code('faults') })
    expect((await explain(record, [inLambda])).fault.launchedFrom).toMatchObject({
      frame: { line: 22 },
      confidence: 'derived',
    })
  })

  it('launches from different lines are listed, and none is chosen', async () => {
    const { fault, unknown } = await explain(made().launch(21, CHECK_LABELS).launch(22, CHECK_LABELS), [printed])
    expect(fault.launchedFrom).toBeNull()
    expect(unknown).toMatch(/which launch it was: 2 launches .* train\.py:21 and train\.py:22/)
  })

  it("a record alone tells the program's error, and its one unfinished launch", async () => {
    const record = made({ firstError: 700 }).launch(20, CHECK_LABELS).marker(21, 'syncDevice', { result: 700 })
    expect((await explain(record, [])).report.verdict.headline).toBe(
      'Illegal address in check_labels(int const*, int), launched from train.py:20',
    )
  })

  it('a record with no error is not called sound', async () => {
    expect((await explain(new RecordWriter(), [])).unknown).toMatch(/^whether anything went wrong/)
  })
})
