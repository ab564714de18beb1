import { type Extent, MemoryMap } from '../../../parsers/cuda-core/memory'
import { unlessDamaged } from '../../../parsers/errors'
import { present } from '../../../parsers/lazy'
import { ascending } from '../../../parsers/sorted'
import { findLaunch, isOfSameProcess } from '../../history/find-launch'
import { type History, historyOf } from '../../history/history'
import { issuerOf, type LaunchStep } from '../../history/timeline'
import { openDump, type OpenedDump } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import { MAPPING_GRAIN } from '../cuda/fault/outliers'

const HOST_PAGE = 4096n

/**
 * Lists the address ranges that were mapped while a launch ran, with adjacent ranges merged. Null if the record does
 * not determine them.
 */
function mappedDuring(history: History, launch: LaunchStep): Extent[] | null {
  const { sequence } = issuerOf(launch)
  const live = history.buffers.mappingsAt(sequence)
  // Memory that was freed without waiting for the kernel may have been unmapped while it ran. Memory on another GPU may
  // not have been accessible to it.
  const isFleeting = live.some(({ buffer, free }) => free && (free.isAsync || buffer.kind === 'mapped'))
  const devices = new Set(live.map(({ buffer }) => buffer.device).filter((device) => device >= 0))
  const { gaps } = history.record
  if (isFleeting || devices.size > 1 || gaps.has('buffersFull') || gaps.has('driverCalls')) return null
  const joined: Extent[] = []
  for (const { address, size, kind } of live
    .map(({ buffer }) => buffer)
    .sort((a, b) => ascending(a.address, b.address))) {
    const grain = kind === 'pinned' ? HOST_PAGE : MAPPING_GRAIN
    const [start, end] = [address - (address % grain), ((address + size + grain - 1n) / grain) * grain]
    const last = joined.at(-1)
    if (last && start <= last.end) last.end = end > last.end ? end : last.end
    else joined.push({ start, end })
  }
  return joined
}

function lend(history: History, dump: OpenedDump): void {
  const { ranges, isWhole } = dump.dump.globalMemory()
  if (isWhole || isOfSameProcess(dump.input, history) === false) return
  for (const grid of dump.dump.devices.flatMap((device) => device.grids())) {
    const alike = findLaunch(history, dump.input, grid)?.alike ?? []
    // If several launches match the dump, the mappings are used only if they are the same for the first and the last.
    const [first, last] = present([alike[0], alike.at(-1)]).map((launch) => mappedDuring(history, launch))
    const isSame = ({ start, end }: Extent, nth: number): boolean =>
      start === last![nth]!.start && end === last![nth]!.end
    if (first && first.length === last?.length && first.every(isSame))
      dump.recordedMemory.set(grid, new MemoryMap(ranges, false, first))
  }
}

/**
 * Gives each dump that lacks memory the mappings that its record shows. Call this before the dump is explained. Its
 * lanes are then judged by the program's real allocations, and not by how far apart their addresses lie.
 */
export function lendRecordedMemory(workspace: Workspace): void {
  const dumps = workspace.inputs.flatMap((input) => openDump(workspace, input) ?? [])
  for (const input of workspace.inputs.filter(({ record }) => record))
    for (const dump of dumps)
      // Damage is ignored here, because `withRecords` warns of it later.
      unlessDamaged(
        () => lend(historyOf(workspace, input)!, dump),
        () => {},
      )
}
