import type { InspectOptions } from '../../../analysis/explain/explanation'
import { archName } from '../../../analysis/model/format'
import { InputError } from '../../../parsers/errors'
import { withRecordsBeside } from '../../files/record-files'
import { buildWithCompilers, PTXAS_OPTION } from '../build-with-compilers'
import type { Command, Invocation } from '../command'
import { CASE_OPTIONS, prepareReportOutput } from '../output'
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
    ...PTXAS_OPTION,
    ...CASE_OPTIONS,
    ...SOURCE_ROOT_OPTION,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const finish = prepareReportOutput(invocation)
    const arch = invocation.text('arch')
    const options = {
      pc: invocation.text('pc'),
      arch: arch === undefined ? undefined : archName(archNumber(arch))!,
      choose: invocation.list('choose'),
    }
    return explainInputs({ ...invocation, operands: withRecordsBeside(invocation.operands) }, finish, options)
  },
}

/** An incomplete dump is still reported as far as possible, but the command then fails. */
async function explainInputs(
  invocation: Invocation,
  finish: ReturnType<typeof prepareReportOutput>,
  options: InspectOptions,
): Promise<number> {
  const named = invocation.list('ptxas')
  const { write, inputs } = await withInputs(invocation, async (engine, opened, engines) => {
    const compilers =
      named.length > 0 ? await buildWithCompilers(await engine.ptxToBuild(null), named, engines) : undefined
    return {
      inputs: opened,
      write: await finish(engine, { id: { task: 'inspect', options }, diff: invocation.text('diff'), compilers }),
    }
  })
  write()
  const { name, incomplete } = inputs.find((input) => input.incomplete) ?? {}
  if (incomplete) throw new InputError('cut-off', `${name}: ${incomplete}`)
  return 0
}
