import { expect, it } from 'vitest'
import { mergeFaults } from '../../../analysis/explain/logs/merge-faults'
import { formulaPieces, namesIn } from '../../../analysis/model/causes'
import { fact, newFault } from '../../../analysis/model/facts'
import { newFrame } from '../../../analysis/model/faults'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { causeTerms } from '../../../analysis/views/cause-terms'
import { examineLane } from '../../../analysis/views/lane'
import { memoryPage } from '../../../analysis/views/memory'
import { runStep } from '../../../analysis/views/run-steps'
import { cellText } from '../../../src-renderer/ui/numbers'
import { workspaceOf } from '../../helpers/workspace'

async function crashOf(dump) {
  const workspace = await workspaceOf([`${dump}.nvcudmp.xz`])
  const [fault] = (await inspect(workspace)).faults
  const { warpId, lane, functionId, offset, access } = fault
  return {
    workspace,
    fault,
    request: { warpId, lane, functionId, offset, isToFault: true, address: access?.address ?? null },
  }
}

const valueIn = (values, name) => values.find((each) => each.name === name)

it.each(['dumps/gather', 'planted/flow.full', 'planted/classes.full', 'planted/token.full'])(
  "finds each term of the cause of %s in a cell that holds the term's value",
  async (dump) => {
    const { workspace, fault, request } = await crashOf(dump)
    const names = namesIn(fault.cause)
    const terms = await causeTerms(workspace, request, names, fault.kind === 'assert')
    expect(terms.map(({ name }) => name).sort()).toEqual([...names].sort())
    const own = terms.find(({ name }) => name === fault.cause.name)
    expect(own).toMatchObject({ value: fault.cause.value, madeAt: { isLoad: true } })
    const { address, pointed, bytes } = memoryPage(workspace, { ...request, ...own.cell })
    const cell = Buffer.from(bytes.slice(Number(BigInt(pointed) - BigInt(address))).slice(0, 8))
    expect([cell.readInt32LE(), cell.readFloatLE(), Number(cell.readBigInt64LE())]).toContain(
      own.value.includes('.') || own.value.includes('e') ? Math.fround(Number(own.value)) : Number(own.value),
    )
  },
)

it('works back in a run the index that a light dump lacks, and leaves the faulting load unknown', async () => {
  const { workspace, fault, request } = await crashOf('dumps/gather-light')
  const { focus, reads, results } = await runStep(workspace, request, null)
  const [low, high] = ['R6', 'R7'].map((name) => BigInt(valueIn(reads, name).value))
  expect([(high << 32n) | low, results]).toEqual([BigInt(fault.access.address), []])
  expect(valueIn((await runStep(workspace, request, focus - 2)).registers.R, 'R3')).toMatchObject({ value: 1 })
  expect((await runStep(workspace, request, 0)).registers).toEqual({ R: [], P: [], UR: [], UP: [] })
  expect(await runStep(workspace, request, 1000)).toMatchObject({ outcome: 'stopped', index: 0x120 / 16 })
})

it('has a run to a trap, and says why there is none to an address that the lane did not access', async () => {
  const trap = await crashOf('dumps/trap')
  expect(await runStep(trap.workspace, trap.request, null)).toMatchObject({ index: Number(trap.fault.offset) / 16 })
  const { workspace, request } = await crashOf('dumps/gather')
  expect(await runStep(workspace, { ...request, address: '0x1234' }, null)).toMatch(/^no run that fits the dump/)
})

it("ends a waiting lane's run where it stopped, with the registers of the dump", async () => {
  const workspace = await workspaceOf(['dumps/hang.nvcudmp.xz'])
  const { functionId, offset, sample } = (await inspect(workspace)).waits.find(({ state }) => state === 'spinning')
  const request = { warpId: sample.warpId, lane: sample.lane, functionId, offset, isToFault: false, address: null }
  const { number, count, outcome, registers } = await runStep(workspace, request, null)
  expect([number, outcome]).toEqual([count - 1, 'stopped'])
  const dumped = (await examineLane(workspace, sample.warpId, sample.lane)).registers
  expect(registers.R.length).toBeGreaterThan(3)
  for (const { name, value } of registers.R) expect(value).toBe(dumped[Number(name.slice(1))])
})

it('cuts a formula into pieces that join to it again', () => {
  const formula = 'p.base + 4 × (- rows[3] × stride + blockIdx.x - 1,024)'
  expect(formulaPieces(formula).join('')).toBe(formula)
  expect(namesIn({ name: 'rows[3]', formula })).toEqual(['rows[3]', 'p.base', 'stride', 'blockIdx.x'])
})

it('spells a cell of memory as signed, unsigned and double', () => {
  const spelt = ['hex64', 'int64', 'uint64', 'double'].map((format) => cellText(0xbff0000000000000n, format))
  expect(spelt).toEqual(['bff0000000000000', '-4616189618054758400', '13830554455654793216', '-1'])
})

it.each([
  ['pick', [['ns::pick<float>(int)', 7, false]]],
  [
    'check',
    [
      ['check', 7, true],
      ['ns::pick<float>(int)', null, false],
    ],
  ],
])("gives a dump's call stack the line of an assert in %s, and keeps its place in the code", (name, expected) => {
  const dumped = {
    ...newFault('assert', 'dump'),
    frames: [newFrame({ function: 'ns::pick<float>(int)', functionId: '0.1', offset: '0x2e0' })],
  }
  const logged = {
    ...newFault('assert', 'log'),
    source: 'assert',
    frames: [newFrame({ function: name, file: 'k.cu', line: 7 })],
    facts: [fact('assertion', 'recorded', { condition: 'i < n', file: 'k.cu', line: 7 })],
  }
  const [{ frames }] = mergeFaults([dumped, logged])
  expect(frames.map((frame) => [frame.function, frame.line, frame.inlined])).toEqual(expected)
  expect(frames.map(({ functionId, offset }) => [functionId, offset])).toEqual(expected.map(() => ['0.1', '0x2e0']))
})
