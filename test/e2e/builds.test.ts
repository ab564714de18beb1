import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { zipSync } from 'fflate'
import { expect } from 'vitest'
import { temporaryFolder } from '../helpers/cli'
import { fixturePath, fixtureText } from '../helpers/fixtures'
import { button, drop, folderWith, inWindow, press, region, showTab, textOf } from './window'

function twoBuilds() {
  const folder = folderWith({
    'bad/k.cubin': 'code/policy.sm_90.cubin',
    'good/k.cubin': 'code/policy-repaired.sm_90.cubin',
  })
  return ['bad', 'good'].map((name) => join(folder, name, 'k.cubin'))
}

inWindow('heads the miscompiled build Bad from either side, and lists what differs', twoBuilds, async (page) => {
  const functions = page.getByRole('listbox', { name: 'Functions' })
  await textOf(region(page, 'Inputs')).toMatch(/bad\/k\.cubin .* good\/k\.cubin/)
  await showTab(page, 'Policies')
  await textOf(page.getByRole('option').filter({ hasText: 'broken' }).first()).toContain('bad/k.cubin')

  await showTab(page, 'Diff')
  await page.getByLabel('Filter functions').fill('<true>')
  await textOf(functions).toMatch(/^(?!.*<false>).*<true>.*<true>/)
  await functions
    .getByRole('option', { name: /^stream_tiles<true>/ })
    .last()
    .click()
  await textOf(page.getByLabel('The function to compare with').locator(':checked')).toContain('bad/k.cubin')
  await textOf(region(page, 'Bad')).toMatch(/^Bad bad\/k\.cubin \(it has an error\)/)
  await textOf(page.getByRole('navigation', { name: 'Functions that differ' })).toMatch(
    /^1 function differs \(1 the same\) ?stream_tiles<true>/,
  )

  await page.getByLabel('Filter functions').fill('<false>')
  await textOf(functions).toMatch(/^(?!.*<true>).*<false>.*<false>/)
  await functions
    .getByRole('option', { name: /^stream_tiles<false>/ })
    .first()
    .click()
  await textOf(page.locator('.diff-footer')).toContain('The machine code is the same')
  await button(page, 'Swap sides').click()
  await showTab(page, 'Code')
  await showTab(page, 'Diff')
  await textOf(region(page, 'Bad')).toMatch(/^Same good\/k\.cubin/)
})

inWindow("shows each side of a diff with its own build's registers", [], async (page) => {
  const listing = fixtureText('code/policy.sm_90.sass').replace(/\/\* 0x\w+ \*\//g, '')
  await drop(page, 'Drop to open', { 'a.sass': listing, 'b.sass': listing.replace(/\bR9\b/g, 'R29') })
  await showTab(page, 'Diff')
  await page.locator('.diff-of-good').hover()
  await page.mouse.wheel(0, 200)
  await textOf(page.locator('.diff-of-good .view-lines')).toMatch(/\[R9\+UR0\]/)
  await textOf(page.locator('.diff-of-bad .view-lines')).toMatch(/\[R29\+UR0\]/)
})

inWindow(
  'pairs each copy with its own PTX line',
  ['policy.sm_90.sass', 'policy.sm_90.ptx'].map((name) => fixturePath(`code/${name}`)),
  async (page) => {
    await showTab(page, 'Policies')
    await textOf(page.getByRole('option').filter({ hasText: 'broken' })).toMatch(/115 → 119 0190 .* 129 → 133 01a0/)
  },
)

inWindow('tells functions of two namespaces apart, and finds one by its mangled name', [], async (page) => {
  const listing = fixtureText('code/policy.sm_90.sass')
    .replace(/_Z12stream_tilesILb1\w+/g, '_ZN3fwd6kernelEv')
    .replace(/_Z12stream_tilesILb0\w+/g, '_ZN3bwd6kernelEv')
  await drop(page, 'Drop to open', { 'k.sass': listing })
  const functions = page.getByRole('listbox', { name: 'Functions' })
  await textOf(functions).toMatch(/(?=.*fwd::kernel)(?=.*bwd::kernel)/)
  await textOf(page.locator('.function-bar h2')).toBe('fwd::kernel()')

  await page.getByLabel('Filter functions').fill('_ZN3bwd6kernelEv')
  await textOf(functions).not.toContain('fwd')
  await press(page, 'ArrowDown', 'Enter')
  await textOf(page.locator('.function-bar h2')).toBe('bwd::kernel()')
  expect(await functions.getByRole('option').count()).toBe(2)
})

inWindow("leaves a function's padding out of its size", ['--example', 'gather'], async (page) => {
  await showTab(page, 'Size')
  await textOf(page.getByRole('tabpanel').getByRole('option').first()).toContain('faults.cu:10')
  for (const row of await page.getByRole('tabpanel').getByRole('option').all()) {
    await showTab(page, 'Size')
    const [, total] = (await row.innerText()).split('\n')
    await row.dblclick()
    await textOf(page.getByText(/^That line gave/)).toContain(`gave ${total} instruction`)
  }
})

/** Each wheel has 260 modules of other code before the one that differs. */
function twoWheels() {
  const [folder, filler] = [temporaryFolder(), readFileSync(fixturePath('code/tma_matmul.sm_90.cubin'))]
  const others = Object.fromEntries(Array.from({ length: 260 }, (_, nth) => [`pkg/a${nth}.cubin`, filler]))
  return Object.entries({ good: 'policy-repaired', bad: 'policy' }).map(([name, cubin]) => {
    const own = readFileSync(fixturePath(`code/${cubin}.sm_90.cubin`))
    writeFileSync(join(folder, `${name}.whl`), zipSync({ ...others, 'pkg/z.cubin': own }, { level: 0 }))
    return join(folder, `${name}.whl`)
  })
}

inWindow('searches and compares all of two wheels of hundreds of modules', twoWheels, async (page) => {
  const differing = page.getByRole('navigation', { name: 'Functions that differ' })
  await textOf(region(page, 'Verdict')).toMatch(/in 1 function; the others are not checked yet/)
  await showTab(page, 'Diff')
  await textOf(differing).toMatch(/^1 function differs \(261 the same\)/)

  await page.getByLabel('Filter functions').fill('<true>')
  await page
    .getByRole('option', { name: /^stream_tiles<true>/ })
    .nth(1)
    .click()
  await textOf(region(page, 'Bad')).toMatch(/^Bad bad\.whl\/…\/z\.cubin/)
  await textOf(region(page, 'Good')).toMatch(/^Good good\.whl\/…\/z\.cubin stream_tiles<true>/)

  await button(page, 'Check all').click()
  await textOf(region(page, 'Verdict')).toMatch(/2 errors in 1 of 524 functions/)
})

inWindow('goes from a row of a diff to its instruction', twoBuilds, async (page) => {
  await showTab(page, 'Diff')
  const link = button(page.locator('.diff-reason'), /^good at/)
  const [offset] = /\w+$/.exec(await link.innerText())
  await link.click()
  await textOf(page.getByRole('tab', { selected: true })).toBe('Code')
  await textOf(region(page, 'Instruction').locator('header')).toContain(offset)
})

inWindow(
  'says that the open PTX does not match',
  ['policy.sm_90.sass', 'attention.sm_90.ptx'].map((name) => fixturePath(`code/${name}`)),
  async (page) => {
    await showTab(page, 'Policies')
    await textOf(page.locator('.table-details')).toContain('The open PTX does not match this function')
  },
)

inWindow('heads a build Bad for a warning that only it has', [], async (page) => {
  const listing = (rejoin) =>
    [
      'S2R R0, SR_TID.X',
      'ISETP.NE.AND P0, PT, R0, RZ, PT',
      '@P0 BRA 0x40',
      'STS [RZ], RZ',
      rejoin,
      'LDSM.16.M88 R5, [RZ]',
      'EXIT',
    ]
      .map((text, nth) => `/*00${nth}0*/ ${text} ;`)
      .join('\n')
  const header = 'code for sm_90\nFunction : kernel\n'
  await drop(page, 'Drop to open', { 'a.sass': header + listing('NOP'), 'b.sass': header + listing('WARPSYNC.ALL') })
  await showTab(page, 'Diff')
  await textOf(region(page, 'Bad')).toMatch(/^Bad a\.sass \(it has a warning\)/)
})
