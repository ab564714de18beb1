import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { strFromU8, unzipSync } from 'fflate'
import { expect } from 'vitest'
import { openHostFile } from '../../scripts/drive-app'
import { faultline, temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import {
  addHostFile,
  button,
  downloaded,
  drop,
  field,
  folderWith,
  inWindow,
  press,
  region,
  showTab,
  textOf,
} from './window'

const CASE = 'cases/version-1.faultline'

const entryOf = (zip, name) => strFromU8(unzipSync(zip)[name])
const contents = (page) => textOf(page.getByRole('list', { name: 'What goes in' }))

inWindow('does not save a case over that of another crash', ['--example', 'gather'], async (page) => {
  const path = join(temporaryFolder(), 'crash.faultline')
  async function save() {
    await page.locator('.instruction-text').waitFor()
    await press(page, 'ControlOrMeta+s')
    await page.getByLabel('Path of the case').fill(path)
    await button(page, 'Save the case').click()
  }
  const headline = () => JSON.parse(entryOf(readFileSync(path), 'report.json')).verdict.headline
  await save()
  await textOf(region(page, 'Export').getByRole('status')).toContain('Saved')

  await openHostFile(page, fixturePath('dumps/misaligned.nvcudmp.xz'))
  await textOf(region(page, 'Verdict')).toContain('Misaligned address')
  await save()
  await textOf(page.getByRole('alert')).toContain('is the case of another input')
  expect(headline()).toMatch(/^Illegal address/)
})

inWindow('saves an open case by its key, and downloads one that was uploaded', [], async (page) => {
  const path = join(folderWith({ 'bug.faultline': CASE }), 'bug.faultline')
  async function write(text) {
    await showTab(page, 'Report')
    await field(page, 'Summary').fill(text)
    await textOf(region(page, 'All notes')).toContain('Not yet in the case')
  }
  await openHostFile(page, path)
  await write('on the host')
  await press(page, 'ControlOrMeta+s')
  await textOf(region(page, 'All notes').locator('.saving-state')).toBe('Saved')
  expect(entryOf(readFileSync(path), 'notes.json')).toContain('on the host')

  await drop(page, 'Open in place of the inputs', { 'sent.faultline': readFileSync(fixturePath(CASE)) })
  await textOf(region(page, 'Inputs')).toContain('sent.faultline')
  await write('in the browser')
  const { name, bytes } = await downloaded(page, () => press(page, 'ControlOrMeta+s'))
  expect([name, entryOf(bytes, 'notes.json')]).toEqual(['sent.faultline', expect.stringContaining('in the browser')])
})

inWindow('exports the findings that the window shows', ['--example', 'gather'], async (page) => {
  const listed = async () => (await region(page, 'Findings').locator('.count').innerText()).trim()
  await addHostFile(page, fixturePath('code/policy.sm_90.cubin'))
  await page.getByLabel('Filter functions').fill('stream_tiles<true>')
  await page.getByRole('option', { name: /^stream_tiles<true>/ }).click()
  await showTab(page, 'Report')
  await contents(page).toContain('The verdict, 2 findings')

  await addHostFile(page, fixturePath('code/policy.sm_120.cubin'))
  await button(page, 'Check all').click()
  await textOf(page.getByRole('tabpanel')).toMatch(/^Checked (all|only in part)/)
  const count = await listed()
  expect(Number(count)).toBeGreaterThan(2)
  await showTab(page, 'Report')
  await contents(page).toContain(`The verdict, ${count} findings`)
  await textOf(page.getByLabel('Preview')).toMatch(/Illegal address in .*undefined-register/)
})

inWindow(
  'does not call code checked that was not decoded',
  [fixturePath('pastes/sass-10-kepler.txt'), fixturePath('code/faults.sm_90.cubin')],
  async (page) => {
    await button(page, 'Check all').click()
    await textOf(page.getByRole('tabpanel')).toMatch(/^Checked only in part: .*(not decoded|not checked at all)/)
    await textOf(region(page, 'Findings')).toContain('None in the code that was decoded')
  },
)

inWindow('hides names in an export and in a reproducer', ['--example', 'gather'], async (page) => {
  await showTab(page, 'Report')
  await textOf(page.getByLabel('Preview')).toMatch(/gather_rows.*table/)
  await page.getByLabel('Kernel names').check()
  await field(page, 'Words to hide').fill('table')
  await contents(page).toContain('the names of kernels; 1 chosen word')
  await textOf(page.getByLabel('Preview')).not.toMatch(/gather_rows|\btable\b/)

  await page.reload()
  await button(page, 'Reproducer').click()
  expect(await field(page, 'Words to hide').inputValue()).toBe('table')
  const { name, bytes } = await downloaded(page, () => button(page, 'Save the reproducer…').click())
  const files = unzipSync(bytes)
  expect([name, Object.keys(files)]).toEqual(['crash.repro.zip', expect.arrayContaining(['repro.py'])])
  for (const file of Object.values(files)) expect(Buffer.from(file).includes('gather_rows')).toBe(false)
})

async function openWholeCase(page) {
  const path = join(temporaryFolder(), 'whole.faultline')
  await faultline(['inspect', fixturePath('dumps/gather.nvcudmp.xz'), '--include', 'names,memory', '-o', path])
  await openHostFile(page, path)
  await showTab(page, 'Report')
  return path
}
const savingState = (page) => textOf(region(page, 'All notes').locator('.saving-state'))

inWindow('does not strip an open case by the settings of a copy', [], async (page) => {
  const path = await openWholeCase(page)
  const before = readFileSync(path)
  await page.getByLabel('Memory', { exact: true }).uncheck()
  await page.getByLabel('Kernel names').check()
  await field(page, 'Words to hide').fill('table')
  await contents(page).toContain('memory contents; source text; the names of kernels; 1 chosen word')
  await button(page, 'Case file').click()
  await contents(page).toContain('Left out: source text.')
  await page.getByLabel('Memory', { exact: true }).uncheck()
  const copy = await downloaded(page, () => button(page, 'Download the case').click())
  expect(JSON.parse(entryOf(copy.bytes, 'faultline.json')).includes.memory).toBe(false)

  await button(page, 'Markdown').click()
  await field(page, 'Summary').fill('the table is short')
  await savingState(page).toContain('Not yet in the case')
  await press(page, 'ControlOrMeta+s')
  await savingState(page).toBe('Saved')
  const after = readFileSync(path)
  expect(entryOf(after, 'notes.json')).toContain('the table is short')
  expect(JSON.parse(entryOf(after, 'report.json'))).toEqual(JSON.parse(entryOf(before, 'report.json')))
  for (const name of ['threads.nvcudmp', 'code/0.cubin'])
    expect(entryOf(after, name) === entryOf(before, name), name).toBe(true)
})

inWindow('does not call a deleted note saved while the case still has it', [], async (page) => {
  const path = await openWholeCase(page)
  await field(page, 'Title').fill('stays')
  await field(page, 'Summary').fill('a rash remark')
  await savingState(page).toContain('Not yet in the case')
  await press(page, 'ControlOrMeta+s')
  await savingState(page).toBe('Saved')

  await button(page, 'Delete: Summary').click()
  await textOf(button(page, 'Delete for good: Summary')).not.toBe('')
  await button(page, 'Delete for good: Summary').click()
  await savingState(page).toContain('Not yet in the case')
  expect(entryOf(readFileSync(path), 'notes.json')).toContain('a rash remark')
  await press(page, 'ControlOrMeta+s')
  await savingState(page).toBe('Saved')
  expect(entryOf(readFileSync(path), 'notes.json')).not.toContain('a rash remark')
})

inWindow("keeps a note's nested list and a server's route in Markdown", ['--example', 'gather'], async (page) => {
  await page.locator('.instruction-text').waitFor()
  await showTab(page, 'Report')
  await field(page, 'Summary').fill('- POST /api/v1/completions\n  - with /home/jdoe/job/run.py')
  await expect
    .poll(() => page.getByLabel('Preview').textContent(), { timeout: 60_000 })
    .toMatch(/- POST \/api\/v1\/completions.*\n(?:> )?(?: |&nbsp;){2}.*- with run\.py/)
})
