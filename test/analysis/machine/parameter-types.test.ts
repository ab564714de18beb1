import { expect, it } from 'vitest'
import { parameterTypes } from '../../../analysis/machine/dump/arguments'

it('reads the types of the parameters from a demangled name', () => {
  expect(parameterTypes('f<a(b), 2>(Pair<int, long>, void (*)(int, int), float*)')).toEqual([
    'Pair<int, long>',
    'void (*)(int, int)',
    'float*',
  ])
})
