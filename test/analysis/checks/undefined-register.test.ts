import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { combineAudits } from '../../../analysis/checks/run-checks'
import { undecodedInstruction } from '../../../parsers/sass/instruction'
import { firstDefinitions, removalIsCaught, soleDefinitions } from '../../../scripts/sass-sample/mutation'
import { placeOf } from '../../../scripts/sass-sample/sample'
import { itWith } from '../../helpers/programs'
import { assemble, auditOf, cubinFunctions, listedFunctions } from '../../helpers/assemble'

const PROLOGUE = 'LDC R1, c[0x0][0x28]; S2R R0, SR_TID.X; ISETP.NE.AND P0, PT, R0, RZ, PT'
const kernel = (body, overrides) => assemble(`${PROLOGUE}; ${body}; EXIT`, overrides)
const findingsOf = (fn) => auditOf(fn).findings.filter(({ rule }) => rule.endsWith('undefined-register'))
const brief = (fn) =>
  findingsOf(fn).map(({ severity, registers, offsets }) => [severity, ...registers, ...offsets].join(' '))
const blindSpots = (fn) => auditOf(fn).checks[0].blindSpots.join('\n')

describe('undefined-register', () => {
  it('finds the miscompiled LDGSTS, and the registers that were meant', () => {
    const [finding, ...others] = listedFunctions('code/policy.sm_90.sass').flatMap(findingsOf)
    expect(others).toEqual([])
    expect(finding).toMatchObject({
      rule: 'undefined-register',
      severity: 'error',
      registers: ['UR0', 'UR1'],
      offsets: ['0x190', '0x1a0'],
      related: [{ offset: '0x130' }, { offset: '0xd0' }],
    })
    expect(finding.message).toContain('UR4 and UR5 are written and never read')
  })

  it.each([
    ['the upper half of an address', 'MOV R2, RZ; STG.E [R2.64], R0', ['error R3 0x40']],
    ['a guard', '@P3 STS [R0], R0', ['error P3 0x30']],
    ['a register that is written only later', 'STS [R0], R4; MOV R4, RZ', ['error R4 0x30']],
    ['a write in the other arm', '@P0 BRA >else; MOV R4, RZ; EXIT; else:; STS [R0], R4', ['error R4 0x60']],
    ['two causes apart', 'STS [R0], R4; STS [R0], R8; STS [R4], R0', ['error R4 0x30 0x50', 'error R8 0x40']],
    [
      "a local function's argument",
      'MOV R2, 0x50; MOV R3, RZ; CALL.REL.NOINC >f; EXIT; f:; STS [R0], R13; RET.REL.NODEC R2 0x0',
      ['error R13 0x70'],
    ],
    [
      'a store to the stack in the kernel itself',
      'STL [R1], R25; CALL.REL.NOINC >f; EXIT; f:; RET.REL.NODEC RZ 0x0',
      ['note R25 0x30'],
    ],
    ['a spill that is loaded again', 'STL [R1+0x4], R9; LDL R4, [R1+0x4]; STS [R4], R0', ['error R9 0x30']],
    ['a copy that decides an address', 'MOV R4, R9; PRMT R5, R4, 0x3210, RZ; LDS R6, [R5]', ['error R9 0x30']],
    [
      'a copy that a loop goes on from',
      'MOV R4, R9; @P0 EXIT; loop:; STS [R4], R0; IADD3 R4, R4, 0x4, RZ; @P0 BRA >loop',
      ['error R9 0x30'],
    ],
    [
      'less surely, a copy on one of two paths',
      'MOV R4, R9; @P0 MOV R4, R0; ISETP.GT.AND P1, PT, R0, 0x7, PT; @P1 STS [R0], R4',
      ['note R9 0x30'],
    ],
    ['the rest of a register, where it decides an address', 'PRMT R4, R0, 0x7610, R9; LDS R5, [R4]', ['error R9 0x30']],
    ['less surely, a result that is never used', 'FADD R4, R9, R0', ['note R9 0x30']],
    ['a selection that is stored', 'SEL R4, R0, R9, P0; STS [R0], R4', ['error R9 0x30']],
    [
      'less surely, one that leaves its block',
      'SEL R4, R0, R9, P0; ISETP.GT.AND P0, PT, R0, 0x7, PT; @!P0 EXIT; STS [R0], R4',
      ['note R9 0x30'],
    ],

    ['a moved upper half that is used', 'R2UR UR5, R5; STS [UR5], R0', ['error R5 0x30']],
    [
      'the bytes that a dot product reads',
      'PRMT R9, R9, 0x3340, R9; PRMT R4, R0, 0x5410, R9; IDP.2A.HI.U16.U8 R5, R0, R4, RZ; LDS R6, [R5]',
      ['error R9 0x30'],
    ],
    [
      'less surely, some bytes of a word whose use is not modelled',
      'PRMT R9, R9, 0x3340, R9; PRMT R4, R0, 0x5410, R9; VABSDIFF4.U8 R5, R4, R0, RZ; LDS R6, [R5]',
      ['note R9 0x30'],
    ],
    [
      'less surely, a word into which predicates are packed by a mask that is not modelled',
      'UR2UP UPR, URZ, 0x7f; UP2UR.B3 UR9, UPR, UR9, 0xff; ULOP3.LUT UP0, URZ, UR9, 0x1, URZ, 0xc0, !UPT; BRA.U UP0, >end; STS [R0], R0; end:',
      ['note UR9 0x40'],
    ],
    ['bytes that a PRMT moves', 'PRMT R4, R0, 0x5410, R4; STS [R0], R4', ['error R4 0x30']],
  ])('reports %s', (_, body, expected) => {
    expect(brief(kernel(body))).toEqual(expected)
  })

  it('does not take the stack pointer, which most kernels set in vain, for the register that was meant', () => {
    expect(findingsOf(kernel('STS [R0], R4'))[0].message).not.toContain('R1 ')
  })

  it.each([
    ['half of a register is set', 'PRMT R4, R0, 0x7610, R4; STS.U16 [R0], R4'],
    [
      'a predicate is parked in a bit',
      'LOP3.LUT R4, R4, 0xfffffffb, RZ, 0xc0, !PT; @P0 LOP3.LUT R4, R4, 0x4, RZ, 0xfc, !PT',
    ],
    ['a pair is moved for its lower half', 'MOV R4, R0; R2UR UR4, R4; R2UR UR5, R5; STS [UR4], R0'],
    ['a copy is overwritten', 'MOV R4, R9; MOV R4, R0; STS [R0], R4'],
    ['it is parked in the return address', 'RPCMOV.32 Rpc.LO, R2; MOV R2, R0; RPCMOV.32 R2, Rpc.LO'],
    [
      'a narrow value is shuffled and added with its padding',
      'PRMT R4, R0, 0x7610, R9; SHFL.UP PT, R5, R4, 0x1, RZ; IADD3 R5, R5, R0, RZ; STS [R0], R5',
    ],
    ['the padding is masked off', 'PRMT R4, R0, 0x7610, R9; LOP3.LUT R5, R4, 0xffff, RZ, 0xc0, !PT; LDS R6, [R5]'],
    [
      'a dot product reads the other bytes',
      'PRMT R9, R9, 0x3340, R9; PRMT R4, R0, 0x5410, R9; IDP.2A.LO.U16.U8 R5, R0, R4, RZ; LDS R6, [R5]',
    ],
    [
      'the padding of a narrow value is replaced under a guard',
      `PRMT R4, R0, 0x7610, R9; ISETP.NE.AND P1, PT, R0, RZ, PT; PLOP3.LUT P2, PT, PT, PT, P1, 0x80, 0x0
       @P1 MOV R4, R0; MOV R5, R4; @P2 LDS R6, [R5]`,
    ],
    ['half of a register is cleared', 'PRMT R4, RZ, 0x7610, R4; STS [R0], R4'],
    ['all predicates are saved', 'P2R R4, PR, RZ, 0x7f'],
    ['the guard decides a selection', '@P0 SEL R4, R0, R9, P0'],
    [
      'a selection of it is dropped',
      'SEL R4, R0, UR8, P0; ISETP.GT.AND P1, PT, R4, R0, PT; @P0 SEL R0, R4, R0, P1; STS [R0], R0',
    ],
    ['the instruction never runs', '@!PT LDS RZ, [R9]'],
    ['an outside call may have set it', 'MOV R10, RZ; MOV R11, RZ; CALL.ABS.NOINC R10; STS [R0], R4'],
    [
      'it follows a call that is never made',
      'CALL.REL.NOINC >f; @!PT BRA >dead; EXIT; dead:; CALL.REL.NOINC >f; STS [R0], R4; EXIT; f:; RET.REL.NODEC RZ 0x0',
    ],
    [
      'a local function saves it',
      'MOV R2, RZ; MOV R3, RZ; CALL.REL.NOINC >f; EXIT; f:; STL [R1+0x4], R25; MOV R4, UR36; RET.REL.NODEC R2 0x0',
    ],
    ...['', '@P0 RET.REL.NODEC RZ 0x0;'].map((early) => [
      `a local function ${early ? 'may park' : 'parks'} predicates in the same register, and its first caller leaves a bit unset`,
      `LOP3.LUT R4, R4, 0xfffffffd, RZ, 0xc0, !PT; CALL.REL.NOINC >f; LOP3.LUT R4, R4, 0xfffffffe, RZ, 0xc0, !PT;
       CALL.REL.NOINC >f; LOP3.LUT P1, RZ, R4, 0x1, RZ, 0xc0, !PT; @P1 STS [R0], R0; EXIT;
       f:; ${early} LOP3.LUT R4, R4, 0xfffffffb, RZ, 0xc0, !PT; RET.REL.NODEC RZ 0x0`,
    ]),
    ['only padding reads it', 'EXIT; STS [R0], R4'],
  ])('is silent where %s', (_, body) => {
    expect(brief(kernel(body))).toEqual([])
  })

  it('tells a device function from a kernel, and allows it its arguments and saves', () => {
    const body = 'IADD3 R1, R1, -0x8, RZ; STL [R1], R16; MOV R2, UR36; FADD R4, R4, R5'
    expect(brief(assemble(`${body}; RET.ABS.NODEC R20 0x0`))).toEqual([])
    expect(brief(assemble(`${body}; FADD R4, R4, UR5; RET.ABS.NODEC R20 0x0`))).toEqual(['error UR5 0x40'])
    expect(brief(assemble('STS [RZ], R4; EXIT'))).toEqual(['error R4 0x0'])
  })

  it('knows the flag that an sm_87 kernel starts with, and no other', () => {
    const reset = 'ISETP.NE.U32.AND P0, PT, RZ, UR2, PT; @P0 BRA >go; BMOV.32 B0, 0xffffffff; UMOV UR2, 0x1; go:'
    expect(brief(assemble(`${reset}; ${PROLOGUE}; STS [UR3], R0; EXIT`))).toEqual(['error UR3 0x70'])
    expect(brief(kernel('ISETP.NE.U32.AND P0, PT, RZ, UR2, PT; @P0 EXIT'))).toEqual(['error UR2 0x30'])
  })

  it('proves nothing of a fragment, or of old code, and says so', () => {
    const fragment = assemble('@P0 MOV R3, RZ; STG.E [R8.64], R3')
    const old = kernel('STS [R0], R4', { arch: 52 })
    expect([brief(fragment), brief(old)]).toEqual([[], []])
    expect(blindSpots(fragment)).toContain('Fragments')
    expect(blindSpots(old)).toContain('sm_52')
  })

  it('softens only what an unknown instruction could have written', () => {
    const fn = kernel('FROB R4, R0; STS [R0], R5; STS [UR4], R0; FROB UR4')
    expect(brief(fn)).toEqual(['error UR4 0x50', 'note R5 0x40'])
    expect(auditOf(fn).coverage.unknownInstructions).toBe(2)
    expect(blindSpots(fn)).toContain('FROB')
  })

  it('allows that a word which is not decoded may jump from a write to a read', () => {
    const fn = kernel('@P0 BRA >read; MOV R4, RZ; NOP; EXIT; read:; STS [R0], R4; STS [R0], R8')
    expect(brief(fn)).toEqual(['error R4 0x70', 'error R8 0x80'])
    const instructions = fn.instructions.with(5, undecodedInstruction(0x50))
    expect(brief({ ...fn, instructions })).toEqual(['error R8 0x80', 'note R4 0x70'])
  })

  it('lets a word that is not decoded spoil only what its unit can write', () => {
    const fn = kernel('NOP; STS [UR4], R0; STS [R0], R8; STS [R0], R20')
    const code = new Uint8Array(16 * fn.instructions.length)
    code.set([0x31, 0x74, 8], 0x30)
    const instructions = fn.instructions.with(3, undecodedInstruction(0x30))
    expect(brief({ ...fn, instructions, code })).toEqual(['error UR4 0x40', 'error R20 0x60', 'note R8 0x50'])
  })

  it('names the line that a listing lacks', () => {
    const fn = kernel('NOP; NOP')
    expect(blindSpots({ ...fn, complete: false, instructions: fn.instructions.toSpliced(3, 1) })).toContain(
      'the line at 0x30',
    )
  })

  it('without the targets of a branch, proves only what is written nowhere', () => {
    const fn = kernel('MOV R2, R0; MOV R3, RZ; STS [R0], R4; BRX R2 -0x70; MOV R4, RZ; STS [R4], R9')
    expect(brief(fn)).toEqual(['error R9 0x80', 'note R4 0x50'])
    expect(blindSpots(fn)).toContain('indirect branch')
  })
})

describe('maybe-undefined-register', () => {
  it.each([
    ['a guarded write', '@P0 MOV R4, RZ; STG.E [RZ], R4', 'note R4 0x40'],
    ['a rewritten guard', '@P0 MOV R4, RZ; ISETP.GT.AND P0, PT, R0, 0x7, PT; @P0 STG.E [RZ], R4', 'note R4 0x50'],
    ['a branch around the write', '@P0 BRA >skip; MOV R4, RZ; skip:; STG.E [RZ], R4', 'note R4 0x50'],
    ['a value that goes on to an address', '@P0 MOV R4, RZ; IADD3 R5, R4, 0x4, RZ; LDS R6, [R5]', 'note R4 0x40'],
  ])('notes %s', (_, body, expected) => {
    expect(brief(kernel(body))).toEqual([expected])
  })

  it.each([
    ['the same guard', '@P0 MOV R4, RZ; @P0 STG.E [RZ], R4'],
    ['both halves of a guard', '@P0 MOV R4, RZ; @!P0 MOV R4, R0; STG.E [RZ], R4'],
    ['an exit of the other lanes', '@P0 MOV R4, RZ; @!P0 EXIT; STG.E [RZ], R4'],
    ['a result that is not stored', '@P0 LDS R4, [R0]; FMUL R5, R4, R4; @P0 STG.E [RZ], R5'],
    ['a result that is selected away', '@P0 LDS R4, [R0]; SEL R5, R4, RZ, P0; STG.E [RZ], R5'],
  ])('is silent on %s', (_, body) => {
    expect(brief(kernel(body))).toEqual([])
  })
})

it('combines audits, with each blind spot once', () => {
  const audit = combineAudits([kernel('FROB R4'), kernel('FROB R4; STS [UR4], R0')].map(auditOf))
  expect(audit.coverage).toEqual({ functions: 2, instructions: 11, unknownInstructions: 2, unanalysedFunctions: 0 })
  expect(audit.findings).toHaveLength(1)
  expect(audit.checks.find(({ rule }) => rule === 'undefined-register').blindSpots).toHaveLength(1)
  expect(structuredClone(audit)).toEqual(audit)
})

describe('healthy code', () => {
  function expectQuietAndSensitive(functions, mutants) {
    const audit = combineAudits(functions.map(auditOf))
    expect([audit.findings, audit.coverage.unknownInstructions]).toEqual([[], 0])

    const kernels = functions.filter((fn) => !fn.instructions.some(({ text }) => /^(CALL|RET)\.ABS/.test(text)))
    const candidates = kernels.flatMap((fn) =>
      [...soleDefinitions(fn), ...firstDefinitions(fn)].map((definition) => ({ fn, definition })),
    )
    const choice = fc.shuffledSubarray(candidates, { minLength: mutants, maxLength: mutants })
    const [chosen] = fc.sample(choice, { seed: 1, numRuns: 1, unbiased: true })
    const caught = chosen.filter(({ fn, definition }) => removalIsCaught(fn, definition, placeOf(fn, 'test')))
    expect(caught.length / mutants).toBeGreaterThanOrEqual(0.99)
  }

  it('is quiet in a listing, until a definition is removed', () => {
    expectQuietAndSensitive(listedFunctions('code/faults.sm_90.sass'), 60)
  })

  itWith('nvdisasm')('is quiet in cubins for each architecture, until a definition is removed', async () => {
    const names = ['attention.sm_80', 'attention.sm_90', 'attention.sm_100', 'attention.sm_120', 'policy.sm_80']
    names.push('tma_matmul.sm_90', 'tma_matmul.sm_100', 'tma_matmul.sm_120', 'policy-repaired.sm_90')
    const functions = await Promise.all(names.map((name) => cubinFunctions(`code/${name}.cubin`)))
    expectQuietAndSensitive(functions.flat(), 150)
  })
})
