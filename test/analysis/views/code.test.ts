import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { opcodeOf } from '../../../analysis/isa/opcodes'
import { listFunctions, listModules } from '../../../analysis/views/functions'
import { graphView } from '../../../analysis/views/graph'
import { instructionView } from '../../../analysis/views/instruction'
import { encodingColumns, listingView } from '../../../analysis/views/listing'
import { backwardSlice, traceRegister } from '../../../analysis/views/register-flow'
import { suspectedRepeats } from '../../../analysis/views/sizes'
import { instructionsOfLine, ptxView, textExcerpt } from '../../../analysis/views/sources'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { faultline, faultlineJson } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const FAULTS = ['code/faults.sm_90.cubin', 'code/faults.sm_90.sass']

async function open(inputs, name) {
  const workspace = await workspaceOf(inputs)
  const [{ functions }] = listFunctions(workspace, [listModules(workspace)[0].id])
  const functionId = functions.find((each) => each.name.includes(name)).id
  return { workspace, functionId, at: (offset) => ({ functionId, index: offset / 16 }) }
}

function openLines(lines) {
  const body = lines.map((text, index) => `/*${(index * 16).toString(16).padStart(4, '0')}*/ ${text} ;`).join('\n')
  return open([{ name: 'made.sass', bytes: `code for sm_90\nFunction : made\n${body}\n..........\n` }], 'made')
}

const offsets = (indices) => indices.map((index) => index * 16)

describe('a listing', () => {
  it('has its branches, and the control bits that tie a load to its first use', async () => {
    const { workspace, functionId } = await open(FAULTS, 'wait_for_flag')
    expect((await listingView(workspace, functionId)).branches).toEqual([
      { from: 4, to: 16, kind: 'branch' },
      { from: 15, to: 7, kind: 'branch' },
    ])
    const { control } = await encodingColumns(workspace, functionId)
    const scoreboard = /:W(\d)/.exec(control[7])[1]
    expect(control[11].split(':')[0]).toContain(scoreboard)
    expect(control.slice(8, 11).filter((text) => text.split(':')[0].includes(scoreboard))).toEqual([])
  })

  it('names the argument behind a constant, and does not guess without a cubin', async () => {
    const { workspace, at } = await open(FAULTS, 'gather_rows')
    expect((await instructionView(workspace, at(0x80))).constants).toMatchObject([
      { name: 'c[0x0][0x218]', argument: 1 },
    ])
    expect((await instructionView(workspace, at(0))).constants[0].meaning).toMatch(/^Launch data that the driver/)
    const listed = await open(FAULTS.slice(1), 'gather_rows')
    expect((await instructionView(listed.workspace, listed.at(0x80))).constants[0].argument).toBeNull()
  })

  it('has a description of every opcode in real kernels', async () => {
    const workspace = await workspaceOf([
      'code/faults.sm_90.sass',
      'code/attention.sm_90.triton-asm.sass',
      'code/policy.sm_90.sass',
    ])
    const opcodes = workspace.inputs.flatMap(({ listing }) =>
      listing.flatMap((fn) => fn.instructions.map(({ opcode }) => opcode)),
    )
    expect([...new Set(opcodes)].filter((opcode) => !opcodeOf({ opcode }).about)).toEqual([])
  })

  it('links to source and PTX lines, through inlining', async () => {
    const { workspace, functionId } = await open(['code/policy.sm_90.cubin', 'code/policy.sm_90.sass'], '<true>')
    const { files } = await listingView(workspace, functionId)
    expect(offsets(await instructionsOfLine(workspace, functionId, files[0], 17))).toContain(0x190)
    const { text, lines } = await ptxView(workspace, functionId)
    expect(text.split('\n')[lines[0x19] - 1]).toContain('cp.async.cg.shared.global.L2::cache_hint')
  })
})

describe('a trace', () => {
  it('tells the result from the source of the same name', async () => {
    const { workspace, at } = await open(FAULTS, 'gather_rows')
    const result = await traceRegister(workspace, at(0x100), { name: 'R6', operand: 0 })
    expect([result.registers, offsets(result.definitions), offsets(result.uses)]).toEqual([['R6'], [0x100], [0x120]])
    const address = await traceRegister(workspace, at(0x100), { name: 'R6', operand: 1 })
    expect([address.registers, offsets(address.definitions)]).toEqual([
      ['R6', 'R7'],
      [0xe0, 0xf0],
    ])
  })

  it('slices back to the thread index, and leaves out what does not flow in', async () => {
    const { workspace, at } = await open(FAULTS, 'gather_rows')
    const { definitions, unwritten } = await backwardSlice(workspace, at(0x100), { name: 'R6', operand: 1 })
    expect(offsets(definitions)).toEqual([0x10, 0x20, 0x30, 0x40, 0x80, 0x90, 0xa0, 0xc0, 0xd0, 0xe0, 0xf0])
    expect(unwritten).toEqual([])
  })

  it('says when nothing writes a register', async () => {
    const { workspace, at } = await open(['code/policy.sm_90.sass'], '<true>')
    expect(await traceRegister(workspace, at(0x190), { name: 'UR0', operand: 0 })).toMatchObject({
      definitions: [],
      unwritten: ['UR0'],
    })
  })
})

describe('the graph', () => {
  it('marks the blocks between a divergent branch and where its arms meet', async () => {
    const { workspace, at } = await openLines([
      '@P1 EXIT',
      '@P0 BRA 0x30',
      'MOV R0, 0x1',
      'SHFL.IDX PT, R1, R0, RZ, 0x1f',
      '@P2 EXIT',
      'EXIT',
    ])
    const graph = await graphView(workspace, { ...at(0), marked: [], divergences: [[1, 3]] })
    expect(graph.divergent.sort((a, b) => a - b)).toEqual([1, 2, 3])
    expect(graph.edges.filter(({ kind }) => kind === 'taken')).toMatchObject([{ from: 1, to: 3 }])
  })

  it('shows the neighbourhood of the selection in a huge function, with no block over another', async () => {
    const lines = Array.from({ length: 3000 }, (_, index) =>
      index % 2 ? 'MOV R0, 0x1' : `@P0 BRA 0x${((index + 2) * 16).toString(16)}`,
    )
    const { workspace, functionId } = await openLines([...lines, 'EXIT'])
    const { nodes, blocks } = await graphView(workspace, { functionId, index: 1500, marked: [], divergences: [] })
    expect([nodes.length, blocks]).toEqual([80, 3001])
    expect(nodes.filter(({ first }) => Math.abs(first - 1500) > 45)).toEqual([])
    const overlap = (a, b) =>
      a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
    expect(nodes.filter((a) => nodes.some((b) => overlap(a, b)))).toEqual([])
  })
})

describe('size', () => {
  it('counts each instruction once, and the copies of an inlined function', async () => {
    const report = await faultlineJson(['size', fixturePath('code/policy.sm_90.cubin'), '--kernel', '<true>'])
    const [{ instructions, withoutLineInfo, lines, inlined }] = report.functions
    expect(lines.reduce((sum, { own }) => sum + own, withoutLineInfo)).toBe(instructions)
    expect(inlined.find((share) => share.function.startsWith('copy_streaming'))).toMatchObject({ copies: 2 })
  })

  it('finds the unrolled line of a giant function, with no disassembler', async () => {
    const { stdout } = await faultline(['size', fixturePath('code/dft.sm_90.cubin.xz')], {
      env: { FAULTLINE_NVDISASM: 'none' },
    })
    expect(stdout).toContain('dft (sm_90): 24,320 instructions, and 8 of padding')
    expect(stdout).toMatch(/18939 +77\.9% +18939 +1 +~128 +zoo\.py:30/)
  })

  it('refuses a name that no function has', async () => {
    const { status, stderr } = await faultline(['size', fixturePath('code/policy.sm_90.cubin'), '--kernel', 'other'])
    expect([status, stderr]).toEqual([2, expect.stringContaining('no function\'s name contains "other"')])
  })

  it('suspects a factor that the counts share, and none in counts that are too few or too small', () => {
    const body = fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 4, maxLength: 20 })
    fc.assert(
      fc.property(body, fc.integer({ min: 8, max: 300 }), (counts, factor) => {
        expect(suspectedRepeats(counts)).toBeNull()
        expect(suspectedRepeats(counts.slice(0, 3).map((count) => count * factor))).toBeNull()
        expect(suspectedRepeats(counts.map((count) => count * factor)) % factor).toBe(0)
      }),
      { seed: 1 },
    )
  })
})

it('shows the part of a long text around a line', () => {
  const text = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}`).join('\r\n')
  const excerpt = textExcerpt(memorySource(Buffer.from(text)), 3000)
  expect(excerpt).toMatchObject({ firstLine: 2000, isCutShort: true })
  expect(excerpt.text.split('\n')[3000 - excerpt.firstLine]).toBe('line 3000')
})
