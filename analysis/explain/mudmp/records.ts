import { hex, hexOrNull } from '../../../parsers/bytes/hex'
import { remember } from '../../../parsers/lazy'
import type { DumpRecord } from '../../../parsers/mudmp/mudmp'
import type { MudmpRecord, WaveGroup } from '../../model/mudmp'
import type { Workspace } from '../../workspace/workspace'
import { loggedKernel } from '../logs/explain-event'
import { describeArguments, matchPointers } from './arguments'

export function describeRecord(workspace: Workspace, input: string, record: DumpRecord): MudmpRecord {
  const { header, line, time, exceptionType, gpu, otherLines, omittedLines } = record
  const dumped = header?.arguments ?? []
  return {
    input,
    line,
    time,
    pid: record.process?.pid ?? null,
    application: header?.application ?? null,
    error: header?.error ?? null,
    exceptionType,
    device: record.process?.device ?? null,
    context: header?.context ?? null,
    stream: header?.stream ?? null,
    command: header?.command ?? null,
    gpu,
    kernel: loggedKernel(workspace, header?.kernel ?? null),
    launch: header?.launch ? { ...header.launch, cluster: null } : null,
    arguments: describeArguments(dumped),
    mmuFaults: record.mmuFaults.map((mmu) => ({
      ...mmu,
      address: hex(mmu.address),
      matches: matchPointers(mmu, dumped),
    })),
    waveGroups: waveGroups(workspace, record).sort((a, b) => b.waves - a.waves),
    streams: record.tree.streams,
    otherLines,
    omittedLines,
  }
}

/** The dump's own groups or, where it has none, its live slots by their PCs. */
function waveGroups(workspace: Workspace, { groups, liveSlots, line }: DumpRecord): WaveGroup[] {
  if (groups.length > 0)
    return groups.map(({ kernel, offset, firstWave, ...rest }) => ({
      ...rest,
      kernel: loggedKernel(workspace, kernel),
      offset: hex(offset),
      pc: hexOrNull(liveSlots.get(firstWave ?? -1)),
    }))
  const byPc = new Map<number, WaveGroup>()
  const unnamed = { line, kernel: null, offset: null, status: null, waves: 0, otherLines: [] }
  for (const pc of liveSlots.values()) remember(byPc, pc, () => ({ ...unnamed, pc: hex(pc) })).waves++
  return [...byPc.values()]
}
