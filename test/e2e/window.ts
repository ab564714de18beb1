import { afterAll, expect, onTestFinished } from 'vitest'
import { launchChromium, openPage, serve } from '../../scripts/drive-app'
import { itWith } from '../helpers/programs'

let browser
afterAll(async () => (await browser)?.close())

/**
 * A test in the app, served with these arguments and no nvdisasm.
 * It fails on any console error, and on any request to another place.
 */
export function inWindow(title, args, body) {
  itWith('chromium')(title, async () => {
    const server = await serve(['serve', '--nvdisasm', 'none', ...args])
    onTestFinished(server.stop)
    const { page, complaints } = await openPage(await (browser ??= launchChromium()), server.url)
    onTestFinished(() => page.close())
    page.setDefaultTimeout(60_000)
    await page.locator('.welcome, .verdict h1:not(.dim)').waitFor()
    await body(page, server)
    expect(complaints).toEqual([])
  })
}

/** Waits until the text of the matching elements, with its spaces evened out, passes an assertion. */
export function textOf(locator) {
  const read = async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ').trim()
  return expect.poll(read, { timeout: 60_000, interval: 150 })
}

export const region = (page, name) => page.getByRole('region', { name, exact: true })

export const selectedInstruction = (page) => textOf(page.locator('.instruction-text'))

export const listingLine = (page, text) => page.locator('.listing .view-line').filter({ hasText: text })

/** As if from the clipboard. */
export function paste(page, text) {
  return page.evaluate((pasted) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData('text/plain', pasted)
    document.activeElement.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }))
  }, text)
}

/** Drags files in from outside, onto the target with that title. */
export async function drop(page, title, files) {
  const dataTransfer = await page.evaluateHandle(
    (given) => {
      const transfer = new DataTransfer()
      for (const [name, base64] of given)
        transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name))
      return transfer
    },
    Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]),
  )
  await page.dispatchEvent('body', 'dragenter', { dataTransfer })
  await page.getByText(title).dispatchEvent('drop', { dataTransfer })
}

/** Of the gather example: the bad address in its verdict, and an address at some distance from its first argument. */
export async function gatherAddresses(page) {
  const [, bad] = /read 4 bytes at (0x\w+)/.exec(await region(page, 'Verdict').innerText())
  return { bad, near: (distance) => `0x${(BigInt(bad) - (16n << 30n) + BigInt(distance)).toString(16)}` }
}
