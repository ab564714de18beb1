import { describe, expect, it } from 'vitest'
import { render } from '../../../reports/render'
import { fixtureText } from '../../helpers/fixtures'
import { inspectText } from '../../helpers/inspect-text'

const address = fixtureText('mudmp/synthetic-address.mudmp')
const timeout = fixtureText('mudmp/synthetic-timeout.mudmp')
const writeAt = (where, ...parameters) =>
  `${address.slice(0, address.indexOf('>>>(') + 4)}${parameters.join(', ')})\nCore[0]-MMU:[0x1|0x2] Writing to ${where}, L1(IP0 MP), Fault (Page Table)`

describe('an illegal address', () => {
  it('is matched to a pointer inside a struct, and the later record follows from it', async () => {
    const report = await inspectText(address)
    expect(report.faults).toMatchObject([
      {
        kind: 'illegal-address',
        count: 2,
        pc: null,
        kernel: { name: 'demo::(anonymous namespace)::pack<4, demo::View<float, int> >' },
        launch: { grid: [6, 2, 1], block: [256, 1, 1] },
        access: { address: '0x10052000400', direction: 'write', argument: 1 },
        arguments: [
          { type: 'float const*' },
          { type: 'demo::View<float, int>', size: 16 },
          { text: '1.5' },
          { text: '-7' },
        ],
      },
    ])
    expect(report.mudmp[0].mmuFaults.map(({ matches }) => matches)).toEqual([
      [],
      [{ argument: 1, fieldOffset: 8, pointer: '0x10052000000', distance: 1024 }],
    ])
    const text = render(report, 'text')
    for (const words of ['MTT S5000', 'holds no PC', 'line 7: a line from a newer driver', 'stream 2 is at 9 of 12'])
      expect(text).toContain(words)
  })

  it.each([
    ['a null pointer', 0, ['0x200', 'void* 0x0000000000000000', 'long 0x0000000000000000']],
    ['a pointer that was rounded down', 0, ['0xf700000010', 'int* 0x000000f700000018']],
    ['the nearer pointer', 1, ['0xf700001000', 'int* 0x000000f700000000', 'int* 0x000000f700000800']],
    ['the writable of two', 1, ['0x0', 'int const* 0x0000000000000000', 'int* 0x0000000000000000']],
    ['neither of two that fit alike', null, ['0x0', 'int* 0x0000000000000000', 'int* 0x0000000000000000']],
    ['no pointer that is far below', null, ['0xf740000000', 'int* 0x000000f700000000']],
    ['no integer', null, ['0x200', 'long 0x0000000000000200']],
  ])('names %s', async (_, argument, line) => {
    expect((await inspectText(writeAt(...line))).faults[0].access.argument).toBe(argument)
  })
})

describe('a timeout', () => {
  it("names the stuck kernel, not the header's", async () => {
    expect(await inspectText(timeout + timeout)).toMatchObject({
      faults: [{ kind: 'timeout', count: 2, kernel: { name: 'ring_reduce(float*, int)' }, arguments: [] }],
      waits: [
        { offset: '0x7c8', pc: '0x2a407c8', warps: 3, state: 'blocked' },
        { offset: '0x3a4', warps: 1, waitingOn: 'ACTIVE READY' },
      ],
    })
  })

  it('counts only live slots where the groups are cut off', async () => {
    const { waits } = await inspectText(timeout.slice(0, timeout.indexOf('pc=')))
    expect(waits.map(({ pc, warps }) => `${pc} ${warps}`)).toEqual(['0x2a407c8 3', '0x2a403a4 1'])
  })

  it('opens a tail, and keeps unknown lines with their group', async () => {
    const tail = timeout.slice(timeout.indexOf('Slot[126]')).replace(/mu-wrn.*/, '07c8: some instruction')
    const { faults, verdict, mudmp } = await inspectText(tail)
    expect([faults, verdict.headline]).toEqual([[], expect.stringContaining('4 waves')])
    expect(mudmp[0].waveGroups[0].otherLines).toEqual(['07c8: some instruction'])
  })

  it('opens or refuses a dump that is cut anywhere', async () => {
    for (const whole of [address, timeout])
      for (let cut = 1; cut < whole.length; cut += 13)
        for (const part of [whole.slice(0, cut), whole.slice(cut)])
          await inspectText(part).catch((error) => expect(error.code).toBe('unrecognised'))
  })
})
