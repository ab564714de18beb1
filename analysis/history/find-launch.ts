import { readAll } from '../../parsers/bytes/byte-source'
import type { Grid } from '../../parsers/cuda-core/launches'
import type { LaunchEvent } from '../../parsers/record/events'
import type { Confidence } from '../model/claims'
import { openDump } from '../workspace/opened-dump'
import type { Input } from '../workspace/inputs/input'
import type { History } from './history'
import { isLaunch, type LaunchStep } from './timeline'

/** The name that `capture` gives a dump. */
const DUMP_NAME = /gpu-[^/\\]*-(\d+)\.nvcudmp[^/\\]*$/

/** The launch of a record that a fault happened in. */
export interface Match {
  history: History
  launch: LaunchStep
  /** All the launches that fit as well, with `launch` among them. */
  alike: LaunchStep[]
  /** That it is this very launch. */
  confidence: Confidence
}

/** Null if the dump's name does not tell its process. */
export function isOfSameProcess(dump: Input, { record }: History): boolean | null {
  const pid = DUMP_NAME.exec(dump.name)?.[1]
  return pid === undefined ? null : Number(pid) === record.pid
}

function hasParameters(history: History, launch: LaunchEvent, dumped: Uint8Array): boolean {
  const { parameters } = history.record.definitions.kernel(launch.kernel)
  return parameters.every(({ offset, size }) =>
    launch.parameters.subarray(offset, offset + size).every((byte, at) => byte === dumped[offset + at]),
  )
}

/** Finds a dump's launch by its kernel, its shape and its parameters. Null if the record has none such. */
export function findLaunch(history: History, input: Input, grid: Grid): Match | null {
  const name = openDump(history.workspace, input)?.kernelOf(grid)?.name
  const dumped = grid.parameters && Uint8Array.from(readAll(grid.parameters))
  // A cooperative launch is dumped with a grid of one block.
  const hasGrid = grid.gridSize.some((size) => size > 1)
  const canCompare = ({ parameters }: LaunchEvent): boolean => dumped !== null && parameters.length > 0
  const fits = ({ event }: LaunchStep): boolean =>
    history.kernelOf(event) === name &&
    String(event.block) === String(grid.blockSize) &&
    (!hasGrid || String(event.grid) === String(grid.gridSize)) &&
    // Without parameters, only the dump's name shows that the record is of its run.
    (canCompare(event) ? hasParameters(history, event, dumped!) : isOfSameProcess(input, history) === true)
  const alike = history.pendingSteps().filter(isLaunch).filter(fits)
  if (alike.length === 0) return null
  // The grid's id counts launches too, but those of graphs and of the driver's own kernels as well.
  const launch = alike.findLast(({ event, replay }) => !replay && event.ordinal <= grid.id) ?? alike[0]!
  return { history, launch, alike, confidence: alike.length === 1 ? 'derived' : 'suspected' }
}
