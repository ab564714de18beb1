import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { isArchive, readArchive } from '../../parsers/archive/archive'
import { memorySource, readAll } from '../../parsers/bytes/byte-source'
import { Cubin } from '../../parsers/cubin/cubin'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { unpack } from '../../parsers/bytes/unpack'
import { findFatbins, isFatbin, ptxText } from '../../parsers/fatbin/fatbin'
import { isHostBinary, readHostBinary } from '../../parsers/fatbin/host-binary'
import { fixtureBytes, fixtureSource } from '../helpers/fixtures'

const BUILDS = ['cubin sm_80', 'cubin sm_90a', 'ptx sm_90a']
const summary = ({ fatbins }) =>
  fatbins
    .flat()
    .map(({ kind, target }) => `${kind} ${target}`)
    .sort()
const entriesOf = async (name) => findFatbins(await fixtureSource(`binaries/${name}`)).fatbins[0]

describe('fatbins', () => {
  it.each(['lz4', 'zstd'])('unpacks %s entries to what the plain fatbin holds', async (compression) => {
    const plain = await entriesOf('policy.plain.fatbin')
    const packed = await entriesOf(`policy.${compression}.fatbin`)
    expect(summary({ fatbins: [packed] })).toEqual(BUILDS)
    for (const index of [0, 1]) expect(Buffer.from(readAll(packed[index].open()))).toEqual(readAll(plain[index].open()))
    expect(ptxText(packed[2])).toBe(ptxText(plain[2]))
    expect(ptxText(packed[2])).toContain('.target sm_90a')
  })

  it('lists entries from their headers alone', async () => {
    const source = await fixtureSource('binaries/policy.plain.fatbin')
    let bytesRead = 0
    const found = findFatbins({
      size: source.size,
      read: (at, length) => ((bytesRead += length), source.read(at, length)),
    })
    expect(summary(found)).toEqual(BUILDS)
    expect(bytesRead).toBeLessThan(512)
  })

  it('counts LTO code as another kind', async () => {
    expect(await entriesOf('policy.lto.fatbin')).toMatchObject([{ kind: 'other', arch: 90 }])
  })

  it('finds a fatbin at any place among other bytes, and past a cut-off one', async () => {
    const whole = await fixtureBytes('binaries/policy.zstd.fatbin')
    const cutOff = (await fixtureBytes('binaries/policy.plain.fatbin')).subarray(0, 100)
    for (const gap of [0, 155, 160, 163, 165, 2 ** 20 + 161]) {
      const found = findFatbins(memorySource(Buffer.concat([cutOff, Buffer.alloc(gap), whole])))
      expect(summary(found)).toEqual(BUILDS)
      expect(found.damage).toHaveLength(1)
    }
  })

  it.each(['lz4', 'zstd'])('meets damage in a %s fatbin with an InputError or not at all', async (compression) => {
    const bytes = await fixtureBytes(`binaries/policy.${compression}.fatbin`)
    const place = fc.oneof(fc.nat(100), fc.nat(bytes.length - 1))
    let refused = 0
    fc.assert(
      fc.property(fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 3 }), (changes) => {
        const changed = Uint8Array.from(bytes)
        for (const [at, value] of changes) changed[at] = value
        for (const entry of findFatbins(memorySource(changed)).fatbins.flat())
          unlessDamaged(
            () => expect(entry.open().size).toBe(entry.size),
            () => refused++,
          )
      }),
      { seed: 3, numRuns: 200 },
    )
    expect(refused).toBeGreaterThan(0)
  })

  it('checks stated sizes', () => {
    const block = Uint8Array.of(0x12, 7, 1, 0, 0x10, 9)
    expect([...unpack('lz4', block, 8)]).toEqual([7, 7, 7, 7, 7, 7, 7, 9])
    expect(() => unpack('lz4', block, 9)).toThrow('holds 8 bytes, not the stated 9')
    expect(() => unpack('lz4', block, 7)).toThrow('more than the stated 7')
    expect(() => unpack('zstd', block, 2 ** 40)).toThrow('6 bytes cannot hold')
  })
})

describe('host binaries', () => {
  it.each(['policy', 'policy.o', 'libpolicy.so'])('finds the code in %s', async (name) => {
    const source = await fixtureSource(`binaries/${name}.xz`)
    expect([isHostBinary(source), isFatbin(source), isArchive(source)]).toEqual([true, false, false])
    const found = readHostBinary(source)
    const cubins = found.fatbins
      .flat()
      .filter(({ kind }) => kind === 'cubin')
      .map((entry) => new Cubin(entry.open()))
    expect(summary(found)).toEqual(expect.arrayContaining(BUILDS))
    expect(cubins.flatMap((cubin) => cubin.functions().map(() => cubin.arch))).toEqual([80, 80, 90, 90])
  })

  it('does not take a cubin for one', async () => {
    expect(isHostBinary(await fixtureSource('code/policy.sm_90.cubin'))).toBe(false)
  })
})

describe('static libraries', () => {
  it.each(['gnu', 'bsd'])('reads %s names, and relocatable device code', async (flavour) => {
    const members = readArchive(await fixtureSource(`binaries/libpolicy.${flavour}.a.xz`))
    expect(members.map(({ name, contents }) => [name, summary(readHostBinary(contents))])).toEqual([
      ['policy.o', BUILDS],
      ['host.o', []],
      ['policy-with-relocatable-device-code.o', ['cubin sm_80', 'ptx sm_80']],
    ])
  })

  it('says when one is cut off, or thin', async () => {
    const bytes = await fixtureBytes('binaries/libpolicy.gnu.a.xz')
    expect(() => readArchive(memorySource(bytes.subarray(0, 9000)))).toThrow(/cut off inside the member/)
    expect(() => readArchive(memorySource(Buffer.from('!<thin>\n')))).toThrow(InputError)
  })
})
