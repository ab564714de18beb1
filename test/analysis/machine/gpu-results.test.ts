import { expect, it } from 'vitest'
import { kernelsIn } from '../../../scripts/values/cubin-kernels'
import { compareWithGpu, recordedKernels, recordedOperations } from '../../../scripts/values/results'
import { fixtureBytes } from '../../helpers/fixtures'

async function talliesOf(program, read, frontEnd = 'sass') {
  const kernels = kernelsIn(await fixtureBytes(`values/${program}.sm_90.cubin.xz`), frontEnd)
  return read(await fixtureBytes(`values/${program}.bin.xz`)).map((recorded) =>
    compareWithGpu(kernels.get(recorded.name), recorded),
  )
}

it('computes each operation as an H200 did, or says that it does not know', async () => {
  const tallies = await talliesOf('operations', recordedOperations)
  expect(tallies).toHaveLength(98)
  expect(tallies.flatMap(({ different }) => different)).toEqual([])
  // The bits of a NaN are the hardware's own choice in a double, and the listing does not print those of an immediate.
  const withUnknowns = tallies.filter(({ unknown, unsure }) => unknown + unsure > 0).map(({ name }) => name)
  expect(withUnknowns.filter((name) => !/double|float_widths|float_divide/.test(name))).toEqual([])
  expect(tallies.filter(({ same, unknown, unsure }) => unknown + unsure > same)).toEqual([])
})

it('computes each operation from its PTX as an H200 did, wherever PTX defines the result', async () => {
  const tallies = await talliesOf('operations', recordedOperations, 'ptx')
  expect(tallies).toHaveLength(98)
  expect(tallies.flatMap(({ different }) => different)).toEqual([])
  const open = tallies.filter(({ unknown, unsure }) => unknown + unsure > 0).map(({ name }) => name)
  expect(open.filter((name) => !/double|float/.test(name))).toEqual([])
})

it.each(['sass', 'ptx'])('leaves in memory what whole kernels left on an H200, from their %s', async (frontEnd) => {
  const tallies = await talliesOf('kernels', recordedKernels, frontEnd)
  expect(tallies).toHaveLength(19)
  expect(tallies.filter(({ unknown, unsure, different }) => unknown + unsure > 0 || different.length > 0)).toEqual([])
})
