import { remember } from '../../../parsers/lazy'
import type { Audit, Finding, FunctionPlace, PolicyUse } from '../../model/findings'
import { RULE } from './findings'

const ADVICE_START = 'Compare with its healthy sibling '

/** What the specialisations of a template, or the builds of a Triton kernel, have in common. */
export function familyOf({ functionName, arch }: FunctionPlace): string | null {
  const stem = functionName?.replace(/(?!\(anonymous namespace\))[<(].*/, '')
  return stem ? `${arch} ${stem}` : null
}

export function wantsSibling({ rule, severity }: Finding): boolean {
  return rule === RULE && severity !== 'note'
}

/** Points each broken function to another of its family in which every hinted LDGSTS is paired. */
export function addSiblings(audit: Audit): Audit {
  const unhealthy = new Set(
    audit.policies.filter(({ status }) => status !== 'paired').map(({ functionId }) => functionId),
  )
  const healthy = new Map<string | null, PolicyUse[]>()
  for (const use of audit.policies)
    if (use.instruction.includes('LDGSTS') && !unhealthy.has(use.functionId))
      remember(healthy, familyOf(use), () => []).push(use)
  healthy.delete(null)

  const findings = audit.findings.map((finding) => {
    const family = wantsSibling(finding) ? healthy.get(familyOf(finding)) : undefined
    const sibling = family?.find(({ module }) => module === finding.module) ?? family?.[0]
    if (!sibling) return finding
    const where = sibling.module === finding.module ? '' : ` in ${sibling.module}`
    const advice = `${ADVICE_START}${sibling.functionName}${where}, which has ${sibling.instruction} at ${sibling.offset}.`
    return { ...finding, advice: [...finding.advice.filter((each) => !each.startsWith(ADVICE_START)), advice] }
  })
  return { ...audit, findings }
}
