import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { decodeValue, encodeValue } from '../../relay/codec'

describe('the codec', () => {
  it('returns what it was given', () => {
    const key = fc.oneof(fc.string(), fc.constantFrom('$', '$$', 'length', 'text'))
    const value = fc.anything({
      key,
      withBigInt: true,
      values: [fc.uint8Array(), fc.string(), fc.constantFrom(undefined, null, NaN, -Infinity, 1.5, true)],
    })
    fc.assert(
      fc.property(value, (each) => {
        expect(decodeValue(encodeValue(each))).toEqual(each)
      }),
      { seed: 1, numRuns: 300 },
    )
  })

  it('refuses what would arrive changed', () => {
    expect(() => encodeValue({ nested: new Map() })).toThrow(/plain data/)
  })
})
