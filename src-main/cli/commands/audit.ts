import { renderInspection } from '../../../reports/text/inspection'
import type { Command } from '../command'
import { OUTPUT_OPTIONS, prepareOutput } from '../output'
import { NVDISASM_OPTION, withInputs } from '../with-engine'

export const auditCommand: Command = {
  usage: 'FILE…',
  summary: 'Run the checks on every function',
  options: { ...OUTPUT_OPTIONS, ...NVDISASM_OPTION },
  async run(invocation) {
    const write = prepareOutput(invocation, renderInspection)
    const report = await withInputs(invocation, (engine) => engine.audit())
    write(report)
    return report.findings.some(({ severity }) => severity === 'error') ? 1 : 0
  },
}
