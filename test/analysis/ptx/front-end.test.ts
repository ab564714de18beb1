import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { fusedDouble } from '../../../analysis/isa/values/float-formats'
import { ptxLaunch } from '../../../analysis/ptx/launch'
import { PtxProgram } from '../../../analysis/ptx/program'
import { unlessDamaged } from '../../../parsers/errors'
import { readPtx } from '../../../parsers/ptx/ptx'
import { runKernel } from '../../../scripts/values/run-kernel'
import { fixtureText } from '../../helpers/fixtures'

/** What the first thread leaves in `r0`: a number if that is sure, and otherwise why it is not. */
function resultOf(body, functions = '') {
  const module = readPtx(`.version 8.0
    .target sm_90
    ${functions}
    .entry k(.param .u64 out) {
      .reg .b32 r<4>; .reg .b64 d<2>; .reg .b16 h; .reg .pred p;
      ${body}
      ld.param.u64 d0, [out]; mov.b32 r1, %laneid; setp.eq.u32 p, r1, 0; @p st.global.b32 [d0], r0;
    }`)
  const launch = { blocks: 1, threads: 32, cluster: 1, inputs: new Uint8Array(4), outputWords: 1 }
  const [result] = runKernel((shape) => ptxLaunch(module, 'k', shape, { arch: 90 }), launch)
  return !result ? 'unknown' : result.isSure ? result.word | 0 : 'unsure'
}

describe('what PTX leaves open', () => {
  it.each([
    ['an unset register', 'add.s32 r0, r1, 1;', 'unknown'],
    ['a division by zero', 'mov.b32 r1, 0; div.u32 r0, 7, r1;', 'unknown'],
    ['a division that overflows', 'div.s32 r0, 0x80000000, -1;', 'unknown'],
    ['a clock', 'mov.u32 r0, %clock;', 'unknown'],
    ['an instruction that is not known', 'mov.b32 r0, 1; vshl.u32.u32.u32.clamp r0, r0, r0;', 'unknown'],
    ['a modifier that is not known', 'add.odd.s32 r0, 1, 2;', 'unknown'],
    ['a vote by lanes outside its mask', 'setp.eq.u32 p, 0, 0; vote.sync.ballot.b32 r0, p, 0xffff;', 'unknown'],
    [
      'a matrix product',
      'mov.b32 r1, 0; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r0, r2}, {r1, r1}, {r1}, {r1, r1};',
      'unknown',
    ],
    ['an approximation', 'ex2.approx.f32 r0, 1.0;', 'unsure'],
    ['the bits of a NaN', 'sub.rn.f32 r0, 0f7F800000, 0f7F800000;', 'unsure'],
    ['the lanes that run together', 'activemask.b32 r0;', 'unsure'],
    ['a borrow that is read as a carry', 'sub.cc.u32 r1, 1, 2; addc.u32 r0, 0, 0;', 'unsure'],
    ['a rounded product that may be fused', 'mul.f32 r1, 0.1, 0.3; neg.f32 r2, r1; add.f32 r0, r2, 1.0;', 'unsure'],
    ['no exact product', 'mul.f32 r1, 0.5, 2.0; add.f32 r0, r1, 1.0;', 0x40000000],
    ['no product with a rounding mode', 'mul.rn.f32 r1, 0.1, 10.0; add.f32 r0, r1, 1.0;', 0x40000000],
    ['no product that feeds no sum', 'mul.f32 r0, 0.1, 10.0;', 0x3f800000],
  ])('is %s', (_, body, expected) => expect(resultOf(body)).toBe(expected))
})

describe('what PTX defines', () => {
  it.each([
    ['a shift past the width', 'shr.s32 r0, -8, 40;', -1],
    ['a negation that wraps in 16 bits', 'neg.s16 h, 0x8000; cvt.s32.s16 r0, h;', -0x8000],
    ['a load into a wider register', '.local .b8 a[4]; st.local.b32 [a], 0x8000; ld.local.s8 r0, [a+1];', -128],
    ['a carry out of 64 bits', 'add.cc.u64 d1, -1, 1; addc.u32 r0, 5, 0;', 6],
    ['a register that is every source', 'mov.f64 d1, 2.0; fma.rn.f64 d1, d1, d1, d1; cvt.rzi.s32.f64 r0, d1;', 6],
    ['packing', 'mov.b16 h, -2; mov.b64 d1, {h, h, 7, h}; mov.b64 {_, r0}, d1;', 0xfffe0007 | 0],
    ['a table of branches', 't: .branchtargets a, b; brx.idx 1, t; a: trap; b: mov.b32 r0, 9;', 9],
  ])('holds for %s', (_, body, expected) => expect(resultOf(body)).toBe(expected))

  it('holds for a recursive call that passes registers', () => {
    const factorial = `.func (.reg .b32 product) f(.reg .b32 n) {
      .reg .b32 less; .reg .pred done;
      mov.b32 product, 1; setp.eq.u32 done, n, 0; @done ret;
      sub.u32 less, n, 1; call (less), f, (less); mul.lo.u32 product, less, n;
    }`
    expect(resultOf('call (r0), f, (5);', factorial)).toBe(120)
  })
})

it('fuses doubles of ordinary size as it does those that need big integers', () => {
  const double = fc.double({ min: 2 ** -30, max: 2 ** 30, noNaN: true })
  fc.assert(
    fc.property(double, double, double, fc.constantFrom(0, 1, -1, 2 ** 53), (a, b, rest, times) => {
      const c = times === -1 ? -a * b : times * a * b - rest
      expect(fusedDouble(a, b, c, 'RN')).toBe(fusedDouble(a * 2 ** 940, b * 2 ** -940, c, 'RN'))
    }),
    { seed: 1, numRuns: 2000 },
  )
})

it('makes actions of PTX whose tokens are swapped about, or refuses it with a line', () => {
  const texts = ['binaries/hints.sm_90.ptx', 'code/attention.sm_90.ptx', 'code/policy.sm_90.ptx'].map(fixtureText)
  const swaps = fc.array(fc.tuple(fc.nat(), fc.nat()), { minLength: 1, maxLength: 4 })
  fc.assert(
    fc.property(fc.constantFrom(...texts), swaps, (text, pairs) => {
      const tokens = text.split(/([\w%$]+)/)
      for (const [to, from] of pairs) tokens[to % tokens.length] = tokens[from % tokens.length]
      unlessDamaged(
        () => {
          const module = readPtx(tokens.join(''))
          for (const { name } of module.functions.filter(({ kind }) => kind === 'kernel')) {
            const program = PtxProgram.of(module, name, 90, true)
            for (let index = 0; index < program.length; index++) program.action(index)
          }
        },
        ({ message }) => expect(message).toMatch(/^line \d+ of the PTX: /),
      )
    }),
    { seed: 1, numRuns: 60 },
  )
})
