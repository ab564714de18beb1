import { InputError } from '../../../parsers/errors'
import { VERIFYING_HEAP } from '../../engine/thread'
import { type Command, UsageError } from '../command'
import { JOBS_OPTION } from '../engine-pool'
import { EXPORT_OPTIONS, FORMATS, prepareOutput } from '../output'
import { SELECTION_OPTIONS } from '../selection-options'
import { NVDISASM_OPTION } from '../with-engine'
import { withPool } from '../with-pool'

export const verifyCommand: Command = {
  usage: 'PATH…',
  summary: "Run each kernel's PTX beside its SASS, and show where they part",
  options: { ...SELECTION_OPTIONS, ...JOBS_OPTION, ...EXPORT_OPTIONS, ...NVDISASM_OPTION },
  async run(invocation) {
    if (invocation.operands.length === 0) throw new UsageError('no file or folder was given')
    const write = prepareOutput(invocation, FORMATS)
    // Loaded only here, to keep every other command's start short.
    const { runVerify } = await import('../../../analysis/tasks/verify/verify')
    const { report, unusable } = await withPool(invocation, runVerify, VERIFYING_HEAP)
    await write(report)
    if (report.findings.length > 0) return 1
    if (unusable) throw new InputError('unreadable', unusable.message)
    if (report.verified.some(({ outcome }) => outcome === 'same')) return 0
    throw new InputError(
      'unsupported',
      `${invocation.operands[0]}: no kernel could be compared with its PTX; the first is unchecked, as ${report.verified[0]!.reason}`,
    )
  },
}
