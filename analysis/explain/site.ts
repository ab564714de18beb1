import { hex, hexBytes } from '../../parsers/bytes/hex'
import { indexAtOffset, instructionAt } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { opcodeOf } from '../isa/opcodes'
import type { Evidence } from '../model/claims'
import { type ExplainedFault, fact, gap } from '../model/facts'
import type { ExcerptLine, FaultKind } from '../model/faults'
import type { CodeLocation } from '../workspace/code/catalog'
import { framesAt } from '../workspace/code/frames'
import type { Workspace } from '../workspace/workspace'

const LINES_BEFORE = 4
const LINES_AFTER = 2
/** The excerpt is extended by up to this many instructions after the fault, to include where the warp stopped. */
const FURTHEST_STOP = 16

export function instructionEvidence({ fn, offset }: CodeLocation): Evidence {
  return { kind: 'instruction', functionId: fn.id, offset: hex(offset) }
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
 * Gives what the code shows about a fault: offsets, the instruction, its neighbours and its frames. `faulting` is the
 * instruction to blame, and `stopped` is where the warp stopped. Either may be unknown.
 */
export async function explainCode(
  workspace: Workspace,
  kind: FaultKind,
  faulting: CodeLocation | null,
  stopped: CodeLocation | null,
): Promise<Partial<ExplainedFault>> {
  const shown = faulting ?? stopped
  if (!shown) return {}
  const { sass, missing } = await workspace.loader.load(shown.fn)
  const excerpt = excerptAround(sass, shown.offset, stopped?.fn === shown.fn ? stopped.offset : null)
  const { text = null, bytes = null } = excerpt.find(({ offset }) => offset === hex(shown.offset)) ?? {}
  const { opcode = UNDECODED } = instructionAt(sass, shown.offset) ?? {}
  const { demands } = opcodeOf({ opcode })
  const lack = missing
    ? gap('undecoded', missing)
    : gap('noInstruction', { offset: shown.offset, hasBytes: excerpt.length > 0 })
  return {
    ...(stopped && { currentFunctionId: stopped.fn.id, currentOffset: hex(stopped.offset) }),
    ...(faulting && { functionId: faulting.fn.id, offset: hex(faulting.offset), instruction: text, bytes }),
    frames: framesAt(workspace, shown),
    excerpt,
    facts:
      faulting && demands?.kinds.includes(kind)
        ? [fact('demands', 'derived', { opcode, text: demands.text }, instructionEvidence(faulting))]
        : [],
    gaps: text === null ? [lack] : [],
  }
}
