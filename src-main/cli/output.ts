import { version } from '../../package.json'
import type { Format, Result } from '../../reports/render'
import { plainText } from '../../reports/formats/plain-text'
import type { Inclusions } from '../../reports/redaction'
import { identity } from '../cases/machine'
import type { EngineApi } from '../engine/api'
import type { ReportRequest } from '../engine/report-api'
import { type Invocation, oneOf, type OptionSpec, UsageError } from './command'
import { outputPath, prepareCaseDestination, prepareDestination } from './destination'

export const OUTPUT_OPTIONS: Record<string, OptionSpec> = {
  format: { value: 'FORMAT', help: 'text (the default) or json' },
  output: { value: 'FILE', short: 'o', help: 'Write the result there' },
}

export type FormatName = Extract<Format, string>

export const FORMATS: FormatName[] = ['text', 'json', 'markdown', 'html', 'sarif']
const BY_EXTENSION: Record<string, FormatName> = { json: 'json', md: 'markdown', html: 'html', sarif: 'sarif' }
const INCLUSIONS = ['names', 'memory', 'source'] as const
const CASE_EXTENSION = '.faultline'

export const REDACTION_OPTIONS: Record<string, OptionSpec> = {
  include: { value: 'WHAT', multiple: true, help: 'What not to redact: names, memory, source' },
  hide: { value: 'WORD', multiple: true, help: 'A word to leave out wherever it occurs' },
  'hide-kernels': { help: 'Leave out the names of kernels and functions' },
}

export const EXPORT_OPTIONS: Record<string, OptionSpec> = {
  ...OUTPUT_OPTIONS,
  format: { value: 'FORMAT', help: "text, json, markdown, html or sarif; by default text, or what -o's name ends in" },
  ...REDACTION_OPTIONS,
  redact: { help: 'Redact text and json too; the other formats are redacted anyway' },
}

export const CASE_OPTIONS: Record<string, OptionSpec> = {
  ...EXPORT_OPTIONS,
  output: { value: 'FILE', short: 'o', help: `Write the result there; NAME${CASE_EXTENSION} saves a case` },
  verbose: { help: 'Print the evidence too: registers, arguments, and how the address was built' },
}

interface Plan {
  format: FormatName
  include: Inclusions
  /**
   * True if the output must go through the exporter, which redacts and formats reports. Plain text and JSON with
   * nothing to hide are printed directly.
   */
  isExport: boolean
  casePath: string | null
}

export function inclusionsOf(invocation: Invocation): Inclusions {
  const asked = invocation.list('include').flatMap((list) => list.split(','))
  const unknown = asked.find((what) => !INCLUSIONS.some((each) => each === what))
  if (unknown !== undefined) throw new UsageError(`--include takes ${INCLUSIONS.join(', ')}, not "${unknown}"`)
  const [names, memory, source] = INCLUSIONS.map((what) => asked.includes(what)) as [boolean, boolean, boolean]
  return { names, memory, source, hidesKernels: invocation.flag('hide-kernels'), hiddenWords: invocation.list('hide') }
}

function planOutput(invocation: Invocation, formats: FormatName[], makesCases: boolean): Plan {
  const path = outputPath(invocation)
  const casePath = path.toLowerCase().endsWith(CASE_EXTENSION) ? path : null
  if (casePath && !makesCases) throw new UsageError('only inspect and capture save a case')
  if (casePath && invocation.text('format')) throw new UsageError(`a case has its own format, so leave out --format`)
  const implied = formats.includes('html') ? BY_EXTENSION[/\.(json|md|html|sarif)$/.exec(path)?.[1] ?? ''] : undefined
  const format = oneOf(invocation, 'format', formats, implied ?? 'text')
  const include = inclusionsOf(invocation)
  return {
    format,
    include,
    isExport:
      invocation.flag('redact') ||
      include.hidesKernels ||
      include.hiddenWords!.length > 0 ||
      (format !== 'text' && format !== 'json'),
    casePath,
  }
}

const styled = (format: FormatName, isColoured: boolean, isBrief: boolean): Format =>
  format === 'text' ? { isColoured, isBrief } : format

export function tellContents(title: string, contents: string[]): void {
  process.stderr.write([title, ...contents.map((line) => `  ${line}`)].map((line) => `${plainText(line)}\n`).join(''))
}

/**
 * Checks the output options before the work starts. It returns a function that renders the report with the engine. That
 * in turn returns a function that writes the result, to be called once the progress line is gone. `isNewCrash` is for a
 * command whose crash is yet to happen, so that no existing case can be of the same crash.
 */
export function prepareReportOutput(
  invocation: Invocation,
  { isNewCrash = false } = {},
): (engine: EngineApi, request: ReportRequest) => Promise<() => void> {
  const { format: name, isExport, casePath, include } = planOutput(invocation, FORMATS, true)
  if (casePath) {
    const saveWith = prepareCaseDestination(invocation, isNewCrash)
    return async (engine, request) => {
      const { size, contents } = await saveWith((path) => engine.saveCase(request, include, path))
      return () => tellContents(`Saved ${casePath}, ${Math.ceil(size / 1024)} KiB. It holds:`, contents)
    }
  }
  const destination = prepareDestination(invocation, false)
  const format = styled(name, destination.isColoured, !invocation.flag('verbose'))
  return async (engine, request) => {
    const made = await (isExport || format === 'sarif'
      ? engine.exportReport(request, format, include)
      : engine.renderReport(request, format))
    // The user is told what the report holds, because an export or a file may be shared unread, and paths in the input
    // decided which local files went into it.
    const isFile = Boolean(invocation.text('output'))
    const isDocument = format === 'markdown' || format === 'html'
    const told = isDocument && (isFile || include.source) ? made.contents : isExport || isFile ? made.localReads : []
    return () => {
      destination.write(made.text)
      if (told.length > 0) tellContents('The report holds:', told)
    }
  }
}

/**
 * Checks the output options for a result that is put together outside any one engine, and returns the function that
 * writes it.
 */
export function prepareOutput(invocation: Invocation, formats: FormatName[]): (result: Result) => Promise<void> {
  const { format: name, isExport, include } = planOutput(invocation, formats, false)
  const destination = prepareDestination(invocation, true)
  const format = styled(name, destination.isColoured, false)
  return async (result) => {
    const { render } = await import('../../reports/render')
    const { renderOtherExport, renderExport } = await import('../../reports/export')
    if (isExport && 'findings' in result) {
      const { placedInCheckout } = await import('../files/checkout')
      const { report, root } =
        format === 'sarif' ? placedInCheckout(result, process.cwd()) : { report: result, root: process.cwd() }
      destination.write(renderExport({ report, exhibits: [], version, include }, format, identity(), root))
    } else if (format !== 'sarif')
      destination.write(isExport ? renderOtherExport(result, format, include, identity()) : render(result, format))
  }
}
