import { existsSync } from 'node:fs'
import type { FunctionId } from '../../analysis/model/claims'
import { baseName } from '../../analysis/model/format'
import { causeTerms } from '../../analysis/views/cause-terms'
import { functionNamed, listFunctions, listModules } from '../../analysis/views/functions'
import { gpuMap, locatePc, warpView } from '../../analysis/views/gpu-map'
import { graphView } from '../../analysis/views/graph'
import { historyView } from '../../analysis/views/history'
import { bufferLife, overrunView, stepDetails } from '../../analysis/views/history-details'
import { instructionView } from '../../analysis/views/instruction'
import { examineLane } from '../../analysis/views/lane'
import { encodingColumns, listingView } from '../../analysis/views/listing'
import { memoryPage } from '../../analysis/views/memory'
import { backwardSlice, traceRegister } from '../../analysis/views/register-flow'
import { runStep, runStepAt } from '../../analysis/views/run-steps'
import { sizeBreakdown, sizeReport } from '../../analysis/views/sizes'
import { instructionsOfLine, ptxView, sourceView, type TextExcerpt, textExcerpt } from '../../analysis/views/sources'
import { waitGraph } from '../../analysis/views/wait-graph'
import type { Workspace } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { FileSource } from '../files/file-source'
import { isFolder } from '../files/walk-folder'
import { appendUpload, type FolderView, listFolder } from './host-files'
import type { Session } from './session'

/** Each of these functions becomes a method of the engine, which passes the workspace as the first argument. */
const VIEWS = {
  modules: listModules,
  functions: listFunctions,
  functionNamed,
  listing: listingView,
  encodings: encodingColumns,
  instruction: instructionView,
  traceRegister,
  backwardSlice,
  graph: graphView,
  source: sourceView,
  ptx: ptxView,
  instructionsOfLine,
  sizeReport,
  gpuMap,
  warp: warpView,
  lane: examineLane,
  memory: memoryPage,
  locatePc,
  runStep,
  runStepAt,
  causeTerms,
  waitGraph,
  history: historyView,
  stepDetails,
  bufferLife,
  overrun: overrunView,
  sizes: (workspace: Workspace, id: FunctionId) => sizeBreakdown(workspace, workspace.catalog.function(id)),
}

type Method<View> = View extends (workspace: Workspace, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Promise<Awaited<Result>>
  : never
type ViewMethods = { [Name in keyof typeof VIEWS]: Method<(typeof VIEWS)[Name]> }

/**
 * Describes an open input. Ids count inputs and modules in order, so this is enough to translate an id to another set
 * of inputs.
 */
export interface InputLayout {
  name: string
  fingerprint: string
  modules: number
}

async function layoutOf(session: Session): Promise<InputLayout[]> {
  const [{ inputs, catalog }, notebook] = [await session.workspace(), await session.notebook()]
  return inputs.map((input) => ({
    name: input.name,
    fingerprint: notebook.fingerprintOf(input),
    modules: catalog.modules.filter((module) => module.input === input).length,
  }))
}

/** What the window asks beyond the reports. */
export interface ViewApi extends ViewMethods {
  textExcerpt(input: string, line: number): Promise<TextExcerpt>
  layout(): Promise<InputLayout[]>
  /** The names of the open files that have been rebuilt or replaced since. */
  changedFiles(): Promise<string[]>
  exists(path: string): Promise<boolean>
  isFolder(path: string): Promise<boolean>
  listFolder(path: string, shown?: string): Promise<FolderView>
  appendUpload(key: string, bytes: Uint8Array): Promise<string>
}

async function excerptOfInput(session: Session, input: string, line: number): Promise<TextExcerpt> {
  const { inputs } = await session.workspace()
  const kept = inputs.flatMap(({ savedCase }) => savedCase?.logs ?? []).find(({ name }) => name === input)
  if (kept) return textExcerpt(kept.logText!, line)
  // A case stores its inputs' names without their folders, so a file is also matched by its base name, if that is
  // unique.
  const files = session.openFiles()
  const [namesake, other] = files.filter(({ name }) => baseName(name!) === baseName(input))
  const file = files.find(({ name }) => name === input) ?? (other ? undefined : namesake)
  if (!file)
    throw new InputError(
      'mismatch',
      `${input} is not open${inputs.some(({ savedCase }) => savedCase) ? ', and a case does not keep its text; add it to see the lines' : ''}`,
    )
  const source = new FileSource(file.path)
  try {
    return textExcerpt(source, line)
  } finally {
    source.close()
  }
}

export function createViewApi(session: Session): ViewApi {
  const methods = Object.entries<(workspace: Workspace, ...rest: never[]) => unknown>(VIEWS).map(([name, view]) => [
    name,
    async (...rest: never[]) => view(await session.workspace(), ...rest),
  ])
  return {
    ...(Object.fromEntries(methods) as ViewMethods),
    textExcerpt: (input, line) => excerptOfInput(session, input, line),
    layout: () => layoutOf(session),
    changedFiles: async () => session.changedFiles(),
    exists: async (path) => existsSync(path),
    isFolder: async (path) => isFolder(path),
    listFolder: async (path, shown) => listFolder(path, shown),
    appendUpload: async (key, bytes) => appendUpload(session.settings.scratchFolder, key, bytes),
  }
}
