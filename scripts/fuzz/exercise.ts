import { join } from 'node:path'
import type { Report } from '../../analysis/model/report'
import { EVERYTHING } from '../../analysis/workspace/code/selection'
import { InputError } from '../../parsers/errors'
import { render } from '../../reports/render'
import { renderJson } from '../../reports/formats/plain-text'
import type { EngineApi } from '../../src-main/engine/api'
import type { Random } from '../random'

const INSPECTION = { task: 'inspect', options: {} } as const
const ALL = { names: false, memory: true, source: true }

interface Trial {
  engine: EngineApi
  report: Report
  random: Random
  /** A folder to save a case in. */
  folder: string
}

/** Ignores an `InputError`, which is a valid answer to bad input. Any other error is a bug. */
async function mayRefuse(work: () => Promise<unknown>): Promise<void> {
  try {
    await work()
  } catch (error) {
    if (!(error instanceof InputError)) throw error
  }
}

async function browseCode({ engine, report, random }: Trial): Promise<void> {
  const modules = await engine.modules()
  const listed = modules.length > 0 ? await engine.functions([random.pick(modules).id]) : []
  const ids = listed.flatMap(({ functions }) => functions.map(({ id }) => id))
  const functionId = report.faults[0]?.functionId ?? ids[random.below(ids.length)]
  if (!functionId) return
  const { offsets } = await engine.listing(functionId)
  const at = { functionId, index: random.below(offsets.length) }
  await engine.encodings(functionId)
  await engine.ptx(functionId)
  await engine.sizes(functionId)
  await engine.instruction(at)
  await engine.traceRegister(at, { name: `R${random.below(8)}`, operand: null })
  await engine.backwardSlice(at, null)
  await engine.graph({ ...at, marked: [], divergences: [] })
  await engine.extractListing([functionId])
  if (ids.length > 0) await engine.diffFunctions(functionId, random.pick(ids))
}

async function browseThreads({ engine, report, random }: Trial): Promise<void> {
  await engine.gpuMap()
  const warpId = report.faults[0]?.warpId ?? report.waits[0]?.sample?.warpId
  if (!warpId) return
  const lane = random.below(32)
  await engine.warp(warpId)
  for (const space of ['global', 'shared', 'local', 'parameter'] as const)
    await engine.memory({ warpId, lane, space, address: null })
  await engine.lane(warpId, lane)
}

async function audit({ engine, report }: Trial): Promise<void> {
  // Dumps are not audited, because their modules are large and the cubin seeds exercise the same code.
  if (report.inputs.some(({ formats }) => formats.includes('CUDA core dump'))) return
  render(await engine.report({ task: 'audit' }), 'text')
  for (const { kind, index } of await engine.extractables())
    await (kind === 'cubin' ? engine.extractCubin(index) : engine.extractPtx(index))
  render(await engine.sizeReport('', 3), 'text')
  if (report.inputs.length === 2) render(await engine.diffInputs(EVERYTHING), 'text')
}

/** Only `verify` parses all of a kernel's PTX, and runs it. */
async function verify({ engine, report, random }: Trial): Promise<void> {
  const modules = report.inputs.some(({ formats }) => formats.includes('PTX')) ? await engine.modules() : []
  for (const { id } of modules.slice(0, 1)) {
    const { kernels } = await engine.listKernels(id, EVERYTHING)
    if (kernels.length > 0) await engine.verifyKernels([random.pick(kernels).id])
  }
}

async function exportReport({ engine, random }: Trial): Promise<void> {
  await engine.exportReport({ id: INSPECTION }, random.pick(['markdown', 'html', 'sarif', 'json'] as const), ALL)
}

/** What was saved must open again, however odd the input was. */
async function saveAndReopen({ engine, folder }: Trial): Promise<void> {
  const path = join(folder, 'saved.faultline')
  await engine.saveCase({ id: INSPECTION }, ALL, path)
  await engine.open({ files: [{ path }] }).catch((error: Error) => {
    throw new Error(`A saved case does not open: ${error.message.replace(path, '')}`)
  })
}

const FOLLOW_UPS = [browseCode, browseCode, browseThreads, audit, audit, verify, exportReport, saveAndReopen]

/**
 * Uses some files as a user would: it inspects them, and then does one more action at random. Returns true if they were
 * accepted and false if they were refused, and throws whatever a user would see as a crash.
 */
export async function exercise(engine: EngineApi, paths: string[], folder: string, random: Random): Promise<boolean> {
  const files = paths.map((path) => ({ path }))
  let report: Report
  try {
    await engine.open({ files })
    report = await engine.report(INSPECTION)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    if (!paths.some((path) => error.message.includes(path)))
      throw new Error(`No file is named: ${error.message}`, { cause: error })
    return triages(engine, paths[0]!)
  }
  render(report, 'text')
  renderJson(report)
  await mayRefuse(() => random.pick(FOLLOW_UPS)({ engine, report, random, folder }))
  return true
}

/** Tries triage on a file that `inspect` refused, since only triage reads JSON reports. */
async function triages(engine: EngineApi, path: string): Promise<boolean> {
  const outcome = await engine.triageFile({ path }, false)
  const bug = /[^"]*a bug in Faultline/.exec(JSON.stringify(outcome))?.[0]
  if (bug) throw new Error(bug.replace(path, ''))
  if ('reason' in outcome) return false
  await mayRefuse(async () => render(await engine.triage({ files: [{ path }] }), 'text'))
  return true
}
