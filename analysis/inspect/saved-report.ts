import { isDump } from '../inputs/input'
import { renumber, withFirstNumber } from '../report/ids'
import type { Report } from '../report/report'
import type { Workspace } from '../workspace'
import type { InspectOptions } from './explanation'

/** The report of the first case among the inputs. It is not worked out again, since a case keeps only part of a dump. */
export function savedReport({ inputs, catalog }: Workspace, { pc }: InspectOptions): Report | null {
  const input = inputs.find(({ savedCase }) => savedCase)
  if (!input?.savedCase) return null
  const firstModule = catalog.modules.findIndex((module) => module.input === input)
  const report = renumber(input.savedCase.report, {
    function: (id) => withFirstNumber(id, (module) => module + firstModule),
    warp: (id) => withFirstNumber(id, (nth) => nth + inputs.indexOf(input)),
  })
  const passedOver = inputs
    .filter(
      (other) => other !== input && (isDump(other) || (other.savedCase ?? other.log ?? other.mudmp ?? other.hostCore)),
    )
    .map(({ name }) => name)
  const warnings = [...passedOver, ...(pc === undefined ? [] : [pc])].map(
    (what) => `${what} is not explained, since ${input.name} is a case and shows the report that it was saved with`,
  )
  return { ...report, warnings: [...report.warnings, ...warnings] }
}
