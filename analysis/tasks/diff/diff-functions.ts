import { InputError } from '../../../parsers/errors'
import type { SassFunction } from '../../../parsers/sass/model'
import { checkFunction } from '../../checks/run-checks'
import type { DiffRow, DiffSide, FunctionDiff } from '../../model/diff'
import type { Finding } from '../../model/findings'
import { counted, listed } from '../../model/format'
import type { CodeFunction } from '../../workspace/code/catalog'
import { codeHash, type Sha256 } from '../../workspace/code/code-hash'
import { ptxFor } from '../../workspace/code/ptx-sources'
import type { Workspace } from '../../workspace/workspace'
import { diffRows } from './diff-rows'

function headlineOf(rows: readonly DiffRow[], isIdentical: boolean): string {
  const tally = (['changed', 'added', 'removed', 'moved'] as const)
    .map((status) => ({
      status,
      count: rows.filter((row) => row.status === status && (status !== 'moved' || row.bad)).length,
    }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }, nth) =>
      nth === 0 ? `${counted(count, 'instruction')} ${status}` : counted(count, status, status),
    )
  if (tally.length > 0) return listed(tally)
  return isIdentical
    ? 'The machine code is the same'
    : 'The same instructions; only register names, scheduling or bits that the text does not show differ'
}

/** Those with no finding of the same rule on a corresponding instruction. */
function ownFindings(findings: Finding[], others: Finding[], counterparts: ReadonlyMap<string, string>): Finding[] {
  return findings.filter(
    ({ rule, offsets }) =>
      !others.some(
        (other) =>
          other.rule === rule && offsets.some((offset) => other.offsets.includes(counterparts.get(offset) ?? '')),
      ),
  )
}

export async function diffFunctions(
  workspace: Workspace,
  good: CodeFunction,
  bad: CodeFunction,
  sha256: Sha256,
): Promise<FunctionDiff> {
  const loaded = await workspace.loader.loadAndKeep([good, bad])
  const missing = loaded.find(({ textFrom }) => textFrom === null)?.missing
  if (missing) throw new InputError('unsupported', `there is no instruction text to compare: ${missing.message}`)
  const [goodCode, badCode] = [loaded[0]!.sass, loaded[1]!.sass]
  const rows = diffRows(goodCode, badCode)

  const findingsOf = (fn: CodeFunction, sass: SassFunction): Finding[] =>
    checkFunction(sass, { place: workspace.placeOf(fn), ptx: ptxFor(workspace, fn) }).findings
  const findings = { good: findingsOf(good, goodCode), bad: findingsOf(bad, badCode) }
  function side(own: 'good' | 'bad', other: 'good' | 'bad', fn: CodeFunction, sass: SassFunction): DiffSide {
    const counterparts = new Map(
      rows.flatMap((row) => (row.good && row.bad ? [[row[own]!.offset, row[other]!.offset]] : [])),
    )
    return {
      ...workspace.placeOf(fn),
      ptxas: sass.ptxas,
      codeHash: codeHash(fn, sha256),
      instructions: rows.filter((row) => row[own]).length,
      ownFindings: ownFindings(findings[own], findings[other], counterparts),
    }
  }
  const sides = { good: side('good', 'bad', good, goodCode), bad: side('bad', 'good', bad, badCode) }
  return { ...sides, headline: headlineOf(rows, sides.good.codeHash === sides.bad.codeHash), rows }
}
