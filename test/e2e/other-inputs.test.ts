import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openHostFile } from '../../scripts/drive-app'
import { temporaryFolder } from '../helpers/cli'
import { fixturePath, fixtureText } from '../helpers/fixtures'
import { button, drop, folderWith, inWindow, listingLine, paste, region, selectedInstruction, textOf } from './window'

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

inWindow(
  'shows the instruction of a dump that is cut off, also in a window that shrinks',
  [fixturePath('damaged/disk-full.nvcudmp.xz')],
  async (page) => {
    await textOf(listingLine(page, 'error PC')).toContain('LDG.E R6, desc[UR4][R6.64]')
    await page.setViewportSize({ width: 1280, height: 640 })
    const isInView = async () => {
      const [pane, line] = await Promise.all([
        page.locator('.listing').boundingBox(),
        listingLine(page, 'error PC').boundingBox(),
      ])
      return pane.height < 16 * line.height && line.y > pane.y && line.y + line.height < pane.y + pane.height
    }
    await expect.poll(isInView, { timeout: 60_000 }).toBe(true)

    await page.getByRole('tab', { name: 'Threads' }).click()
    await textOf(page.getByRole('tabpanel')).toContain('The threads of this dump are lost')
  },
)

inWindow("shows the file's name at the end of a long path in a triage", [], async (page) => {
  const name = `${'a-folder-with-a-long-name/'.repeat(6)}rank7.mudmp`
  await openHostFile(page, join(folderWith({ [name]: 'mudmp/synthetic-address.mudmp' }), name), 'Shift+T')
  const hidden = await button(page, /rank7\.mudmp$/).evaluate((link) => {
    const text = document.createTreeWalker(link, NodeFilter.SHOW_TEXT).nextNode()
    const cell = link.closest('.table-row > span').getBoundingClientRect()
    function isHidden(start, end) {
      const range = new Range()
      range.setStart(text, start)
      range.setEnd(text, end)
      const { left, right } = range.getBoundingClientRect()
      return left < cell.left - 1 || right > cell.right + 1
    }
    return { start: isHidden(0, 1), name: isHidden(text.length - 'rank7.mudmp'.length, text.length) }
  })
  expect(hidden).toEqual({ start: true, name: false })
})
