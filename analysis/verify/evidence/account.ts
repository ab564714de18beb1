import { WARP_SIZE } from '../../isa/abi'
import type { Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import type { Launch } from '../../machine/launch'
import type { Load } from '../../machine/trace/slice'
import { inLane, Trace, valueOf } from '../../machine/trace/trace'
import type { World } from '../inputs/scenario'
import { lanesOf, transfersOf, type Deed, type Transferred } from '../running/accesses'
import type { Difference } from '../running/compare'
import { play, type Playing } from '../running/conduct'
import { findParting, type Parting, sliceOf, type Traced } from './parting'

/**
 * Explains one difference between a kernel's PTX and its SASS. Both are run again with tracing on, and every step in
 * here belongs to those second runs.
 */
export interface Account {
  difference: Difference
  runs: { ptx: Replayed; sass: Replayed }
  /** The thread that shows it. */
  deed: Deed
  /** The instructions at which it shows. Null on a side that does nothing there. */
  inPtx: Deed | null
  inSass: Deed | null
  /** For an access at a wrong address, both addresses. */
  addresses: { expected: bigint | null; got: bigint } | null
  parting: Parting | null
  /** True if a matrix product or a tensor copy was given a made-up result, so that a GPU's values are others. */
  isMadeUp: boolean
  /** What the PTX's result was computed from, in global memory. */
  loads: { load: Load; value: number }[]
}

export const threadNumberOf = ({ step, lane }: Deed): number => step.warp.number * WARP_SIZE + lane

const warpKey = ({ warp }: Step): string => `${warp.block.index.join()} ${warp.number}`

/** A run again, with its history. */
export class Replayed {
  readonly trace = new Trace()
  readonly isMadeUp: boolean
  private readonly warps = new Map<string, Step['warp']>()

  constructor(launch: Launch, world: World, playing: Playing) {
    const arrived = (step: Step): unknown => step.position === 0 && this.warps.set(warpKey(step), step.warp)
    this.isMadeUp = play(launch, world, { ...playing, tracer: this.trace, arrived }).isMadeUp
  }

  /** The steps that a thread of either side came to. */
  stepsOf({ step, lane }: Deed): Step[] {
    const warp = this.warps.get(warpKey(step))
    return warp ? this.trace.of(warp).steps.filter(({ lanes }) => hasLane(lanes, lane)) : []
  }

  /** Finds, in this traced run, the same lane and execution of an instruction as `deed` names in the first run. */
  again<T extends Deed>(deed: T): T {
    return { ...deed, step: this.stepsOf(deed).find(({ position }) => position === deed.step.position)! }
  }

  transfersBy(deed: Deed): Transferred[] {
    const { lane } = deed
    return this.stepsOf(deed).flatMap((step) =>
      transfersOf(step)
        .filter((transfer) => step.executing !== 0 && hasLane(lanesOf(step, transfer), lane))
        .map((transfer) => ({ step, lane, transfer })),
    )
  }

  input({ step, lane, transfer }: Transferred, nth: number): Traced {
    return { trace: this.trace, word: { vector: step.vectors[transfer.inputs[nth]!]!, lane } }
  }
}

const [LOW, HIGH, DATA] = [0, 1, 3]

/** By the positions of its words, which are the same in every run of the instruction. */
const addressOf = ({ step, lane, transfer }: Transferred): bigint | null =>
  valueOf(inLane(lane, ...[LOW, HIGH].map((nth) => step.vectors[transfer.inputs[nth]!]!)))

/** The first access of a thread on one side, of the same sort as another's, at an address that the other side never uses so. */
function unmatched(own: Replayed, other: Replayed, like: Transferred): Transferred | null {
  const isAlike = ({ transfer }: Transferred): boolean =>
    transfer.kind === like.transfer.kind &&
    ['shared', 'local'].every((space) => (transfer.access.space === space) === (like.transfer.access.space === space))
  const used = new Set(other.transfersBy(like).filter(isAlike).map(addressOf))
  return own.transfersBy(like).find((each) => isAlike(each) && !used.has(addressOf(each))) ?? null
}

/** Where a thread last chose its way, or whether to carry something out, before a step or its end. */
function lastDecision(sass: Replayed, deed: Deed, before = Infinity): Step | null {
  const decides = ({ plan, position }: Step): boolean =>
    position <= before && plan!.guard >= 0 && (plan!.control !== null || plan!.action.effects.length > 0)
  return sass.stepsOf(deed).findLast(decides) ?? null
}

function loadsUnder(traced: Traced): Account['loads'] {
  return sliceOf(traced).slice.terms.flatMap(({ leaf, value }) =>
    leaf?.kind === 'memory' && value !== null && (leaf.load.address ?? 0n) >> 32n > 0n
      ? { load: leaf.load, value }
      : [],
  )
}

/** `difference` is from runs of the same launches in the same world. */
export function accountFor(difference: Difference, ptx: Replayed, sass: Replayed): Account {
  const inSass = difference.inSass && sass.again(difference.inSass)
  const inPtx = difference.kind !== 'stray' && difference.inPtx ? ptx.again(difference.inPtx) : null
  const deed = (inPtx ?? inSass)!
  const plain: Account = {
    difference,
    runs: { ptx, sass },
    deed,
    inPtx,
    inSass,
    addresses: null,
    parting: null,
    isMadeUp: ptx.isMadeUp,
    loads: [],
  }
  const byDecision = (): Account => {
    const step = lastDecision(sass, deed, inSass?.step.position)
    return {
      ...plain,
      parting: step && { sass: step, ptx: null, lanes: { sass: deed.lane, ptx: deed.lane }, expected: null, got: null },
    }
  }
  if (difference.kind === 'trap') return byDecision()

  const [due, made] = [inPtx, inSass] as [Transferred | null, Transferred | null]
  const compared = (first: Traced, second: Traced): Partial<Account> => ({
    parting: findParting(first, second) ?? byDecision().parting,
    loads: loadsUnder(first),
  })
  if (due && made && threadNumberOf(due) === threadNumberOf(made))
    return { ...plain, ...compared(ptx.input(due, DATA), sass.input(made, DATA)) }

  const [right, wrong] = made ? [unmatched(ptx, sass, made), made] : [due, unmatched(sass, ptx, due!)]
  const got = wrong && addressOf(wrong)
  if (!wrong || got === null) return byDecision()
  if (!right) return { ...byDecision(), addresses: difference.kind === 'stray' ? { expected: null, got } : null }
  const expected = addressOf(right)
  const word = BigInt.asUintN(32, expected ?? 0n) === BigInt.asUintN(32, got) ? HIGH : LOW
  return {
    ...plain,
    deed: wrong,
    inPtx: right,
    inSass: wrong,
    addresses: { expected, got },
    ...compared(ptx.input(right, word), sass.input(wrong, word)),
  }
}
