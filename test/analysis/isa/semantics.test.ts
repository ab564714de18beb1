import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { effectTableOf } from '../../../analysis/isa/effect-table'
import { effectsOf, operandRoles } from '../../../analysis/isa/effects'
import { ALL_REGISTERS, REGISTER_COUNT, registerLabel } from '../../../analysis/isa/registers'
import { readLifeRanges } from '../../../scripts/sass-sample/life-ranges'
import { fixtureText } from '../../helpers/fixtures'
import { assemble, auditOf, listedFunctions } from '../../helpers/assemble'

/** Such as `R2-5 UR4`. */
function runs(ids) {
  const sorted = [...ids].sort((a, b) => a - b)
  return sorted
    .filter((id) => !sorted.includes(id - 1))
    .map((first) => {
      let last = first
      while (sorted.includes(last + 1)) last++
      return registerLabel(first) + (last > first ? registerLabel(last).replace(/\D+/, '-') : '')
    })
    .join(' ')
}

describe('what an instruction writes and reads', () => {
  it.each([
    ['@!P1 LDG.E.128 R4, desc[UR4][R2.64+0x10]', 'R4-7', 'R2-3 UR4-5 P1'],
    ['LDG.E.SYS R0, [R2.U32+UR4]', 'R0', 'R2 UR4-5'],
    ['LDG.E.ENL2.256 R7, R4, desc[UR4][R10.64], 0x4d', 'R4-7', 'R10-11 UR4-5'],
    ['ATOMG.E.CAS.64.STRONG.GPU PT, R6, [R2+0x8], R4, R6', 'R6-7', 'R2-7'],
    ['REDG.E.ADD.F32x4.FTZ.RN desc[UR4][R2.64], R8', '', 'R2-3 R8-11 UR4-5'],
    ['LDGSTS.E.BYPASS.128 [R23], desc[UR4][R2.64], P1', '', 'R2-3 R23 UR4-5 P1'],
    ['LDGSTS.E.BYPASS.128 [R9+UR4], desc[UR5][R2.64]', '', 'R2-3 R9 UR4-5'],
    ['IMAD.WIDE.U32 R2, R9, R12, R6', 'R2-3', 'R6-7 R9 R12'],
    ['IMAD.HI R3, R9, 0x2, R6', 'R3', 'R6-7 R9'],
    ['IADD3 R4, P0, P1, R2, R7, RZ', 'R4 P0-1', 'R2 R7'],
    ['IADD3.X R4, R2, R7, RZ, P0, !P1', 'R4', 'R2 R7 P0-1'],
    ['ISETP.GE.U64.AND P0, PT, R2, UR4, P2', 'P0', 'R2-3 UR4-5 P2'],
    ['SHF.R.U64 R6, R2, 0x4, R9', 'R6', 'R2 R9'],
    ['LOP3.LUT P0, RZ, R2, 0x1c, RZ, 0xc0, !PT', 'P0', 'R2'],
    ['CS2R R4, SRZ', 'R4-5', ''],
    ['F2F.F32.F64 R0, R4', 'R0', 'R4-5'],
    ['F2I.U64.TRUNC R2, R7', 'R2-3', 'R7'],
    ['FFMA2 R2, R4.F32x2.HI_LO, R9.F32, R2.F32x2.HI_LO', 'R2-3', 'R2-5 R9'],
    ['VOTE.ANY R6, PT, P0', 'R6', 'P0'],
    ['R2P PR, R2, 0x16', 'P1-2 P4', 'R2'],
    ['P2R R3, PR, RZ, 0x3', 'R3', 'P0-1'],
    ['LDSM.16.MT88.4 R4, [R0+UR8]', 'R4-7', 'R0 UR8'],
    ['HMMA.16816.F16 R2, R8, R14, R20', 'R2-3', 'R8-11 R14-15 R20-21'],
    ['HMMA.1688.F32.TF32 R4, R8, R14, RZ', 'R4-7', 'R8-11 R14-15'],
    ['IMMA.SP.16864.S8.S8 R4, R8.ROW, R16.COL, R24, R0, 0x0', 'R4-7', 'R0 R8-11 R16-19 R24-27'],
    ['HGMMA.64x64x16.F32 R24, gdesc[UR12], RZ, !UPT', 'R24-55', 'UR12-15'],
    ['HGMMA.64x16x16.F16 R24, R4, gdesc[UR8].tnspB, R24, gsb0', 'R24-27', 'R4-7 R24-27 UR10-11'],
    ['UTMALDG.3D [UR8], [UR14], desc[UR4]', '', 'UR4-5 UR8-12 UR14-15'],
    ['LDTM.16dp256bit.x4 R4, tmem[UR9+0x20]', 'R4-19', 'UR9'],
    ['UTCHMMA gdesc[UR8], gdesc[UR16], tmem[UR27], tmem[UR38], idesc[UR39], UP0', '', 'UR8-9 UR16-17 UR27 UR38-39 UP0'],
    ['SYNCS.PHASECHK.TRANS64.TRYWAIT P5, [UR13], R4', 'P5', 'R4 UR13'],
    ['TEX.SCR.LL R11, R6, R2, R0, 0x0, 0x5a, 2D, 0xd', 'R6-7 R11', 'R0 R2-3'],
    ['TXD R18, R16, R12, R4, UR6, 0x0, 2D', 'R16-19', 'R4-7 R12-13 UR6-7'],
    ['SUST.D.BA.3D.64.STRONG.SM.TRAP [R12], R8, UR6', '', 'R8-9 R12-14 UR6'],
    ['RET.REL.NODEC R20 0x0', '', 'R20-21'],
    ['@!PT LDS R3, [R2]', '', ''],
  ])('%s', (text, writes, reads) => {
    const effects = effectsOf(assemble(text), 0)
    expect([effects.known, runs(effects.writes), runs(effects.reads)]).toEqual([true, writes, reads])
  })

  it('agrees with the life ranges in a real listing', () => {
    const name = 'code/faults.sm_90.life-ranges.sass'
    const ranges = readLifeRanges(fixtureText(name).split('\n'))
    const compared = listedFunctions(name).flatMap((fn) =>
      fn.instructions.flatMap(({ opcode, offset }, index) => {
        const marks = ranges.get(fn.name).get(offset)
        return marks && opcode !== 'CALL' ? [{ fn, marks, index }] : []
      }),
    )
    expect(compared.length).toBeGreaterThan(200)
    for (const { fn, marks, index } of compared) {
      const { reads, writes } = effectsOf(fn, index)
      expect([runs(reads), runs(writes)], fn.instructions[index].text).toEqual([runs(marks.reads), runs(marks.writes)])
    }
  })

  it('gives each printed operand its role, with the descriptor apart', () => {
    const roles = operandRoles(assemble('LDG.E.64 R4, desc[UR6][R2.64]'), 0)
    expect(roles.map(({ role, registers, descriptor }) => [role, runs(registers), runs(descriptor)])).toEqual([
      ['write', 'R4-5', ''],
      ['read', 'R2-3', 'UR6-7'],
    ])
  })

  it("takes sm_80's unprinted descriptor from the machine code, or says that it cannot", () => {
    const code = Buffer.from('807904040400000000190c00001e3200', 'hex')
    expect(runs(effectsOf(assemble('LD.E R4, [R4.64]', { arch: 80, code }), 0).reads)).toBe('R4-5 UR4-5')
    const bare = assemble('LD.E R4, [R4.64]', { arch: 80 })
    expect([runs(effectsOf(bare, 0).reads), effectTableOf(bare).hidesDescriptors]).toEqual(['R4-5', true])
  })

  it.each([
    ['FROB R0, R1', 90],
    ['HMMA.9x9x9.F32 R0, R4, R8, R0', 90],
    ['MOV R0, R1', 52],
  ])('does not guess at %s on sm_%i', (text, arch) => {
    const fn = assemble(text, { arch })
    expect(effectsOf(fn, 0)).toMatchObject({ known: false, reads: [], writes: [], mayWrite: ALL_REGISTERS })
    expect(operandRoles(fn, 0)).toBeNull()
  })

  it('stays within the register files, and the checks survive, whatever the operands', () => {
    const mnemonic = fc.constantFrom(
      ...'LDG.E.128 HGMMA.64x99999x16.F32 LDTM.x999999999 TEX SULD.P.2D R2P BRA CALL.REL RET BRX SEL PRMT BSYNC SHFL.IDX UTMALDG.9D'.split(
        ' ',
      ),
    )
    const operand = fc.constantFrom(
      ...'R0 R254 R999 UR300 P9 !P0 UP1 PR B99 0x0 0x10 -0x10 2D [R254.64] desc[UR254][R2.64] constructor[UR4] c[0x0][R3]'.split(
        ' ',
      ),
    )
    const statement = fc.tuple(
      fc.constantFrom('', '@P0 ', '@!PT ', '@P8 '),
      mnemonic,
      fc.array(operand, { maxLength: 5 }),
    )
    fc.assert(
      fc.property(fc.array(statement, { minLength: 1, maxLength: 6 }), (statements) => {
        const source = statements.map(([guard, name, operands]) => `${guard}${name} ${operands.join(', ')}`)
        const fn = assemble(`${source.join(';')}; EXIT`, { complete: true })
        const { reads, writes } = effectsOf(fn, 0)
        expect([...reads, ...writes].every((id) => id >= 0 && id < REGISTER_COUNT)).toBe(true)
        expect(auditOf(fn).coverage.instructions).toBe(source.length + 1)
      }),
      { seed: 1, numRuns: 400 },
    )
  })
})
