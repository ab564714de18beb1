import { describe, expect, it } from 'vitest'
import { evaluate, outputFor } from '../../../analysis/isa/values/evaluate'
import { inputsOf, resultsOf } from './evaluate'
import { parseInstruction } from '../../../parsers/sass/instruction'

const evaluated = (text, values = {}) => resultsOf(parseInstruction(text, 0), values)

describe('the value of an instruction', () => {
  it.each([
    ['IMAD.WIDE R2, R0, 0x4, R4', { R0: 3, R4: 1 }, { R2: 13, R3: null }],
    ['IADD.64 R2, R2, -UR4', { R2: 3, UR4: 1 }, { R2: 2, R3: null }],
    ['SEL R0, R1, R2, !P0', { R2: 7, P0: 1 }, { R0: 7 }],
    ['SEL.64 R0, R2, R4, P0', { R3: 7, P0: 1 }, { R0: null, R1: 7 }],
    ['SHF.R.S32.HI R1, R9, 0x1f, R0', { R0: 0x80000000 }, { R1: 0xffffffff }],
    ['LOP3.LUT P0, R0, R1, R2, R3, 0xc0, !PT', { R1: 6, R2: 3 }, { P0: 1, R0: 2 }],
    ['PRMT R0, R1, 0x3210, R2', { R1: 9 }, { R0: 9 }],
    ['ISETP.LT.AND P0, P1, R0, R1, P2', { P2: 0 }, { P0: 0, P1: 0 }],
    ['MOV R4, 32@lo(table)', {}, { R4: null }],
    ['LDC R0, cx[UR4][0x0]', { UR4: 0 }, { R0: null }],
  ])('lets an unknown input spoil only what needs it: %s', (text, values, expected) => {
    expect(evaluated(text, values)).toEqual(expected)
  })

  it.each([
    ['IADD3 R0, P0, P1, R1, R1, R1', { R1: 0xffffffff }, { R0: 0xfffffffd, P0: 1, P1: 1 }],
    ['IADD3 RZ, P0, R1, -R2, RZ', { R1: 0, R2: 0 }, { P0: 1 }],
    ['MUFU.RCP64H R1, 4', {}, { R1: 0x3fd00000 }],
    ['CS2R R2, SRZ', {}, { R2: 0, R3: 0 }],
    ['CS2R.32 R2, SR_CLOCKLO', { SR_CLOCKLO: 4 }, { R2: 4 }],
    ['LDC.S8 R0, c[0x3][R1+0x2]', { R1: 5, 'c3:4': 0x80000000 }, { R0: 0xffffff80 }],
    ['LDCU.U16 UR4, c[0x0][0x6]', { 'c0:4': 0x8001ffff }, { UR4: 0x8001 }],
    ['P2R.B1 R0, PR, R1, 0x5', { R1: 0xffff, P0: 0, P2: 1 }, { R0: 0xfeff }],
    ['R2P PR, R1.B1, 0x6', { R1: 0x0400 }, { P1: 0, P2: 1 }],
    ['PLOP3.LUT P0, PT, R1.SIGN, !P1, PT, 0x80, 0x0', { R1: 0x80000000, P1: 0 }, { P0: 1 }],
    ['PRMT.F4E R0, R1, R2, R3', { R1: 0x33221100, R2: 5, R3: 0x77665544 }, { R0: 0x44332211 }],
    ['PRMT.B4E R0, R1, 0x3, R1', { R1: 0x33221100 }, { R0: 0x00112233 }],
    ['HFMA2.MMA R0, -RZ, RZ, 0, 2.384185791015625e-07', {}, { R0: 4 }],
    ['HFMA2 R0, -RZ, RZ, 1.875, -0.0', {}, { R0: 0x3f808000 }],
  ])('computes %s', (text, values, expected) => {
    expect(evaluated(text, values)).toEqual(expected)
  })

  it.each([
    'FSWZADD R0, R1, R2, PPPPPPPP',
    'LDG.E R0, desc[UR4][R2.64]',
    'IADD3.NEW R0, R1, R2, RZ',
    'IADD3 R0, R1, R2',
    'MOV R0, R1, 0x3',
    'MOV R0, |R1|',
    'VIMNMX R0, P0, PT, R1, R2, PT',
    'HFMA2 R0, -RZ, RZ, +QNAN, 0',
  ])('does not guess at %s', (text) => {
    expect(evaluated(text, { R1: 1, R2: 2 })).toBeNull()
  })
})

it('asks for the inputs of the wanted register alone', () => {
  const asked = []
  const instruction = parseInstruction('IMAD.WIDE R2, R0, 0x4, R4', 0)
  expect(evaluate(outputFor(instruction, 2), inputsOf({ R0: 1, R4: 2, R5: 3 }, asked))).toBe(6)
  expect(new Set(asked)).toEqual(new Set(['R0', 'R4']))
})
