import { canonicalName, nameFit, parseName } from '../../../analysis/workspace/code/parse-name'

import { describe, expect, it } from 'vitest'

describe('names', () => {
  const actual = parseName('demo::(anonymous namespace)::Packer<128, true, demo::Tile<2u, float> >(float const*, int)')
  it.each([
    ['void demo::<unnamed>::Packer<(int)128, (bool)1, demo::Tile<(unsigned int)2, float>>(const float *, int)', true],
    ['Packer<int=128, bool=1, Tile<unsigned int=2, float>>', true],
    ['Packer<128,1,...>(...)', true],
    ['Packer<128, tr', true],
    ['Packer', true],
    ['demo::Pack...', true],
    ['Packer<64, true, ...>', false],
    ['Packer<128, true, Tile<4, float>>', false],
    ['other::Packer', false],
    ['Pack', false],
  ])('%s fits: %s', (given, fits) => {
    expect(nameFit(parseName(given), actual) !== null).toBe(fits)
  })
})

describe('canonical names', () => {
  it('are the same whichever demangler spelled them', () => {
    expect(canonicalName('void draw<(int)4, &pick<float>>(T1 *)')).toBe(
      canonicalName('draw<4, &pick<float>(int)>(int*)'),
    )
  })
})
