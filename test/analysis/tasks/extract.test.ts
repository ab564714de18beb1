import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { listingText } from '../../../analysis/tasks/extract'
import { readNvidiaListing } from '../../../parsers/listing/nvidia-listing'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { cubinWithoutTable, fixtureBytes, fixturePath, fixtureText } from '../../helpers/fixtures'
import { itWith } from '../../helpers/programs'

const FATBIN = fixturePath('binaries/policy.lz4.fatbin')

describe('extract', () => {
  it('says why there is no listing of code that nothing can decode', async () => {
    const folder = temporaryFolder()
    writeFileSync(join(folder, 'new.cubin'), cubinWithoutTable())
    const { stderr } = await faultline([
      'extract',
      join(folder, 'new.cubin'),
      '-o',
      join(folder, 'out'),
      '--nvdisasm',
      'none',
    ])
    expect(stderr).toMatch(/no listing was written: .*no table for sm_130/)
  })

  it('writes cubins, PTX and listings without nvdisasm', async () => {
    const folder = join(temporaryFolder(), 'new')
    const { status, stdout, stderr } = await faultline([
      'extract',
      FATBIN,
      '-o',
      folder,
      '--arch',
      'sm_90',
      '--nvdisasm',
      'none',
    ])
    const paths = ['policy.lz4.fatbin.2.sm_90a.cubin', 'policy.lz4.fatbin.1.sm_90a.ptx'].map((name) =>
      join(folder, name),
    )
    const listing = paths[0].replace(/cubin$/, 'sass')
    expect([status, stdout.trim().split('\n').sort(), stderr]).toEqual([0, [...paths, listing].sort(), ''])
    expect(readFileSync(listing, 'utf8')).toContain('LDGSTS')
    const plain = await fixtureBytes('binaries/policy.plain.fatbin')
    for (const path of paths) expect(readFileSync(path).length > 3000 && plain.includes(readFileSync(path))).toBe(true)
  })

  itWith('nvdisasm')("writes a dump's module, with a listing that audits as the module does", async () => {
    const folder = temporaryFolder()
    await faultline(['extract', fixturePath('dumps/policy.nvcudmp.xz'), '-o', folder, '--kernel', 'stream_tiles'])
    const names = readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .sort()
    expect(names.map((name) => name.split('sm_90.')[1])).toEqual(['cubin', 'embedded.ptx', 'sass'])
    const rowsOf = async (name) =>
      (await faultlineJson(['audit', join(folder, name)])).policies.map(({ offset, status, value }) => [
        offset,
        status,
        value,
      ])
    const fromCubin = await rowsOf(names[0])
    expect(fromCubin).toHaveLength(4)
    expect(await rowsOf(names[2])).toEqual(fromCubin)
  })

  it("keeps a member's name inside the folder, and writes through no link", async () => {
    const root = temporaryFolder()
    const cubin = await fixtureBytes('code/policy-repaired.sm_90.cubin')
    const header = `${'../../a/b.o/'.padEnd(48)}${String(cubin.length).padEnd(10)}\`\n`
    writeFileSync(join(root, 'lib.a'), Buffer.concat([Buffer.from(`!<arch>\n${header}`), cubin]))
    writeFileSync(join(root, 'precious'), 'kept')
    mkdirSync(join(root, 'out'))
    symlinkSync(join(root, 'precious'), join(root, 'out/lib.a.1.a_b.o.sm_90.cubin'))

    const extract = () => faultline(['extract', join(root, 'lib.a'), '-o', join(root, 'out'), '--no-listings'])
    expect((await extract()).stderr).toContain('it is a link')
    rmSync(join(root, 'out/lib.a.1.a_b.o.sm_90.cubin'))
    await extract()
    expect(readFileSync(join(root, 'out/lib.a.1.a_b.o.sm_90.cubin'))).toEqual(cubin)
    expect(readFileSync(join(root, 'precious'), 'utf8')).toBe('kept')
    expect(readdirSync(root).sort()).toEqual(['lib.a', 'out', 'precious'])
  })

  it.each([
    [[FATBIN], 'extract takes one FILE, and -o DIR'],
    [[FATBIN, '-o', FATBIN], 'cannot be written'],
    [[fixturePath('code/policy.sm_90.sass'), '-o', join(tmpdir(), 'never-made')], 'it holds no cubin and no PTX'],
  ])('refuses %j', async (args, complaint) => {
    expect(await faultline(['extract', ...args])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(complaint),
    })
  })
})

it('listingText keeps what the checks need: the code, the kind, local functions and indirect targets', () => {
  const [first] = readNvidiaListing(fixtureText('code/policy.sm_90.sass').split('\n'))
  const [branch] = readNvidiaListing(['/*0010*/ BRX R4 -0x20 ;'])[0].instructions
  const instructions = first.instructions.map((each) =>
    each.offset === 0x10 ? branch.copy({ targets: [0x20, 0x40] }) : each,
  )
  const kept = {
    name: first.name,
    arch: 90,
    kind: 'kernel',
    code: first.code,
    localFunctions: [{ name: '$k$f', offset: 0x40 }],
  }
  const [read] = readNvidiaListing(listingText({ ...first, ...kept, instructions }).split('\n'))
  expect(read).toMatchObject(kept)
  expect(read.instructions.map(({ targets }) => targets)).toEqual(instructions.map(({ targets }) => targets))
})
