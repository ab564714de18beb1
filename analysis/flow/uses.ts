import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { ALWAYS, type Conditions, conditionsOn, contradicts, implies, opposite } from '../isa/conditions'
import { type EffectTable, effectTableOf } from '../isa/effect-table'
import { isPredicate, type RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock, ControlFlowGraph } from './cfg'
import { carries, type ValueGraph } from './value-edges'

/** Stands for the writer of whatever a register holds on entry. */
export const FROM_ENTRY = -1

interface BlockSummary {
  /** The registers that it may read, or surely writes. */
  touched: RegisterSet
  lost: Conditions
}

/** Most blocks leave a given register alone, and need not be gone through for it. */
const summariesByGraph = new WeakMap<ValueGraph, BlockSummary[]>()

function summarise({ registers, firstRead, mayRead, lost }: EffectTable, { first, last }: BasicBlock): BlockSummary {
  const summary = { touched: new RegisterSet(), lost: ALWAYS }
  summary.touched.addSome(registers, firstRead[first]!, firstRead[last + 1]!)
  for (let index = first; index <= last; index++) {
    summary.touched.addEach(mayRead[index]!)
    summary.lost |= lost[index]!
  }
  return summary
}

/** The instructions that may read what the one at `writer` leaves in a register, ascending. */
export function findUses(
  fn: SassFunction,
  cfg: ControlFlowGraph,
  graph: ValueGraph,
  writer: number,
  register: RegisterId,
): number[] {
  const { guards, lost } = effectTableOf(fn)
  const guard = writer === FROM_ENTRY ? ALWAYS : guards[writer]! & ~lost[writer]!
  return [...findUsesUnder(fn, cfg, graph, writer, register, guard).keys()].sort(ascending)
}

/** The same for the lanes in which `initial` holds after the write, with what is known to hold at each use. */
export function findUsesUnder(
  fn: SassFunction,
  { blocks, blockOf, routines }: ControlFlowGraph,
  graph: ValueGraph,
  writer: number,
  register: RegisterId,
  initial: Conditions,
): Map<number, Conditions> {
  const effects = effectTableOf(fn)
  const summaries = remember(summariesByGraph, graph, () => blocks.map((block) => summarise(effects, block)))
  const uses = new Map<number, Conditions>()
  const enteredUnder = new Map<number, Conditions>()

  /** What is known at the block's end, or null if the value does not get there. */
  const scan = (from: number, to: number, conditions: Conditions): Conditions | null => {
    let known = conditions
    for (let index = from; index <= to; index++) {
      const guard = effects.guards[index]!
      const perhaps = effects.mayRead[index]!
      const isSkipped = contradicts(known, guard)
      const isOwnGuard = isPredicate(register) && (guard & conditionsOn(register)) !== 0
      if (
        isOwnGuard ||
        (!isSkipped && (effects.reads(index, register) || (perhaps.length > 0 && perhaps.includes(register))))
      )
        uses.set(index, known & (uses.get(index) ?? -1))
      if (isSkipped) continue
      if (effects.writes(index, register)) {
        if (implies(known, guard)) return null
        known |= opposite(guard)
      }
      known &= ~effects.lost[index]!
    }
    return known
  }

  const start = blockOf[writer] ?? 0
  const pending = [{ block: start, from: writer + 1, conditions: initial }]
  const enter = (block: number, known: Conditions): void => {
    const earlier = enteredUnder.get(block)
    const conditions = known & (earlier ?? -1)
    if (conditions === earlier) return
    enteredUnder.set(block, conditions)
    pending.push({ block, from: blocks[block]!.first, conditions })
  }
  // A value that a caller brings into a local function comes back only after that call. These are the blocks after calls.
  const isFromCaller = ![...routines.values()].some(({ body }) => body.has(start))
  const [calledFrom, returnedTo] = [new Set<number | null>(), new Set<number | null>()]

  for (let step = pending.pop(); step; step = pending.pop()) {
    const { last, next } = blocks[step.block]!
    const { touched, lost } = summaries[step.block]!
    const isUntouched = !touched.has(register) && (step.conditions & lost) === 0
    const known = isUntouched ? step.conditions : scan(step.from, last, step.conditions)
    if (known === null) continue
    for (const edge of graph.outgoing[step.block]!) {
      if (!carries(edge, register) || contradicts(known, edge.conditions)) continue
      if (edge.kind === 'call') {
        calledFrom.add(next)
        if (returnedTo.has(next)) enter(next!, ALWAYS)
      }
      if (edge.kind === 'return' && isFromCaller && !calledFrom.has(edge.to)) returnedTo.add(edge.to)
      else enter(edge.to, edge.kind === 'plain' ? known | edge.conditions : ALWAYS)
    }
  }
  return uses
}
