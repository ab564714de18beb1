import { addSiblings, familyOf, wantsSibling } from '../../checks/cache-policy/findings'
import { checkFunction, combineAudits } from '../../checks/run-checks'
import type { ExplainedFault } from '../../model/facts'
import type { Audit } from '../../model/findings'
import type { CodeFunction } from '../../workspace/code/catalog'
import { ptxFor } from '../../workspace/code/ptx-sources'
import { isDump } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'

/** With no crash to point at a function, `inspect` checks all the code if there are no more bytes of it than this. */
const MOST_BYTES_UNPROMPTED = 1 << 20
const MOST_MODULES_UNPROMPTED = 16

export interface CheckedCode {
  audit: Audit
  /** The version of ptxas that built the first function. */
  ptxas: string | null
  warnings: string[]
}

/** Runs the checks on the functions that a crash involves. */
export async function checkFunctions(
  workspace: Workspace,
  involved: CodeFunction[],
  faults: readonly ExplainedFault[] = [],
): Promise<CheckedCode> {
  const functions = involved.length > 0 ? involved : codeOutsideDumps(workspace)
  const loaded = await workspace.loader.loadAndKeep(functions)
  const audits = functions.map((fn, index) =>
    checkFunction(loaded[index]!.sass, { place: () => workspace.placeOf(fn), ptx: ptxFor(workspace, fn) }),
  )
  return {
    audit: await withWrongValues(workspace, await withSiblings(workspace, combineAudits(audits)), faults),
    ptxas: loaded[0]?.sass.ptxas ?? null,
    warnings: loaded.flatMap(({ warnings, missing }) =>
      missing && involved.length === 0 ? [missing.message] : warnings,
    ),
  }
}

/**
 * Checks whether the kernel's PTX would have faulted too, and adds a finding if not. Faults of one kernel tend to have
 * one cause, so only the first fault whose function has PTX is tried.
 */
async function withWrongValues(workspace: Workspace, audit: Audit, faults: readonly ExplainedFault[]): Promise<Audit> {
  const fault = faults.find(
    ({ warpId, functionId }) =>
      warpId && functionId && ptxFor(workspace, workspace.catalog.function(functionId)).length > 0,
  )
  const finding = fault && (await (await import('./blame-compiler')).blameCompiler(workspace, fault))
  return finding ? { ...audit, findings: [...audit.findings, finding] } : audit
}

export function codeOutsideDumps({ catalog }: Workspace): CodeFunction[] {
  const modules = catalog.modules.filter(({ input }) => !isDump(input))
  if (modules.length > MOST_MODULES_UNPROMPTED) return []
  const functions = modules.flatMap((module) => module.functions())
  return functions.reduce((sum, { size }) => sum + size, 0) <= MOST_BYTES_UNPROMPTED ? functions : []
}

const MOST_SIBLINGS = 8

/**
 * For each function with a cache-policy finding, looks in its module for a sibling without the defect to compare with.
 * A sibling is another specialisation of the same template or kernel.
 */
async function withSiblings(workspace: Workspace, audit: Audit): Promise<Audit> {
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
    (fn, index) => checkFunction(loaded[index]!.sass, { place: () => workspace.placeOf(fn), ptx: [] }).policies,
  )
  return { ...addSiblings({ ...audit, policies: [...audit.policies, ...theirs] }), policies: audit.policies }
}
