import { type Command, UsageError } from '../command'
import { EXPORT_OPTIONS, prepareOutput } from '../output'
import { SELECTION_OPTIONS, selectionOf } from '../selection-options'
import { NVDISASM_OPTION, withInputs } from '../with-engine'

export const diffCommand: Command = {
  usage: 'GOOD BAD',
  summary: 'Compare two builds, or two functions of one file',
  options: {
    ...SELECTION_OPTIONS,
    good: { value: 'TEXT', help: 'The good function, by a part of its name' },
    bad: { value: 'TEXT', help: 'The bad function, likewise' },
    ...EXPORT_OPTIONS,
    format: { value: 'FORMAT', help: "text, json, markdown or html; by default text, or what -o's name ends in" },
    include: { value: 'WHAT', multiple: true, help: '"names" keeps folders and host names' },
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const [good, bad] = [invocation.text('good'), invocation.text('bad')]
    const files = new Set(invocation.operands).size
    if (files > 2 || (files < 2 && (good === undefined || bad === undefined)))
      throw new UsageError('diff takes two different files, or one with --good and --bad')
    const write = prepareOutput(invocation, ['text', 'json', 'markdown', 'html'])
    const request = { ...selectionOf(invocation), good, bad }
    await write(await withInputs(invocation, (engine) => engine.diffInputs(request)))
    return 0
  },
}
