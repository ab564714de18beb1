import type { LaneDetails } from '../../analysis/views/lane'
import { weakest } from '../../analysis/model/claims'
import type { Fault, OperandValue } from '../../analysis/model/faults'
import type { WarpView } from '../../analysis/views/gpu-map'
import type { InstructionView } from '../../analysis/views/instruction'
import type { RunStep, RunValue } from '../../analysis/views/run-steps'
import type { EngineApi } from '../../src-main/engine/api'
import { hexOf } from '../ui/words'
import { chosenRun } from './run'
import { useThread } from './thread'

interface Chosen {
  warp: WarpView | null
  lane: number
  state: LaneDetails | null
  step: RunStep | null
}

/**
 * Gives the arguments of the engine call that finds what an instruction read in the chosen lane. Null unless the lane
 * is known to have entered the instruction's function.
 */
export function laneQuestion(
  view: InstructionView | undefined,
  { warp, lane, state }: Chosen,
): Parameters<EngineApi['lane']> | null {
  if (!view || !warp || !state) return null
  const { functionId, offset } = view
  const entered = [warp.kernelId, warp.faultingFunctionId, ...state.frames.map((frame) => frame.functionId)]
  return entered.includes(functionId) ? [warp.id, lane, { functionId, offset }] : null
}

/** Converts a replay's register values to operands, joining the two registers of a pair into one value. */
function runOperands(values: RunValue[], pairs: string[][]): OperandValue[] {
  return values.flatMap((own) => {
    const parts = pairs
      .find((pair) => pair.includes(own.name))
      ?.map((name) => values.find((each) => each.name === name))
    const whole = parts?.every((part) => part && part.value !== null) ? (parts as RunValue[]) : [own]
    if (whole[0] !== own) return []
    const bits = whole.reduceRight((high, { value }) => (high << 32n) | BigInt(value ?? 0), 0n)
    const confidence = own.confidence && weakest(...whole.map((part) => part.confidence!))
    return {
      name: whole.map(({ name }) => name).join(':'),
      value: own.value === null ? null : hexOf(bits),
      confidence,
      note: null,
    }
  })
}

/**
 * Fills in the unknown operands from the lane's replay. The known ones are then taken from it too, so that all come
 * from the same loop iteration.
 */
export function completedBy(step: RunStep | null | undefined, operands: OperandValue[]): OperandValue[] {
  const inRun = operands.map(({ name }) => {
    const registers = name.split(':')
    const parts = step?.reads.filter((each) => registers.includes(each.name)) ?? []
    return runOperands(parts, [registers]).find((each) => each.name === name && each.value !== null)
  })
  if (!operands.some(({ value }, nth) => value === null && inRun[nth])) return operands
  return operands.map((own, nth) =>
    inRun[nth] && inRun[nth].value !== own.value ? { ...inRun[nth], note: "from the lane's recovered run" } : own,
  )
}

/**
 * Gives the arguments of the engine call that finds the step at which the chosen lane read these operands. Null if that
 * step could add nothing to them.
 */
export function runQuestion(
  { functionId, offset }: InstructionView,
  read: OperandValue[],
): Parameters<EngineApi['runStepAt']> | null {
  const request = !useThread.getState().step && read.some(({ value }) => value === null) && chosenRun()
  return request ? [request, { functionId, offset, position: null }] : null
}

/** What an instruction read and produced in the chosen lane, as far as the engine could work that out. */
export function knownValues(
  { functionId, offset, index, pairs }: InstructionView,
  answer: LaneDetails | null | undefined,
  fault: Fault | null,
  { warp, lane, step }: Chosen,
): { read: OperandValue[]; produced: OperandValue[] } {
  if (step?.functionId === functionId && step.index === index) {
    // A step has only registers. The constants are taken from `answer`, since they are the same in every iteration.
    const constants = answer?.operands.filter(({ name }) => name.startsWith('c[')) ?? []
    return { read: [...runOperands(step.reads, pairs), ...constants], produced: runOperands(step.results, pairs) }
  }
  const isReported = fault?.functionId === functionId && (!warp || (warp.id === fault.warpId && lane === fault.lane))
  const reported = isReported ? fault : null
  // The report's values are preferred, because a case may lack the memory that they were worked out from.
  const operands = reported?.offset === offset ? reported.operands : []
  return {
    read: operands.length > 0 ? operands : (answer?.operands ?? []),
    produced: reported?.slice.find((step) => step.offset === offset)?.results ?? [],
  }
}

export function valueAtStop(name: string, state: LaneDetails | null): string | null {
  const [, file = '', index] = /^(\D+)(\d+)$/.exec(name) ?? []
  const files = { R: state?.registers, UR: state?.uniformRegisters, P: state?.predicates, UP: state?.uniformPredicates }
  const value = files[file as keyof typeof files]?.[Number(index)]
  return value === undefined ? null : file.endsWith('P') ? String(value !== 0) : hexOf(value)
}
