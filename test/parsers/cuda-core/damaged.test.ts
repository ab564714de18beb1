import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { memorySource, readAll } from '../../../parsers/bytes/byte-source'
import { CudaDump } from '../../../parsers/cuda-core/dump'
import { Part, SHT_LOUSER } from '../../../parsers/cuda-core/parts'
import { salvageDump } from '../../../parsers/cuda-core/salvage'
import { InputError } from '../../../parsers/errors'
import { faultline, temporaryFolder } from '../../helpers/cli'
import { DRIVERS, writeDump } from '../../helpers/dump-writer'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const LISTING = 'code/faults.sm_90.sass'
const LOAD = 'LDG.E R6, desc[UR4][R6.64]'
const full = await fixtureBytes('dumps/gather.nvcudmp.xz')
const light = await fixtureBytes('dumps/gather-light.nvcudmp.xz')

const reportOn = async (bytes) => inspect(await workspaceOf([{ name: 'dump', bytes }, LISTING]))
const tableOf = (bytes) => Number(bytes.readBigUInt64LE(40))
const modulesOf = (bytes) => new CudaDump(memorySource(bytes)).devices[0].contexts()[0].modules

/** A copy in which the headers of a part's sections are changed. */
function withHeaders(bytes, part, change) {
  const copy = Buffer.from(bytes)
  for (let at = tableOf(copy); at < copy.length; at += 64)
    if (copy.readUInt32LE(at + 4) === SHT_LOUSER + Part[part]) change(copy.subarray(at, at + 64))
  return copy
}
const lose = (bytes, part) => withHeaders(bytes, part, (header) => header.writeBigUInt64LE(1n << 40n, 24))

const kernelModule = () => {
  const { entry, moduleHandle } = new CudaDump(memorySource(light)).devices[0].grids()[0]
  return { entry, image: readAll(modulesOf(light).find(({ handle }) => handle === moduleHandle).relocatedImage) }
}

describe('a dump with one kind of part damaged', () => {
  const parts = ['globalMemory', 'localMemory', 'registers', 'predicates', 'uniformRegisters', 'image', 'parameters']
  it.each([...parts, 'constantBanks', 'grids', 'lanes', 'warps', 'blocks', 'metadata'])(
    'still gives the instruction without its %s, and nothing wrong',
    async (part) => {
      const whole = (await reportOn(full)).faults[0]
      const { faults, warnings } = await reportOn(lose(full, part))
      expect(faults).toMatchObject([{ kind: 'illegal-address', offset: '0x100', instruction: LOAD }])
      expect([null, '6,0,0']).toContain(faults[0].thread?.join() ?? null)
      expect([null, whole.access.address]).toContain(faults[0].access?.address ?? null)
      // This fault needs neither of these, so their damage is never met.
      if (part !== 'localMemory' && part !== 'predicates')
        expect(warnings.join()).toMatch(/^dump: the .* could not be read/)
    },
  )

  it('does not call an address unmapped when some of the memory is lost', async () => {
    let nth = 0
    const bytes = withHeaders(full, 'globalMemory', (header) => nth++ === 0 && header.writeBigUInt64LE(1n << 40n, 24))
    expect(JSON.stringify((await reportOn(full)).verdict)).toContain('outside all the memory')
    expect(JSON.stringify((await reportOn(bytes)).verdict)).not.toContain('outside all the memory')
  })

  it('does not say that the warp had exited when its table is lost', async () => {
    const { verdict } = await reportOn(withHeaders(full, 'warps', (header) => header.writeUInt32LE(1 << 30, 40)))
    expect(verdict.unknowns.map(({ because }) => because).join()).toContain('not among those that are whole')
  })

  it('does not call a trap a hang when its warp is lost', async () => {
    const { verdict, warnings } = await reportOn(lose(await fixtureBytes('dumps/trap.nvcudmp.xz'), 'warps'))
    expect(verdict.headline).toBe('No exception among the threads that are whole in the dump')
    expect(warnings).toHaveLength(1)
  })

  it('gives the instruction, and says why there is no source line, when the line table is damaged', async () => {
    const bytes = Buffer.from(light)
    const files = bytes.indexOf('/src/crashes\0')
    bytes.fill(0xff, files - 24, files)
    const { faults, warnings } = await reportOn(bytes)
    expect(faults[0]).toMatchObject({ instruction: LOAD, thread: [6, 0, 0], frames: [{ line: null }] })
    expect(warnings.join()).toContain('.debug_line could not be read')
  })

  it.each(DRIVERS)(
    "from driver %i is answered, or refused by name, whichever of its tables' bytes change",
    async (driver) => {
      const { entry, image } = kernelModule()
      const lanes = [0, 1].map((id) => ({ pc: entry + 0x120n, exception: 14, registers: [id, 1, 2, 3, 4, 5, 6, 7] }))
      const blocks = [{ index: [0, 0, 0], warps: [{ errorPc: entry + 0x100n, lanes }] }]
      const clean = writeDump({ driver, image, entry, blocks }).bytes
      const imageAt = clean.indexOf(image)
      const place = fc
        .noBias(fc.nat(clean.length - image.length - 1))
        .map((at) => (at < imageAt ? at : at + image.length))
      let answered = 0
      await fc.assert(
        fc.asyncProperty(fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 10 }), async (changes) => {
          const bytes = Buffer.from(clean)
          for (const [at, value] of changes) bytes[at] = value
          const outcome = await reportOn(bytes).catch((error) => error)
          if (outcome instanceof InputError) expect(outcome.message).toMatch(/^dump[:,]/)
          else {
            expect(outcome).toHaveProperty('schemaVersion', 1)
            answered++
          }
        }),
        { seed: driver, numRuns: 20 },
      )
      expect(answered).toBeGreaterThan(10)
    },
  )
})

describe('a dump that is cut off', () => {
  it.each([
    ['full', full],
    ['light', light],
  ])('gives up each of its modules once, byte for byte: %s', (_, bytes) => {
    const { cubins } = salvageDump(memorySource(bytes.subarray(0, tableOf(bytes))))
    const asText = (source) => Buffer.from(readAll(source)).toString('base64')
    expect(cubins.map(asText)).toEqual(modulesOf(bytes).map(({ relocatedImage }) => asText(relocatedImage)))
  })

  it.each(DRIVERS.filter((driver) => driver !== 999))(
    'from driver %i gives the fault if its SMs record one',
    async (driver) => {
      const { entry, image } = kernelModule()
      const { bytes } = writeDump({
        driver,
        image,
        entry,
        smCount: 20,
        smFault: { sm: 13, exception: 14, errorPc: entry + 0x100n },
      })
      const { faults } = await reportOn(bytes.subarray(0, tableOf(bytes)))
      expect(faults.map(({ instruction }) => instruction)).toEqual(driver >= 555 ? [LOAD] : [])
    },
  )

  it('is never taken for a whole one, nor blames anything else, wherever the cut is', async () => {
    const cut = fc
      .oneof(fc.nat(light.length - 1), fc.integer({ min: tableOf(light), max: light.length - 1 }))
      .filter((at) => at > 20)
    const seen = new Set()
    await fc.assert(
      fc.asyncProperty(fc.noBias(cut), async (length) => {
        const report = await reportOn(light.subarray(0, length)).catch((error) => error)
        if (report instanceof Error) {
          expect(report.message).toMatch(/^dump: .*cut off/)
          return
        }
        expect(report.inputs[0].incomplete).toContain('cut off')
        expect(report.waits).toEqual([])
        for (const fault of report.faults) expect(fault).toMatchObject({ kind: 'illegal-address', instruction: LOAD })
        for (const { thread } of report.faults) expect([null, '6,0,0']).toContain(thread?.join() ?? null)
        seen.add(report.faults.length === 0 ? 'code' : report.faults[0].block ? 'warp' : 'instruction')
      }),
      { seed: 5, numRuns: 80 },
    )
    expect(seen).toEqual(new Set(['code', 'instruction', 'warp']))
  })

  it('by a full disk gets its report, one line on standard error and status 2', async () => {
    const path = fixturePath('damaged/disk-full.nvcudmp.xz')
    const { status, stdout, stderr } = await faultline(['inspect', path, '--format', 'json', '--nvdisasm', 'none'])
    expect(JSON.parse(stdout).faults).toMatchObject([{ instruction: LOAD, frames: [{ line: 10 }], thread: null }])
    expect(stderr).toMatch(
      /^faultline: .*disk-full.*: a CUDA core dump that is cut off .* 10 cubins could be salvaged.*\n$/,
    )
    expect(status).toBe(2)
  })

  it('by a kill can be extracted, and is not cleared by triage', async () => {
    const [path, folder] = [fixturePath('damaged/killed.nvcudmp.xz'), temporaryFolder()]
    expect((await faultline(['extract', path, '-o', folder, '--no-listings'])).status).toBe(2)
    expect(readdirSync(folder).filter((name) => name.endsWith('.cubin'))).toHaveLength(10)
    const { stdout } = await faultline(['triage', path, fixturePath('dumps/trap.nvcudmp.xz'), '--format', 'json'])
    expect(JSON.parse(stdout).unusable).toMatchObject([{ input: path, reason: expect.stringContaining('cut off') }])
  })

  it('inside its compressed data is read as far as that goes', async () => {
    const path = join(temporaryFolder(), 'dump.gz')
    writeFileSync(path, gzipSync(light).subarray(0, -600))
    const { stdout, stderr } = await faultline(['inspect', path])
    expect(stdout).toContain(`0100  ${LOAD}`)
    expect(stderr).toContain('cut off')
  })
})
