import { basename } from 'node:path'
import { planBatches } from '../../../analysis/tasks/audit/audit'
import { nothingSelected, type Selection, selectsArch } from '../../../analysis/workspace/code/selection'
import type { Extractable } from '../../../analysis/tasks/extract'
import { archName } from '../../../analysis/model/format'
import { InputError } from '../../../parsers/errors'
import { plainText } from '../../../reports/formats/plain-text'
import type { EngineApi } from '../../engine/api'
import { checkOutputFolder, type OutputFolder, writeFolder } from '../../files/output/output-folder'
import { type Command, UsageError } from '../command'
import { EnginePool, jobCount, JOBS_OPTION } from '../engine-pool'
import { SELECTION_OPTIONS, selectionOf } from '../selection-options'
import { NVDISASM_OPTION, openRequest, withEngines } from '../with-engine'

interface Job {
  folder: OutputFolder
  /** The name of the file that was given. */
  name: string
  selection: Selection
  wantsListings: boolean
}

interface Outcome {
  paths: string[]
  /** Parts of the input that are unusable. */
  damage: string[]
  warnings: string[]
}

export const extractCommand: Command = {
  usage: 'FILE -o DIR',
  summary: 'Write out the cubins, PTX and listings inside a file',
  options: {
    output: { value: 'DIR', short: 'o', help: 'The folder to write into; it is made if need be' },
    ...SELECTION_OPTIONS,
    'no-listings': { help: 'Write no listings, which take most of the time' },
    ...JOBS_OPTION,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    const output = invocation.text('output')
    if (invocation.operands.length !== 1 || !output || output === '-')
      throw new UsageError('extract takes one FILE, and -o DIR')
    const selection = selectionOf(invocation)
    const jobs = jobCount(invocation)
    checkOutputFolder(output)

    const outcomes = await withEngines(invocation, async (engines) => {
      const pool = new EnginePool(engines, jobs)
      const { files } = await openRequest(invocation, engines.scratchFolder)
      const { path, name = path } = files[0]!
      const damage = (await pool.open(files)).damage.map(({ message }) => message)
      const all = await pool.run((engine) => engine.extractables())
      if (all.length === 0)
        throw new InputError('mismatch', damage[0] ?? `${name}: it holds no cubin and no PTX; give a binary or a dump`)

      const chosen = all.filter(
        ({ kind, arch }) => selectsArch(selection, arch) && (kind === 'cubin' || selection.kernels.length === 0),
      )
      const wantsListings = !invocation.flag('no-listings')
      let done = 0
      const extracted = await writeFolder(output, (folder) =>
        Promise.all(
          chosen.map(async (part) => {
            const job = { folder, name, selection, wantsListings }
            const outcome = await pool.run((engine) => extractPart(engine, part, job))
            engines.progress({ task: `Extracting from ${name}`, done: ++done, total: chosen.length })
            return outcome
          }),
        ),
      )
      if (extracted.every((each) => each.paths.length + each.damage.length === 0))
        throw nothingSelected(
          selection,
          all.map(({ arch }) => arch),
        )
      return [{ paths: [], damage, warnings: [] }, ...extracted]
    })

    process.stdout.write(outcomes.flatMap(({ paths }) => paths.map((path) => `${plainText(path)}\n`)).join(''))
    for (const message of new Set(outcomes.flatMap(({ damage, warnings }) => [...damage, ...warnings])))
      process.stderr.write(`faultline: ${plainText(message)}\n`)
    return outcomes.some(({ damage }) => damage.length > 0) ? 2 : 0
  },
}

/**
 * Names a part like `FILE.3.member.o.sm_90a`, or `FILE.3.libfoo.so.sm_90a` for a file in an archive. The number makes
 * each name unique.
 */
function namePartsOf({ index, input, label, arch }: Extractable, given: string): string[] {
  const [, member, target] = /^(?:(.*), )?\w+ \d+(?: \((sm_\w+)\))?$/.exec(label ?? '') ?? [label, label]
  const inArchive = input === given ? null : basename(input)
  return [basename(given), `${index + 1}`, inArchive, member, target ?? archName(arch)].filter(
    (part) => typeof part === 'string',
  )
}

async function extractPart(engine: EngineApi, part: Extractable, job: Job): Promise<Outcome> {
  const outcome: Outcome = { paths: [], damage: [], warnings: [] }
  const named = (extension: string): string[] => [...namePartsOf(part, job.name), extension]
  const write = async (extension: string, pieces: (Uint8Array | string)[], outdates: string[] = []): Promise<void> =>
    void outcome.paths.push(await job.folder.write(named(extension), pieces, outdates.map(named)))
  /** An `InputError` from the engine skips only this part. A file that cannot be written ends the whole run. */
  const ask = <T>(answer: Promise<T>, onRefusal: (message: string) => void): Promise<T | null> =>
    answer.catch((error: Error) => {
      if (error.name !== 'InputError') throw error
      onRefusal(error.message)
      return null
    })
  const damaged = (message: string): void =>
    void outcome.damage.push(`${[part.input, part.label].filter(Boolean).join(', ')}: ${message}`)

  if (part.kind === 'ptx') {
    const text = await ask(engine.extractPtx(part.index), damaged)
    if (text !== null) await write('ptx', [text])
    return outcome
  }
  const needsFunctions = job.wantsListings || job.selection.kernels.length > 0
  const survey = needsFunctions
    ? await engine.surveyModules([`${part.index}`], job.selection)
    : { functions: [], damage: [] }
  if (job.selection.kernels.length > 0 && survey.functions.length + survey.damage.length === 0) return outcome
  const cubin = await ask(engine.extractCubin(part.index), damaged)
  if (!cubin) return outcome
  outcome.damage.push(...survey.damage.map(({ message }) => message))
  // The listing of an earlier build must not stay beside this one's cubin.
  await write('cubin', [cubin.bytes], ['embedded.ptx', 'sass'])
  if (cubin.ptx !== null) await write('embedded.ptx', [cubin.ptx])

  const listings: string[] = []
  for (const batch of job.wantsListings ? planBatches(survey.functions, 1) : []) {
    const text = await ask(engine.extractListing(batch.map(({ id }) => id)), (message) =>
      outcome.warnings.push(message),
    )
    if (text === null) return outcome
    listings.push(text)
  }
  if (listings.length > 0) await write('sass', listings)
  return outcome
}
