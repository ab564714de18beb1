import { present } from '../../../../parsers/lazy'
import { argumentAt } from '../../../machine/dump/arguments/program'
import { pointersIn } from '../../../machine/dump/arguments/values'
import type { Argument } from '../../../model/arguments'
import type { ValuePlace } from '../../../model/causes'
import { type ExplainedFault, fact, type Fact } from '../../../model/facts'
import type { OpenedDump } from '../../../workspace/opened-dump'
import type { FaultSite } from './sites'

/** The pointers among a kernel's arguments whose memory a dump with memory lacks. */
export function absentPointers(dump: OpenedDump, all: readonly Argument[]): ValuePlace[] {
  const memory = dump.dump.globalMemory()
  const isAbsent = (argument: Argument): boolean =>
    argument.fields.length === 0 && pointersIn(argument).some((pointer) => !memory.rangeAt(pointer))
  return memory.isWhole && memory.isCaptured ? all.filter(isAbsent).map((each) => argumentAt(each, 0).place) : []
}

/** A kernel that was written in Python does not get its arguments one for one, so a number alone would mislead. */
const isUnnamedInPython = ({ cause, frames, arguments: all }: ExplainedFault): boolean =>
  all[cause?.argument ?? -1]?.name === null && frames.at(-1)?.file?.endsWith('.py') === true

/** Tells what else was running on the GPU, and what the dump is known to leave out or get wrong. */
export function contextFacts(dump: OpenedDump, { sm: { device }, stopped }: FaultSite, fault: ExplainedFault): Fact[] {
  const { devices } = dump.dump
  const own = stopped?.warp.block.gridId
  const blocks = own === undefined || device.grids().length < 2 ? [] : device.sms().flatMap((sm) => sm.blocks())
  const isQuiet = (id: bigint): boolean =>
    blocks.every((block) => block.gridId !== id || block.warps().every(({ errorPc }) => errorPc === null))
  const others = [...new Set(blocks.map(({ gridId }) => gridId))].filter((id) => id !== own && isQuiet(id))
  const kernels = [...new Set(others.flatMap((id) => dump.kernelOf(device.grid(id))?.name ?? []))].map(
    (name) => dump.workspace.kernelName(name).name,
  )
  const least = stopped && dump.gridBeyondRecord(stopped.warp)
  const absent = absentPointers(dump, fault.arguments).filter(
    ({ argument }) => fault.cause?.kind !== 'pointer' || argument !== fault.cause.argument,
  )
  return present([
    kernels.length > 0 && fact('otherKernels', 'recorded', { kernels }),
    devices.length > 1 && fact('onDevice', 'recorded', { id: device.id, pciBus: device.pciBus, count: devices.length }),
    isUnnamedInPython(fault) && fact('pythonArguments', 'recorded', { argument: fault.cause!.argument! }),
    least && fact('leastGrid', 'derived', { size: least }),
    absent.length > 0 && fact('absentMemory', 'recorded', { arguments: absent }),
  ])
}
