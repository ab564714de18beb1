import { describe, expect, it } from 'vitest'
import { demangle } from '../../../src-main/engine/demangler'

describe('names', () => {
  const nested = (depth) => `_ZN7cutlass13device_kernelI${'N4cute5tupleI'.repeat(depth)}i${'EE'.repeat(depth)}EEvT_`

  it('are demangled, however deeply their templates nest', () => {
    expect(demangle('_Z12stream_tilesILb1EEvPK4int4PS0_PKjj')).toBe(
      'stream_tiles<true>(int4 const*, int4*, unsigned int const*, unsigned int)',
    )
    expect(demangle('triton_poi_fused_0')).toBe('triton_poi_fused_0')
    expect(demangle(nested(7))).toMatch(/^cutlass::device_kernel<(cute::tuple<){7}int/)
    expect(demangle(nested(40))).toBe('cutlass::device_kernel<…>(…)')
  })
})
