import type { Remote } from 'comlink'
import type { DiffReport } from '../../analysis/model/diff'
import type { Report } from '../../analysis/model/report'
import { version } from '../../package.json'
import type { ExportFormat } from '../../reports/export'
import { renderJson } from '../../reports/json'
import { plainText } from '../../reports/plain-text'
import type { Inclusions } from '../../reports/redaction'
import type { Palette } from '../../reports/text/palette'
import { identity } from '../cases/machine'
import type { EngineApi } from '../engine/api'
import { type Invocation, oneOf, type OptionSpec, UsageError } from './command'
import { type Destination, OUTPUT_OPTIONS, prepareDestination } from './output'

type Format = ExportFormat | 'text'
type RenderText<T> = (result: T, palette: Palette) => string

const FORMATS: Format[] = ['text', 'json', 'markdown', 'html', 'sarif']
const BY_EXTENSION: Record<string, Format> = { json: 'json', md: 'markdown', html: 'html', sarif: 'sarif' }
const INCLUSIONS = ['names', 'memory', 'source'] as const
const CASE_EXTENSION = '.faultline'

export const EXPORT_OPTIONS: Record<string, OptionSpec> = {
  ...OUTPUT_OPTIONS,
  format: { value: 'FORMAT', help: "text, json, markdown, html or sarif; by default text, or what -o's name ends in" },
  include: { value: 'WHAT', multiple: true, help: 'What not to redact: names, memory, source' },
  redact: { help: 'Redact text and json too; the other formats are redacted anyway' },
}

export const CASE_OPTIONS: Record<string, OptionSpec> = {
  ...EXPORT_OPTIONS,
  output: { value: 'FILE', short: 'o', help: `Write the result there; NAME${CASE_EXTENSION} saves a case` },
}

interface Plan {
  format: Format
  include: Inclusions
  /** False for text and JSON as they are, which need no exporter. */
  isExport: boolean
  destination: Destination
}

function planOutput(
  invocation: Invocation,
  formats: Format[],
  makesCases: boolean,
): Plan & { casePath: string | null } {
  const path = invocation.text('output') ?? ''
  const casePath = path.toLowerCase().endsWith(CASE_EXTENSION) ? path : null
  if (casePath && !makesCases) throw new UsageError('only inspect and capture save a case')
  if (casePath && invocation.text('format')) throw new UsageError(`a case has its own format, so leave out --format`)
  const format = oneOf(
    invocation,
    'format',
    formats,
    BY_EXTENSION[/\.(json|md|html|sarif)$/.exec(path)?.[1] ?? ''] ?? 'text',
  )
  const asked = invocation.list('include').flatMap((list) => list.split(','))
  const unknown = asked.find((what) => !INCLUSIONS.some((each) => each === what))
  if (unknown !== undefined) throw new UsageError(`--include takes ${INCLUSIONS.join(', ')}, not "${unknown}"`)
  return {
    format,
    include: { names: asked.includes('names'), memory: asked.includes('memory'), source: asked.includes('source') },
    isExport: invocation.flag('redact') || (format !== 'text' && format !== 'json'),
    destination: prepareDestination(invocation),
    casePath,
  }
}

/** `exported` makes a redacted result in any format but text, which is made from its JSON. */
async function render<T>(
  { format, isExport, destination: { palette } }: Plan,
  result: T,
  renderText: RenderText<T>,
  exported: (format: ExportFormat) => Promise<string>,
): Promise<string> {
  if (!isExport) return format === 'json' ? renderJson(result) : renderText(result, palette)
  return format === 'text' ? renderText(JSON.parse(await exported('json')) as T, palette) : exported(format)
}

function tellContents(title: string, contents: string[]): void {
  process.stderr.write([title, ...contents.map((line) => `  ${line}`)].map((line) => `${plainText(line)}\n`).join(''))
}

/**
 * Checks the output options before the work starts. The function that it returns needs the engine, and returns in
 * turn the one that writes, which is to be called once progress is no longer shown.
 */
export function prepareReportOutput(
  invocation: Invocation,
  renderText: RenderText<Report>,
): (engine: Remote<EngineApi>, report: Report, diff?: string) => Promise<() => void> {
  const plan = planOutput(invocation, FORMATS, true)
  const { casePath, include, destination } = plan
  return async (engine, bare, diff) => {
    const report = await engine.annotate(bare, { diff })
    if (casePath) {
      const { size, contents } = await engine.saveCase(report, include, casePath)
      return () => tellContents(`Saved ${casePath}, ${Math.ceil(size / 1024)} KiB. It holds:`, contents)
    }
    let contents: string[] = []
    const text = await render(plan, report, renderText, async (format) => {
      const exported = await engine.exportReport(report, format, include)
      contents = exported.contents
      return exported.text
    })
    // An export or a file may be passed on unread, and an input chose which local files went into it.
    const isFile = Boolean(invocation.text('output'))
    const kept = plan.isExport ? include : { ...include, source: true }
    const localReads = plan.isExport || isFile ? await engine.localReads(report, kept) : []
    const isDocument = plan.format === 'markdown' || plan.format === 'html'
    const told = isDocument && (isFile || include.source) ? contents : localReads
    return () => {
      destination.write(text)
      if (told.length > 0) tellContents('The report holds:', told)
    }
  }
}

export function prepareAuditOutput<T extends Report>(
  invocation: Invocation,
  renderText: RenderText<T>,
): (report: T) => Promise<void> {
  const plan = planOutput(invocation, FORMATS, false)
  return async (report) => {
    const text = await render(plan, report, renderText, async (format) => {
      const { renderExport } = await import('../../reports/export')
      const dossier = { report, exhibits: [], version, include: plan.include }
      return renderExport(dossier, format, { identity: identity(), folder: process.cwd() })
    })
    plan.destination.write(text)
  }
}

export function prepareDiffOutput(
  invocation: Invocation,
  renderText: RenderText<DiffReport>,
): (report: DiffReport) => Promise<void> {
  const plan = planOutput(
    invocation,
    FORMATS.filter((format) => format !== 'sarif'),
    false,
  )
  return async (report) => {
    const text = await render(plan, report, renderText, async (format) => {
      const { renderDiffExport } = await import('../../reports/export')
      return renderDiffExport(report, format, plan.include, identity())
    })
    plan.destination.write(text)
  }
}
