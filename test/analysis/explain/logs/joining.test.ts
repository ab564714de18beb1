import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { workspaceOf } from '../../../helpers/workspace'
import { faultline, faultlineJson } from '../../../helpers/cli'
import { fixtureText } from '../../../helpers/fixtures'
import { inspectAll, text } from '../../../helpers/inspect-text'

const POLICY = 'code/policy.sm_90.sass'
const COPY = 'LDGSTS.E.BYPASS.128 [R9+UR0], desc[UR1][R4.64]'
const at = (place, headline = 'Illegal instruction') => text(`========= ${headline}\n=========     at ${place}`)
const firstFault = async (inputs, options) => (await inspectAll(inputs, options)).faults[0]

describe('a log and its code', () => {
  it.each([
    'void stream_tiles<(bool)1>(const int4 *, int4 *, const unsigned int *, unsigned int)+0x190',
    'stream_tiles<1>(...)+0x190',
    '0x190 in _Z12stream_tilesILb1EEvPK4int4PS0_PKjj',
  ])('finds %s, and checks that function', async (place) => {
    const { faults, findings } = await inspectAll([at(place), POLICY])
    expect(faults).toMatchObject([{ instruction: COPY, kernel: { mangled: '_Z12stream_tilesILb1EEvPK4int4PS0_PKjj' } }])
    expect(findings.map(({ rule }) => rule)).toContain('undefined-register')
  })

  it('finds an inlined function by its callers, or by line info alone', async () => {
    expect(await firstFault(['dumps/policy.sanitizer.txt', POLICY])).toMatchObject({ instruction: COPY, count: 3 })
    const alone = at('read_cell(const float *, long long)+0xe0 in faults.cu:44')
    const fault = await firstFault([alone, 'code/faults.sm_90.cubin', 'code/faults.sm_90.sass'])
    expect(fault).toMatchObject({ kernel: { mangled: '_Z5relaxPKfPKxPf' }, instruction: 'LDG.E R4, desc[UR6][R4.64]' })
  })

  it('lists the functions that fit, and takes the one that is chosen', async () => {
    const inputs = [at('stream_tiles+0x190'), POLICY]
    const { instruction, candidates } = await firstFault(inputs)
    expect([instruction, candidates.length]).toEqual([null, 2])
    const { functionId } = candidates.find((candidate) => candidate.instruction === COPY)
    expect(await firstFault(inputs, { choose: [functionId] })).toMatchObject({ instruction: COPY, candidates: [] })
  })

  it('lists the architectures that fit, and takes the one that is named', async () => {
    const inputs = [at('stream_tiles<true>+0x190'), 'code/policy.sm_90.cubin', 'code/policy.sm_100.cubin']
    // Without its text, the instruction of each build can be the one.
    const faultOf = async (options) => (await inspect(await workspaceOf(inputs, { decoder: false }), options)).faults[0]
    expect((await faultOf()).candidates.map(({ arch }) => arch)).toEqual(['sm_90', 'sm_100'])
    expect(await faultOf({ arch: 'sm_100' })).toMatchObject({ functionId: expect.stringMatching(/^1\./) })
  })

  it.each([
    [
      at('stream_tiles<true>+0x0', 'Invalid __global__ read of size 4').bytes.replace('0x0', '0x10'),
      'accesses no memory',
    ],
    [
      at('stream_tiles<true>+0x220', 'Invalid __global__ read of size 16').bytes,
      'R12 at 0x220 of that function, which cannot',
    ],
    [
      at('stream_tiles<true>+0x70', 'Invalid __global__ write of size 4').bytes,
      'at 0x70 of that function, which cannot',
    ],
    [at('stream_tiles<true>+0x9990').bytes, 'no instruction at 0x9990'],
    [at('another_kernel+0x190').bytes, 'no function in the open code has that name'],
  ])('shows no instruction for %j', async (log, because) => {
    const fault = await firstFault([text(log), POLICY])
    expect(fault.instruction).toBeNull()
    expect(fault.unknowns[0].because).toContain(because)
  })

  it.each(['read', 'write'])('takes a copy for the place of a %s', async (direction) => {
    const log = at('stream_tiles<true>+0x190', `Invalid __global__ ${direction} of size 16`)
    expect((await firstFault([log, POLICY])).instruction).toBe(COPY)
  })

  it('joins by load address, and gives no offset that it does not know', async () => {
    const fault = await firstFault(['pastes/gdb-01-core-banner.txt', 'pastes/sass-04-nvdisasm-relocated-inline.txt'])
    expect(fault).toMatchObject({ instruction: 'STG.E desc[UR8][R2.64], R0', offset: null })
    expect(fault.frames.map(({ line }) => line)).toEqual([33, 61])
  })

  it("counts a local function's offset from its kernel", async () => {
    const whole = fixtureText('dumps/nested.cuda-gdb.txt')
    const scrap = text(whole.slice(0, whole.indexOf('Dump of assembler')))
    expect(await firstFault([text(whole)])).toMatchObject({ offset: '0xe0', currentOffset: '0x110' })
    expect(await firstFault([scrap])).toMatchObject({ offset: null, instruction: 'LDG.E R4, desc[UR6][R4.64]' })
    expect(await firstFault([scrap, 'code/faults.sm_90.cubin'])).toMatchObject({ offset: '0xe0' })
  })

  it('blames the BPT before the PC of a trap', async () => {
    expect(await firstFault(['dumps/trap.cuda-gdb.txt'])).toMatchObject({ pc: null, instruction: 'BPT.TRAP 0x1' })
  })
})

describe('several reports of one crash', () => {
  it('are one fault, with the address of the dump', async () => {
    const logs = ['sanitizer', 'stderr', 'cuda-gdb'].map((tool) => `dumps/gather.${tool}.txt`)
    const { faults } = await inspectAll([...logs, 'dumps/gather.nvcudmp.xz', 'code/faults.sm_90.sass'])
    expect(faults).toMatchObject([{ source: 'dump', access: { address: '0x7fe637e00000' } }])
  })

  it("add the assertion's text to its dump", async () => {
    const { faults } = await inspectAll(['dumps/assert.nvcudmp.xz', 'dumps/assert.stderr.txt'])
    expect(faults).toHaveLength(1)
    expect(faults[0].claims.map((each) => each.text).join()).toContain('labels[threadIdx.x] < classes')
  })

  it('stay apart if they are of two crashes', async () => {
    const { faults } = await inspectAll(['dumps/gather.nvcudmp.xz', 'dumps/nested.sanitizer.txt'])
    expect(faults.map(({ offset }) => offset)).toEqual(['0x100', '0xe0'])
  })
})

describe('--pc', () => {
  const listing = `test/fixtures/${POLICY}`
  it("takes cuda-gdb's decimal offsets, and places an error that has no location", async () => {
    const args = ['inspect', listing, 'test/fixtures/pastes/app-01-pytorch.txt', '--pc', 'stream_tiles<true>+400']
    expect((await faultlineJson(args)).faults).toMatchObject([{ kind: 'illegal-instruction', instruction: COPY }])
  })

  it.each(['stream_tiles+0190', 'missing+0x10'])('refuses %s in one line', async (place) => {
    const { status, stderr } = await faultline(['inspect', listing, '--pc', place])
    expect([status, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining('--pc')]])
  })
})

describe("an assert in cuda-gdb's transcript", () => {
  const transcript = 'dumps/assert.cuda-gdb.txt'

  it('says that the line shown can be past it', async () => {
    const { frames, claims } = await firstFault([transcript])
    expect(frames[0].line).toBe(37)
    expect(claims.some((claim) => claim.text.includes('past the assert'))).toBe(true)
  })

  it("takes its own line from the assert's message", async () =>
    expect((await firstFault([transcript, 'dumps/assert.stderr.txt'])).frames).toMatchObject([{ line: 36 }]))

  it('takes its own line from line info', async () => {
    const input = fixtureText(transcript).replace(/Dump of assembler[^]*End of assembler dump/, '')
    const { faults } = await faultlineJson(['inspect', '-', 'test/fixtures/code/faults.sm_90.cubin'], { input })
    expect(faults[0].frames).toMatchObject([{ line: 36 }])
  })
})

describe('inputs that do not belong together', () => {
  it("keeps another program's assert apart from a dump's", async () => {
    const message = text('other.cu:9: void k(): block: [0,0,0], thread: [1,0,0] Assertion `n > 0` failed.')
    expect((await inspectAll(['dumps/assert.nvcudmp.xz', message])).faults).toHaveLength(2)
    expect((await inspectAll(['dumps/assert.nvcudmp.xz', 'dumps/assert.stderr.txt'])).faults).toHaveLength(1)
  })

  it.each([
    ['Illegal instruction', '0x170'],
    ['Warp illegal address', '0x150'],
  ])('does not blame "%s" on the harmless instruction at %s', async (headline, offset) => {
    const { instruction, unknowns } = await firstFault([at(`stream_tiles<true>+${offset}`, headline), POLICY])
    expect(instruction).toBeNull()
    expect(unknowns[0].because).toContain('another build')
  })
})
