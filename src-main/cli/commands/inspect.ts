import { archName } from '../../../analysis/code/catalog'
import { renderInspection } from '../../../reports/text/inspection'
import type { Command } from '../command'
import { CASE_OPTIONS, prepareReportOutput } from '../report-output'
import { archNumber } from '../selection-options'
import { NVDISASM_OPTION, SOURCE_ROOT_OPTION, withInputs } from '../with-engine'

export const inspectCommand: Command = {
  usage: 'FILE…',
  summary: 'Explain a crash, and check the code involved',
  options: {
    pc: { value: 'KERNEL+OFFSET', help: 'The place to explain, such as scale+0x1a0' },
    arch: { value: 'ARCH', help: 'The architecture that ran, such as sm_90, where a log fits several' },
    choose: { value: 'ID', multiple: true, help: 'The function to take, from those listed as fitting a log' },
    diff: { value: 'TEXT', help: "Add a diff with the good function that has this in its name or its file's" },
    ...CASE_OPTIONS,
    ...SOURCE_ROOT_OPTION,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const finish = prepareReportOutput(invocation, renderInspection)
    const arch = invocation.text('arch')
    const options = {
      pc: invocation.text('pc'),
      arch: arch === undefined ? undefined : archName(archNumber(arch))!,
      choose: invocation.list('choose'),
    }
    const write = await withInputs(invocation, async (engine) =>
      finish(engine, await engine.inspect(options), invocation.text('diff')),
    )
    write()
    return 0
  },
}
