import { describe, expect, it } from 'vitest'
import { assemble, auditOf } from '../../helpers/assemble'

const BY_LANE = 'S2R R0, SR_TID.X; ISETP.NE.AND P0, PT, R0, RZ, PT'
const IF_THEN = '@P0 BRA >join; STS [RZ], RZ; join:'
const LOAD = 'LDSM.16.M88 R5, [RZ]'
const warnings = (source) =>
  auditOf(assemble(`${source}; EXIT`)).findings.filter(({ rule }) => rule === 'unconverged-warp')

describe('unconverged-warp', () => {
  it('shows the branch, where its condition comes from, and both paths', () => {
    const [finding, ...others] = warnings(`${BY_LANE}; ${IF_THEN}; NOP; ${LOAD}; BAR.SYNC 0x0`)
    expect(others).toEqual([])
    expect(finding).toMatchObject({ severity: 'warning', offsets: ['0x50'] })
    expect(finding.related.map(({ offset }) => offset)).toEqual(['0x20', '0x0', '0x10', '0x40', '0x30'])
    expect(finding.related.at(-1).message).toContain('0x30 → 0x40 → 0x50')
  })

  it.each([
    [
      'a loop that lanes leave one by one',
      `S2R R0, SR_LANEID; top:; IADD3 R0, R0, 0x1, RZ; ISETP.LT.AND P0, PT, R0, 0x21, PT; @P0 BRA >top; BAR.SYNC 0x0`,
    ],
    [
      'a load from an address of each lane',
      `S2R R0, SR_TID.X; LDS R2, [R0]; FSETP.GT.AND P0, PT, R2, RZ, PT; ${IF_THEN}; ${LOAD}`,
    ],
    [
      'the result of an atomic',
      `ATOMS.ADD R0, [RZ], RZ; ISETP.NE.AND P0, PT, R0, RZ, PT; ${IF_THEN}; SHFL.UP PT, R2, R0, 0x1, RZ`,
    ],
    ['a bound inside a warp', `S2R R0, SR_TID.X; ISETP.GE.AND P0, PT, R0, 0x10, PT; ${IF_THEN}; VOTE.ANY R2, PT, P0`],
    ['a barrier that is set up too late', `${BY_LANE}; ${IF_THEN}; BSSY B0, >end; BSYNC B0; end:; ${LOAD}`],
    [
      'a WARPSYNC in one arm, on one of its paths',
      `${BY_LANE}; @P0 BRA >join; @P1 BRA >join; WARPSYNC.ALL; join:; ${LOAD}`,
    ],
    [
      "a local function's result",
      `S2R R0, SR_TID.X; CALL.REL.NOINC >f; ${IF_THEN}; ${LOAD}; EXIT; f:; ISETP.NE.AND P0, PT, R0, RZ, PT; RET.REL.NODEC RZ 0x0`,
    ],
  ])('warns of %s', (_, source) => {
    expect(warnings(source)).toHaveLength(1)
  })

  it.each([
    [
      'it branches on the phase of an mbarrier',
      `S2R R0, SR_TID.X; SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [R0+URZ], RZ; ${IF_THEN}; ${LOAD}`,
    ],
    ['BSYNC rejoins the warp', `${BY_LANE}; BSSY B0, >end; ${IF_THEN}; BSYNC B0; end:; ${LOAD}`],
    ['WARPSYNC rejoins it', `${BY_LANE}; ${IF_THEN}; WARPSYNC.ALL; ${LOAD}`],
    ['the code tests for divergence', `${BY_LANE}; ${IF_THEN}; BRA.DIV UR4, >slow; ${LOAD}; EXIT; slow:`],
    [
      'the code asks which lanes are active',
      `${BY_LANE}; ${IF_THEN}; VOTEU.ANY UR4, UPT, PT; SHFL.IDX PT, R2, R0, UR4, 0x1f`,
    ],
    ['only one arm gets there', `${BY_LANE}; @P0 BRA >end; ${LOAD}; end:`],
    ['the branch is on an argument', `ISETP.NE.AND P0, PT, RZ, c[0x0][0x210], PT; ${IF_THEN}; ${LOAD}`],
    [
      'it is on a load from one address',
      `S2R R0, SR_TID.X; LDS R0, [UR4]; ISETP.NE.AND P0, PT, R0, RZ, PT; ${IF_THEN}; ${LOAD}`,
    ],
    [
      "it is on the warp's index",
      `S2R R0, SR_TID.X; SHF.R.U32.HI R2, RZ, 0x5, R0; ISETP.NE.AND P0, PT, R2, RZ, PT; ${IF_THEN}; ${LOAD}`,
    ],
    ['it is on a bound between warps', `S2R R0, SR_TID.X; ISETP.GT.U32.AND P0, PT, R0, 0x7f, PT; ${IF_THEN}; ${LOAD}`],
    [
      'it is on a flag in the low half of a used register',
      `S2R R0, SR_TID.X; PRMT R0, RZ, 0x7610, R0; LOP3.LUT P0, RZ, R0, 0xff, RZ, 0xc0, !PT; ${IF_THEN}; ${LOAD}`,
    ],
    ['it is on a vote', `${BY_LANE}; VOTE.ANY P0, P0; ${IF_THEN}; ${LOAD}`],
    [
      'it is on a broadcast',
      `S2R R0, SR_TID.X; SHFL.IDX PT, R0, R0, RZ, 0x1f; ISETP.NE.AND P0, PT, R0, RZ, PT; ${IF_THEN}; ${LOAD}`,
    ],
    ['an unknown instruction may rejoin it', `${BY_LANE}; ${IF_THEN}; FROB; ${LOAD}`],
  ])('is silent where %s', (_, source) => {
    expect(warnings(source)).toEqual([])
  })
})
