import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { strFromU8, unzipSync, zipSync } from 'fflate'
import { expect } from 'vitest'
import { openHostFile } from '../../scripts/drive-app'
import { faultline, temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import {
  addHostFile,
  button,
  downloaded,
  field,
  inWindow,
  press,
  region,
  selectedInstruction,
  showTab,
  textOf,
} from './window'

const miscompiled = (name) => fixturePath(`miscompiles/${name}`)
const ABS_MAX = ['abs-max.sm_90.cubin', 'abs-max-O0.sm_90.cubin', 'abs-max.ptx'].map(miscompiled)

const headline = (page) => page.getByRole('heading', { level: 1 })
const kernels = (page) => textOf(page.getByRole('listbox', { name: 'Verified kernels' }))
const progress = (page) => page.getByRole('tabpanel').getByRole('status').first()
const stepOf = (page, side) => textOf(region(page, `${side} run`).getByRole('option', { selected: true }))
const valuesOf = (page, side) => textOf(page.getByRole('group', { name: `${side} values` }))

async function exportedJson(page) {
  await showTab(page, 'Report')
  await button(page, 'JSON').click()
  return JSON.parse((await downloaded(page, () => button(page, 'Save…').click())).bytes)
}

inWindow('steps through a witness from where the sides part, and keeps it into a case', ABS_MAX, async (page) => {
  await page.locator('.instruction-text').waitFor()
  await press(page, 'y')
  await stepOf(page, 'PTX').toMatch(/^✕ 29 max\.s32 %r,%a,%b; 0x7fffffff$/)
  await stepOf(page, 'SASS').toMatch(/^✕ 00f0 VIMNMX3 .* 0x[\da-f]+$/)
  await valuesOf(page, 'PTX').toMatch(/^%r ← 0x7fffffff %a = 0x7fffffff/)
  await valuesOf(page, 'SASS').toMatch(/^R7 ← (?!0x7fffffff).* R6 = 0x80000001/)

  // The other side follows to the step that gives the same values, though ptxas has moved it.
  await page.getByRole('option', { name: /LDG\.E R6/ }).click()
  await stepOf(page, 'PTX').toMatch(/^21 ld\.global\.u32 %x.* 0x80000001$/)
  await press(page, ',')
  await stepOf(page, 'PTX').toMatch(/^22 ld\.global\.u32 %y/)
  await selectedInstruction(page).toMatch(/^LDG\.E R5/)

  await press(page, 'Shift+Y')
  await kernels(page).toMatch(/^✕ differs abs_max in abs-max\.sm_90.* ✓ same abs_max in abs-max-O0/)
  await page.reload()
  await kernels(page).toMatch(/differs .* same/)
  await stepOf(page, 'SASS').toMatch(/LDG\.E R5/)
  await addHostFile(page, fixturePath('code/faults.sm_90.cubin'))
  await kernels(page).toMatch(/differs .* same/)
  await button(page, 'Where it shows').click()
  await valuesOf(page, 'PTX').toMatch(/^arg1\[\d+\] ← 0x7fffffff/)

  const said = await headline(page).innerText()
  expect(said).toBe('The SASS differs from its PTX in 1 of 2 kernels')
  const { verdict, findings, verified } = await exportedJson(page)
  expect([verdict.headline, verified.map(({ outcome }) => outcome)]).toEqual([said, ['differs', 'same']])
  await textOf(region(page, 'Verdict')).toContain(findings[0].message)

  const path = join(temporaryFolder(), 'bug.faultline')
  await button(page, 'Case file').click()
  await page.getByLabel('Source and PTX').check()
  await textOf(page.getByRole('list', { name: 'What goes in' })).toContain('Your compiled code: 1 function')
  await page.getByLabel('Path of the case').fill(path)
  await button(page, 'Save the case').click()
  await textOf(region(page, 'Export').getByRole('status')).toContain('Saved')
  await openHostFile(page, path)
  await textOf(region(page, 'Inputs')).toMatch(/^Inputs Add… bug\.faultline/)
  await textOf(headline(page)).toBe(said)
  await button(region(page, 'Verdict'), 'Step through PTX and SASS').click()
  await kernels(page).toMatch(/differs .* same/)
  await stepOf(page, 'PTX').toMatch(/^✕ 29 max\.s32/)
})

inWindow("hides names in the reproducer of a kernel's witness", ABS_MAX, async (page) => {
  await page.locator('.instruction-text').waitFor()
  await press(page, 'y')
  await kernels(page).toContain('differs')
  await showTab(page, 'Report')
  await button(page, 'Reproducer').click()
  await page.getByLabel('Kernel names').check()
  await field(page, 'Words to hide').fill('dst')
  const { name, bytes } = await downloaded(page, () => button(page, 'Save the reproducer…').click())
  const files = unzipSync(bytes)
  expect([name, Object.keys(files)]).toEqual(['crash.repro.zip', expect.arrayContaining(['repro.py'])])
  const all = Object.values(files).map((file) => strFromU8(file, true))
  expect(all.join()).toContain('0x7fffffff')
  expect(all.join()).not.toMatch(/abs.max|%dst/)
})

inWindow(
  "steps through a crash's own launch, up to its fault",
  [miscompiled('widest-tap.nvcudmp.xz')],
  async (page) => {
    const [, address] = /reads (0x\w+), where its PTX/.exec(await region(page, 'Verdict').innerText())
    await button(region(page, 'Verdict'), 'Step through PTX and SASS').click()
    await stepOf(page, 'PTX').toMatch(/^✕ 48 max\.s32 .* 0x11e1a300$/)
    await stepOf(page, 'SASS').toMatch(/^✕ 00d0 VIMNMX3 .* 0x2$/)
    await button(page, 'Where it shows').click()
    await valuesOf(page, 'SASS').toContain(address)
    await valuesOf(page, 'PTX').toContain('taps[0]')
    await textOf(region(page, 'SASS run').locator('header')).toMatch(/step (\d+) of \1$/)

    // Verifying the kernel again adds no second finding, and a case of it still tells of the crash.
    await press(page, 'y')
    await page.locator('.status-bar[data-busy=false]').waitFor()
    const { findings, verified } = await exportedJson(page)
    expect([findings.length, verified.map(({ outcome }) => outcome)]).toEqual([1, ['differs']])
    await button(page, 'Case file').click()
    const path = join(temporaryFolder(), 'bug.faultline')
    writeFileSync(path, (await downloaded(page, () => button(page, 'Download the case').click())).bytes)
    expect((await faultline(['inspect', path])).stdout).toContain(`reads ${address}`)
  },
)

/** Verifying all of it takes far longer than the test waits. */
function largeWheel() {
  const [path, cubin] = [join(temporaryFolder(), 'many.whl'), readFileSync(miscompiled('block-scale-O0.sm_90.cubin'))]
  const members = Array.from({ length: 400 }, (_, nth) => [`pkg/k${nth}.cubin`, cubin])
  writeFileSync(path, zipSync(Object.fromEntries(members), { level: 0 }))
  return [path]
}

inWindow(
  'goes on through a library after a reload, and keeps what was done before a cancel',
  largeWheel,
  async (page) => {
    await showTab(page, 'Verify')
    await button(page, 'All kernels').click()
    await kernels(page).toContain('same')
    await page.reload()
    await textOf(page.getByRole('tabpanel').locator('.activity')).toMatch(/^Verified [1-9]\d* of 400 kernels/)
    await button(page.getByRole('tabpanel'), 'Cancel').click()
    await button(page, 'All kernels').waitFor()

    const [, count] = /^No difference found in (\d+) kernels?$/.exec(await progress(page).innerText())
    expect(Number(count)).toBeLessThan(400)
    expect((await exportedJson(page)).verified).toHaveLength(Number(count))
  },
)
