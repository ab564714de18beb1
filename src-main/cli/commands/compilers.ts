import { outcomeOf } from '../../../analysis/model/builds'
import { InputError } from '../../../parsers/errors'
import { buildWithCompilers, PTXAS_OPTION } from '../build-with-compilers'
import { type Command, UsageError } from '../command'
import { EXPORT_OPTIONS, prepareOutput } from '../output'
import { archNumber } from '../selection-options'
import { NVDISASM_OPTION, openRequest, withEngines } from '../with-engine'

export const compilersCommand: Command = {
  usage: 'FILE [--ptxas PATH…]',
  summary: 'Build PTX with several compilers at each level, and table which builds have a finding',
  options: {
    ...PTXAS_OPTION,
    arch: { value: 'ARCH', help: 'Which code to take and build for, where the file has several: sm_90' },
    ...EXPORT_OPTIONS,
    format: { value: 'FORMAT', help: 'text, json, markdown or html' },
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const [file, ...more] = invocation.operands
    const named = invocation.list('ptxas')
    if (!file || (more.length > 0 && named.length === 0)) throw new UsageError('compilers takes one FILE')
    const write = prepareOutput(invocation, ['text', 'json', 'markdown', 'html'])
    const arch = invocation.text('arch')
    const report = await withEngines(invocation, async (engines) => {
      await engines.first.open(await openRequest(invocation, engines.scratchFolder, [file]))
      const ptx = await engines.first.ptxToBuild(arch === undefined ? null : archNumber(arch))
      // `--arch` selects code by number alone, so sm_90 and sm_90a match the same PTX. Either PTX can be built for
      // sm_90a, so a suffix that the user gave is put on the target.
      const suffix = /[af]$/.exec(arch?.trim().toLowerCase() ?? '')?.[0]
      const target = suffix ? ptx.target.replace(/[af]?$/, suffix) : ptx.target
      // Extra operands are more compilers, since a shell glob after one --ptxas expands to several paths.
      return buildWithCompilers({ ...ptx, target }, named.length > 0 ? [...named, ...more] : ['all'], engines)
    })
    await write(report)
    // If no build has a finding, the bug may be in just those builds that were not checked.
    const outcomes = report.builds.map(outcomeOf)
    const unchecked = outcomes.filter((outcome) => outcome !== 'no finding').length
    if (unchecked === 0 || outcomes.includes('finding')) return 0
    throw new InputError(
      'unsupported',
      `${file}: ${unchecked} of its ${outcomes.length} builds could not be checked; the result says why`,
    )
  },
}
