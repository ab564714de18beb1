import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { fixtureText } from '../../../helpers/fixtures'
import { workspaceOf } from '../../../helpers/workspace'

const reportOf = async (name) => inspect(await workspaceOf([`patterns/${name}.nvcudmp.xz`]))

/** compute-sanitizer's first error in another run, with a global address counted from the program's first array. */
function sanitizerSays(name) {
  const text = fixtureText(`patterns/${name}.sanitizer.txt`)
  const [, space, direction, size] = /Invalid __(\w+)__ (\w+) of size (\d+)/.exec(text)
  const [thread, block] = /by thread \((.*)\) in block \((.*)\)/
    .exec(text)
    .slice(1)
    .map((each) => each.split(',').map(Number))
  const address = BigInt(/Access to (0x\w+)/.exec(text)[1])
  const array = BigInt(/^(?:a|cache)=(0x\w+)/m.exec(text)[1])
  return {
    fault: { thread, block, access: { space, direction, size: Number(size) } },
    address,
    distance: address - array,
  }
}

const distanceOf = ({ access, arguments: args }) => BigInt(access.address) - BigInt(args[access.argument].value)
const lineMarked = (name) =>
  fixtureText('src/patterns.cu')
    .split('\n')
    .findIndex((line) => line.endsWith(`// fault: ${name}`)) + 1

describe('agreement with compute-sanitizer', () => {
  it.each([
    'loop',
    'loop-light',
    'loop-store',
    'image',
    'image-light',
    'atomic',
    'atomic-light',
    'async',
    'async-light',
  ])('on the thread, and the distance from the argument: %s', async (name) => {
    const pattern = name.replace('-light', '')
    const [fault] = (await reportOf(name)).faults
    const expected = sanitizerSays(pattern)
    expect(fault).toMatchObject(expected.fault)
    expect(distanceOf(fault)).toBe(expected.distance)
    expect(fault.frames.map(({ line }) => line)).toContain(lineMarked(pattern))
  })

  it.each(['struct', 'struct-light', 'ldmatrix', 'exited', 'exited-light', 'shared-loop', 'shared-loop-light'])(
    'on the thread and the very address: %s',
    async (name) => {
      const [fault] = (await reportOf(name)).faults
      const expected = sanitizerSays(name.replace('-light', ''))
      expect(fault).toMatchObject(expected.fault)
      expect(BigInt(fault.access.address)).toBe(expected.address)
    },
  )

  // These addresses depend on the run: on the stack's place, on a pointer's lower half, on a second array.
  it.each([
    ['local', "above the thread's local memory"],
    ['local-light', "above the thread's local memory"],
    ['pointer', 'cut to 32 bits'],
    ['pointer-light', "far from the other lanes'"],
    ['overflow-light', 'argument 0 - 1792 MiB'],
  ])('on the thread: %s', async (name, words) => {
    const [fault] = (await reportOf(name)).faults
    expect(fault).toMatchObject(sanitizerSays(name.replace('-light', '')).fault)
    expect(fault.claims.map(({ text }) => text).join()).toContain(words)
  })

  it('on a Triton kernel', async () => {
    const expected = sanitizerSays('paged')
    const [full] = (await reportOf('paged')).faults
    expect(full).toMatchObject(expected.fault)
    expect(distanceOf(full)).toBe(expected.distance)
    const [light] = (await reportOf('paged-light')).faults
    expect(light).toMatchObject({ thread: expected.fault.thread, access: { address: null } })
    expect(light.claims[0].confidence).toBe('suspected')
  })
})

describe('what a dump cannot tell', () => {
  it.each([
    ['loop-store-light', 'passed this instruction again'],
    ['ldmatrix-light', 'overwritten'],
  ])('stays unknown, with the reason: %s', async (name, reason) => {
    const [fault] = (await reportOf(name)).faults
    expect(fault).toMatchObject({ thread: null, access: { address: null } })
    expect(fault.unknowns[0].because).toContain(reason)
    expect(fault.unknowns[0].remedy).toContain('--full')
  })

  it('does not blame lanes that branched round the instruction', async () => {
    const [fault] = (await reportOf('atomic')).faults
    expect(fault.lanes.filter(({ status }) => status === 'idle').map(({ lane }) => lane % 2)).toEqual(Array(16).fill(0))
  })

  it('folds the warps that failed one assert', async () => {
    expect((await reportOf('sizes')).faults).toMatchObject([
      { kind: 'assert', count: 2, block: [0, 0, 0], thread: [45, 0, 0] },
    ])
  })
})

describe('hangs', () => {
  const summary = ({ waits }) =>
    waits.map(({ threads, state, waitingOn }) => [threads, state, waitingOn.split(/[. ]/)[0]])
  const said = ({ verdict }) => verdict.claims.map(({ text }) => text)

  it('names the warp that a barrier waits for', async () => {
    const report = await inspect(await workspaceOf(['dumps/hang.nvcudmp.xz']))
    expect(report.faults).toEqual([])
    expect(report.waits.map(({ offset, frames }) => [offset, frames[0].line])).toEqual([
      ['0x150', 69],
      ['0xb0', 67],
    ])
    expect(said(report)[1]).toMatch(/^32 threads spin on LDG.* while 96 others/)
  })

  it('tells diverged lanes from the one that holds them up, and what that polls', async () => {
    const report = await reportOf('lock-hang')
    expect(summary(report).slice(0, 2)).toEqual([
      [64, 'blocked', 'BAR'],
      [62, 'blocked', 'WARPSYNC'],
    ])
    expect(report.waits[1].divergedThreads).toBe(62)
    expect(said(report)[0]).toMatch(/^Element 0 of argument 0 is 7\. .* to be 0/)
    expect(said(report)[1]).toMatch(/^2 threads spin on ATOMG/)
    expect(said(report).join()).toContain('for lane 5 of their warp')
  })

  it('recognises a wait on an mbarrier', async () => {
    expect(said(await reportOf('mbarrier-hang'))[0]).toMatch(
      /^The mbarrier at 0x400.* expects 65 arrivals, and only 64 came/,
    )
  })

  it('points out one barrier waited on at two places', async () => {
    expect(said(await reportOf('split-hang')).at(-1)).toMatch(
      /wait on barrier 1 at patterns.cu:\d+ \(\w+\) and patterns/,
    )
  })
})
