import { type Hex, hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import { operandValues } from '../explain/cuda/operands'
import { callStackOf } from '../machine/dump/call-stack'
import { isSurely } from '../machine/dump/lane-values'
import { replayWarp } from '../machine/dump/last-pass'
import type { FunctionId, WarpId } from '../model/claims'
import type { ExplainedOperand } from '../model/facts'
import type { Dim3, OperandValue } from '../model/faults'
import type { Frame } from '../model/frames'
import { wordOperand } from '../wording/dumps'
import { attachSourceText, framesAt } from '../workspace/code/frames'
import { findWarp, gridOf } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'
import { withNextRound } from './next-round'

/** One thread of a dump. */
export interface LaneDetails {
  block: Dim3
  thread: Dim3
  /** The address at which the lane stopped. */
  pc: Hex
  functionId: FunctionId | null
  offset: Hex | null
  /** False if it had diverged from the lanes that were running. */
  isActive: boolean
  /** The call stack at the lane's stop, innermost first. */
  frames: Frame[]
  /**
   * The register values where the lane stopped, by register number. Each register file is null if it was not captured.
   */
  registers: number[] | null
  predicates: number[] | null
  uniformRegisters: number[] | null
  uniformPredicates: number[] | null
  /**
   * The operands that the requested instruction read when the lane last executed it. In a spin loop, unknown operands
   * are filled in from the next iteration.
   */
  operands: OperandValue[]
}

/**
 * Describes one lane of a dump. `at` is the instruction whose operands are wanted, and defaults to the one at the
 * warp's error PC.
 */
export async function examineLane(
  workspace: Workspace,
  warpId: WarpId,
  laneId: number,
  at?: { functionId: FunctionId; offset: Hex },
): Promise<LaneDetails> {
  const { dump, warp } = findWarp(workspace, warpId)
  const lane = warp.lanes().find(({ id }) => id === laneId)
  if (!lane) throw new InputError('mismatch', `lane ${laneId} of that warp had exited, or was never launched`)
  const grid = gridOf(warp)
  const stopped = dump.locate(lane.pc, grid)
  const frames = [...(stopped ? [stopped] : []), ...callStackOf(dump, lane).calls].flatMap((place) =>
    framesAt(workspace, place),
  )
  attachSourceText(workspace, frames)

  const faulting = warp.errorPc === null ? null : dump.locate(warp.errorPc, grid)
  const asked = at ? { fn: workspace.catalog.function(at.functionId), offset: Number(at.offset) } : faulting
  const replayed = asked && (await replayWarp(dump, warp, asked, laneId))?.lanes.find((each) => each.lane.id === laneId)
  const operands =
    replayed?.replay && replayed.executed?.value !== 0
      ? operandValues(replayed.replay, !at && replayed.mayHaveRepeated)
      : []
  const lastRead = (isSurely(replayed?.executed, 1) ? operands : operands.map(unlessNeverExecuted)).map(wordOperand)
  const sass = asked && stopped?.fn === asked.fn ? (await workspace.loader.load(asked.fn)).sass : null
  return {
    block: warp.block.index,
    thread: lane.thread,
    pc: hex(lane.pc),
    functionId: stopped?.fn.id ?? null,
    offset: stopped && hex(stopped.offset),
    isActive: lane.isActive,
    frames,
    registers: lane.registers(),
    predicates: lane.predicates(),
    uniformRegisters: warp.uniformRegisters(),
    uniformPredicates: warp.uniformPredicates(),
    operands: sass
      ? withNextRound(lastRead, dump, lane, sass, { stop: stopped!.offset, asked: asked!.offset })
      : lastRead,
  }
}

function unlessNeverExecuted(operand: ExplainedOperand): ExplainedOperand {
  return operand.value === null
    ? operand
    : { ...operand, confidence: 'suspected', note: { kind: 'maybeSkipped', data: null } }
}
