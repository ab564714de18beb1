import type { Severity } from '../../../analysis/model/findings'
import { LISTING_FORMAT } from '../../../analysis/model/report'
import { InputError } from '../../../parsers/errors'
import { type Command, oneOf, UsageError } from '../command'
import { JOBS_OPTION } from '../engine-pool'
import { EXPORT_OPTIONS, FORMATS, prepareOutput } from '../output'
import { SELECTION_OPTIONS } from '../selection-options'
import { NVDISASM_OPTION } from '../with-engine'
import { withPool } from '../with-pool'

const FAILING: Record<Severity | 'never', Severity[]> = {
  error: ['error'],
  warning: ['error', 'warning'],
  note: ['error', 'warning', 'note'],
  never: [],
}

export const auditCommand: Command = {
  usage: 'PATH…',
  summary: 'Run the checks on every function in files and folders',
  options: {
    ...SELECTION_OPTIONS,
    'fail-on': {
      value: 'LEVEL',
      help: 'The least finding that exits with 1: error (the default), warning, note or never',
    },
    ...JOBS_OPTION,
    ...EXPORT_OPTIONS,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    if (invocation.operands.length === 0) throw new UsageError('no file or folder was given')
    const write = prepareOutput(invocation, FORMATS)
    // Loaded only here, to keep every other command's start short.
    const { runAudit } = await import('../../../analysis/tasks/audit/audit-report')
    const failing = FAILING[oneOf(invocation, 'fail-on', ['error', 'warning', 'note', 'never'], 'error')]
    const { report, unusable } = await withPool(invocation, runAudit)

    await write(report)
    if (report.findings.some(({ severity }) => failing.includes(severity))) return 1
    if (unusable) throw new InputError('unreadable', unusable.message)
    const { coverage, scope, verdict } = report
    // A listing can be a few pasted lines, which no check could cover. The headline says so, and the command does not
    // fail.
    const hasListing = report.inputs.some(({ formats }) => formats.includes(LISTING_FORMAT))
    if (coverage.unanalysedFunctions === coverage.functions && !(hasListing && coverage.functions > 0))
      throw new InputError(
        'unsupported',
        `${invocation.operands[0]}: none of its code could be analysed; the checks need whole functions, for sm_70 or later`,
      )
    // A fragment fails the audit only under a strict --fail-on. Code that could not even be decoded always does.
    const isPartial = scope.uncheckedFunctions > 0 || (failing.includes('warning') && coverage.unanalysedFunctions > 0)
    if (isPartial && failing.length > 0)
      throw new InputError(
        'unsupported',
        `${invocation.operands[0]}: not all of its code was checked (${verdict.headline}); choose the rest with --arch, or give --nvdisasm`,
      )
    return 0
  },
}
