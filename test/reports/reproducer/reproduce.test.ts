import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { Cubin } from '../../../parsers/cubin/cubin'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { itWith, programPath } from '../../helpers/programs'

const itWithPython = itWith('python3')
const dumpPath = (name) => fixturePath(`${name}.nvcudmp.xz`)

async function reproduce(dump, ...options) {
  const folder = temporaryFolder()
  const { status, stderr } = await faultline(['reproduce', dump, '-o', folder, ...options])
  expect(status, stderr).toBe(0)
  function run(settings, ...flags) {
    const driver = join(ROOT, 'test/reports/reproducer/stand-in-driver.py')
    const args = [driver, JSON.stringify(settings), join(folder, 'repro.py'), ...flags]
    const result = spawnSync(programPath('python3'), args, { encoding: 'utf8' })
    expect(result.stderr).not.toContain('Traceback')
    const seen = join(folder, 'seen.json')
    return { ...result, seen: existsSync(seen) ? JSON.parse(readFileSync(seen, 'utf8')) : null }
  }
  return { folder, told: stderr, run }
}

const isMapped = ({ mapped }, address) =>
  mapped.some(([start, size]) => BigInt(address) >= BigInt(start) && BigInt(address) < BigInt(start) + BigInt(size))
const asNumber = (bytes) => Buffer.from(bytes.padEnd(16, '0'), 'hex').readBigInt64LE()

describe('a reproducer', () => {
  itWithPython('puts the bad element in its place, leaves the bad address unmapped, and can leave it out', async () => {
    const dump = dumpPath('field/paged-attention')
    const [{ cause, access, launch, arguments: all }] = (await faultlineJson(['inspect', dump])).faults
    const cell = `0x${(BigInt(all[cause.argument].value) + 4n * BigInt(cause.element)).toString(16)}`
    const valueAt = ({ writes }) => asNumber(writes.findLast(([address]) => address === cell)[2])
    const { run, folder } = await reproduce(dump)
    expect(statSync(join(folder, 'launch.json')).size).toBeLessThan(5000)

    const { status, stdout, seen } = run({ status: 700 })
    expect([status, stdout]).toEqual([1, 'The kernel failed: an illegal memory access was encountered (700).\n'])
    expect(seen.sizes).toEqual([...launch.grid, ...launch.block])
    expect(valueAt(seen)).toBe(BigInt(cause.value))
    expect([isMapped(seen, seen.first[0]), isMapped(seen, access.address)]).toEqual([true, false])

    const mended = run({}, '--without-cause')
    expect([mended.status, valueAt(mended.seen)]).toEqual([0, 0n])
  })

  itWithPython('moves the pointers where their own addresses are taken', async () => {
    const { run } = await reproduce(dumpPath('dumps/gather-light'))
    const [own, moved] = [run({}).seen, run({ shift: 2 ** 36 }).seen]
    expect(moved.first.map(BigInt)).toEqual(own.first.map((pointer) => BigInt(pointer) + 2n ** 36n))
  })

  itWithPython('launches clusters and cooperative grids as such', async () => {
    expect((await reproduce(dumpPath('dumps/cluster'))).run({}).seen.attributes).toEqual({ 4: 2 })
    expect((await reproduce(dumpPath('field/cooperative'))).run({}).seen.attributes).toEqual({ 2: 1 })
  })

  itWithPython('counts the grid in clusters for a kernel that was built so', async () => {
    const { seen } = (await reproduce(dumpPath('launches/clusters'))).run({})
    expect([seen.sizes, seen.attributes]).toEqual([[3, 1, 1, 64, 1, 1], { 4: 2 }])
  })

  itWithPython('raises the stack and the heap where the kernel needs them, and not to mend an overflow', async () => {
    const limitsOf = async (name) => (await reproduce(dumpPath(name))).run({}).seen.limits
    // Its 30 calls have taken 11,184 bytes.
    expect(await limitsOf('launches/deep')).toEqual({ stack: 2 * 11_184 })
    expect(await limitsOf('launches/heap')).toEqual({ heap: 1 << 30 })
    for (const name of ['dumps/stack', 'dumps/nested', 'launches/calls']) expect(await limitsOf(name), name).toEqual({})
  })

  itWithPython('gives ample shared memory, and says so, where an old driver did not record its size', async () => {
    const recorded = (await reproduce(dumpPath('dumps/policy-light'))).run({}).seen.shared
    // Such a driver's rows for warps end before that size.
    const bytes = await fixtureBytes('dumps/policy-light.nvcudmp.xz')
    const table = Number(bytes.readBigUInt64LE(40))
    for (let at = table; at < table + 64 * bytes.readUInt16LE(60); at += 64) {
      if (bytes.readUInt32LE(at + 4) !== 0x80000000 + 14) continue
      const [start, size, rowSize] = [24, 32, 56].map((field) => Number(bytes.readBigUInt64LE(at + field)))
      for (let row = 0; row < size / rowSize; row++)
        bytes.copy(bytes, start + 40 * row, start + rowSize * row, start + rowSize * row + 40)
      bytes.writeBigUInt64LE(BigInt((40 * size) / rowSize), at + 32)
      bytes.writeBigUInt64LE(40n, at + 56)
    }
    const old = join(temporaryFolder(), 'old.nvcudmp')
    writeFileSync(old, bytes)
    const { told, run } = await reproduce(old)
    expect(told).toContain('does not say how much dynamic shared memory')
    expect(recorded).toBeGreaterThan(0)
    expect(run({ staticShared: 1024 }).seen.shared).toBe(226 << 10)
  })

  itWithPython('ends a hang by its time limit', async () => {
    const { run } = await reproduce(dumpPath('dumps/hang'))
    expect(run({ status: 600 }, '--seconds=0.05')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('hangs'),
    })
  })

  itWithPython('exits with 2 and one line where it cannot be set up, and runs another build anywhere', async () => {
    const { run } = await reproduce(dumpPath('dumps/policy-light'))
    for (const { reason, ...settings } of [
      { hasNoDriver: true, reason: 'libcuda' },
      { arch: 80, reason: 'this GPU is sm_80' },
      { isFull: true, reason: 'out of memory' },
    ]) {
      const { status, stderr } = run(settings)
      expect(status).toBe(2)
      expect(stderr).toMatch(new RegExp(`^cannot set up: .*${reason}.*\n$`))
    }
    const other = fixturePath('code/policy.sm_80.cubin')
    expect(run({ arch: 80 }, '--cubin', other).seen.imageSize).toBe(statSync(other).size)
  })

  itWithPython("holds the user's data only when asked, and says so", async () => {
    const plain = await reproduce(dumpPath('dumps/gather'))
    expect(readdirSync(plain.folder).sort()).toEqual(['.faultline-written', 'kernel.cubin', 'launch.json', 'repro.py'])
    expect(plain.told).toContain('The rest is zeros')
    const full = await reproduce(dumpPath('dumps/gather'), '--include', 'memory')
    expect(full.told).toContain('of your data')
    const written = full.run({}).seen.writes.reduce((sum, [, size]) => sum + size, 0)
    expect(written).toBeGreaterThanOrEqual(statSync(join(full.folder, 'memory.bin')).size)
  })

  itWithPython('keeps a name from the dump as data, and still finds a kernel whose name is hidden', async () => {
    const dump = join(temporaryFolder(), 'odd.nvcudmp')
    const bytes = (await fixtureBytes('dumps/gather-light.nvcudmp.xz')).toString('latin1')
    writeFileSync(dump, bytes.replaceAll('gather_rows', '");exit(7)#'), 'latin1')
    expect((await reproduce(dump)).run({}).status).toBe(0)

    const hidden = await reproduce(dumpPath('dumps/gather-light'), '--hide-kernels')
    for (const name of readdirSync(hidden.folder))
      expect(readFileSync(join(hidden.folder, name), 'latin1')).not.toContain('gather_rows')
    expect(hidden.run({}).status).toBe(0)
  })

  it("undoes the driver's relocation of a light dump's cubin", async () => {
    const { folder } = await reproduce(dumpPath('dumps/gather-light'))
    const { elf } = new Cubin(memorySource(readFileSync(join(folder, 'kernel.cubin'))))
    expect(elf.symbols().filter(({ value }) => value >= 1n << 32n)).toEqual([])
  })

  it('is refused for an input that is no dump', async () => {
    const log = fixturePath('dumps/gather.sanitizer.txt')
    const { status, stderr } = await faultline(['reproduce', log, '-o', temporaryFolder()])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/gather.sanitizer.txt.*CUDA core dump/)])
  })
})
