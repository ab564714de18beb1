import { join } from 'node:path'
import { expect } from 'vitest'
import { openHostFile } from '../../scripts/drive-app'
import { faultline, temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import { writeLongRecord } from '../helpers/long-record'
import { button, inWindow, region, showTab, textOf } from './window'

const selectedEvent = (page) => textOf(page.locator('.history-steps [aria-selected=true]'))
const life = (page) => page.getByRole('group', { name: "The buffer's life" })

inWindow(
  'opens on the failed launch, and draws the overrun across the boundary',
  ['--example', 'overrun'],
  async (page) => {
    await button(page, 'Show it in History').click()
    await selectedEvent(page).toMatch(/launch embed .* failed train\.py:28/)
    await textOf(life(page)).toMatch(/^allocate int64\[640\] .* copy 5,120 bytes from the host .* launch embed/)
    const victim = page.locator('.neighbours [aria-pressed=true]')
    expect(await victim.locator('.overrun').getAttribute('style')).toBe(`left: 0%; width: ${(100 * 1536) / 5120}%;`)

    await page.getByRole('option', { name: /sample_weights.*overran/ }).click()
    await textOf(page.locator('.history-buffers [aria-pressed=true]')).toBe('out float32[640]')
    await textOf(region(page, 'Its host stack')).toContain('train.py:27 sample_weights[(1,)]')

    await page.reload()
    await selectedEvent(page).toMatch(/launch sample_weights/)
    await button(page, 'Show it in History').click()
    await selectedEvent(page).toMatch(/launch embed/)
  },
)

const longRecord = () => [writeLongRecord(join(temporaryFolder(), 'long.flrec'))]

inWindow('follows a freed buffer through 100,000 events, and by stream', longRecord, async (page) => {
  await showTab(page, 'History')
  await selectedEvent(page).toMatch(/^100,004 launch late/)
  await textOf(page.locator('.history-buffers')).toBe('arg0 4,096 bytes freed')
  await textOf(life(page)).toBe('allocate 4,096 bytes train.py:1 free 4,096 bytes train.py:3 launch late train.py:4')
  await page.getByLabel('Stream').selectOption('0x50')
  await textOf(page.getByRole('tabpanel')).toContain('100,000 events')
  await button(life(page), /^allocate/).click()
  await selectedEvent(page).toMatch(/^1 allocate 4,096 bytes/)
})

inWindow('offers no History for a case, which does not hold its record', [], async (page) => {
  const [dump, saved] = [
    fixturePath('../../examples/overrun/train.nvcudmp.xz'),
    join(temporaryFolder(), 'bug.faultline'),
  ]
  await faultline(['inspect', dump, dump.replace('.nvcudmp', '.flrec'), '-o', saved])
  await openHostFile(page, saved)
  await textOf(region(page, 'Verdict')).toContain('was overwritten by sample_weights')
  expect(await page.getByText(/History$/).count()).toBe(0)
})
