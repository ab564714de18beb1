import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InputError } from '../../parsers/errors'
import { readCacheHints } from '../../parsers/ptx/cache-hints'
import { initialBytes, readDeclarations } from '../../parsers/ptx/declarations'
import { readPtx, wellFormedFunctions } from '../../parsers/ptx/ptx'
import { variableNamed } from '../../parsers/ptx/variables'
import { fixtureText } from '../helpers/fixtures'

const hintsText = fixtureText('binaries/hints.sm_90.ptx')
const hintsOf = (name) => readCacheHints(readPtx(hintsText).functions.find((fn) => fn.name === name))

describe('readPtx', () => {
  it('gives each instruction its PTX line and its source line', () => {
    const text = fixtureText('code/policy.sm_90.ptx')
    const { target, functions } = readPtx(text)
    expect(target).toBe('sm_90')
    expect(functions.map(({ kind, parameters }) => [kind, parameters.length])).toEqual([
      ['kernel', 4],
      ['kernel', 4],
    ])
    const lines = text.split('\n')
    for (const { line, opcode } of functions.flatMap((fn) => fn.body().instructions))
      expect(lines[line - 1]).toContain(opcode)
    expect(readCacheHints(functions[0]).accesses[0].instruction).toMatchObject({
      operands: [{ base: '%r1' }, { base: '%rd2' }, { value: 16n }, { name: '%rd1' }],
      source: { file: '/src/crashes/policy.cu', line: 10 },
    })
  })

  it("reads Triton's nested blocks to the end of the kernel", () => {
    const { functions } = readPtx(fixtureText('code/tma_matmul.sm_100.ptx'))
    expect(functions).toHaveLength(1)
    expect(functions[0].body().instructions.at(-1).opcode).toBe('ret')
  })

  it('passes over declarations and comments, and follows moves', () => {
    const { functions } = readPtx(`.version 8.0
      .extern .func (.param .b32 r) vprintf (.param .b64 a);
      /* .entry hidden() { */
      .func (.param .b32 r) f(.param .align 8 .b8 s[16]) {
        mov.b64 %rd1, 1364590687093260288; ld.param.u64 %rd2, [s+8]; // ld.L2::cache_hint
        selp.b64 %rd3, %rd1, %rd2, %p1;
      again: @!%p1 st.L2::cache_hint.v2.b32 [%rd9], {%r1, %r2}, %rd3;
        { .reg .b64 p; createpolicy.fractional.L2::evict_last.b64 p, 0f3F000000; ld.L2::cache_hint.b32 %r1, [%rd9], p; }
        { .reg .b64 p; createpolicy.fractional.L2::evict_first.b64 p; ld.L2::cache_hint.b32 %r1, [%rd9], p; }
      }`)
    expect(functions.map(({ name }) => name)).toEqual(['f'])
    expect(readCacheHints(functions[0]).accesses.map(({ sources }) => sources)).toMatchObject([
      [
        { kind: 'parameter', index: 0 },
        { kind: 'literal', value: 0x12f0000000000000n },
      ],
      [{ primary: 'evict_last', fraction: 0.5, line: 8 }],
      [{ primary: 'evict_first', fraction: 1, line: 9 }],
    ])
  })

  it('finds the first functions of a text that is cut off anywhere', () => {
    const names = readPtx(hintsText).functions.map(({ name }) => name)
    fc.assert(
      fc.property(fc.nat(hintsText.length), (length) => {
        const functions = wellFormedFunctions(hintsText.slice(0, length))
        functions.forEach(readCacheHints)
        expect(functions.map(({ name }) => name)).toEqual(names.slice(0, functions.length))
      }),
      { seed: 3, numRuns: 50 },
    )
  })
})

describe('readCacheHints', () => {
  it.each([
    ['normal_then_first', [{ kind: 'fractional', primary: 'evict_normal', secondary: 'evict_first', fraction: 0.3 }]],
    ['variable_fraction', [{ kind: 'fractional', primary: 'evict_last', fraction: null }]],
    ['range', [{ kind: 'range', primary: 'evict_last', secondary: 'evict_first' }]],
    ['converted', [{ kind: 'cvt' }]],
    ['literal', [{ kind: 'literal', value: 0x14f0000000000000n }]],
    ['parameter', [{ kind: 'parameter', index: 1 }]],
    ['from_memory', [{ kind: 'computed' }]],
    ['either', [{ primary: 'evict_first' }, { primary: 'evict_last' }]],
  ])('traces the policy in %s', (name, sources) => {
    expect(hintsOf(name).accesses).toMatchObject([{ sources }])
  })

  it('lists a policy that nothing uses', () => {
    expect(hintsOf('unused')).toMatchObject({ created: [{ primary: 'evict_last' }], accesses: [] })
  })
})

describe('readDeclarations', () => {
  it('splits a module into its statements, each with its name and line', () => {
    const declarations = readDeclarations(`.version 8.0
      .file 1 "a;b.cu"
      .global .align 1 .b8 $str[3] = {104, 105}; // .entry hidden() {
      .extern .func (.param .b32 r) vprintf (.param .b64 a);
      .visible .entry k() .pragma "nounroll"; { { ret; } }
      .section .debug_str { .b8 0 }`)
    expect(declarations.map(({ kind, name, line }) => [kind, name, line])).toEqual([
      ['setting', null, 1],
      ['file', null, 2],
      ['variable', '$str', 3],
      ['function', 'vprintf', 4],
      ['function', 'k', 5],
      ['section', null, 6],
    ])
    expect(initialBytes(declarations[2])).toEqual(Uint8Array.of(104, 105))
  })
})

describe('the parser', () => {
  const HEAD = '.version 8.0\n.target sm_90\n'
  const bodyOf = (text) => readPtx(`${HEAD}.entry k() {\n${text}\n}`).functions[0].body()

  it('keeps guards, labels and the scope of each name', () => {
    const [first, second] = bodyOf(`.reg .b32 %r<3>; .reg .pred p;
      { .reg .b64 %r1; again: @!p bra again; }
      done: mov.b32 %r1, %r2;`).instructions
    expect(first).toMatchObject({ line: 5, text: '@!p bra again;', guard: { name: 'p', isNegated: true } })
    expect([first, second].map(({ scope }) => [...scope.labels])).toEqual([[['again', 0]], [['done', 1]]])
    expect([first, second].map(({ scope }) => variableNamed(scope, '%r1').type)).toEqual(['b64', 'b32'])
    expect(variableNamed(second.scope, '%r3')).toBeUndefined()
  })

  it.each([
    ['-0x10', { value: -16n }],
    ['017U', { value: 15n }],
    ['(1 << 4) + 2 * WARP_SZ', { value: 80n }],
    ['-0f3FC00000', { value: -1.5, bits: 0xbfc00000n }],
    ['1.5e-3', { value: 0.0015, isSingle: false }],
    ['[table+-8]', { base: 'table', offset: -8n }],
    ['[map, {x, 1}]', { base: 'map', rest: [{ items: [{ name: 'x' }, { value: 1n }] }] }],
    ['_|p', { kind: 'pair', items: [{ name: '_' }, { name: 'p' }] }],
  ])('reads the operand %s', (text, operand) => {
    expect(bodyOf(`mov.b32 a, ${text};`).instructions[0].operands[1]).toMatchObject(operand)
  })

  it("reads a kernel's parameters and the shape of its blocks", () => {
    const [kernel] = readPtx(`${HEAD}.visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 64 .b8 m[128])
      .reqntid 128, 2 { ret; }`).functions
    expect(kernel.parameters).toMatchObject([
      { name: 'p', space: 'param', size: 8, align: 8, isPointer: true },
      { name: 'm', size: 128, align: 64, isArray: true },
    ])
    expect(kernel.directives.get('reqntid')).toEqual([128, 2])
  })

  it.each([
    ['ret;\nadd.s32 a, b c;', 'line 5 of the PTX: expected ";", but found "c"'],
    ['ld.u32 a, [b;', 'line 4 of the PTX: expected "]", but found ";"'],
    ['\n\n.reg a;', 'line 6 of the PTX: expected a type, but found "a"'],
    ['mov.b32 a, 1 / 0;', 'line 4 of the PTX: a constant is divided by zero'],
    ['{ ret;', 'line 5 of the PTX: expected an instruction, but the statement ends'],
    ['{'.repeat(10_000), 'line 4 of the PTX: it is nested too deeply'],
  ])('names the line of malformed PTX: %#', (text, message) => {
    expect(() => bodyOf(text)).toThrow(new InputError('damaged', message))
  })
})
