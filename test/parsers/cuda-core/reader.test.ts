import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { readAll } from '../../../parsers/bytes/byte-source'
import { CudaDump } from '../../../parsers/cuda-core/dump'
import { DRIVERS, writeDump } from '../../helpers/dump-writer'
import { fixtureSource } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const word = fc.integer({ min: 0, max: 0xffffffff })
const pc = fc.bigInt({ min: 1n, max: 2n ** 64n - 1n })
const lane = fc.record({ pc, exception: fc.constantFrom(0, 14), registers: fc.array(word, { maxLength: 6 }) })
const warp = fc.record({ errorPc: fc.option(pc), lanes: fc.array(lane, { maxLength: 4 }) })
const block = fc.record({ index: fc.tuple(word, word, word), warps: fc.array(warp, { maxLength: 3 }) })

const blocksOf = (dump) =>
  dump.devices[0]
    .sms()[0]
    .blocks()
    .map((each) => ({
      index: each.index,
      warps: each.warps().map((one) => ({
        errorPc: one.errorPc,
        lanes: one
          .lanes()
          .map((thread) => ({ pc: thread.pc, exception: thread.exception, registers: thread.registers() })),
      })),
    }))

describe('the dump reader', () => {
  it.each(DRIVERS)('reads back what driver %i would write', (driver) => {
    fc.assert(
      fc.property(fc.array(block, { maxLength: 3 }), (blocks) => {
        const dump = new CudaDump(writeDump({ driver, blocks }).source)
        expect(blocksOf(dump)).toEqual(blocks)
        expect(dump.devices[0]).toMatchObject({ name: 'Synthetic GPU', arch: 90 })
        expect(dump.devices[0].grids()[0]).toMatchObject({ blockSize: [64, 2, 1], clusterSize: null, parameters: null })
        expect(dump.metadata()?.driver ?? null).toBe(driver >= 565 ? `${driver}.12` : null)
        for (const each of dump.warps()) expect(each.sharedMemorySize).toBe(driver >= 570 ? 2048 : null)
      }),
      { seed: driver, numRuns: 15 },
    )
  })

  it('reads past 4 GiB without touching the memory in between', () => {
    const blocks = [
      { index: [1, 2, 3], warps: [{ errorPc: 16n, lanes: [{ pc: 32n, exception: 14, registers: [5] }] }] },
    ]
    const { source } = writeDump({ driver: 580, blocks, memorySize: 300 * 2 ** 30 })
    const dump = new CudaDump(source)
    expect(blocksOf(dump)).toEqual(blocks)
    expect(dump.globalMemory().read(0x7f0000000000n + (300n << 30n) - 2n, 8)).toHaveLength(2)
    expect(source.bytesRead).toBeLessThan(10_000)
  })

  it('reads more than 65,535 sections', () => {
    const warps = (id) =>
      Array.from({ length: 32 }, () => ({
        errorPc: null,
        lanes: Array.from({ length: 32 }, () => ({ pc: 16n, registers: [id] })),
      }))
    const blocks = Array.from({ length: 33 }, (_, id) => ({ index: [id, 0, 0], warps: warps(id) }))
    const dump = new CudaDump(writeDump({ driver: 580, blocks }).source)
    expect(dump.devices[0].name).toBe('Synthetic GPU')
    expect([...dump.warps()].at(-1).lanes().at(-1).registers()).toEqual([32])
  })

  it("finds the instruction in the oldest driver's dump, which has no uniform registers", async () => {
    const real = new CudaDump(await fixtureSource('dumps/gather-light.nvcudmp.xz')).devices[0]
    const { entry, moduleHandle } = real.grids()[0]
    const image = readAll(real.contexts()[0].modules.find(({ handle }) => handle === moduleHandle).relocatedImage)
    const blocks = [
      { index: [0, 0, 0], warps: [{ errorPc: entry + 0x100n, lanes: [{ pc: entry + 0x120n, exception: 1 }] }] },
    ]
    const { bytes } = writeDump({ driver: 346, image, entry, blocks })
    const { faults } = await inspect(await workspaceOf([{ name: 'old', bytes }, 'code/faults.sm_90.sass']))
    expect(faults).toMatchObject([
      { kind: 'illegal-address', instruction: 'LDG.E R6, desc[UR4][R6.64]', access: { address: null } },
    ])
  })

  it("takes a block's own cluster size, which can differ from the launch's", () => {
    const blocks = [{ index: [0, 0, 0], warps: [] }]
    const sizeIn = (driver) =>
      new CudaDump(writeDump({ driver, blocks, clusterSize: [4, 1, 1] }).source).devices[0].sms()[0].blocks()[0]
        .clusterSize
    expect([sizeIn(555), sizeIn(565)]).toEqual([null, [4, 1, 1]])
  })

  it('passes on the barrier that a newer driver records for a warp', async () => {
    const blocks = [{ index: [0, 0, 0], warps: [{ errorPc: null, lanes: [{ pc: 16n }] }] }]
    const claimsIn = async (driver) => {
      const { bytes } = writeDump({ driver, blocks, barrierScope: 4 })
      return JSON.stringify((await inspect(await workspaceOf([{ name: 'hang', bytes }]))).verdict.claims)
    }
    expect(await claimsIn(590)).toContain('at a cluster barrier')
    expect(await claimsIn(580)).not.toContain('barrier')
  })

  it('does not take the memory of a dump that skips most of it for all there is', () => {
    const isWhole = (flags) =>
      new CudaDump(writeDump({ driver: 580, memorySize: 64, flags }).source).globalMemory().isWhole
    expect([isWhole(0), isWhole(2)]).toEqual([true, false])
  })
})
