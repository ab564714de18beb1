import { hex } from '../../parsers/bytes/hex'
import type { Lane } from '../../parsers/cuda-core/threads'
import { indexAtOffset } from '../../parsers/sass/instruction'
import type { SassFunction } from '../../parsers/sass/model'
import { roundsOnward } from '../explain/cuda/hang/polls'
import { spinLoopAt } from '../explain/cuda/hang/spin-loops'
import { effectsOf } from '../isa/effects'
import { registerLabel, registerLabelled } from '../isa/registers'
import { hasLane } from '../machine/executor/vector'
import { inLane, isSure, valueOf } from '../machine/trace/trace'
import type { OperandValue } from '../model/faults'
import type { OpenedDump } from '../workspace/opened-dump'

/**
 * Fills in the unknown operands of an instruction in the spin loop that a lane stopped in. Such a loop overwrites what
 * its last iteration read, so this runs it forwards from the dump, as the analysis of a hang does. `offsets` are
 * offsets in `sass`.
 */
export function withNextRound(
  operands: OperandValue[],
  dump: OpenedDump,
  lane: Lane,
  sass: SassFunction,
  offsets: { stop: number; asked: number },
): OperandValue[] {
  if (operands.length > 0 && operands.every(({ value }) => value !== null)) return operands
  const [stop, asked] = [indexAtOffset(sass, offsets.stop), indexAtOffset(sass, offsets.asked)]
  const loop = stop < 0 ? null : spinLoopAt(sass, stop)
  if (!loop?.indices.has(asked)) return operands
  const together = lane.warp.lanes().filter(({ pc }) => pc === lane.pc)
  const { log } = roundsOnward(dump, together, { sass, index: stop }, loop)
  const step = log.steps.find(({ index, action, lanes }) => index === asked && action && hasLane(lanes, lane.id))
  if (!step) return operands

  function inNextRound(name: string): OperandValue | null {
    const ids = name.split(':').flatMap((label) => registerLabelled(label) ?? [])
    const words = inLane(lane.id, ...ids.map((id) => log.before(step!.position, id)))
    const value = ids.length > 0 ? valueOf(words) : null
    const confidence = isSure(words) ? 'derived' : 'suspected'
    return value === null ? null : { name, value: hex(value), confidence, note: "in the loop's next round" }
  }
  if (operands.length === 0) return effectsOf(sass, asked).reads.flatMap((id) => inNextRound(registerLabel(id)) ?? [])
  const next = operands.map(({ name }) => inNextRound(name))
  if (!operands.some(({ value }, nth) => value === null && next[nth])) return operands
  // The known operands are taken from the next iteration too, so that all values come from one execution.
  return operands.map((own, nth) => (next[nth] && next[nth].value !== own.value ? next[nth] : own))
}
