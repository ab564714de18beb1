import { LEFT_OUT } from '../../analysis/model/claims'
import type { FunctionPlace } from '../../analysis/model/findings'
import type { Report } from '../../analysis/model/report'
import { remember } from '../../parsers/lazy'

/**
 * Gives ids to functions whose code a case does not hold, one for each distinct key. They must differ, because findings
 * and verified kernels are counted, grouped and selected by their function's id.
 */
export function leftOutIds(): (key: string) => string {
  const ids = new Map<string, string>()
  return (key) => remember(ids, key, () => `${LEFT_OUT}.${ids.size}`)
}

/**
 * Older case files gave the same placeholder id to every function that they did not save. This gives each one a
 * distinct id, based on its module, architecture and name.
 */
export function withLeftOutApart(report: Report): Report {
  const idOf = leftOutIds()
  const apart = <T extends FunctionPlace>(row: T): T =>
    row.functionId === LEFT_OUT
      ? { ...row, functionId: idOf(JSON.stringify([row.module, row.arch, row.function])) }
      : row
  const { findings, policies, verified } = report
  return {
    ...report,
    findings: findings.map(apart),
    policies: policies.map(apart),
    ...(verified && { verified: verified.map(apart) }),
  }
}
