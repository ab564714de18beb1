import { describe, expect, it } from 'vitest'
import { stragglers } from '../../../analysis/tasks/triage/stragglers'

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
