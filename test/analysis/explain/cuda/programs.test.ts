import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { fixturePath } from '../../../helpers/fixtures'
import { temporaryFolder } from '../../../helpers/cli'
import { workspaceOf } from '../../../helpers/workspace'

const reportOf = async (dump, sources = fixturePath('src/programs')) =>
  inspect(await workspaceOf([`${dump}.nvcudmp.xz`], { sources }))
const said = ({ verdict }) => [verdict.headline, ...verdict.claims.map(({ text }) => text)].join('\n')

describe('a hang in a whole program', () => {
  it('is a deadlock where the holder of a lock waits for the lane that spins on it', async () => {
    const text = said(await reportOf('programs/hang_warp_lock'))
    expect(text).toMatch(/^Deadlock[^]*locks\[329\] is 1\. Thread \(77,0,0\).*Thread \(73,0,0\) holds that lock/)
    expect(text).not.toContain('the host, a peer')
  })

  it("is an endless loop also where the thread stands in a division's slow path", async () => {
    expect(said(await reportOf('programs/hang_in_division'))).toMatch(/^An endless loop[^]*is NaN.*can never leave/)
  })

  it('on an mbarrier names the loop that its last arriver left', async () => {
    expect(said(await reportOf('programs/hang_mbarrier_tail'))).toMatch(
      /thread \(128,0,0\) makes the last arrival there, at \w+\.cu:29 .* leaves its loop at \w+\.cu:26 /,
    )
  })

  it.each([
    ['planted/lane_arrivals.shared', 'Its count is set at hangs.cu:110'],
    ['planted/short_copy.shared', 'Those bytes are announced at hangs.cu:100'],
  ])('on an mbarrier names the line that set what it expects: %s', async (dump, sentence) => {
    expect(said(await reportOf(dump))).toContain(sentence)
  })

  it('is a deadlock where some lanes wait in a shuffle for others at a barrier', async () => {
    const report = await reportOf('programs/hang_divergent_barrier')
    expect(report.verdict.headline).toMatch(/^Deadlock/)
    expect(report.waits.map(({ state }) => state)).toEqual(['blocked', 'blocked', 'blocked'])
  })

  it('is an endless loop where a NaN never passes its test', async () => {
    const report = await reportOf('programs/hang_nan_newton')
    expect(said(report)).toMatch(
      /^An endless loop[^]*eccentricity\[77777\] is NaN\. Thread \(209,0,0\) of block \(303,0,0\)/,
    )
    expect(report.waits).toMatchObject([
      { threads: 31, state: 'blocked' },
      { threads: 1, state: 'running' },
    ])
  })
})

const PLANTED = fixturePath('../../bench/causes')

it('names the float that was infinite before it became an index', async () => {
  expect(said(await reportOf('programs/infinite_lookup', PLANTED))).toMatch(
    /depths\[4711\] is Infinity, which became the largest integer/,
  )
})

describe("a value's name", () => {
  it("has the component of one of CUDA's vectors", async () => {
    expect((await reportOf('programs/flow', PLANTED)).faults[0].cause.name).toBe('flow[9000].y')
  })

  it('has the member of a struct', async () => {
    expect((await reportOf('programs/struct_of_pointers')).faults[0].cause).toMatchObject({
      name: 'species[2].charge',
      element: 10,
    })
    expect((await reportOf('planted/tree.full', fixturePath('../../bench/causes'))).faults[0].cause.name).toBe(
      'nodes[6].right',
    )
  })

  it('is not taken from a version of the source whose parameters the code belies', async () => {
    const folder = temporaryFolder()
    const source = readFileSync(fixturePath('src/programs/hang_warp_lock.cu'), 'utf8')
    writeFileSync(join(folder, 'hang_warp_lock.cu'), source.replace('int* locks, int* sizes', 'int* sizes, int* locks'))
    expect(said(await reportOf('programs/hang_warp_lock', folder))).toContain('Element 329 of argument 1 is 1')
  })

  it.each([
    ["another block's shared memory", 'peer-shared', 37],
    ['a copy that is partly filled with zeros', 'partial-copy', 5],
  ])('is followed through %s', async (_, dump, element) => {
    expect((await reportOf(`synthetic/${dump}`)).faults[0].cause).toMatchObject({
      argument: 0,
      element,
      value: '268435456',
    })
  })
})

it('takes an illegal instruction for a bad address where a generic one lies in the shared window', async () => {
  const text = said(await reportOf('programs/wild_generic'))
  expect(text).toMatch(/^Bad address, raised as an illegal instruction[^]*falls in the window for shared memory/)
  expect(text).not.toMatch(/of (?:argument 0|table)/)
})

describe('a program from the benchmark', () => {
  const saidOf = async (name) => said(await reportOf(`programs/${name}`, fixturePath('../../bench/causes/programs')))

  it('gets no range for an assert that compares two elements', async () => {
    expect(await saidOf('event_log')).toMatch(/An element of times fails the assert\./)
    const { faults } = await reportOf('programs/event_log-full', fixturePath('../../bench/causes/programs'))
    expect(faults[0].unknowns[0].because).toMatch(/: times\[3433\] = 77,131 and times\[3432\] = 105,691$/)
  })

  it('gets both locks where they were taken in opposite orders', async () => {
    const text = await saidOf('hang_contacts')
    expect(text).toMatch(/locks\[11\] is 7\..*Others spin on locks\[10\]/)
    expect(text).not.toContain('the host')
  })

  it("gets the array behind a block's argmin", async () => {
    expect(await saidOf('kmeans')).toMatch(/index 2,147,483,647 was chosen by comparing values from points\./)
  })

  it('gets the one of two asserts that failed, where the driver places the thread before both', async () => {
    expect(await saidOf('pack_strings')).toMatch(/The assert at pack_strings\.cu:13 is: length <= slot\.capacity/)
  })

  it('gets the index into a local array that a recursion passes by pointer', async () => {
    expect(await saidOf('formula')).toMatch(/nodes\[83\]\.a is 250,000\. It sends the read of a local array/)
  })

  it.each(['track_length', 'track_length-full'])(
    'gets the last address of a loop that ran too long: %s',
    async (name) => {
      expect(await saidOf(name)).toMatch(
        /ran on to 74 MiB past its start.*Either its loop runs too long[^]*Thread \(82,0,0\)/,
      )
    },
  )

  it('gets the member of an array of structs that it waits on', async () => {
    expect(await saidOf('hang_lookback')).toMatch(/states\[5\]\.flag is 0\./)
  })

  it('gets the negative remainder that became unsigned, and not the signed value before it', async () => {
    expect(await saidOf('cell_forces')).toMatch(/wrapped at cell_forces\.cu:29, in 03f0 /)
  })

  it('gets the zero whose logarithm became an index', async () => {
    expect(await saidOf('loudness')).toMatch(/energy_ptr\[613\] is 0, which gives a float that is infinite/)
  })
})
