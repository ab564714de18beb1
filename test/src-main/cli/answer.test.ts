import { describe, expect, it } from 'vitest'
import { faultline, faultlineJson } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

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
