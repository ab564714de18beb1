import { readAll } from '../../parsers/bytes/byte-source'
import type { Grid } from '../../parsers/cuda-core/launches'
import type { LaunchEvent } from '../../parsers/record/events'
import type { Confidence } from '../model/claims'
import { openDump } from '../workspace/opened-dump'
import type { Input } from '../workspace/inputs/input'
import type { History } from './history'
import { isLaunch, type LaunchStep } from './timeline'

/** Matches the file name that `capture` gives a dump, and extracts the process id. */
const DUMP_NAME = /gpu-[^/\\]*-(\d+)\.nvcudmp[^/\\]*$/

/** The launch of a record that a fault happened in. */
export interface Match {
  history: History
  launch: LaunchStep
  /** All the launches that match the fault equally well, including `launch`. */
  alike: LaunchStep[]
  /** The confidence that `launch` is the one that faulted, and not another of `alike`. */
  confidence: Confidence
}

/** Whether a dump and a record come from the same process. Null if the dump's file name has no process id. */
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

/** Finds the recorded launch that has the kernel, dimensions and parameters of a dump's grid. Null if none matches. */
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
    // If the parameters cannot be compared, only the process id in the dump's name shows that both are from one run.
    (canCompare(event) ? hasParameters(history, event, dumped!) : isOfSameProcess(input, history) === true)
  const alike = history.pendingSteps().filter(isLaunch).filter(fits)
  if (alike.length === 0) return null
  // A grid's id is a count of launches, like a recorded launch's ordinal. But the id also counts the launches of graphs
  // and of the driver's own kernels, so it is only an upper bound on the ordinal.
  const launch = alike.findLast(({ event, replay }) => !replay && event.ordinal <= grid.id) ?? alike[0]!
  return { history, launch, alike, confidence: alike.length === 1 ? 'derived' : 'suspected' }
}
