import { expect, it } from 'vitest'
import { readTensorMap } from '../../../analysis/isa/tensor-map'
import { littleEndian } from '../../../parsers/bytes/hex'
import { fixtureText } from '../../helpers/fixtures'

it('reads the tensor maps that the driver encoded', () => {
  const maps = JSON.parse(fixtureText('values/tensor-maps.json'))
  expect(maps.length).toBeGreaterThan(50)
  for (const { bytes, base, size, strides, dims, box, isIm2col } of maps)
    expect(readTensorMap(littleEndian(Buffer.from(bytes, 'hex')))).toMatchObject({
      base: BigInt(base),
      strides: [size, ...strides],
      dims,
      box,
      isIm2col,
    })
})
