import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { runStep } from '../../../../analysis/views/run-steps'
import { fixturePath } from '../../../helpers/fixtures'
import { workspaceOf } from '../../../helpers/workspace'

// These dumps are of programs in bench/causes and fixtures/src/programs, built with -G.
// Every device function then has a section of its own.

const SOURCES = fixturePath('../../bench/causes')
const { first, second } = JSON.parse(readFileSync(`${SOURCES}/planted.json`, 'utf8'))
const open = (dump, sources = SOURCES) => workspaceOf([`debug/${dump}.nvcudmp.xz`], { sources })
const faultOf = async (dump, sources = fixturePath('src/programs')) =>
  (await inspect(await open(dump, sources))).faults[0]

describe('a debug build', () => {
  it.each([
    ['a shuffle that is a call', 'bag.light'],
    ['a fault in a called function', 'beam.light'],
    ['a local array behind a generic address', 'tally.light'],
    ['a generic load in a loop', 'dequantize.light'],
    ['a call through a null pointer', 'dispatch.light'],
    ['an assert', 'token.full'],
  ])('gives the planted cause through %s', async (_, dump) => {
    const { in: _language, full: _full, ...planted } = { ...first, ...second }[dump.split('.')[0]]
    expect((await inspect(await open(dump))).faults[0].cause).toMatchObject(planted)
  })

  it('follows the one of three calls of a function that faulted', async () => {
    const { cause } = await faultOf('plasma_push.light', `${SOURCES}/programs`)
    expect(cause.name).toBe('particles[333].tag')
  })

  it.each(['light', 'full'])(
    'blames nothing that an earlier call of the same function did not read: %s',
    async (kind) => {
      const { cause, claims } = await faultOf(`called_twice.${kind}`)
      expect(cause).toBeNull()
      expect(claims.map(({ text }) => text).join()).not.toMatch(/slots|its limit/)
    },
  )

  it('gives no offset for a wrap in another function than the fault', async () => {
    const { cause, claims } = await faultOf('wrap_in_caller.light')
    expect(cause).toMatchObject({ kind: 'overflow', value: '2200000000', offset: null })
    expect(claims[0].text).toMatch(/wrapped at wrap_in_caller\.cu:5, in \w+ of another function/)
  })

  it("places an assert at the program's own line, with its text", async () => {
    const [{ frames, claims }] = (await inspect(await open('token.full'))).faults
    expect(frames[0]).toMatchObject({ function: 'checked(long, int)', line: 158 })
    expect(claims.map(({ text }) => text)).toContain('The assert at second.cu:158 is: 0 <= id && id < size')
  })

  it('is stepped from its kernel into the function that faulted', async () => {
    const workspace = await open('beam.light')
    const [{ warpId, lane, functionId, offset, access }] = (await inspect(workspace)).faults
    const request = { warpId, lane, functionId, offset, address: access.address, isToFault: true }
    const start = await runStep(workspace, request, 0)
    expect(workspace.catalog.function(start.functionId).kind).toBe('kernel')
    expect(await runStep(workspace, request, null)).toMatchObject({ functionId, index: offset / 16, isFromEntry: true })
  })
})
