import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { strFromU8, strToU8, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { sha256 } from '../../src-main/cases/machine'
import { temporaryFolder } from '../helpers/cli'
import { engineOn, entriesOf } from '../helpers/engine'

/** A case holds the code of 256 functions. */
const FUNCTIONS = 260

/** Saves the case of a listing in which every function stores a register that it never set. */
async function savedCase() {
  const [listing, path] = ['many.sass', 'many.faultline'].map((name) => join(temporaryFolder(), name))
  const code = '/*0000*/ LDC.64 R4, c[0x0][0x210] ;\n/*0010*/ STG.E [R4.64], R3 ;\n/*0020*/ EXIT ;\n/*0030*/ BRA 0x30 ;'
  const functions = Array.from({ length: FUNCTIONS }, (_, nth) => `Function : k${nth}\n${code}\n`)
  writeFileSync(listing, `.target sm_90\n${functions.join('')}`)
  await (await engineOn([listing])).saveCase(path)
  return path
}

/** The same case as an older Faultline wrote it, with one id for all the functions that it left out. */
async function olderCase() {
  const path = await savedCase()
  const entries = entriesOf(path)
  const report = strToU8(strFromU8(entries['report.json']).replace(/"left-out\.\d+"/g, '"left-out"'))
  const manifest = JSON.parse(strFromU8(entries['faultline.json']))
  manifest.report.sha256 = sha256(report)
  writeFileSync(
    path,
    zipSync({ ...entries, 'faultline.json': strToU8(JSON.stringify(manifest)), 'report.json': report }),
  )
  return path
}

describe.each([
  ['a case', savedCase],
  ['an older case', olderCase],
])('%s that leaves functions out', (_, make) => {
  it('tells them apart, also when it is saved again', async () => {
    const [opened, again] = [await engineOn([await make()]), join(temporaryFolder(), 'again.faultline')]
    await opened.saveCase(again)
    for (const { report } of [opened, await engineOn([again])])
      expect(new Set(report.findings.map(({ functionId }) => functionId)).size).toBe(FUNCTIONS)
  })

  it('says why their code cannot be shown', async () => {
    const { engine, report } = await engineOn([await make()])
    await expect(engine.listing(report.findings.at(-1).functionId)).rejects.toThrow('the case was saved without')
  })

  it('passes over them when it looks for PTX to build', async () => {
    const ptx = join(temporaryFolder(), 'k.ptx')
    writeFileSync(ptx, '.version 8.4\n.target sm_90\n.address_size 64\n.visible .entry k0() { ret; }\n')
    const { engine } = await engineOn([await make(), ptx])
    expect(await engine.ptxToBuild(null)).toMatchObject({ target: 'sm_90' })
  })
})
