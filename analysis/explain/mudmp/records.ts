import { hex, hexOrNull } from '../../../parsers/bytes/hex'
import { remember } from '../../../parsers/lazy'
import type { DumpedArgument } from '../../../parsers/mudmp/header'
import type { DumpRecord, MmuLine } from '../../../parsers/mudmp/mudmp'
import { isPointerType, scalarText } from '../../machine/dump/arguments/values'
import type { Argument } from '../../model/arguments'
import type { MudmpRecord, PointerMatch, WaveGroup } from '../../model/mudmp'
import type { Workspace } from '../../workspace/workspace'
import { loggedKernel } from '../logs/explain-event'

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

/** Gives the dump's own groups of waves. If it has none, this groups the occupied wave slots by their PCs. */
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

/** The dump gives no sizes of buffers. An address further than this beyond a pointer is not attributed to it. */
const FURTHEST = 1n << 24n
/** The MMU seems to round addresses down to a multiple of this. */
const GRANULE = 16n

function describeArguments(dumped: readonly DumpedArgument[]): Argument[] {
  return dumped.map(({ type, value, words, text }, index) => {
    const bits = words?.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n) ?? value
    const size = words ? words.length * 4 : value === null ? null : Math.ceil((text.length - 2) / 2)
    return {
      index,
      name: null,
      type,
      size,
      offset: null,
      fields: [],
      value: bits === null ? null : hex(bits),
      text:
        value === null ? text || null : value === 0n && isPointerType(type) ? 'null' : scalarText(value, size!, type),
      confidence: text ? 'recorded' : null,
    }
  })
}

interface Pointer {
  argument: number
  fieldOffset: number | null
  value: bigint
  isReadOnly: boolean
}

/**
 * Finds the pointers in an argument. The dump gives no types for a struct's members, so any aligned, non-zero 64-bit
 * value that could be an address counts as a pointer.
 */
function pointersIn({ type, value, words }: DumpedArgument, argument: number): Pointer[] {
  if (value !== null)
    return isPointerType(type) ? [{ argument, fieldOffset: null, value, isReadOnly: /const ?\*[^*]*$/.test(type) }] : []
  return (words ?? []).flatMap((low, index) => {
    const high = words![index + 1] ?? 0
    if (index % 2 !== 0 || high === 0 || high > 0xffff) return []
    return [{ argument, fieldOffset: index * 4, value: (BigInt(high) << 32n) | BigInt(low), isReadOnly: false }]
  })
}

/** The pointers nearest below a faulting address. */
function matchPointers({ address, direction }: MmuLine, dumped: readonly DumpedArgument[]): PointerMatch[] {
  const near = dumped.flatMap(pointersIn).flatMap((pointer) => {
    const distance = address - pointer.value
    return distance > -GRANULE && distance < FURTHEST ? [{ ...pointer, distance: Math.max(0, Number(distance)) }] : []
  })
  const least = near.reduce((nearest, { distance }) => Math.min(nearest, distance), Infinity)
  const nearest = near.filter(({ distance }) => distance === least)
  const writable = nearest.filter(({ isReadOnly }) => !isReadOnly)
  return (direction === 'write' && writable.length > 0 ? writable : nearest).map(
    ({ argument, fieldOffset, value, distance }) => ({ argument, fieldOffset, pointer: hex(value), distance }),
  )
}
