import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import fc from 'fast-check'
import { describe, expect } from 'vitest'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { unpack } from '../../../parsers/bytes/unpack'
import { LIMITS } from '../../../parsers/limits'
import { compressionOf } from '../../../src-main/files/compression'
import { unpackedChunks } from '../../../src-main/files/unpack-file'
import { open, triage } from '../../../src-main/library'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { itWith, programPath } from '../../helpers/programs'

const CUBIN = readFileSync(fixturePath('code/policy-repaired.sm_90.cubin'))
const DUMP = await fixtureBytes('dumps/gather-light.nvcudmp.xz')
const SKIPPABLE = Buffer.from('5e2a4d18' + '03000000' + '616263', 'hex')

const zstd = (input, ...options) => execFileSync(programPath('zstd'), ['-c', ...options], { input, maxBuffer: 1 << 28 })
const sized = (input, ...options) => zstd(input, `--stream-size=${input.length}`, ...options)
const noise = (length) => createHash('shake256', { outputLength: length }).digest()

function saved(name, bytes, folder = temporaryFolder()) {
  writeFileSync(join(folder, name), bytes)
  return join(folder, name)
}

function asFile(packed) {
  const source = memorySource(packed)
  return buffer(unpackedChunks(source, compressionOf(source), () => {}))
}

const asEntry = async (packed, size) => Buffer.from(unpack('zstd', packed, size))

describe.each([
  ['a file', asFile],
  ['a section or a fatbin entry', asEntry],
])('zstd in %s', (_, unpacked) => {
  itWith('zstd')('is read as any series of frames, with skippable ones anywhere', async () => {
    // These lengths take each path through the checksum's rounds.
    const parts = [1, 3, 4, 7, 8, 31, 32, 33, 0, 63, 300, 70_000].map(noise)
    const frames = parts.flatMap((part) => [SKIPPABLE, sized(part), zstd(part), sized(part, '--no-check')])
    const whole = Buffer.concat(parts.flatMap((part) => [part, part, part]))
    expect((await unpacked(Buffer.concat([...frames, SKIPPABLE]), whole.length)).equals(whole)).toBe(true)
  })

  itWith('zstd')('gives the right bytes or an error, whichever bit is flipped', async () => {
    for (const packed of [sized(CUBIN), zstd(CUBIN)]) {
      const flipped = fc.asyncProperty(fc.integer({ min: 4, max: packed.length - 1 }), fc.nat(7), async (at, bit) => {
        const bytes = Buffer.from(packed)
        bytes[at] ^= 1 << bit
        const outcome = await unpacked(bytes, CUBIN.length).catch((error) => error)
        return outcome.name === 'InputError' || outcome.equals(CUBIN)
      })
      await fc.assert(flipped, { seed: 22, numRuns: 200 })
    }
  })
})

describe('a zstd file', () => {
  itWith('zstd')('is not audited if its checksum is wrong', async () => {
    const packed = zstd(CUBIN)
    packed[packed.length - 1] ^= 1
    const path = saved('k.cubin.zst', packed)
    expect(await faultline(['audit', path])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('k.cubin.zst: its zstd data is cut off or damaged'),
    })
    await expect(open([path])).rejects.toMatchObject({ code: 'damaged' })
  })

  itWith('pzstd')('from pzstd is a crash in triage', async () => {
    const folder = temporaryFolder()
    saved('rank0.zst', execFileSync(programPath('pzstd'), ['-c', '-p2'], { input: DUMP }), folder)
    expect(await triage([folder])).toMatchObject({ passedOver: 0, groups: [{ role: 'culprit' }] })
  })

  itWith('zstd')('that is cut off gives the dump as far as it goes', async () => {
    const { status, stdout } = await faultline(['inspect', saved('a.zst', zstd(DUMP).subarray(0, -2))])
    expect([status, stdout]).toEqual([0, expect.stringContaining('gather_rows')])
    const pieces = Buffer.concat([zstd(DUMP.subarray(0, -4000)), zstd(DUMP.subarray(-4000)).subarray(0, 20)])
    expect(await faultline(['inspect', saved('a.zst', pieces)])).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('gather_rows'),
      stderr: expect.stringContaining('cut off'),
    })
  })

  itWith('zstd')('is read from standard input after a skippable frame', async () => {
    const { faults } = await faultlineJson(['inspect', '-'], { input: Buffer.concat([SKIPPABLE, zstd(DUMP)]) })
    expect(faults[0].thread).toEqual([6, 0, 0])
  })

  itWith('zstd')('is right where it copies from over 64 MiB back, which an entry is refused for', async () => {
    const start = noise(1 << 20)
    const copies = Array.from({ length: 64 }, (_, nth) => start.subarray((63 - nth) * 9001).subarray(0, 3000 + nth))
    const whole = Buffer.concat([start, Buffer.alloc(100 << 20), ...copies])
    const packed = sized(whole, '--long=27', '--no-check')
    expect((await asFile(packed)).equals(whole)).toBe(true)
    await expect(asEntry(packed, whole.length)).rejects.toThrow(LIMITS.zstdEntryWindowBytes.of)
  })
})
