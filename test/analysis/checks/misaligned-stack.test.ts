import { expect, it } from 'vitest'
import { assemble, auditOf } from '../../helpers/assemble'

const offsetsIn = (body) =>
  auditOf(assemble(`LDC R1, c[0x0][0x28]; CS2R R4, SRZ; CS2R R6, SRZ; ${body}; EXIT`))
    .findings.filter(({ rule }) => rule === 'misaligned-stack')
    .flatMap(({ offsets }) => offsets)

it.each([
  ['a wide store 4 bytes into a frame', 'IADD3 R1, R1, -0x48, RZ; STL.128 [R1+0x4], R4', ['0x40']],
  ['a load of a pair, and not of a word', 'IADD3 R1, R1, -0x10, RZ; LDL R8, [R1+0x4]; LDL.64 R8, [R1+0x4]', ['0x50']],
  [
    '8 bytes into a frame that is aligned to 16',
    'LOP3.LUT R1, R1, 0xfffffff0, RZ, 0xc0, !PT; STL.128 [R1+0x8], R4',
    ['0x40'],
  ],
  ['nothing 8 bytes into one that may not be', 'IADD3 R1, R1, -0x18, RZ; STL.128 [R1+0x8], R4', []],
  ['nothing where the frame makes up for it', 'IADD3 R1, R1, -0x14, RZ; STL.64 [R1+0x4], R4', []],
  ['nothing where the frame has a size of its own', 'IADD3 R1, R1, -R4, RZ; STL.64 [R1+0x4], R4', []],
  ['nothing through another register', 'STL.128 [R4+0x4], R4', []],
])('misaligned-stack finds %s', (_, body, expected) => {
  expect(offsetsIn(body)).toEqual(expected)
})
