import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { effectsOf } from '../../../analysis/isa/effects'
import { controlOf, memoryEffectOf } from '../../../analysis/isa/opcodes'
import { layOutRegisters } from '../../../analysis/isa/register-layout'
import { undecodedMayJump, undecodedMayWrite } from '../../../analysis/isa/undecoded'
import { builtInDisassembler } from '../../../analysis/workspace/code/disassembler'
import { readInput } from '../../../analysis/workspace/inputs/read-input'
import { Cubin } from '../../../parsers/cubin/cubin'
import { floatText } from '../../../parsers/sass/decoder/floats'
import { parseInstruction, resolveNumericTarget } from '../../../parsers/sass/instruction'
import { UNDECODED } from '../../../parsers/sass/model'
import { registersIn } from '../../../parsers/sass/operand'
import { toCode } from '../../../scripts/decoder/words'
import { decodersIn } from '../../../src-main/engine/decoders'
import { plainInstruction } from '../../../src-main/library/code'
import { nvdisasmDisassembler } from '../../../src-main/nvdisasm/nvdisasm'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath, fixtureSource } from '../../helpers/fixtures'
import { itWith, programPath } from '../../helpers/programs'

const TABLES = join(ROOT, 'parsers/sass/decoder/tables')
const ARCHS = readdirSync(fixturePath('decoder')).map((name) => Number(/\d+/.exec(name)[0]))
const decoderFor = decodersIn(TABLES)

const NOP = 0x000fc000_00000000_00000000_00007918n
const BRANCH_TO_ITSELF = 0x000fc000_0383ffff_fffffffc_00fc7947n
/** nvdisasm ignores bit 70 in a NOP. No compiler sets it, so no table vouches for it. */
const ODD_NOP = NOP | (1n << 70n)
const textsOf = (instructions) => instructions.map(({ text }) => text)

/** Random words, with what nvdisasm printed for each. */
function sampleOf(arch) {
  const lines = brotliDecompressSync(readFileSync(fixturePath(`decoder/sm_${arch}.txt.br`)))
    .toString()
    .split('\n')
  const code = toCode(lines.map((line) => BigInt(`0x${line.slice(0, 32)}`)))
  return { code, statements: lines.map((line) => line.slice(33)) }
}

describe('the decoder', () => {
  it.each(ARCHS)('agrees with what nvdisasm printed for random sm_%i words', (arch) => {
    const { code, statements } = sampleOf(arch)
    const expected = statements.map((statement, index) => {
      const instruction = parseInstruction(statement, index * 16)
      resolveNumericTarget(instruction, 0n)
      return plainInstruction(instruction)
    })
    expect(new Set(expected.map(({ opcode }) => opcode)).size).toBeGreaterThan(80)
    expect(decoderFor(arch).decode(code).map(plainInstruction)).toEqual(expected)
  })

  it.each(ARCHS)('gives each sm_%i word the pattern and the registers that its text has', (arch) => {
    const { code, statements } = sampleOf(arch)
    const wrong = decoderFor(arch)
      .decode(code)
      .filter((decoded, index) => {
        const { pattern, operands } = parseInstruction(statements[index], 0)
        const registers = operands.flatMap(registersIn)
        return decoded.pattern !== pattern || registers.some(({ index }, slot) => decoded.registerAt(slot) !== index)
      })
    expect(textsOf(wrong)).toEqual([])
  })

  it.each(ARCHS)('leaves out of an sm_%i pattern no number that its opcode needs, but for a declared mask', (arch) => {
    const factsOf = (each) => JSON.stringify([layOutRegisters(each, arch), controlOf(each), memoryEffectOf(each)])
    const wrong = decoderFor(arch)
      .decode(sampleOf(arch).code)
      .filter((each) => !layOutRegisters(each.pattern, arch)?.hasMask && factsOf(each) !== factsOf(each.pattern))
    expect(textsOf(wrong)).toEqual([])
  })

  it.each(ARCHS)('would bound the effects of each sm_%i word rightly, if it were unknown', (arch) => {
    const { code } = sampleOf(arch)
    const instructions = decoderFor(arch).decode(code)
    const fn = { arch, code, instructions }
    const beyond = instructions.filter((instruction, index) => {
      const word = code.subarray(16 * index)
      const mayWrite = undecodedMayWrite(word)
      return (
        effectsOf(fn, index).writes.some((id) => !mayWrite.includes(id)) ||
        (controlOf(instruction) && !undecodedMayJump(word))
      )
    })
    expect(textsOf(beyond)).toEqual([])
  })

  // The tables were not learned from these.
  it.each([
    'hints.sm_80',
    'hints.sm_90',
    'hints.sm_120',
    'integers.sm_75',
    'integers.sm_90',
    'integers.sm_100',
    'integers.sm_120',
  ])("gives cuobjdump's listing of %s", async (name) => {
    const { listing } = readInput(name, await fixtureSource(`binaries/${name}.sass.xz`))
    expect(listing.length).toBeGreaterThan(0)
    for (const { arch, code, instructions } of listing)
      expect(textsOf(decoderFor(arch).decode(code))).toEqual(textsOf(instructions))
  })

  itWith('nvdisasm')('agrees with nvdisasm on a large kernel that it was not learned from', async () => {
    const cubin = new Cubin(await fixtureSource('code/dft.sm_90.cubin.xz'))
    const code = cubin.code(cubin.functions()[0])
    const [expected] = await nvdisasmDisassembler(programPath('nvdisasm')).disassemble(90, [code])
    expect(textsOf(decoderFor(90).decode(code))).toEqual(textsOf(expected))
  })

  it('knows no word with an unexplained bit, an unknown opcode or an illegal stall count', () => {
    const stalled = (count) => (NOP & ~(31n << 105n)) | (count << 105n)
    const words = [NOP, stalled(27n), ODD_NOP, NOP | (1n << 127n), 0n, stalled(16n), stalled(28n)]
    expect(textsOf(decoderFor(90).decode(toCode(words)))).toEqual(['NOP', 'NOP', ...Array(5).fill(UNDECODED)])
  })

  it('takes any bytes, and leaves out a word that is cut short', () => {
    const property = fc.property(
      fc.constantFrom(...ARCHS),
      fc.uint8Array({ maxLength: 200, size: 'max' }),
      (arch, bytes) => {
        expect(decoderFor(arch).decode(bytes)).toHaveLength(bytes.length >> 4)
      },
    )
    fc.assert(property, { seed: 1, numRuns: 300 })
  })

  it.each([
    [0x30800000, 'f32', '9.3132257461547851562e-10'],
    [0x38d1b718, 'f32', '0.00010000000474974513054'],
    [0x4e6e6b27, 'f32', '999999936'],
    [0x4e6e6b28, 'f32', '1.00000000000000000000e+09'],
    [0x80000000, 'f32', '-0.0'],
    [0xff800001, 'f32', '-SNAN'],
    [0x0001, 'f16', '5.9604644775390625e-08'],
    [0xbfc0, 'bf16', '-1.5'],
    [0x7ff00000, 'f64', '+INF'],
  ])('spells %i as %s like nvdisasm', (bits, style, text) => {
    expect(floatText(bits, style)).toBe(text)
  })

  it('has small tables', () => {
    const sizes = readdirSync(TABLES).map((name) => statSync(join(TABLES, name)).size)
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(5e6)
  })
})

describe('what the decoder does not know', () => {
  const oddBranch = BRANCH_TO_ITSELF | (1n << 100n)
  const pieces = [toCode([NOP]), toCode([NOP, BRANCH_TO_ITSELF, oddBranch, 0n, ODD_NOP])]

  itWith('nvdisasm')('goes to nvdisasm, and keeps its place', async () => {
    const disassembler = builtInDisassembler(decoderFor, nvdisasmDisassembler(programPath('nvdisasm')))
    const [, instructions] = await disassembler.disassemble(90, pieces)
    expect(decoderFor(90).decode(pieces[1])[2].opcode).toBe(UNDECODED)
    expect(textsOf(instructions)).toEqual(['NOP', 'BRA 0x10', 'BRA 0x20', UNDECODED, 'NOP'])
    expect(instructions[2]).toMatchObject({ offset: 0x20, targets: [0x20] })
  })

  it('is reported for just the pieces that have it', async () => {
    const gaps = []
    const disassembler = builtInDisassembler(decoderFor, nvdisasmDisassembler(null))
    const [, instructions] = await disassembler.disassemble(90, pieces, undefined, (...gap) => gaps.push(gap))
    expect(textsOf(instructions)).toEqual(['NOP', 'BRA 0x10', UNDECODED, UNDECODED, UNDECODED])
    expect(gaps.map(([piece]) => piece)).toEqual([1])
    expect(gaps[0][1].message).toMatch(/does not know some sm_90 words, and nvdisasm was not found. .*--nvdisasm/)
  })

  it('includes architectures without a table', async () => {
    const disassembler = builtInDisassembler(decoderFor, nvdisasmDisassembler('none'))
    await expect(disassembler.disassemble(70, pieces)).rejects.toThrow(/no table for sm_70, and nvdisasm is switched/)
  })

  it('is counted in an audit, which says how to get the rest', async () => {
    const bytes = await fixtureBytes('code/policy-repaired.sm_90.cubin')
    bytes.set(toCode([ODD_NOP]), bytes.lastIndexOf(toCode([NOP])))
    const file = join(temporaryFolder(), 'odd.cubin')
    writeFileSync(file, bytes)
    const report = JSON.parse((await faultline(['audit', file, '--nvdisasm', 'none', '--format', 'json'])).stdout)
    expect(report.coverage.unknownInstructions).toBe(1)
    expect(report.warnings).toEqual([expect.stringMatching(/does not know some sm_90 words.*--nvdisasm/)])
  })
})

it('explains a bare dump without the toolkit', async () => {
  const report = await faultlineJson(['inspect', fixturePath('dumps/gather.nvcudmp.xz'), '--nvdisasm', 'none'])
  expect(report.faults[0].instruction).toBe('LDG.E R6, desc[UR4][R6.64]')
  expect(report.coverage.unknownInstructions).toBe(0)
})
