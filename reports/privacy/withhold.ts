import type { Argument } from '../../analysis/model/arguments'
import type { Report } from '../../analysis/model/report'
import { SOURCE_HAS_CHANGED } from '../../analysis/workspace/code/frames'
import type { Inclusions } from '../redaction'

/** An argument of more bytes than this is a struct, which may hold anything. */
export const WIDEST_SCALAR = 8

function withoutStructs<T extends { arguments: Argument[] }>(holder: T): T {
  const isStruct = ({ size, value }: Argument): boolean => (size ?? ((value?.length ?? 0) - 2) / 2) > WIDEST_SCALAR
  return {
    ...holder,
    arguments: holder.arguments.map((each) =>
      isStruct(each) ? { ...each, value: null, text: 'left out', fields: [] } : each,
    ),
  }
}

/**
 * Removes the parts of a report that are left out whole: memory, and the warnings about source files that were read.
 */
export function withhold<T extends Report>(report: T, include: Inclusions): T {
  const kept = { ...report }
  if (!include.memory) {
    kept.faults = kept.faults.map(withoutStructs)
    // Lines that were not understood may be a dump of memory.
    if (kept.mudmp)
      kept.mudmp = kept.mudmp.map((record) => ({
        ...withoutStructs(record),
        otherLines: [],
        omittedLines: record.omittedLines + record.otherLines.length,
      }))
  }
  if (!include.source) kept.warnings = kept.warnings.filter((warning) => !warning.endsWith(SOURCE_HAS_CHANGED))
  return kept
}
