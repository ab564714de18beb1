import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { openHostFile } from '../../scripts/drive-app'
import { temporaryFolder } from '../helpers/cli'
import { fixturePath, fixtureText } from '../helpers/fixtures'
import { drop, inWindow, paste, region, selectedInstruction, textOf } from './window'

inWindow('triages a folder, and opens a Moore Threads dump and a host core from it', [], async (page) => {
  const folder = temporaryFolder()
  const copies = {
    'rank0.mudmp': 'mudmp/synthetic-address.mudmp',
    'rank1.mudmp': 'mudmp/synthetic-address.mudmp',
    'rank2.mudmp': 'mudmp/synthetic-timeout.mudmp',
    'core.xz': 'host/divide.core.xz',
  }
  for (const [name, fixture] of Object.entries(copies)) cpSync(fixturePath(fixture), join(folder, name))
  await openHostFile(page, join(folder, 'core.xz'), 'Shift+T')

  const groups = page.getByRole('listbox', { name: 'Groups of crashes' }).getByRole('option')
  await textOf(groups.first()).toMatch(/culprit 2 Illegal address/)
  await page.getByRole('button', { name: /rank1\.mudmp$/ }).click()
  await textOf(region(page, 'Arguments')).toContain('◀ nearest to the fault')
  await region(page, 'MMU faults').getByRole('button').first().click()
  await textOf(page.getByRole('tabpanel')).toMatch(/rank1\.mudmp line \d/)

  await page.keyboard.press('9')
  await groups.filter({ hasText: 'Timeout' }).dblclick()
  await textOf(region(page, 'Waves')).toContain('3 0x7c8 WAIT ASYNC BARRIER')

  await page.keyboard.press('9')
  await groups.filter({ hasText: /Arithmetic|SIGFPE/ }).dblclick()
  await textOf(page.getByRole('tabpanel')).toContain('Signal SIGFPE, FPE_INTDIV')
})

inWindow(
  'opens the usable files of a drop, and lets the user choose among functions that fit a log',
  [],
  async (page) => {
    const listing = fixtureText('code/faults.sm_90.sass')
    const otherBuild = listing.replace('LDG.E R6, desc[UR4][R6.64]', 'LDG.E R8, desc[UR4][R6.64]')
    await drop(page, 'Drop to open', {
      'first.sass': listing,
      'notes.txt': 'Nothing of use.',
      'second.sass': otherBuild,
    })
    await page.getByRole('button', { name: 'Open the others' }).click()
    await textOf(region(page, 'Inputs')).toMatch(/first\.sass .* second\.sass/)

    await paste(page, fixtureText('dumps/gather.sanitizer.txt'))
    await page.getByRole('button', { name: /^Choose .*second\.sass/ }).click()
    await selectedInstruction(page).toBe('LDG.E R8, desc[UR4][R6.64]')
  },
)
