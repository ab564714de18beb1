import { hexOrNull } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { argumentsOf } from '../../../machine/dump/arguments'
import { combined, type ExplainedFault, fact, type Gap, gap, newFault } from '../../../model/facts'
import type { CodeLocation } from '../../../workspace/code/catalog'
import { framesAt } from '../../../workspace/code/frames'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { explainCode, instructionEvidence } from '../../site'
import { contextFacts } from './context'
import { explainLanes } from './explain-lanes'
import { type FaultSite, type LocatedFault, locateFault } from './sites'

export async function explainFault(dump: OpenedDump, site: FaultSite): Promise<ExplainedFault> {
  const { workspace } = dump
  const { exception, sm, count } = site
  const located = await locateFault(dump, site)
  const { faulting, stopped, callers } = located
  const warp = site.stopped?.warp
  const grid = warp ? gridOf(warp) : null
  const kernel = dump.kernelOf(grid) ?? (faulting?.fn.kind === 'kernel' ? faulting.fn : null)
  const place = faulting ?? stopped
  const by = count > 1 ? { warps: count } : warp ? { block: warp.block.index } : { sm: sm.id }
  const code = await explainCode(workspace, exception.kind, faulting, stopped)
  const fault = combined(newFault(exception.kind, dump.input.name), code, {
    exception: exception.name,
    count,
    kernel: kernel?.name ? workspace.kernelName(kernel.name) : null,
    device: { id: sm.device.id, pciBus: sm.device.pciBus },
    launch: grid && {
      grid: dump.gridBeyondRecord(warp!) ?? grid.gridSize,
      block: grid.blockSize,
      cluster: grid.clusterSize,
    },
    pc: hexOrNull(site.errorPc),
    currentPc: hexOrNull(site.stopped?.lane.pc),
    frames: [...(code.frames ?? []), ...callers.calls.flatMap((call) => framesAt(workspace, call))],
    block: warp?.block.index ?? null,
    warpId: warp ? dump.warpId(warp) : null,
    divergedLanes: warp?.lanes().filter(({ isActive }) => !isActive).length ?? null,
    arguments: kernel && grid ? argumentsOf(workspace, kernel, grid) : [],
    facts: present([
      fact('raised', 'recorded', { exception, by }, place && instructionEvidence(place)),
      sm.targetBlock && fact('targetBlock', 'recorded', { block: sm.targetBlock }),
      sm.exceptionText !== null && fact('driverRemark', 'recorded', { text: sm.exceptionText }),
    ]),
    gaps: [...unknownPlaces(dump, site, located), ...sourceLineGaps(place && [place, ...callers.calls])],
  })
  const explained = warp ? combined(fault, ...(await explainLanes(dump, fault, warp, faulting))) : fault
  return combined(explained, { facts: contextFacts(dump, site, explained) })
}

function* unknownPlaces(
  dump: OpenedDump,
  site: FaultSite,
  { faulting, stopped, callers }: LocatedFault,
): Generator<Gap> {
  const { losses, lacksThreads } = dump.dump.tree
  if (!faulting)
    yield site.errorPc === null
      ? gap('noErrorPc', { hasWarp: site.stopped !== null })
      : gap('pcOutsideCode', { pc: site.errorPc, isDamaged: dump.lacksCode || losses.list().length > 0 })
  if (!site.stopped) yield gap('noWarp', { isDamaged: lacksThreads })
  else if (!callers.isWhole && (faulting ?? stopped)) yield gap('callStack', null)
}

/**
 * These are the namespaces of prebuilt libraries, as they appear in a mangled name. They only decide whether rebuilding
 * is advised.
 */
const LIBRARY_KERNEL = /2at6native|3c10|^_ZN2at|cudnn|cublas|cusparse|cusolver|cufft|nccl|^(?:sm\d+_xmma|nvjet)_/

/** Says why there is no source line, if neither the place nor its callers in `stack` have one. */
export function sourceLineGaps(stack: CodeLocation[] | null): Gap[] {
  if (!stack || stack.some(({ fn, offset }) => fn.frames(offset).some(({ file }) => file !== null))) return []
  const { origin, name } = stack[0]!.fn
  const isLibrary = LIBRARY_KERNEL.test(name ?? '')
  return [gap('sourceLine', { hasLineTable: 'cubin' in origin && origin.cubin.hasLineTable(), isLibrary })]
}
