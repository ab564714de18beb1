import { addSiblings, familyOf, wantsSibling } from '../checks/cache-policy/siblings'
import { checkFunction } from '../checks/run-checks'
import type { Audit } from '../report/findings'
import type { Workspace } from '../workspace'

const MOST_SIBLINGS = 8

/** For an audit of a few functions: looks through the rest of their modules for a healthy sibling of a broken one. */
export async function withSiblings(workspace: Workspace, audit: Audit): Promise<Audit> {
  const candidates = audit.findings.filter(wantsSibling).flatMap((finding) => {
    const broken = workspace.catalog.function(finding.functionId)
    return broken.module
      .functions()
      .filter((fn) => fn !== broken && familyOf(workspace.placeOf(fn)) === familyOf(finding))
      .slice(0, MOST_SIBLINGS)
  })
  if (candidates.length === 0) return audit
  const loaded = await workspace.loader.loadMany(candidates)
  const theirs = candidates.flatMap(
    (fn, index) => checkFunction(loaded[index]!.sass, { place: workspace.placeOf(fn), ptx: [] }).policies,
  )
  return { ...addSiblings({ ...audit, policies: [...audit.policies, ...theirs] }), policies: audit.policies }
}
