import { describe, expect, it } from 'vitest'
import { verdictFor } from './helpers'

// Each case has SASS that gives something else than the executor makes of its PTX. Only where PTX defines that is it an error.

const NEIGHBOUR = `mov.u32 %b, tile; mad.lo.u32 %a, %t, 4, %b; st.shared.u32 [%a], %x; SYNC
  xor.b32 %a, %t, 1; mad.lo.u32 %a, %a, 4, %b; ld.shared.u32 %r, [%a];`
const INDEXED = `mov.u32 %b, tile; and.b32 %a, %t, 255; mad.lo.u32 %a, %a, 4, %b; st.shared.u32 [%a+OFFSET], %x;
  ld.shared.u32 %r, [%a+OFFSET];`

/** All threads add their word to tile[1] under the lock in tile[0], and then read the sum. */
const LOCKED = `st.shared.u64 [tile], 0; bar.sync 0; UNGUARDED
  SPIN: atom.shared.cas.b32 %a, [tile], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra SPIN;
  ld.shared.u32 %b, [tile+4]; add.u32 %b, %b, %x; st.shared.u32 [tile+4], %b; membar.cta;
  atom.shared.exch.b32 %a, [tile], 0; barrier.sync 0; ld.shared.u32 %r, [tile+4];`
/** All threads add their word to in[1024] by a loop of compare-and-swap. */
const SWAPPED = `ld.global.u32 %a, [%in+4096]; AGAIN: mov.u32 %b, %a; add.u32 %a, %b, %x;
  atom.global.cas.b32 %a, [%in+4096], %b, %a; setp.ne.u32 %p, %a, %b; @%p bra AGAIN; mov.u32 %r, %x;`
const redOf = (operation) =>
  `LDC.64 R4, c[0x0][0x210]; REDG.E.${operation}.STRONG.GPU desc[UR4][R4.64+0x1000], R2; MOV R3, R2`
const ASSERT = 'call.uni __assertfail, ();'
const CALL_OUT = 'LDC.64 R8, c[0x4][0x0]; CALL.ABS.NOINC R8'

it('takes a loop of compare-and-swap for the same as the atomic that it stands for', async () => {
  expect((await verdictFor(SWAPPED, redOf('ADD'))).verified.outcome).toBe('same')
})

describe('a difference is an error', () => {
  it.each([
    ['in a sum', 'add.u32 %r, %x, 1;', 'IADD3 R3, R2, 0x2, RZ'],
    [
      'behind a pointer that is copied through shared memory',
      `ld.global.v2.u32 {%a, %b}, [%in+4096]; st.shared.v2.u32 [tile], {%a, %b}; bar.sync 0;
        ld.shared.u64 %in, [tile]; ld.global.u32 %r, [%in];`,
      'LDC.64 R4, c[0x0][0x210]; LDG.E.64 R4, desc[UR4][R4.64+0x1000]; LDG.E R3, desc[UR4][R4.64+0x4]',
    ],
    [
      'behind a pointer that is loaded from memory',
      'ld.global.u64 %in, [%in+4096]; ld.global.u32 %r, [%in];',
      'LDC.64 R4, c[0x0][0x210]; LDG.E.64 R4, desc[UR4][R4.64+0x1000]; LDG.E R3, desc[UR4][R4.64+0x4]',
    ],
    [
      'behind a 64-bit index, which is no pointer',
      `{ .reg .b64 %index, %bytes, %row; ld.global.u64 %index, [%in+4096]; shl.b64 %bytes, %index, 9;
        add.u64 %row, %in, %bytes; ld.global.u32 %r, [%row]; }`,
      'MOV R3, R2',
    ],
    [
      'behind the check of its stack that unoptimised code makes',
      'add.u32 %r, %x, 1;',
      'LDC R1, c[0x0][0x28]; S2R R8, SR_LMEMHIOFF; ISETP.GE.U32.AND P0, PT, R1, R8, PT; @!P0 BPT.TRAP 0x1; MOV R3, R2',
    ],
    ['from a register that the SASS never sets', 'mov.u32 %r, %x;', 'IADD3 R3, R2, R9, RZ'],
    ['after a barrier', NEIGHBOUR.replace('SYNC', 'bar.sync 0;'), 'MOV R3, R2'],
    [
      'after a call',
      '{ .param .b32 a; st.param.b32 [a], %x; .param .b32 b; call (b), twice, (a); ld.param.b32 %r, [b]; }',
      'MOV R3, R2',
    ],
    ['within the bounds of a variable', INDEXED.replaceAll('OFFSET', '0'), 'MOV R3, RZ'],
    ['where a rounded product is fused', 'mul.rn.f32 %a, %x, %x; add.rn.f32 %r, %a, %x;', 'FFMA R3, R2, R2, R2'],
    ['where a store is left out', 'mov.u32 %r, %x;', 'MOV R3, R2; ISETP.EQ.AND P0, PT, R0, 0x5, PT; @P0 EXIT'],
    ['where only the SASS traps', 'mov.u32 %r, %x;', 'MOV R3, R2; ISETP.EQ.AND P0, PT, R2, RZ, PT; @P0 BPT.TRAP 0x1'],
    ['where only the SASS fails an assert', `mov.u32 %r, %x; setp.eq.u32 %p, %t, 9999; @%p ${ASSERT}`, CALL_OUT],
    [
      'where only the PTX fails an assert',
      `mov.u32 %r, %x; setp.eq.u32 %p, %t, 3; @%p call __assertfail, ();`,
      'MOV R3, R2',
    ],
    ['from shared memory that the SASS never sets', 'mov.u32 %r, %x;', 'LDS R3, [0x800]'],
    ['behind a lock', LOCKED.replace('UNGUARDED', ''), 'MOV R3, R2'],
    ['after a loop of compare-and-swap', SWAPPED, redOf('XOR')],
    [
      'behind a lock in global memory, which must start at zero',
      'WAIT: ld.acquire.gpu.global.u32 %a, [%out+8192]; setp.ne.u32 %p, %a, 0; @%p bra WAIT; mov.u32 %r, 1;',
      'MOV R3, 0x2',
    ],
    ['where only the SASS faults', 'mov.u32 %r, %x;', 'LDG.E R3, desc[UR4][R4.64+0x2]'],
    [
      'behind a branch that only steering takes',
      'mov.u32 %r, %x; ld.param.u32 %a, [n]; add.u32 %a, %a, 1000; setp.ne.u32 %p, %a, 778777; @%p bra END; mov.u32 %r, 1; END:',
      'MOV R3, R2',
    ],
  ])('%s', async (_, ptx, sass) => {
    const { verified, finding } = await verdictFor(ptx, sass)
    expect([verified.outcome, finding?.severity]).toEqual(['differs', 'error'])
  })
})

describe('a difference is no error', () => {
  it.each([
    ['in an unset value', 'add.u32 %r, %x, %a;', 'MOV R3, R2', /unset values/],
    ['at an address that is unset', 'ld.shared.u32 %r, [%a];', 'LDS R3, [R9]', /no launch could be compared/],
    ['after a race', NEIGHBOUR.replace('SYNC', ''), 'MOV R3, R2', /threads race/],
    ['out of bounds', INDEXED.replaceAll('OFFSET', '1024'), 'MOV R3, RZ', /leaves the bounds/],
    ['in where a variable lies', 'mov.u32 %r, tile;', 'MOV R3, 0x800', /no launch could be compared/],
    ['in an approximation', 'ex2.approx.f32 %r, %x;', 'MOV R3, 0x1234', /approximations/],
    ['where a product may be fused', 'mul.f32 %a, %x, %x; add.f32 %r, %a, %x;', 'FFMA R3, R2, R2, R2', /left open/],
    [
      'in the order of atomics',
      'atom.global.add.u32 %r, [%in+4096], 1;',
      // Each warp takes its tickets at once, and hands them out from its last lane down.
      `LDC.64 R4, c[0x0][0x210]; VOTE.ANY R9, PT, PT; S2R R8, SR_GTMASK; LOP3.LUT R8, R8, R9, RZ, 0xc0, !PT; POPC R8, R8;
        POPC R9, R9; S2R R10, SR_LANEID; ISETP.EQ.AND P0, PT, R10, RZ, PT;
        @P0 ATOMG.E.ADD.STRONG.GPU PT, R3, desc[UR4][R4.64+0x1000], R9; SHFL.IDX PT, R3, R3, RZ, 0x1f; IADD3 R3, R3, R8, RZ`,
      /order of atomics|left open/,
    ],
    [
      'after a race beside a lock',
      LOCKED.replace('UNGUARDED', 'st.shared.u32 [tile+4], %x;'),
      'MOV R3, R2',
      /race|open/,
    ],
    [
      'where a warp is split at a barrier, and the SASS waits for ever',
      'mov.u32 %r, 1; setp.eq.u32 %p, %t, 3; @%p bra OTHER; bar.sync 0; bra END; OTHER: bar.sync 0; END:',
      'ISETP.EQ.AND P0, PT, R0, 0x3, PT; @P0 BAR.SYNC 0x1, 0x80; @!P0 BAR.SYNC 0x2, 0x80',
      /compared: a warp is split/,
    ],
    ['where both sides trap', 'trap;', 'BPT.TRAP 0x1', /it trapped or failed an assert/],
    ['where both sides fail an assert', ASSERT, CALL_OUT, /it trapped or failed an assert/],
    [
      'past a branch on an approximation',
      'mov.u32 %r, 1; ex2.approx.f32 %a, %x; setp.eq.f32 %p, %a, 0f3f800000; @%p bra END; mov.u32 %r, 2; END:',
      'MOV R3, 0x3',
      /approximations/,
    ],
    [
      'where bra.uni splits a warp',
      'mov.u32 %r, 1; setp.eq.u32 %p, %t, 3; @%p bra.uni END; mov.u32 %r, 2; END:',
      'MOV R3, 0x2',
      /warp is split/,
    ],
  ])('%s', async (_, ptx, sass, reason) => {
    const { verified, finding } = await verdictFor(ptx, sass)
    expect([finding, verified.reason]).toEqual([null, expect.stringMatching(reason)])
  })
})
