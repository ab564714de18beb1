import type { Lane } from '../../../parsers/cuda-core/threads'
import type { Operand } from '../../../parsers/sass/model'
import { wordOf } from '../../isa/idioms'
import { registerRun } from '../../isa/registers'
import type { OpenedDump } from '../../workspace/opened-dump'
import type { CodePoint } from '../history'
import { snapshotOf } from '../snapshot'
import { logFor, memoryFor, warpNumber } from './block-run'
import type { Values } from './values'
import type { WarpLog } from './warp-log'
import { type Guide, WarpRunner } from './warp-runner'
import type { Step } from './words'

/** What some lanes would do next, from the registers that the dump has for them. */
export interface Onward {
  steps: Step[]
  values: Values
  log: WarpLog
}

/** Runs lanes of one warp on from an instruction, while `goesOn` says so. At an unknown branch they make for `goal`. */
export function runOnward(
  dump: OpenedDump,
  lanes: readonly Lane[],
  from: CodePoint,
  goal: number,
  goesOn: (index: number, steps: readonly Step[]) => boolean,
): Onward {
  const [first] = lanes as [Lane]
  const snapshots = new Map(lanes.map((lane) => [lane.id, snapshotOf(dump, lane)]))
  const memory = memoryFor(first.warp, snapshots.get(first.id)!, from.sass, null)
  const log = logFor(memory, snapshots.get(first.id)!, first.warp, warpNumber(first), null)
  log.initial = (register, lane) => snapshots.get(lane)?.register(register)?.value ?? null
  const guide: Guide = {
    goalOf: () => goal,
    guesses: true,
    arrive: (group) => (goesOn(group.index, log.steps) ? group.lanes : 0),
  }
  const mask = lanes.reduce((all, { id }) => all | (1 << id), 0)
  memory.values.bounded(() => new WarpRunner(log, from.sass, mask, memory.values, guide, from.index).run())
  return { steps: log.steps, values: memory.values, log }
}

/** An operand's value in a lane, just before a step. */
export function operandAt({ log, position }: Step, operand: Operand, lane: number, values: Values): number | null {
  if (operand.kind !== 'register') return wordOf(operand)
  const [id] = registerRun(operand, 1)
  return id === undefined ? 0 : values.of(log.before(position, id, lane))
}
