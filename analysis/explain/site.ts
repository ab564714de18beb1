import { hex, hexBytes } from '../../parsers/bytes/hex'
import { indexAtOffset, instructionAt } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { opcodeNeeds } from '../inspect/opcode-needs'
import { claim, type Evidence } from '../model/claims'
import { type ExcerptLine, type Fault, type Frame, newFrame } from '../model/faults'
import type { CodeLocation } from '../workspace/code/catalog'
import type { Workspace } from '../workspace/workspace'

const LINES_BEFORE = 4
const LINES_AFTER = 2
/** The excerpt stretches this far to show where the warp stopped. */
const FURTHEST_STOP = 16

export function instructionEvidence({ fn, offset }: CodeLocation): Evidence {
  return { kind: 'instruction', functionId: fn.id, offset: hex(offset) }
}

/** The frames of one instruction: what was inlined there, innermost first, then the function that holds it. */
export function framesAt(workspace: Workspace, location: CodeLocation): Frame[] {
  const place = { functionId: location.fn.id, offset: hex(location.offset) }
  const holder = workspace.functionNameAt(location)
  const frames = location.fn.frames(location.offset)
  if (frames.length === 0) return [newFrame({ ...place, function: holder })]
  return frames.map(({ function: name, file, line }, index) => {
    const inlined = index < frames.length - 1
    return newFrame({
      ...place,
      function: inlined ? name && workspace.services.demangle(name) : holder,
      file,
      line,
      inlined,
    })
  })
}

function excerptLine(sass: SassFunction, index: number): ExcerptLine {
  const { offset, text, opcode } = sass.instructions[index]!
  const bytes = sass.code?.subarray(offset, offset + INSTRUCTION_SIZE)
  return { offset: hex(offset), text: opcode === UNDECODED ? null : text, bytes: bytes ? hexBytes(bytes) : null }
}

function excerptAround(sass: SassFunction, offset: number, stoppedOffset: number | null): ExcerptLine[] {
  const centre = indexAtOffset(sass, offset)
  if (centre < 0) return []
  const stopped = stoppedOffset === null ? -1 : indexAtOffset(sass, stoppedOffset)
  const first = Math.max(0, centre - LINES_BEFORE)
  const wanted = Math.max(centre + LINES_AFTER, stopped <= centre + FURTHEST_STOP ? stopped : 0)
  const last = Math.min(wanted, sass.instructions.length - 1)
  return Array.from({ length: last - first + 1 }, (_, index) => excerptLine(sass, first + index))
}

/**
 * Fills in what the code says about a fault: offsets, the instruction, its neighbours and its frames.
 * `faulting` is the instruction to blame and `stopped` where the warp stood; either may be unknown.
 */
export async function attachSite(
  workspace: Workspace,
  fault: Fault,
  faulting: CodeLocation | null,
  stopped: CodeLocation | null,
): Promise<void> {
  if (stopped) Object.assign(fault, { currentFunctionId: stopped.fn.id, currentOffset: hex(stopped.offset) })
  const shown = faulting ?? stopped
  if (!shown) return
  const { sass, missing } = await workspace.loader.load(shown.fn)
  fault.frames = framesAt(workspace, shown)
  fault.excerpt = excerptAround(sass, shown.offset, stopped?.fn === shown.fn ? stopped.offset : null)
  if (faulting) {
    Object.assign(fault, { functionId: faulting.fn.id, offset: hex(faulting.offset) })
    const line = fault.excerpt.find(({ offset }) => offset === fault.offset)
    fault.instruction = line?.text ?? null
    fault.bytes = line?.bytes ?? null
  }

  const instruction = instructionAt(sass, shown.offset)
  const needs = faulting && instruction && opcodeNeeds(instruction, fault.kind)
  if (needs) fault.claims.push(claim('derived', needs, instructionEvidence(faulting)))
  if (instruction && instruction.opcode !== UNDECODED) return
  const what = "the instruction's text"
  if (missing) fault.unknowns.push({ what, because: missing.because, remedy: missing.remedy })
  else if (instruction) fault.unknowns.push({ what, because: 'its bytes are no valid instruction', remedy: null })
  else
    fault.unknowns.push({
      what,
      because: `no instruction starts at ${hex(shown.offset)} in that function`,
      remedy: null,
    })
}
