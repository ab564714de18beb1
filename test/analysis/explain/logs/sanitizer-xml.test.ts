import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { Workspace } from '../../../../analysis/workspace/workspace'
import { memorySource } from '../../../../parsers/bytes/byte-source'
import { readAnyInput } from '../../../../src-main/files/read-any-input'
import { fixtureText } from '../../../helpers/fixtures'
import { workspaceOf } from '../../../helpers/workspace'
import { inspectAll } from '../../../helpers/inspect-text'

// Each pair is one run of fixtures/src/tools.cu on an H100, under compute-sanitizer --xml --save.
const xml = (name) => fixtureText(`sanitizer/${name}.xml`)
const { services } = await workspaceOf([])
const inspectXml = async (bytes) =>
  inspect(new Workspace([await readAnyInput('xml', memorySource(Buffer.from(bytes)))], services))
const gist = ({ faults }) =>
  faults.map(({ kind, title, count, offset, thread, block, access, frames, kernel }) => ({
    kind,
    title,
    count,
    offset,
    thread,
    block,
    access,
    lines: frames.map(({ line }) => line),
    kernel: kernel?.name.replace(/\(.*/, ''),
  }))

describe("the sanitizer's XML", () => {
  it.each([
    ['overrun', { kind: 'illegal-address', kernel: 'overrun', lines: [2, 3] }],
    ['skew', { kind: 'misaligned-address' }],
    ['stop', { kind: 'trap' }],
    ['unset', { title: 'Read of uninitialised memory' }, { title: 'Uninitialised memory read by cudaMemcpy' }],
    ['uninit', { title: 'Uninitialised mbarrier' }],
    ['mask', { title: 'Invalid mask for a warp barrier', count: 2 }],
    ['race', { kind: 'race', lines: [6] }],
    ['hazard', { kind: 'race', thread: [0, 0, 0] }],
  ])('gives what the text of the same run does: %s', async (name, ...expected) => {
    const faults = gist(await inspectXml(xml(name)))
    expect(faults).toMatchObject(expected)
    expect(faults).toEqual(gist(await inspectAll([`sanitizer/${name}.txt`])))
  })

  it.each([
    ['on one line', (text) => text.replace(/>\s+</g, '><')],
    ['in UTF-16', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['in a bug report', (text) => `It fails <sometimes> & so:\n\`\`\`xml\n${text}\`\`\`\nAny idea why a < b?\n`],
  ])('reads the same %s', async (_, change) => {
    const report = await inspectXml(change(xml('overrun')))
    expect([gist(report), report.warnings]).toEqual([gist(await inspectXml(xml('overrun'))), []])
  })

  it("points to the record's own line", async () => {
    expect((await inspectXml(xml('skew'))).verdict.claims[0].evidence).toMatchObject([{ line: 3 }])
  })

  it('says that an empty one found nothing, and that one that is cut off is so', async () => {
    expect((await inspectXml(xml('clean'))).verdict.claims[0].text).toContain('found nothing')
    expect(await inspectXml(xml('overrun').slice(0, -300))).toMatchObject({
      faults: { length: 1 },
      warnings: [expect.stringContaining('cut off')],
    })
    await expect(inspectXml(xml('overrun').slice(0, 300))).rejects.toThrow(/^xml: its XML is cut off/)
  })
})
