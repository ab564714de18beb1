import { readFileSync } from 'node:fs'
import { expect } from 'vitest'
import { fixturePath } from '../helpers/fixtures'
import { drop, inWindow, listingLine, region, selectedInstruction, textOf } from './window'

inWindow('goes from a dump to its instruction, lane and argument', ['--example', 'gather'], async (page) => {
  await textOf(page.getByRole('heading', { level: 1 })).toContain('Illegal address in gather_rows')
  await textOf(listingLine(page, 'error PC')).toContain('LDG.E R6, desc[UR4][R6.64]')
  await textOf(listingLine(page, 'the warp stopped here')).toContain('FADD R9, R6, R6')
  await textOf(region(page, 'Call stack')).toContain('faults.cu:10')
  await textOf(region(page, 'Source')).toContain('float v = table[index[i]];')

  const values = page.getByRole('group', { name: 'Operand values' })
  expect(await page.getByRole('radio', { checked: true }).getAttribute('aria-label')).toBe(
    'Lane 6, culprit, 0x7fe637e00000',
  )
  await textOf(values).toContain('R6:R7 = 0x7fe637e00000 derived')
  await textOf(region(page, 'Registers')).toContain('R2 00000000 R3 00000001')

  await page.keyboard.press(']')
  await textOf(region(page, 'Lanes')).toContain('Lane 7 thread (7,0,0), fine')
  await textOf(values).toContain('R6:R7 = 0x7fe237e0')
  await textOf(region(page, 'Registers')).toContain('R3 00000000')

  await region(page, 'Verdict').getByRole('button', { name: 'argument 0' }).first().click()
  await textOf(page.locator('.argument[aria-current=true]')).toMatch(/^0 float const\* 0x7fe237e00000 ▶/)

  await region(page, 'Verdict').getByRole('button', { name: 'lane 6' }).click()
  await region(page, 'Lanes').getByRole('button', { name: '0x7fe637e00000' }).click()
  await textOf(page.getByRole('tabpanel')).toContain("Not captured: 0x7fe637e00000 is outside the dump's global memory")
})

inWindow('goes from a dropped listing and PTX to the broken pair', [], async (page) => {
  const names = ['policy.sm_90.sass', 'policy.sm_90.ptx']
  await drop(
    page,
    'Drop to open',
    Object.fromEntries(names.map((name) => [name, readFileSync(fixturePath(`code/${name}`))])),
  )

  await textOf(page.getByRole('listbox', { name: 'Findings' })).toMatch(/undefined-register UR0 UR1/)
  await textOf(listingLine(page, '[R9+UR0],').locator('.underlined')).toBe('UR0 UR1')

  await page.keyboard.press('5')
  const broken = page.getByRole('option').filter({ hasText: 'broken' })
  await textOf(broken.first()).toMatch(/broken evict_first \d+.* → \d+.* 0190 LDGSTS/)
  await textOf(page.getByRole('option').filter({ hasText: 'paired' })).toContain('stream_tiles<false>')

  await broken.last().dblclick()
  await selectedInstruction(page).toContain('[R9+UR0+0x800], desc[UR1]')
  await textOf(region(page, 'PTX')).toContain('createpolicy.fractional.L2::evict_first')
})
