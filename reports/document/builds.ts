import { type Build, type BuildReport, outcomeOf, seriousFindings } from '../../analysis/model/builds'
import { counted } from '../../analysis/model/format'
import { groupBy, present } from '../../parsers/lazy'
import { code, dim, list, paragraph, type Passage, type Span, strong, table } from './passages'

function cellOf(build: Build): Span {
  const outcome = outcomeOf(build)
  if (outcome === 'finding') return strong([...new Set(seriousFindings(build).map(({ rule }) => rule))].join(', '))
  return outcome === 'crashed' ? strong('ptxas crashed') : outcome
}

/** Makes a table with a row for each version of ptxas, and a column for each optimisation level. */
export function buildTable({ builds, target }: BuildReport): Passage[] {
  const rows = groupBy(builds, ({ ptxas }) => ptxas)
  const head = ['ptxas', ...rows[0]!.map(({ level }) => `-O${level}`)]
  const errors = groupBy(
    builds.filter(({ error }) => error !== null),
    ({ ptxas, error }) => `${ptxas} ${error}`,
  ).map((same) => `ptxas ${same[0]!.ptxas} ${same.map(({ level }) => `-O${level}`).join(', ')}: ${same[0]!.error}`)
  return [
    ...table(
      head,
      rows.map((row) => [row[0]!.ptxas, ...row.map(cellOf)]),
      { showsHead: true },
    ),
    ...list(errors.map((error) => [error])),
    paragraph(dim(`The target is ${target}. A build with no finding can still be wrong in a way that no check sees.`)),
  ]
}

/** The headline counts only the builds that were checked, and then says what became of the others. */
function headlineOf({ builds, input }: BuildReport): Span[] {
  const count = (outcome: ReturnType<typeof outcomeOf>): number =>
    builds.filter((build) => outcomeOf(build) === outcome).length
  const bad = count('finding')
  const checked = bad + count('no finding')
  const others = present([
    count('crashed') > 0 && `; ptxas crashed on ${count('crashed')}`,
    count('timed out') > 0 && `; ${count('timed out')} timed out`,
    count('did not build') > 0 && `; ${count('did not build')} did not build`,
    count('not checked') > 0 && `; ${count('not checked')} could not be checked`,
  ]).join('')
  if (checked === 0) return ['No build of ', code(input), ` was checked${others}`]
  const amount = counted(checked, checked < builds.length ? 'checked build' : 'build')
  return [`${bad} of ${amount} of `, code(input), ` ${bad === 1 ? 'has' : 'have'} a finding${others}`]
}

export function buildSummary(report: BuildReport): Passage[] {
  const messages = new Map(
    report.builds
      .flatMap((build) => seriousFindings(build).slice(0, 4))
      .reverse()
      .map((each) => [each.rule, each]),
  )
  return [
    { kind: 'heading', level: 1, line: headlineOf(report) },
    ...buildTable(report),
    ...list([...messages.values()].map(({ rule, module, message }) => [strong(rule), ` in ${module}: ${message}`])),
  ]
}
