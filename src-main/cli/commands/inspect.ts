import { archName } from '../../../analysis/code/catalog'
import { renderInspection } from '../../../reports/text/inspection'
import type { Command } from '../command'
import { OUTPUT_OPTIONS, prepareOutput } from '../output'
import { archNumber } from '../selection-options'
import { NVDISASM_OPTION, SOURCE_ROOT_OPTION, withInputs } from '../with-engine'

export const inspectCommand: Command = {
  usage: 'FILE…',
  summary: 'Explain a crash, and check the code involved',
  options: {
    pc: { value: 'KERNEL+OFFSET', help: 'The place to explain, such as scale+0x1a0' },
    arch: { value: 'ARCH', help: 'The architecture that ran, such as sm_90, where a log fits several' },
    choose: { value: 'ID', multiple: true, help: 'The function to take, from those listed as fitting a log' },
    ...OUTPUT_OPTIONS,
    ...SOURCE_ROOT_OPTION,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const write = prepareOutput(invocation, renderInspection)
    const arch = invocation.text('arch')
    const options = {
      pc: invocation.text('pc'),
      arch: arch === undefined ? undefined : archName(archNumber(arch))!,
      choose: invocation.list('choose'),
    }
    write(await withInputs(invocation, (engine) => engine.inspect(options)))
    return 0
  },
}
