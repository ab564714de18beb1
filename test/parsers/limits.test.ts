import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { Cubin } from '../../parsers/cubin/cubin'
import { Losses } from '../../parsers/errors'
import { LIMITS } from '../../parsers/limits'
import { faultline, ROOT, temporaryFolder } from '../helpers/cli'
import { fixtureBytes } from '../helpers/fixtures'

/** Some bytes followed by zeros, as a sparse file has them. It counts what is read. */
function padded(bytes, size) {
  const source = {
    size,
    bytesRead: 0,
    read(offset, length) {
      source.bytesRead += length
      const piece = new Uint8Array(length)
      piece.set(bytes.subarray(offset, offset + length))
      return piece
    },
  }
  return source
}

const tableOf = (bytes) => Number(bytes.readBigUInt64LE(40))

describe('a count or size that a file claims', () => {
  it.each([
    ['dumps/trap.nvcudmp.xz', 'sections in a CUDA core dump'],
    ['code/policy.sm_90.cubin', 'sections in a cubin'],
  ])('is refused before anything is allocated for it: %s', async (name, what) => {
    const bytes = await fixtureBytes(name)
    bytes.writeUInt16LE(0, 60)
    bytes.writeBigUInt64LE(1n << 30n, tableOf(bytes) + 32)
    const source = padded(bytes, 2 ** 40)
    expect(() => readInput('huge', source)).toThrow(new RegExp(`^huge: it is over the limit of [\\d,]+ ${what}`))
    expect(source.bytesRead).toBeLessThan(10_000)
  })

  it('costs only the function that claims it', async () => {
    const bytes = await fixtureBytes('code/policy.sm_90.cubin')
    const [first, ...others] = new Cubin(padded(bytes, bytes.length)).functions()
    bytes.writeBigUInt64LE(1n << 32n, tableOf(bytes) + 64 * first.section.index + 32)
    const losses = new Losses()
    const names = new Cubin(padded(bytes, 2 ** 40), losses).functions().map(({ name }) => name)
    expect(names).toEqual(others.map(({ name }) => name))
    expect(losses.list()).toEqual([expect.stringContaining('instructions in one function')])
  })
})

describe('a compressed file', () => {
  async function refusalOf(bytes) {
    const path = join(temporaryFolder(), 'packed')
    writeFileSync(path, bytes)
    const { status, stderr } = await faultline(['inspect', path])
    expect(status).toBe(2)
    return stderr
  }

  it('is refused at its header if that promises more than any dump has', async () => {
    const bytes = await fixtureBytes('dumps/trap.nvcudmp.xz')
    bytes.writeBigUInt64LE(1n << 50n, 40)
    expect(await refusalOf(gzipSync(bytes))).toContain(LIMITS.unpackedCoreBytes.of)
  })

  it('is refused if it asks for a huge window', async () => {
    expect(await refusalOf(Buffer.from('28b52ffd00a0010000', 'hex'))).toContain(LIMITS.zstdWindowBytes.of)
  })

  it('is refused when it has unpacked to more than any other input has', async () => {
    const zeros = (isLast) => Buffer.of(2 | Number(isLast), 0, 0x10, 0)
    const blocks = Array.from({ length: 2 ** 15 }, (_, nth) => zeros(nth === 2 ** 15 - 1))
    expect(await refusalOf(Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...blocks]))).toContain(
      LIMITS.unpackedBytes.of,
    )
  })
})

it('has every limit in the manual', () => {
  const manual = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8').replace(/ +/g, ' ')
  for (const { most, of } of Object.values(LIMITS))
    expect(manual).toContain(`| ${most.toLocaleString('en-US')} | ${of} |`)
})
