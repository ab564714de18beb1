import { instructionAt } from '../../../parsers/sass/instruction'
import { combined, type ExplainedFault, fact } from '../../model/facts'
import type { Frame } from '../../model/frames'
import type { CodeFunction, CodeLocation } from '../../workspace/code/catalog'
import { framesAt } from '../../workspace/code/frames'
import { bestNamed, hasTrueOffsets } from '../../workspace/code/names'
import type { Workspace } from '../../workspace/workspace'
import { explainCode, instructionEvidence } from '../site'
import type { Join } from './join'

/** Adds to a fault from a log what the open code shows about its location. What the log itself said is kept. */
export async function withJoin(
  workspace: Workspace,
  logged: ExplainedFault,
  { location, doubt, candidates }: Join,
  stopped: CodeLocation | null,
): Promise<ExplainedFault> {
  const usable = (place: CodeLocation | null): CodeLocation | null => (place && hasTrueOffsets(place.fn) ? place : null)
  const canPlace = usable(location) !== null || (logged.pc === null && logged.offset === null)
  const fault = combined(
    logged,
    { candidates },
    canPlace ? await explainCode(workspace, logged.kind, usable(location), usable(stopped)) : null,
  )
  if (location && !usable(location)) {
    const { sass } = await workspace.loader.load(location.fn)
    fault.instruction = instructionAt(sass, location.offset)?.text ?? null
    fault.frames = framesAt(workspace, location).map((frame) => ({ ...frame, functionId: null, offset: null }))
  }
  fault.frames = mergeFrames(fault.frames, logged.frames)
  if (!location) return fault

  const { fn } = location
  if (fn.name !== null && hasTrueOffsets(fn) && isKernelOf(workspace, fault, fn))
    fault.kernel = fn.name.startsWith('_Z') || !fault.kernel ? workspace.kernelName(fn.name) : fault.kernel
  const evidence = usable(location) && instructionEvidence(location)
  const isNews = doubt || !evidence || (fn.module.input.name !== fault.input && fault.source !== 'user')
  const found = { module: fn.module.label, instruction: fault.instruction, doubt }
  return combined(fault, {
    facts: isNews ? [fact('foundInCode', doubt ? 'suspected' : 'derived', found, evidence)] : [],
  })
}

function isKernelOf(workspace: Workspace, { kernel, frames }: ExplainedFault, fn: CodeFunction): boolean {
  if (fn.kind !== 'unknown' || kernel === null) return fn.kind !== 'function'
  return frames[0]?.inlined || bestNamed(workspace, kernel.name, [fn], () => fn.name).length > 0
}

/**
 * Merges the frames from line info, which include inlined functions, with the log's, which alone include the callers.
 */
function mergeFrames(fromCode: Frame[], logged: Frame[]): Frame[] {
  if (fromCode === logged || logged.length === 0) return fromCode
  const outermost = fromCode.at(-1)
  if (!outermost?.file) return logged
  const shared = logged.findIndex((frame) => frame.line === outermost.line)
  const isOtherSource = logged[0]!.file !== null && fromCode.every(({ line }) => line !== logged[0]!.line)
  if (isOtherSource || (shared < 0 && logged.length > 1)) return logged
  const named = fromCode.map((frame) => ({
    ...frame,
    function: frame.function ?? logged.find(({ line }) => line === frame.line)?.function ?? null,
  }))
  return shared < 0 ? named : [...named, ...logged.slice(shared + 1)]
}
