import { confirm, type Excuse, splitsAWarp, tryOtherOrders } from './evidence/confirm'
import { Needs } from './inputs/needs'
import type { Scenario, World } from './inputs/scenario'
import type { Survey } from './inputs/survey'
import type { KernelPair } from './kernel-pair'
import { compare, type Comparison, type Difference } from './running/compare'
import { type Conduct, play, type Playing } from './running/conduct'
import { USUAL_SCHEDULE } from './running/schedules'

/** Why a launch was not compared. An `index` is that of an instruction on that side. */
export type Obstacle =
  | { kind: Excuse | 'long' | 'stuck' | 'stray' | 'idle' | 'trap' | 'split' | 'sassRunsOn' | 'blind' }
  | { kind: 'lost' | 'unknown'; side: 'ptx' | 'sass'; index: number }

/** True if the two sides differed, on a launch whose result the PTX does not define. */
export const isExcused = ({ kind }: Obstacle): boolean => kind === 'race' || kind === 'bounds' || kind === 'divergence'

/** A launch on which the SASS goes wrong. */
export interface Counterexample {
  scenario: Scenario
  world: World
  playing: Playing
  difference: Difference
  isMadeUp: boolean
}

/**
 * The result of running one launch as PTX and as SASS. They agreed if it has neither an obstacle nor a counterexample.
 */
export interface Trial {
  /** The scenario as it was run, with the pointers and zeros that it turned out to need. */
  scenario: Scenario
  ptx: Conduct
  /** Missing if the PTX did not come to its end. */
  compared?: Comparison & { sass: Conduct }
  obstacle: Obstacle | null
  counterexample?: Counterexample
}

/** An unoptimised build takes a few instructions for each one of the PTX, and a division takes dozens. */
const SASS_STEPS_PER_STEP = 24
/** Where the PTX has one atomic, the SASS can have a loop that each lane goes round many times. */
const SPARE_SASS_STEPS = 6000

/** Making, writing and comparing this many words of memory takes about as long as a step. */
const WORDS_PER_STEP = 8

function obstacleInPtx({ stray, lostAt, inexactAt, ending }: Conduct): Obstacle | null {
  if (stray) return { kind: 'stray' }
  if (lostAt !== null) return { kind: 'lost', side: 'ptx', index: inexactAt ?? lostAt }
  return ending === 'ended' ? null : { kind: ending === 'stuck' ? 'stuck' : 'long' }
}

/** Why a launch without a difference still does not count as agreeing. */
function obstacleToAgreeing(ptx: Conduct, sass: Conduct, { equal, open, blind }: Comparison): Obstacle | null {
  if (ptx.trap && sass.trap) return { kind: 'trap' }
  if (sass.lostAt !== null && sass.inexactAt === null && ptx.hasOpenWrites) return { kind: 'unsure' }
  if (sass.lostAt !== null) return { kind: 'lost', side: 'sass', index: sass.inexactAt ?? sass.lostAt }
  if (sass.stray) return { kind: 'unsure' }
  if (!sass.isWhole) return { kind: ptx.isAllSteady ? 'sassRunsOn' : 'unsure' }
  if (ptx.trap || sass.trap) return { kind: 'unsure' }
  if (equal === 0 && open === 0) return { kind: 'idle' }
  if (equal === 0 && ptx.inexactAt !== null) return { kind: 'unknown', side: 'ptx', index: ptx.inexactAt }
  if ((equal === 0 || blind > equal) && sass.inexactAt !== null)
    return { kind: 'unknown', side: 'sass', index: sass.inexactAt }
  if (blind > equal) return { kind: 'blind' }
  return equal === 0 ? { kind: 'unsure' } : null
}

/** Runs both forms of a kernel on one launch after another, and judges each. */
export class Trials {
  readonly needs: Needs
  /** The steps of a warp that all the trials have taken. */
  steps = 0

  constructor(
    private readonly pair: KernelPair,
    survey: Survey,
  ) {
    this.needs = new Needs(pair, survey)
  }

  /** `mostSteps` limits a run of the PTX. Without `isInOrder`, all that depends on what an atomic finds is left open. */
  run(given: Scenario, mostSteps: number, isInOrder = true): Trial {
    const { pair } = this
    const schedule = isInOrder ? USUAL_SCHEDULE : undefined
    const { scenario, ptx, steps } = this.needs.run(given, { mostSteps, schedule })
    this.steps += steps
    const obstacle = obstacleInPtx(ptx)
    if (obstacle) return { scenario, ptx, obstacle }

    const { world, isMadeUp } = ptx
    const playing = {
      mostSteps: SASS_STEPS_PER_STEP * ptx.steps + SPARE_SASS_STEPS,
      garbage: scenario.seed,
      keepsApart: scenario.seed % 2 === 0,
      schedule,
    }
    const sass = play(pair.sassLaunch(world.shape), world, { ...playing, grace: 0 })
    this.steps += sass.steps
    const compared = { ...compare(ptx, sass, false), sass }
    this.steps += (compared.equal + compared.open) / WORDS_PER_STEP
    if (sass.ending === 'stuck' && splitsAWarp(pair, ptx, playing))
      return { scenario, ptx, compared, obstacle: { kind: 'split' } }
    if (compared.differences.length === 0)
      return { scenario, ptx, compared, obstacle: obstacleToAgreeing(ptx, sass, compared) }

    if (isInOrder && ptx.hasAtomics) {
      const { isIndependent, steps } = tryOtherOrders(ptx, playing.mostSteps)
      this.steps += steps
      if (!isIndependent) return this.run(scenario, mostSteps, false)
    }
    const difference = confirm(pair, ptx, world, playing)
    this.steps += ptx.steps + sass.steps
    if (typeof difference === 'string') return { scenario, ptx, compared, obstacle: { kind: difference } }
    const counterexample = { scenario, world, playing, difference, isMadeUp }
    return { scenario, ptx, compared, obstacle: null, counterexample }
  }
}
