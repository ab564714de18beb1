import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { stragglers } from '../../../../analysis/tasks/triage/stragglers'
import { dumpSettings, platformAdvice } from '../../../../src-main/capture/dump-settings'
import { faultline, faultlineJson } from '../../../helpers/cli'
import { fixturePath } from '../../../helpers/fixtures'
import { workspaceOf } from '../../../helpers/workspace'

describe("Python's stack", () => {
  const beside = async (text) =>
    (await inspect(await workspaceOf(['dumps/assert.nvcudmp.xz', { name: 'log.txt', bytes: text }]))).faults[0]

  it('is that of the thread which was busy when the driver aborted', async () => {
    const { hostFrames, claims } = await beside(`Fatal Python error: Aborted

Thread 0x00007f01 (most recent call first):
  File "/usr/lib/python3.12/threading.py", line 359 in wait

Thread 0x00007f02 (most recent call first):
  File "/venv/lib/python3.12/site-packages/torch/nn/functional.py", line 2567 in embedding
  File "/src/train.py", line 23 in step
`)
    expect(hostFrames.map(({ line }) => line)).toEqual([2567, 23])
    expect(claims.map(({ text }) => text).join()).toContain('Python was at train.py:23, in step')
  })

  it("is read from a CUDA error's traceback, and from no other", async () => {
    const traceback = (line, error) =>
      `Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    run()\n  File "a.py", line ${line}, in run\n    x.item()\n${error}\n`
    const { hostFrames } = await beside(
      traceback(5, 'KeyError: 3') + traceback(9, 'RuntimeError: CUDA error: device-side assert triggered'),
    )
    expect(hostFrames.map(({ line }) => line)).toEqual([9, 1])
  })
})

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

describe('ranks that only hang', () => {
  const told = (ranks) =>
    stragglers([
      {
        kind: null,
        role: 'bystander',
        members: Object.entries(ranks).map(([input, awaited]) => ({ input, poll: { awaited } })),
      },
    ]).map(({ text }) => text)

  it('name the one that is behind, and the one that is absent', () => {
    expect(told({ 'rank0.nvcudmp': '10', 'rank1.nvcudmp': '8', 'rank3.nvcudmp': '10' })).toEqual([
      expect.stringMatching(/^rank1\.nvcudmp is behind: it waits for a counter to reach 8/),
      expect.stringContaining('rank 2 left no dump'),
    ])
  })

  it('name none if all agree', () => {
    expect(told({ 'gpu-a-17.nvcudmp': '10', 'gpu-a-99.nvcudmp': '10' })).toEqual([])
  })
})

describe('the answer', () => {
  const DUMP = [fixturePath('planted/decode.light.nvcudmp.xz'), '--source-root', fixturePath('../../bench/causes')]
  const CAUSE = 'page_table[207] is 40,000,000.'

  it('leads with the cause and fits a screen, with the evidence behind --verbose', async () => {
    const [brief, whole] = await Promise.all(
      [[], ['--verbose']].map(async (more) => (await faultline(['inspect', ...DUMP, ...more])).stdout),
    )
    expect(brief.split('\n')[2]).toContain(CAUSE)
    expect(brief.split('\n').length).toBeLessThan(24)
    expect([brief, whole].map((text) => text.includes('◀ the cause'))).toEqual([false, true])
  })

  it.each(['markdown', 'html', 'sarif'])('is in a report as %s', async (format) => {
    expect((await faultline(['inspect', ...DUMP, '--format', format])).stdout.replaceAll('\\', '')).toContain(CAUSE)
  })

  it('is in triage', async () => {
    const { groups } = await faultlineJson(['triage', DUMP[0]])
    expect(groups[0].members[0]).toMatchObject({
      cause: { value: '40000000' },
      why: expect.stringContaining('40,000,000'),
    })
  })
})

it('says what Windows and WSL need before they write dumps', () => {
  expect(platformAdvice('linux', '5.15.167.4-microsoft-standard-WSL2')).toMatch(/WSL.*GPUDebugger.EnableInterface/)
  expect(platformAdvice('win32', '10.0.26100')).toContain('EnableInterface')
  expect(platformAdvice('linux', '6.8.0-generic')).toBeNull()
})
