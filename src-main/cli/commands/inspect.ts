import { renderInspection } from '../../../reports/text/inspection'
import type { Command } from '../command'
import { OUTPUT_OPTIONS, prepareOutput } from '../output'
import { NVDISASM_OPTION, SOURCE_ROOT_OPTION, withInputs } from '../with-engine'

export const inspectCommand: Command = {
  usage: 'FILE…',
  summary: 'Explain a crash, and check the code involved',
  options: { ...OUTPUT_OPTIONS, ...SOURCE_ROOT_OPTION, ...NVDISASM_OPTION },
  async run(invocation) {
    const write = prepareOutput(invocation, renderInspection)
    write(await withInputs(invocation, (engine) => engine.inspect()))
    return 0
  },
}
