import { expect, it } from 'vitest'
import { readTensorMap } from '../../analysis/isa/tensor-map'
import { littleEndian } from '../../parsers/bytes/hex'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { compareWithGpu } from '../../scripts/values/results'
import { fixtureBytes, fixtureText } from '../helpers/fixtures'

/** These use an instruction whose value is not defined, so they must come out unknown. */
const UNKNOWN = ['absolute', 'narrow_to_float', 'bfloat_to_int']

it('computes what an H200 computed, or says that it does not know', async () => {
  const kernels = readNvidiaListing(String(await fixtureBytes('values/operations.sm_90.sass.xz')).split('\n'))
  const tallies = compareWithGpu(kernels, await fixtureBytes('values/results.bin'))
  expect(tallies.flatMap(({ different }) => different)).toEqual([])
  expect(tallies.filter(({ same, unknown }) => unknown > same).map(({ name }) => name)).toEqual(UNKNOWN)
})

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
