import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { resultsOf } from './evaluate'
import { readNvidiaListing } from '../../../parsers/listing/nvidia-listing'
import { fixtureBytes } from '../../helpers/fixtures'

const u32 = (x) => BigInt.asUintN(32, x)
const s32 = (x) => BigInt.asIntN(32, x)
const u64 = (x) => BigInt.asUintN(64, x)
const s64 = (x) => BigInt.asIntN(64, x)
const pair = (high, low) => (u32(high) << 32n) | u32(low)
const min = (a, b) => (a < b ? a : b)
const max = (a, b) => (a > b ? a : b)
const abs = (x) => max(x, -x)
const clamp = (x, most) => min(max(s32(x), 0n), most)
const setBits = (x) => Array.from({ length: 64 }, (_, bit) => BigInt(bit)).filter((bit) => (x >> bit) & 1n)

function permute(a, b, selector) {
  const bytes = [0n, 1n, 2n, 3n].map((place) => {
    const byte = BigInt.asIntN(8, pair(b, a) >> (8n * ((selector >> (4n * place)) & 7n)))
    return BigInt.asUintN(8, (selector >> (4n * place)) & 8n ? byte >> 8n : byte) << (8n * place)
  })
  return bytes.reduce((all, byte) => all | byte)
}

/** The expressions of fixtures/src/integers.cu. */
const REFERENCE = {
  add: (a, b, c) => a + b + c,
  subtract: (a, b, c) => a - b - c,
  negate: (a) => -a + 0x123456789n,
  multiply: (a, b, c) => a * b + c,
  multiply_high: (a, b) => (a * b) >> 64n,
  multiply_high_signed: (a, b) => (s64(a) * s64(b)) >> 64n,
  multiply_wide: (a, b, c) => s32(a) * s32(b) + c,
  multiply_high_32: (a, b, c) => pair(((u32(a) * u32(b)) >> 32n) + c, (s32(a) * s32(b)) >> 32n),
  divide_by_constant: (a, b, c) => a / 7n + s64(b) / 10n + s32(c) / 3n,
  shift_left: (a, b) => a << (b & 63n),
  shift_right: (a, b, c) => (a >> (b & 63n)) ^ (s64(c) >> (b & 63n)),
  funnel: (a, b, c) => pair((pair(b, a) << (c & 31n)) >> 32n, pair(b, a) >> min(u32(c), 32n)),
  scale: (a, b) => a + (b << 3n),
  scale_signed: (a, b, c) => a + s32(b) * 16n + s32(c),
  scale_negated: (a, b) => a - (b << 5n),
  compare: (a, b, c) => (a < b ? c : s64(a) >= s64(c) ? a : b),
  compare_equal: (a, b, c) => ((a === b || u32(a) > u32(c)) && s32(b) <= s32(c) ? a : ~c),
  extremes: (a, b, c) => min(a, b) ^ max(s64(b), s64(c)),
  extremes_32: (a, b, c) => pair(min(u32(a), u32(b)), max(s32(a + b), s32(c))),
  absolute: (a, b) => abs(s32(a)) + abs(s64(b)),
  logic: (a, b, c) => (a & b) | ((~a & c) ^ 0xff00ff00ffn),
  count: (a, b, c) =>
    BigInt(setBits(a).length) +
    ((63n - (setBits(b).at(-1) ?? -1n)) << 8n) +
    (((setBits(u32(c))[0] ?? -1n) + 1n) << 16n),
  reverse: (a) => setBits(a).reduce((all, bit) => all | (1n << (63n - bit)), 0n),
  bytes: (a, b, c) => permute(a, b, c) + BigInt.asIntN(8, a >> 8n) + BigInt.asIntN(16, b),
  fields: (a, b, c) => pair(((1n << (b & 63n)) - 1n) << (a & 63n), BigInt.asIntN(Number(b & 63n), c)),
  clamp: (a, b, c) => pair((c << 16n) | (clamp(a, 255n) << 8n) | clamp(b, 255n), clamp(a, 65535n)),
  immediates: (a, b, c) =>
    (a + 0xffffffffn) ^ (b - 5n) ^ (c < 0x80000000n ? -2n : a) ^ (s64(b) > -3n ? 0xfffffff0n : c),
  extreme_of_three: (a, b, c) => u32(min(min(s32(a), s32(b)), s32(c))),
}

const FIRST_PARAMETER = { 75: 0x160, 90: 0x210, 100: 0x380, 120: 0x380 }
const THREAD = 5

/** Runs a straight-line kernel whose loads and arguments both give `values`, and returns what it stores. */
function run(kernel, values) {
  const words = values.flatMap((value) => [Number(u32(value)), Number(value >> 32n)])
  const state = { 'SR_TID.X': THREAD }
  words.forEach((word, nth) => (state[`c0:${FIRST_PARAMETER[kernel.arch] + 8 + 4 * nth}`] = word))
  for (const instruction of kernel.instructions) {
    const { opcode, operands, modifiers, guard } = instruction
    if (guard && state[guard.file + guard.index] === Number(guard.inverted)) continue
    if (opcode === 'STG') return pair(...[1, 0].map((word) => BigInt(state[`R${operands[1].index + word}`])))
    if (opcode === 'LDG') {
      for (let word = 0; word < (modifiers.includes('64') ? 2 : 1); word++)
        state[`R${operands[0].index + word}`] = words[operands[1].displacement / 4 + word]
      continue
    }
    const written = resultsOf(instruction, state)
    if (!written) throw new Error(`not understood: ${instruction.text}`)
    Object.assign(state, written)
  }
}

const word = fc.oneof(
  fc.constantFrom(0n, 1n, 31n, 32n, 0x7fffffffn, 0x80000000n, 0xffffffffn),
  fc.bigInt(0n, 0xffffffffn),
)
const value = fc.tuple(word, word).map(([high, low]) => pair(high, low))

describe.each([75, 90, 100, 120])('code that nvcc made for sm_%i', async (arch) => {
  const kernels = readNvidiaListing(String(await fixtureBytes(`binaries/integers.sm_${arch}.sass.xz`)).split('\n'))

  it.each(Object.keys(REFERENCE))('computes %s as BigInt does', (name) => {
    const [loaded, uniform] = ['loaded', 'uniform'].map((form) => kernels.find((fn) => fn.name === `${name}_${form}`))
    fc.assert(
      fc.property(value, value, value, (...values) => {
        const expected = REFERENCE[name](...values)
        expect(run(loaded, values)).toBe(u64(expected))
        expect(run(uniform, values)).toBe(u64(expected + BigInt(THREAD)))
      }),
      { seed: arch, numRuns: 60 },
    )
  })
})
