import { type Command, UsageError } from '../command'
import { OUTPUT_OPTIONS, prepareOutput } from '../output'
import { SOURCE_ROOT_OPTION, withInputs } from '../with-engine'

export const sizeCommand: Command = {
  usage: 'FILE…',
  summary: "Show which source lines and inlined functions a function's size comes from",
  options: {
    kernel: { value: 'TEXT', help: 'Only functions whose name contains it' },
    top: { value: 'N', help: 'How many of the largest functions to show; 1 by default' },
    ...OUTPUT_OPTIONS,
    ...SOURCE_ROOT_OPTION,
  },
  async run(invocation) {
    const top = invocation.text('top') ?? '1'
    if (!/^[1-9]\d*$/.test(top)) throw new UsageError(`--top takes a number from 1 up, not "${top}"`)
    const write = prepareOutput(invocation, ['text', 'json'])
    await write(
      await withInputs(invocation, (engine) => engine.sizeReport(invocation.text('kernel') ?? '', Number(top))),
    )
    return 0
  },
}
