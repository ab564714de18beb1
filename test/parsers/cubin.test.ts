import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { parameterTypes } from '../../analysis/machine/dump/arguments'
import { Cubin } from '../../parsers/cubin/cubin'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { parseInstruction } from '../../parsers/sass/instruction'
import { demangle } from '../../src-main/engine/demangler'
import { locateNvdisasm } from '../../src-main/nvdisasm/locate'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { temporaryFolder } from '../helpers/cli'
import { fixturePath, fixtureSource } from '../helpers/fixtures'
import { itWith, programPath } from '../helpers/programs'

const cubinOf = async (name) => new Cubin(await fixtureSource(`code/${name}.cubin`))

describe('a cubin', () => {
  it('gives its functions, their parameters and the ptxas that built them', async () => {
    const cubin = await cubinOf('faults.sm_90')
    const relax = cubin.functions().find(({ name }) => name.includes('relax'))
    expect([cubin.arch, cubin.ptxas(), cubin.functions().length, relax.kind]).toEqual([90, '13.0.88', 10, 'kernel'])
    expect(relax.localFunctions.map(({ offset }) => offset)).toEqual([0x90, 0x140])
    expect(cubin.attributes(relax).parameters).toEqual([0x210, 0x218, 0x220].map((offset) => ({ offset, size: 8 })))
  })

  for (const name of ['faults.sm_90', 'attention.sm_100'])
    itWith('nvdisasm')(`agrees with nvdisasm on every inline chain and branch target of ${name}`, async () => {
      const program = programPath('nvdisasm')
      const cubin = await cubinOf(name)
      const printed = execFileSync(program, ['-gi', '-c', fixturePath(`code/${name}.cubin`)], {
        encoding: 'utf8',
        maxBuffer: 1 << 26,
      })
      const listing = readNvidiaListing(printed.split('\n'))
      const decoded = await nvdisasmDisassembler(program).disassemble(
        cubin.arch,
        cubin.functions().map((fn) => cubin.code(fn)),
      )
      const places = (frames = []) => frames.map(({ file, line }) => `${file}:${line}`)
      expect(listing).toHaveLength(cubin.functions().length)
      cubin.functions().forEach((fn, at) => {
        const listed = listing.find((each) => each.name === fn.name)
        expect(
          decoded[at].map(({ offset, opcode, targets }) => [opcode, targets, places(cubin.frames(fn, offset))]),
        ).toEqual(
          listed.instructions.map(({ offset, opcode, targets }) => [
            opcode,
            targets,
            places(listed.frames.get(offset)),
          ]),
        )
      })
    })
})

describe('nvdisasm', () => {
  itWith('nvdisasm')('decodes the words around illegal ones', async () => {
    const cubin = await cubinOf('faults.sm_90')
    const code = Uint8Array.from(cubin.code(cubin.functions().at(-1)).subarray(0, 64))
    code.fill(0, 16, 32)
    const [instructions] = await nvdisasmDisassembler(programPath('nvdisasm')).disassemble(90, [code])
    expect(instructions.map(({ opcode }) => opcode)).toEqual(['LDC', '???', 'S2UR', 'LDC'])
  })

  it('is looked for in the stated order', () => {
    const root = temporaryFolder()
    const install = (folder) => {
      mkdirSync(join(root, folder), { recursive: true })
      writeFileSync(join(root, folder, 'nvdisasm'), '', { mode: 0o755 })
      return join(root, folder, 'nvdisasm')
    }
    const [chosen, onPath, inToolkit] = ['chosen', 'path', 'cuda/bin'].map(install)
    const environment = { PATH: join(root, 'path'), CUDA_HOME: join(root, 'cuda') }
    expect(locateNvdisasm('none', { ...environment, FAULTLINE_NVDISASM: chosen })).toBe('none')
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_NVDISASM: chosen })).toBe(chosen)
    expect(locateNvdisasm(undefined, environment)).toBe(onPath)
    expect(locateNvdisasm(undefined, { ...environment, PATH: '' })).toBe(inToolkit)
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_CUDA_BIN: join(root, 'chosen') })).toBe(chosen)
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_CUDA_BIN: root })).toBeNull()
  })
})

describe('names', () => {
  const nested = (depth) => `_ZN7cutlass13device_kernelI${'N4cute5tupleI'.repeat(depth)}i${'EE'.repeat(depth)}EEvT_`

  it('are demangled, however deeply their templates nest', () => {
    expect(demangle('_Z12stream_tilesILb1EEvPK4int4PS0_PKjj')).toBe(
      'stream_tiles<true>(int4 const*, int4*, unsigned int const*, unsigned int)',
    )
    expect(demangle('triton_poi_fused_0')).toBe('triton_poi_fused_0')
    expect(demangle(nested(7))).toMatch(/^cutlass::device_kernel<(cute::tuple<){7}int/)
    expect(demangle(nested(40))).toBe('cutlass::device_kernel<…>(…)')
  })

  it('give the types of their parameters', () => {
    expect(parameterTypes('f<a(b), 2>(Pair<int, long>, void (*)(int, int), float*)')).toEqual([
      'Pair<int, long>',
      'void (*)(int, int)',
      'float*',
    ])
  })
})

it.each([
  [
    '@!P0 LDG.E R6,desc[UR4][R6.64+-0x20]',
    {
      guard: { file: 'P', index: 0, inverted: true },
      operands: [
        { index: 6 },
        {
          kind: 'memory',
          descriptor: { file: 'UR', index: 4 },
          registers: [{ index: 6, suffixes: ['64'] }],
          displacement: -32,
        },
      ],
      text: '@!P0 LDG.E R6, desc[UR4][R6.64+-0x20]',
    },
  ],
  [
    'FFMA R0, -|R1|.reuse, c[0x3][R2+0x8], -INF',
    {
      operands: [
        {},
        { negated: true, absolute: true, suffixes: [] },
        { kind: 'constant', bank: 3, displacement: 8 },
        { kind: 'float', value: -Infinity },
      ],
    },
  ],
  [
    'RET.REL.NODEC R2 `(_Z1kv)',
    { modifiers: ['REL', 'NODEC'], operands: [{ index: 2 }, { kind: 'symbol', name: '_Z1kv' }] },
  ],
  [
    'HGMMA.64x128x16.F32 R88, gdesc[UR20].tnspB, RZ, !UPT',
    {
      operands: [
        {},
        { kind: 'handle', space: 'gdesc', suffixes: ['tnspB'] },
        { index: -1 },
        { file: 'UP', inverted: true },
      ],
    },
  ],
])('parses %s', (text, expected) => {
  expect(parseInstruction(text, 0)).toMatchObject(expected)
})
