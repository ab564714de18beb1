import type { Launch } from '../../machine/launch'

/** One of the orders in which a GPU could run a launch's threads. */
export interface Schedule {
  laneOrder: Launch['laneOrder']
  /** True if the last warp of the last block has the first turn. */
  isReversed: boolean
  /** How many steps a warp takes before the next has its turn, if that is not the usual number. */
  turn?: number
}

/** Launches are run in this order. */
export const USUAL_SCHEDULE: Schedule = { laneOrder: 'rising', isReversed: false }

/** A result that is the same in these orders as in the usual one is taken not to depend on the order. */
export const OTHER_SCHEDULES: readonly Schedule[] = [
  { laneOrder: 'falling', isReversed: true },
  { laneOrder: 'falling', isReversed: false, turn: 3 },
  { laneOrder: 'rising', isReversed: true, turn: 7 },
]
