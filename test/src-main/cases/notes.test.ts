import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { codeHash } from '../../../analysis/workspace/code/listing-match'
import { sha256 } from '../../../src-main/cases/machine'
import { temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'
import { engineOn, POLICY } from '../../helpers/engine'

const AT_FAULT = { kind: 'instruction', offset: '0x190' }

describe('the code hash', () => {
  async function functionsOf(name) {
    const { catalog } = await workspaceOf([name])
    return catalog.modules.flatMap((module) => module.functions())
  }

  it('is the same in a cubin and its dump, and whatever addresses the loader patched in', async () => {
    const inputs = ['code/faults.sm_90.cubin', 'dumps/gather.nvcudmp.xz', 'dumps/assert.nvcudmp.xz']
    const functions = (await Promise.all(inputs.map(functionsOf))).flat()
    const distinct = (hash) => new Set(functions.map((fn) => `${fn.name} ${hash(fn)}`)).size
    const hashes = distinct((fn) => codeHash(fn, sha256))
    expect(hashes).toBe(distinct(() => ''))
    expect(hashes).toBeLessThan(distinct(({ origin }) => sha256(origin.cubin.code(origin.entry))))
  })

  it('tells builds apart that differ in one field', async () => {
    const [bad, good] = [
      await functionsOf('code/policy.sm_90.cubin'),
      await functionsOf('code/policy-repaired.sm_90.cubin'),
    ]
    expect(bad.map((fn, nth) => codeHash(fn, sha256) === codeHash(good[nth], sha256))).toEqual([false, true])
  })
})

describe('notes', () => {
  it('come back for a renamed input; those on code also for its cubin, and not for another build', async () => {
    const data = temporaryFolder()
    const first = await engineOn(POLICY, { data })
    await first.add(AT_FAULT, 'on code')
    await first.add({ kind: 'title' }, 'a title')
    const renamed = join(temporaryFolder(), 'renamed')
    writeFileSync(renamed, await fixtureBytes('dumps/policy.nvcudmp.xz'))
    expect(await (await engineOn([renamed], { data })).texts()).toEqual(['a title', 'on code'])
    expect(await (await engineOn([fixturePath('code/policy.sm_90.cubin'), POLICY[1]], { data })).texts()).toEqual([
      'on code',
    ])
    expect(
      await (await engineOn([fixturePath('code/policy-repaired.sm_90.cubin')], { data })).engine.notes(['0.0', '0.1']),
    ).toEqual([])
  })

  it('come back for a function that the report does not mention', async () => {
    const data = temporaryFolder()
    const first = await engineOn(POLICY, { data })
    const others = await first.engine.counterparts(first.report.faults[0].functionId)
    const { functionId } = others.find(({ hasSameCode }) => !hasSameCode)
    await first.add({ kind: 'instruction', offset: '0x170' }, 'healthy', { functionId })
    expect((await (await engineOn(POLICY, { data })).annotated()).notes).toMatchObject([
      { text: 'healthy', functionId },
    ])
  })

  it('are replaced by a later edit, and both kept when two windows edit one', async () => {
    const data = temporaryFolder()
    const [one, other] = [await engineOn(POLICY, { data }), await engineOn(POLICY, { data })]
    const note = await one.add(AT_FAULT, 'first')
    await other.change(note, { text: 'theirs' })
    expect(await one.texts()).toEqual(['theirs'])
    await one.save({ ...note, edit: 2, text: 'mine' })
    expect(await other.texts()).toEqual(['mine', 'theirs'])
  })

  it('survive a damaged neighbour, and cannot name a file elsewhere', async () => {
    const data = temporaryFolder()
    const opened = await engineOn(POLICY, { data })
    const note = await opened.add(AT_FAULT, 'kept')
    writeFileSync(join(data, 'notes', note.anchor.codeHash, 'abcdef01.json'), '{"id":')
    expect(await opened.texts()).toEqual(['kept'])
    await expect(opened.save({ ...note, id: '../../stray' })).rejects.toThrow('not well formed')
    expect(readdirSync(data)).toEqual(['notes'])
  })

  it('say where they cannot be saved', async () => {
    const data = join(temporaryFolder(), 'a file')
    writeFileSync(data, '')
    await expect((await engineOn(POLICY, { data })).add(AT_FAULT, 'x')).rejects.toThrow('set FAULTLINE_DATA_DIR')
  })
})
