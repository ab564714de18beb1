import type { Report } from '../../analysis/model/report'
import { listed } from '../../analysis/model/format'
import type { Workspace } from '../../analysis/workspace/workspace'
import type { Inclusions } from '../../reports/redaction'

/**
 * Lists, as sentences, the local source files and binaries that a report quotes because an input refers to them,
 * although the user did not open them.
 */
export function localReads(
  { inputs, services }: Workspace,
  report: Report,
  include: Pick<Inclusions, 'source'>,
): string[] {
  // A case carries its own source lines, and reads no local file.
  if (inputs.some(({ savedCase }) => savedCase)) return []
  const { faults, waits, hostCrashes = [] } = report
  const frames = [...faults, ...waits].flatMap((each) => each.frames).filter(({ text }) => text !== null)
  const sources = include.source ? frames.flatMap(({ file }) => (file && services.findSource(file)?.path) || []) : []
  const binaries = hostCrashes
    .flatMap(({ binary }) => binary ?? [])
    .filter((path) => !inputs.some(({ name }) => name === path))
  const sentence = (what: string, paths: string[]): string[] =>
    paths.length > 0 ? [`${what} of ${listed([...new Set(paths)])}, read from this machine.`] : []
  return [...sentence('Lines', sources), ...sentence('Instructions and symbols', binaries)]
}
