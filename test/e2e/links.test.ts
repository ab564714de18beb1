import { expect } from 'vitest'
import { fixturePath } from '../helpers/fixtures'
import {
  button,
  goToOffset,
  inWindow,
  operands,
  pointedCell,
  press,
  region,
  selectedInstruction,
  showTab,
  textOf,
} from './window'

const chosenLane = (page) => textOf(page.locator('.lane[aria-checked=true]'))

inWindow("marks all of a 64-bit value's cell, each time", ['--example', 'gather'], async (page) => {
  const link = button(page, 'its cell in Memory')
  const rows = page.getByRole('group', { name: 'global memory' })
  await link.click()
  await pointedCell(page).toBe('0000000100000000')
  await rows.evaluate((view) => view.scrollBy(0, 1000))
  await link.click()
  await expect.poll(() => rows.evaluate((view) => view.scrollTop)).toBe(0)
})

inWindow(
  'enters a faulted warp at its culprit, and brings the map back to it',
  ['--example', 'gather'],
  async (page) => {
    await chosenLane(page).toBe('6')
    await press(page, ']')
    await chosenLane(page).toBe('7')
    await showTab(page, 'Threads')
    await page.locator('.warps [aria-pressed=true]').click()
    await chosenLane(page).toBe('6')
  },
)

inWindow("brings the map back to the fault's SM", [fixturePath('field/two-streams.nvcudmp.xz')], async (page) => {
  await showTab(page, 'Threads')
  await page.getByRole('radio', { checked: false }).and(page.locator('.sm')).first().click()
  await textOf(page.locator('.sm-details h3')).not.toMatch(/^SM 77:/)
  await button(region(page, 'Verdict'), 'lane 0').click()
  await textOf(page.locator('.sm-details h3')).toMatch(/^SM 77:/)
})

inWindow(
  'says where the formula of an overflow wraps',
  [fixturePath('patterns/overflow-light.nvcudmp.xz')],
  async (page) => {
    const cause = page.getByRole('list', { name: 'The cause' })
    await textOf(cause).toContain('intended address =')
    const [, instruction] = /wrapped at \S+:\d+, in \w+ \((.*?)\)/.exec(await cause.innerText())
    await button(cause, /^but it wraps at/).click()
    await selectedInstruction(page).toContain(instruction)
  },
)

inWindow('gives an operand that only the run knows', [fixturePath('patterns/loop-store.nvcudmp.xz')], async (page) => {
  await operands(page).toMatch(/R4:R5 = 0x\w+ \w+ from the lane's recovered run/)
})

inWindow(
  'opens a hang on a thread that polls, with the address that it polls',
  [fixturePath('field/stale-lock-hang.nvcudmp.xz')],
  async (page) => {
    await operands(page).toMatch(/^R2:R3 = 0x7f411be9002c /)
  },
)

inWindow(
  'gives the operands of a spin loop that the verdict gives',
  [fixturePath('planted/host_flag.light.nvcudmp.xz')],
  async (page) => {
    await textOf(region(page, 'Verdict')).toMatch(/is 6\. .* 7\b/)
    await goToOffset(page, 'c0')
    await operands(page).toMatch(/^R6 = 0x6 .* UR4 = 0x7 /)
  },
)
