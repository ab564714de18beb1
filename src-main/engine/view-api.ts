import { examineLane } from '../../analysis/dump/examine-lane'
import { checkFunctions } from '../../analysis/inspect/check-functions'
import type { FunctionId } from '../../analysis/report/claims'
import { listFunctions, listModules } from '../../analysis/views/functions'
import { gpuMap, warpView } from '../../analysis/views/gpu-map'
import { graphView } from '../../analysis/views/graph'
import { instructionView } from '../../analysis/views/instruction'
import { encodingColumns, listingView } from '../../analysis/views/listing'
import { memoryPage } from '../../analysis/views/memory'
import { sizeBreakdown, sizeReport } from '../../analysis/views/sizes'
import { instructionsOfLine, ptxView, sourceView } from '../../analysis/views/sources'
import { backwardSlice, traceRegister } from '../../analysis/views/trace'
import type { Workspace } from '../../analysis/workspace'
import { appendUpload, type FolderView, listFolder } from './host-files'
import type { Session } from './session'

/** Each becomes a method of the engine that takes the arguments after the workspace. */
const VIEWS = {
  modules: listModules,
  functions: listFunctions,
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
  sizes: (workspace: Workspace, id: FunctionId) => sizeBreakdown(workspace, workspace.catalog.function(id)),
  checkFunction: async (workspace: Workspace, id: FunctionId) =>
    (await checkFunctions(workspace, [workspace.catalog.function(id)])).audit,
}

type Method<View> = View extends (workspace: Workspace, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Promise<Awaited<Result>>
  : never
type ViewMethods = { [Name in keyof typeof VIEWS]: Method<(typeof VIEWS)[Name]> }

/** What the window asks beyond the reports. */
export interface ViewApi extends ViewMethods {
  listFolder(path: string): Promise<FolderView>
  appendUpload(key: string, bytes: Uint8Array): Promise<string>
}

export function createViewApi(session: Session): ViewApi {
  const methods = Object.entries<(workspace: Workspace, ...rest: never[]) => unknown>(VIEWS).map(([name, view]) => [
    name,
    async (...rest: never[]) => view(await session.workspace(), ...rest),
  ])
  return {
    ...(Object.fromEntries(methods) as ViewMethods),
    listFolder: async (path) => listFolder(path),
    appendUpload: async (key, bytes) => appendUpload(session.settings.scratchFolder, key, bytes),
  }
}
