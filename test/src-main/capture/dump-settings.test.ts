import { describe, expect, it } from 'vitest'
import { dumpSettings, platformAdvice } from '../../../src-main/capture/dump-settings'

describe('what capture sets', () => {
  const LIGHT = { full: false, blocking: false }

  it('keeps shared and local memory, and the flags of the user', () => {
    const { variables, warnings } = dumpSettings(
      { CUDA_COREDUMP_GENERATION_FLAGS: 'skip_abort' },
      { ...LIGHT, blocking: true },
      580,
    )
    expect(variables).toEqual({
      CUDA_COREDUMP_GENERATION_FLAGS:
        'skip_abort,skip_nonrelocated_elf_images,skip_global_memory,skip_constbank_memory',
      CUDA_LAUNCH_BLOCKING: '1',
      PYTHONFAULTHANDLER: '1',
    })
    expect(warnings).toEqual([expect.stringContaining('skip_abort')])
  })

  it('uses the one switch that drivers 530 and 535 have', () => {
    const switchOf = (choices, driver) => dumpSettings({}, choices, driver).variables.CUDA_ENABLE_LIGHTWEIGHT_COREDUMP
    expect([switchOf(LIGHT, 535), switchOf({ ...LIGHT, full: true }, 535), switchOf(LIGHT, 570)]).toEqual([
      '1',
      undefined,
      undefined,
    ])
  })
})

it('says what Windows and WSL need before they write dumps', () => {
  expect(platformAdvice('linux', '5.15.167.4-microsoft-standard-WSL2')).toMatch(/WSL.*GPUDebugger.EnableInterface/)
  expect(platformAdvice('win32', '10.0.26100')).toContain('EnableInterface')
  expect(platformAdvice('linux', '6.8.0-generic')).toBeNull()
})
