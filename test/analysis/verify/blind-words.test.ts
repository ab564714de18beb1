import { describe, expect, it } from 'vitest'
import { verdictFor } from './helpers'

// The executor does not know SR_VIRTID, nor what a driver leaves at c[0x0][0x100].
const UNKNOWN = 'S2R R3, SR_VIRTID'
/** Each thread also stores its word in two more rows, so that it writes three words in all. */
const ROWS = {
  ptx: (word) => `st.global.u32 [%at+4096], ${word}; st.global.u32 [%at+8192], ${word};`,
  sass: (word) => `STG.E desc[UR4][R6.64+0x1000], ${word}; STG.E desc[UR4][R6.64+0x2000], ${word}`,
}
/** Only the first thread stores a flag, on which both sides agree. */
const FLAG = {
  ptx: 'setp.eq.u32 %p, %t, 0; @%p st.global.u32 [%at+4096], %t;',
  sass: 'ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 STG.E desc[UR4][R6.64+0x1000], R0',
}
/** If n is 0, the kernel stores its flag and ends. */
const EARLY_EXIT = {
  ptx: `${FLAG.ptx} ld.param.u32 %a, [n]; setp.eq.u32 %p, %a, 0; @%p ret; mov.u32 %r, %x;`,
  sass: `${FLAG.sass}; LDC R8, c[0x0][0x220]; ISETP.EQ.AND P0, PT, R8, RZ, PT; @P0 EXIT`,
}
const COPY = `${FLAG.ptx} mov.u32 %r, %x;`

describe('a kernel is unchecked if its SASS', () => {
  it.each([
    ['stores only an unknown register', 'mov.u32 %r, %x;', UNKNOWN, /not known past S2R at 0x70$/],
    ['stores an unknown register and a flag', COPY, `${FLAG.sass}; ${UNKNOWN}`, /not known past S2R at 0x90$/],
    [
      'computes from an unknown constant, after reading a clock',
      COPY,
      `${FLAG.sass}; CS2R R10, SR_CLOCKLO; LDC R8, c[0x0][0x100]; IADD3 R3, R2, R8, RZ`,
      /not known past LDC at 0xa0$/,
    ],
    [
      'stores an unknown register where the PTX has an approximation',
      `${FLAG.ptx} ex2.approx.f32 %r, %x;`,
      `${FLAG.sass}; ${UNKNOWN}`,
      /not known past S2R/,
    ],
    ['stores at an unknown address', COPY, `${FLAG.sass}; MOV R3, R2; S2R R6, SR_VIRTID`, /SASS/],
    ['is known only where it ends early', EARLY_EXIT.ptx, `${EARLY_EXIT.sass}; ${UNKNOWN}`, /not known past S2R/],
    [
      'can be followed only where it ends early',
      EARLY_EXIT.ptx,
      `${EARLY_EXIT.sass}; ${UNKNOWN}; ISETP.EQ.AND P0, PT, R3, RZ, PT; @P0 EXIT`,
      /could not be followed past EXIT/,
    ],
    ['ends only where it ends early', EARLY_EXIT.ptx, `${EARLY_EXIT.sass}; NOP; BRA 0xc0`, /the SASS did not/],
  ])('%s', async (_, ptx, sass, reason) => {
    const { verified } = await verdictFor(ptx, sass)
    expect(verified).toMatchObject({ outcome: 'unchecked', reason: expect.stringMatching(reason) })
  })
})

describe('a kernel is the same, with a caveat, if', () => {
  it.each([
    ['its SASS is known for most words', `${ROWS.ptx('%x')} mov.u32 %r, %x;`, `${ROWS.sass('R2')}; ${UNKNOWN}`],
    [
      'both sides mostly store a clock',
      `mov.u32 %a, %clock; ${ROWS.ptx('%a')} mov.u32 %r, %x;`,
      `CS2R R8, SR_CLOCKLO; ${ROWS.sass('R8')}; MOV R3, R2`,
    ],
    [
      'both sides mostly store approximations that differ',
      `ex2.approx.f32 %a, %x; ${ROWS.ptx('%a')} mov.u32 %r, %x;`,
      `MUFU.EX2 R8, R2; LOP3.LUT R8, R8, 0x1, RZ, 0x3c, !PT; ${ROWS.sass('R8')}; MOV R3, R2`,
    ],
  ])('%s', async (_, ptx, sass) => {
    const { verified } = await verdictFor(ptx, sass)
    expect(verified).toMatchObject({ outcome: 'same', reason: expect.stringMatching(/% of the words/) })
  })
})
