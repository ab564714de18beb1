import type { FunctionId } from '../../../analysis/model/claims'
import type { Report } from '../../../analysis/model/report'
import { moduleOf } from '../../state/functions'
import { type Comparison, useViews } from '../../state/views'

export interface Sides {
  good: FunctionId
  bad: FunctionId
  /** Why `bad` was taken to be the bad side. */
  reason: string
}

const holds = ({ functionId, goodFunctionId }: Comparison, id: FunctionId): boolean =>
  id === functionId || id === goodFunctionId

/** What the user last compared a function with. */
export function lastComparedWith(id: FunctionId, comparisons: Comparison[]): FunctionId | undefined {
  const last = comparisons.find((each) => holds(each, id))
  return last && (last.functionId === id ? last.goodFunctionId : last.functionId)
}

export function rememberComparison(comparison: Comparison): void {
  const isSamePair = (other: Comparison): boolean =>
    holds(other, comparison.functionId) && holds(other, comparison.goodFunctionId)
  useViews.setState(({ comparisons }) => ({
    comparisons: [
      // Choosing a pair again does not undo its swap.
      comparison.isSwapped ? comparison : (comparisons.find(isSamePair) ?? comparison),
      ...comparisons.filter((other) => !isSamePair(other)),
    ],
  }))
}

/**
 * Decides which function is the bad one: by the user's choice, then by faults and findings, then by the order of the
 * inputs. Which of the two is being shown never matters.
 */
export function sidesOf(
  pair: [FunctionId, FunctionId],
  { faults, findings }: Report,
  comparisons: Comparison[],
): Sides {
  const swapped = comparisons.filter(({ isSwapped }) => isSwapped)
  const errors = findings.filter(({ severity }) => severity === 'error')
  const otherOf = (id: FunctionId): FunctionId => pair.find((each) => each !== id)!
  const signs: [reason: string, isBad: (id: FunctionId) => boolean][] = [
    ['as you chose', (id) => swapped.some((each) => each.functionId === id && each.goodFunctionId === otherOf(id))],
    [
      'as you chose',
      (id) =>
        swapped.some(
          (each) =>
            moduleOf(each.functionId) === moduleOf(id) && moduleOf(each.goodFunctionId) === moduleOf(otherOf(id)),
        ),
    ],
    ['it faulted', (id) => faults.some(({ functionId }) => functionId === id)],
    ['it has an error', (id) => errors.some(({ functionId }) => functionId === id)],
    ['its module has the fault', (id) => faults.some(({ functionId }) => moduleOf(functionId ?? '') === moduleOf(id))],
    ['its module has an error', (id) => errors.some(({ functionId }) => moduleOf(functionId) === moduleOf(id))],
    [
      'it has a warning',
      (id) => findings.some(({ functionId, severity }) => functionId === id && severity === 'warning'),
    ],
  ]
  for (const [reason, isBad] of signs) {
    const [bad, also] = pair.filter(isBad)
    if (bad && !also) return { good: otherOf(bad), bad, reason }
  }
  const [good, bad] = [...pair].sort((a, b) => a.localeCompare(b, 'en', { numeric: true })) as typeof pair
  return { good, bad, reason: 'only by the order of the inputs' }
}
