import { expect, it } from 'vitest'
import { parseInstruction } from '../../../parsers/sass/instruction'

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
