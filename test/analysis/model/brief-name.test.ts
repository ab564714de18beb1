import { expect, it } from 'vitest'
import { briefName } from '../../../analysis/model/brief-name'

it('shortens a long name to what tells it apart', () => {
  const name =
    'void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, std::array<char*, 3ul>)'
  expect(briefName(name)).toBe('vectorized_elementwise_kernel<…CUDAFunctor_add…>')
})
