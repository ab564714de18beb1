import { expect, it } from 'vitest'
import { frameToShow } from '../../../analysis/model/host-frames'

const HEADER = '/usr/local/cuda/bin/../targets/x86_64-linux/include/device_atomic_functions.hpp'

it("shows the user's line, and a toolkit header's only if no other was found", () => {
  const shown = (ownText) =>
    frameToShow([
      { file: HEADER, text: 'return __iAtomicAdd(address, val);' },
      { file: '/app/src/cuda/include/counts.cuh', text: ownText },
    ]).file
  expect(shown('atomicAdd(&counts[best], 1);')).toBe('/app/src/cuda/include/counts.cuh')
  expect(shown(null)).toBe(HEADER)
})
