import { hasLane } from '../../machine/executor/vector'
import type { Term } from '../../machine/trace/slice'
import type { Transferred } from '../running/accesses'
import type { Conduct } from '../running/conduct'
import { Replayed } from './account'
import { sliceOf } from './parting'

/**
 * Gives one of a term's inputs whose value is unknown. For a select with a known condition, only the selected input is
 * considered.
 */
function unknownInput({ choice, inputs }: Term): Term | undefined {
  const condition = choice && inputs[0]!.value
  return (condition === null ? inputs : [inputs[condition ? 1 : 2]!]).find(({ value }) => value === null)
}

/**
 * Gives the index of the instruction that made an operand of a store unknown, such as the read of a special register
 * that the executor has no value for. If all operands are known, it gives the store's own index. The run is repeated with
 * tracing on.
 */
export function unknownSource({ launch, world, playing }: Conduct, store: Transferred): number {
  const replayed = new Replayed(launch, world, playing)
  const traced = replayed.again(store)
  const nth = store.transfer.inputs.findIndex((at) => hasLane(traced.step.vectors[at]!.unknown, store.lane))
  if (nth < 0) return store.step.index
  let term = sliceOf(replayed.input(traced, nth)).result
  for (let input; (input = unknownInput(term));) term = input
  return (term.step ?? store.step).index
}
