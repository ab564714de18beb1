import { dirname, resolve, sep } from 'node:path'
import type { TriageGroup, TriageMember } from '../../../analysis/model/triage'
import type { TriageFile, TriageOutcome } from '../../../analysis/tasks/triage/triage'
import { baseName } from '../../../analysis/model/format'
import { InputError } from '../../../parsers/errors'
import { identityOf } from '../../files/stamp'
import { expandFolders, isFolder } from '../../files/walk-folder'
import { type Command, UsageError } from '../command'
import { outputPath } from '../destination'
import { EnginePool, jobCount, JOBS_OPTION } from '../engine-pool'
import { EXPORT_OPTIONS, prepareOutput } from '../output'
import { NVDISASM_OPTION, openRequest, withEngines } from '../with-engine'

export const triageCommand: Command = {
  usage: 'PATH…',
  summary: 'Group many dumps, logs and JSON reports, and tell culprits from bystanders',
  options: {
    ...JOBS_OPTION,
    ...EXPORT_OPTIONS,
    format: { value: 'FORMAT', help: "text, json, markdown or html; by default text, or what -o's name ends in" },
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    if (invocation.operands.length === 0) throw new UsageError('no file or folder was given')
    const write = prepareOutput(invocation, ['text', 'json', 'markdown', 'html'])
    // Loaded only here, to keep every other command's start short.
    const { triage } = await import('../../../analysis/tasks/triage/triage')
    const size = jobCount(invocation)
    const report = await withEngines(invocation, async (engines) => {
      const pool = new EnginePool(engines, size)
      const examine = (file: TriageFile, withInstruction: boolean): Promise<TriageOutcome> =>
        pool
          .run<TriageOutcome>((engine) => engine.triageFile(file, withInstruction))
          .catch((error: Error & { code?: unknown }) => {
            // If a worker dies, for example by running out of memory, it is replaced and only this file is lost.
            if (error.name !== 'EngineStopped' || error.code === 'cancelled') throw error
            return { reason: `${file.name ?? file.path}: ${error.message}`, isUnrelated: false }
          })
      const { files } = await openRequest(invocation, engines.scratchFolder)
      // An earlier result in the same folder would count every crash twice.
      const output = outputPath(invocation)
      const identity = output === '-' ? null : identityOf(output)
      const found = expandFolders(files)
      const earlier = found.find(({ path }) => identity !== null && identityOf(path) === identity)
      const made = await triage(
        found.filter((file) => file !== earlier),
        { size, examine },
        engines.progress,
      )
      const outcome = earlier && (await examine(earlier, false))
      if (outcome && 'groups' in outcome && !isCovered(outcome.groups, made.groups, invocation.operands))
        throw new InputError(
          'mismatch',
          `${output}: it is an input, the triage of crashes that are not among these; give -o another name`,
        )
      return made
    })
    await write(report)
    return 0
  },
}

/**
 * Whether a triage in the folder is this command's own earlier result, and not one that was put there to be merged. It
 * is if each of its crashes is in the new result too, or was in a file that has since gone.
 */
function isCovered(earlier: readonly TriageGroup[], groups: readonly TriageGroup[], paths: readonly string[]): boolean {
  const wasHere = ({ input }: TriageMember): boolean =>
    isFolder(dirname(input)) && paths.some((path) => resolve(input).startsWith(resolve(path) + sep))
  // A redacted result has no folders, and may have other words in place of a host's name.
  const isSame = (old: TriageMember, { input, time }: TriageMember): boolean =>
    old.time === time && (old.input === input || old.input === baseName(old.input))
  return earlier.every(({ signature, members }) => {
    const now = groups.find((group) => group.signature === signature)?.members ?? []
    return members.every((old) => wasHere(old) || now.some((member) => isSame(old, member)))
  })
}
