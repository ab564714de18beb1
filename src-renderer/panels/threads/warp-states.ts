import type { Wait, WaitState } from '../../../analysis/model/waits'
import type { DeviceMap, MappedWarp } from '../../../analysis/views/gpu-map'

export type WarpState = WaitState | 'fault'

export const STATE_SIGNS: Record<WarpState, string> = {
  fault: '✕',
  spinning: '●',
  blocked: '■',
  running: '▲',
  unknown: '□',
}

export const STATE_WORDS: Record<WarpState, string> = {
  fault: 'faulted',
  spinning: 'spinning',
  blocked: 'blocked',
  running: 'running',
  unknown: 'stopped',
}

/** The signs of `STATE_SIGNS` as SVG paths in a cell of 6 by 6, each relative to the cell's top left corner. */
export const STATE_SHAPES: Record<WarpState, string> = {
  fault: 'l5 5m0-5l-5 5',
  spinning: 'm0 2.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0',
  blocked: 'h5v5h-5z',
  running: 'm0 5l2.5-5l2.5 5z',
  unknown: 'm.5.5h4v4h-4z',
}

/** Returns a function that gives a warp's state, which is that of the wait at its active lanes' PC. */
export function stateFinder({ input, positions }: DeviceMap, waits: Wait[]): (warp: MappedWarp) => WarpState {
  const byPc = new Map(waits.filter((wait) => wait.input === input).map(({ pc, state }) => [pc, state]))
  return ({ hasFaulted, position }) => (hasFaulted ? 'fault' : (byPc.get(positions[position]?.pc ?? '') ?? 'unknown'))
}
