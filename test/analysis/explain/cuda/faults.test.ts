import { describe, expect, it } from 'vitest'
import { examineLane } from '../../../../analysis/views/lane'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { fixtureText } from '../../../helpers/fixtures'
import { itWith } from '../../../helpers/programs'
import { workspaceOf } from '../../../helpers/workspace'

const LISTING = 'code/faults.sm_90.sass'

const reportOf = async (name, others = [], options = {}) =>
  inspect(await workspaceOf([`dumps/${name}.nvcudmp.xz`, ...others], options))
const faultOf = async (...args) => (await reportOf(...args)).faults[0]
const said = ({ claims }) => claims.map(({ text }) => text).join('\n')

describe('locating the fault', () => {
  it.each([
    ['gather', 'illegal-address', '0x100', '0x120', 'LDG.E R6, desc[UR4][R6.64]', [10]],
    ['gather-jit', 'illegal-address', '0x100', '0x120', 'LDG.E R6, desc[UR4][R6.64]', [10]],
    ['misaligned', 'misaligned-address', '0xc0', '0xe0', 'LDG.E.128 R4, desc[UR4][R4.64]', [23]],
    ['shared', 'out-of-range-address', '0xf0', '0x120', 'STS [R6], R9', [30]],
    ['nested', 'illegal-address', '0xe0', '0x110', 'LDG.E R4, desc[UR6][R4.64]', [44, 47, 50, 53]],
    ['stack', 'out-of-range-address', '0x100', '0x170', 'STL [R1+0x90], R21', [56]],
    ['assert', 'assert', '0x180', '0x190', 'CALL.ABS.NOINC R2', [36]],
    ['trap', 'trap', '0x80', '0x90', 'BPT.TRAP 0x1', [40]],
  ])('%s', async (name, kind, offset, currentOffset, instruction, lines) => {
    const { faults, warnings } = await reportOf(name)
    expect(faults).toMatchObject([{ kind, offset, currentOffset, instruction }])
    expect(faults[0].frames.map(({ line }) => line)).toEqual(lines)
    expect(faults[0].pc === null).toBe(kind === 'assert' || kind === 'trap')
    expect(warnings).toEqual([])
  })

  it('takes inlined calls from the debug info of a -G build', async () => {
    const { frames } = await faultOf('nested-debug')
    expect(frames.map((frame) => [frame.function.split('(')[0], frame.line, frame.inlined])).toEqual([
      ['read_cell', 44, true],
      ['blend', 47, false],
      ['smooth', 50, false],
      ['relax', 53, false],
    ])
  })

  it('blames no instruction when no error PC is recorded', async () => {
    const fault = await faultOf('cluster')
    expect(fault).toMatchObject({
      kind: 'cluster-block-missing',
      pc: null,
      offset: null,
      instruction: null,
      currentOffset: '0x210',
    })
    expect(fault.unknowns[0].what).toBe('the faulting instruction')
  })

  it("reads an exception that only the SM's row holds", async () => {
    const { faults } = await inspect(await workspaceOf(['patterns/sm-only.nvcudmp.xz']))
    expect(faults).toMatchObject([
      { kind: 'illegal-address', kernel: { name: 'store_and_exit(int*)' }, currentPc: null, thread: null },
    ])
    expect(faults[0].instruction).toContain('STG.E')
    expect(faults[0].frames[0].line).toBe(6)
  })

  it('says that code without line info has none', async () => {
    const fault = await faultOf('gather-noline')
    expect(fault.frames).toMatchObject([{ file: null, line: null }])
    expect(fault.unknowns).toMatchObject([{ what: 'the source line' }])
  })

  it('gives a finding on the faulting instruction as the cause', async () => {
    const { verdict, findings, faults } = await reportOf('policy-light')
    expect(findings[verdict.claims[0].evidence[0].index]).toMatchObject({
      severity: 'error',
      offsets: ['0x190', '0x1a0'],
    })
    expect(faults[0].thread).toBeNull()
  })

  it('says what a tensor copy needs', async () => {
    const fault = await faultOf('tma')
    expect(fault.instruction).toBe('UTMALDG.2D [UR8], [UR4]')
    expect(said(fault)).toContain('tensor map that cuTensorMapEncode')
    expect(fault.unknowns).toMatchObject([
      { what: 'the tensor map', because: expect.stringContaining('0x7feed5e00000') },
    ])
  })
})

describe("the instruction's text", () => {
  const edited = (change) => [{ name: 'edited.sass', bytes: change(fixtureText(LISTING)) }]
  const NO_DECODER = { decoder: false }
  const withoutEncodings = (text) => text.replace(/\/\* 0x[\da-f]{16} \*\//g, '')

  it('leaves the kernel, offset, line and bytes when there is no disassembler', async () => {
    const fault = await faultOf('gather', [], NO_DECODER)
    expect(fault).toMatchObject({ offset: '0x100', instruction: null, frames: [{ line: 10 }], thread: null })
    expect(fault.bytes).toMatch(/^81790606040000000019/)
    expect(fault.unknowns[0].remedy).toContain('cuobjdump -sass')
  })

  it('is the same from a listing as from the decoder', async () => {
    expect(await faultOf('nested', [LISTING], NO_DECODER)).toEqual(await faultOf('nested'))
  })

  itWith('nvdisasm')('is the same from nvdisasm as from the decoder', async () => {
    expect(await faultOf('nested', [], { ...NO_DECODER, nvdisasm: true })).toEqual(await faultOf('nested'))
  })

  it.each([
    ['other bytes', (text) => text.replace('0x0000000406067981', '0x0000000406087981'), /at 0x100, LDG.E/],
    ['another architecture', (text) => text.replaceAll('sm_90', 'sm_80').replaceAll('SM90', 'SM80'), /is for sm_80/],
    [
      'other registers and no encodings',
      (text) => withoutEncodings(text).replace('LDG.E R6,', 'LDG.E R8,'),
      /at 0x100, LDG.E R8/,
    ],
  ])('is not taken from a listing with %s', async (_, change, reason) => {
    const { faults, warnings } = await reportOf('gather', edited(change), NO_DECODER)
    expect(faults[0].instruction).toBeNull()
    expect(warnings).toEqual([expect.stringMatching(/^edited.sass was not used .* another build/)])
    expect(warnings[0]).toMatch(reason)
  })

  it('comes with a warning from a listing that could be checked only by its shape', async () => {
    const { faults, warnings } = await reportOf('gather', edited(withoutEncodings), NO_DECODER)
    expect(faults[0].instruction).toBe('LDG.E R6, desc[UR4][R6.64]')
    expect(warnings).toEqual([expect.stringContaining('has no encodings')])
  })
})

describe('the culprit', () => {
  it.each([
    ['gather', 6, '0x7fe637e00000', 'derived', 0, 'argument 0 + 16 GiB'],
    ['gather-light', 6, '0x7f5fade00000', 'suspected', 0, 'is 4,294,967,296'],
    ['misaligned', 37, '0x7fdbdfe00254', 'derived', 0, '4 bytes past a multiple of 16'],
    ['shared', 21, '0x400400', 'derived', null, '1,280 bytes of shared memory'],
    ['null-store', 0, '0x0', 'derived', 1, 'argument 1, which is null'],
    // The load overwrote the lower half of its address, so only memory has the index.
    ['nested', 70, '0x7f0afbe00000', 'suspected', 0, 'Element 70 of argument 1'],
    ['stack', 0, '0xfff7f0', 'derived', null, 'the stack ran out'],
  ])('%s', async (name, thread, address, confidence, argument, words) => {
    const fault = await faultOf(name)
    expect(fault).toMatchObject({ thread: [thread, 0, 0], access: { address, confidence, argument } })
    expect(said(fault)).toContain(words)
  })

  it('never shows an overwritten register as the operand', async () => {
    const workspace = await workspaceOf(['dumps/gather.nvcudmp.xz'])
    const [fault] = (await inspect(workspace)).faults
    const lane = await examineLane(workspace, fault.warpId, 6)
    expect(lane.registers[6]).toBe(0)
    expect(lane.operands[0]).toMatchObject({ name: 'R6:R7', value: '0x7fe637e00000', confidence: 'derived' })
    expect(fault.lanes.filter(({ status }) => status === 'fine')).toHaveLength(31)
    expect(fault.arguments.map(({ type, text }) => `${type} ${text}`)).toEqual([
      'float const* 0x7fe237e00000',
      'long long const* 0x7fe237e02000',
      'float* 0x7fe237e01000',
      'int 128',
    ])
  })

  it("reads an assert's text from the module when memory was skipped", async () => {
    const fault = await faultOf('assert')
    expect(fault.thread).toEqual([21, 0, 0])
    expect(said(fault)).toContain('The assert at faults.cu:36 is: labels[threadIdx.x] < classes')
  })
})
