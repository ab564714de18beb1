import { instructionAt } from '../../../parsers/sass/instruction'
import { claim, type Unknown } from '../../model/claims'
import type { Fault, Frame } from '../../model/faults'
import type { CodeFunction, CodeLocation } from '../../workspace/code/catalog'
import { bestNamed, hasTrueOffsets } from '../../workspace/code/find-functions'
import type { Workspace } from '../../workspace/workspace'
import { attachSite, framesAt, instructionEvidence } from '../site'
import type { Join } from './join'

const OPEN_THE_CODE =
  'Open the program, library or cubin of the same build beside it, or its listing (cuobjdump -sass PROGRAM).'

/** Gives a fault from a text what the open code says about its place. What the text itself said is kept. */
export async function attachJoin(
  workspace: Workspace,
  fault: Fault,
  { location, doubt, candidates }: Join,
  stopped: CodeLocation | null,
): Promise<void> {
  fault.candidates = candidates
  const loggedFrames = fault.frames
  const usable = (place: CodeLocation | null): CodeLocation | null => (place && hasTrueOffsets(place.fn) ? place : null)
  const hasOwnPlace = fault.pc !== null || fault.offset !== null
  if (usable(location) || !hasOwnPlace) await attachSite(workspace, fault, usable(location), usable(stopped))
  if (location && !usable(location)) {
    const { sass } = await workspace.loader.load(location.fn)
    fault.instruction = instructionAt(sass, location.offset)?.text ?? null
    fault.frames = framesAt(workspace, location).map((frame) => ({ ...frame, functionId: null, offset: null }))
  }
  fault.frames = mergeFrames(fault.frames, loggedFrames)
  if (!location) return

  const { fn } = location
  if (fn.name !== null && hasTrueOffsets(fn) && isKernelOf(workspace, fault, fn))
    fault.kernel = fn.name.startsWith('_Z') || !fault.kernel ? workspace.kernelName(fn.name) : fault.kernel
  const evidence = usable(location) && instructionEvidence(location)
  const found = `${fn.module.label} has ${fault.instruction ?? 'an instruction'} at that place`
  if (doubt) fault.claims.push(claim('suspected', `${found}, but ${doubt}.`, evidence))
  else if ((fn.module.input.name !== fault.input && fault.source !== 'user') || !evidence)
    fault.claims.push(claim('derived', `${found}, if it is the build that ran.`, evidence))
}

function isKernelOf(workspace: Workspace, { kernel, frames }: Fault, fn: CodeFunction): boolean {
  if (fn.kind !== 'unknown' || kernel === null) return fn.kind !== 'function'
  return frames[0]?.inlined || bestNamed(workspace, kernel.name, [fn], () => fn.name).length > 0
}

/** Line info knows what was inlined, and only the text knows the callers. */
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

/** Why a place that a text names has no instruction. */
export function unknownInstruction({ failure, candidates }: Join, hasOffset: boolean): Unknown {
  const what = 'the faulting instruction'
  if (candidates.length > 0) return { what, because: failure!, remedy: 'Choose one with --choose ID, or with --arch.' }
  if (failure) return { what, because: failure, remedy: `${OPEN_THE_CODE} --pc KERNEL+OFFSET names a place by hand.` }
  if (hasOffset) return { what, because: 'no code is open', remedy: OPEN_THE_CODE }
  return {
    what,
    because: 'the text gives its PC as an address, and not where its function was loaded',
    remedy: 'Open the core dump itself, or add what "x/i $errorpc" prints in cuda-gdb.',
  }
}
