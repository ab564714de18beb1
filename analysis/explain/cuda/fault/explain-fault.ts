import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { argumentsOf } from '../../../machine/arguments'
import { claim, type Unknown } from '../../../model/claims'
import { type Fault, newFault } from '../../../model/faults'
import { counted, dim3Text } from '../../../model/format'
import type { CodeFunction } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { attachSite, framesAt, instructionEvidence } from '../../site'
import { explainLanes } from './explain-lanes'
import { type FaultSite, type LocatedFault, locateFault } from './sites'

const BUILD_WITH_LINES = 'Build it with -lineinfo, which costs no speed.'

export async function explainFault(dump: OpenedDump, site: FaultSite): Promise<Fault> {
  const { workspace } = dump
  const located = await locateFault(dump, site)
  const { faulting, stopped, callers } = located
  const warp = site.stopped?.warp
  const grid = warp ? gridOf(warp) : null
  const kernel = dump.kernelOf(grid) ?? (faulting?.fn.kind === 'kernel' ? faulting.fn : null)

  const fault: Fault = {
    ...newFault(site.exception.kind, dump.input.name),
    exception: site.exception.name,
    count: site.count,
    kernel: kernel?.name ? workspace.kernelName(kernel.name) : null,
    launch: grid && { grid: grid.gridSize, block: grid.blockSize, cluster: grid.clusterSize },
    pc: hexOrNull(site.errorPc),
    currentPc: hexOrNull(site.stopped?.lane.pc),
    block: warp?.block.index ?? null,
    warpId: warp ? dump.warpId(warp) : null,
    divergedLanes: warp?.lanes().filter(({ isActive }) => !isActive).length ?? null,
    arguments: kernel && grid ? argumentsOf(workspace, kernel, grid) : [],
  }
  await attachSite(workspace, fault, faulting, stopped)
  fault.frames.push(...callers.calls.flatMap((call) => framesAt(workspace, call)))
  fault.unknowns.unshift(...unknownPlaces(dump, site, located, fault))

  const place = faulting ?? stopped
  const raisedBy =
    site.count > 1
      ? counted(site.count, 'warp')
      : warp
        ? `A warp of block ${dim3Text(warp.block.index)}`
        : `SM ${site.sm.id}`
  const { name, meaning } = site.exception
  fault.claims.push(claim('recorded', `${raisedBy} raised ${name}. ${meaning}`, place && instructionEvidence(place)))
  if (site.sm.targetBlock)
    fault.claims.push(claim('recorded', `The block that was accessed is ${dim3Text(site.sm.targetBlock)}.`))
  if (site.sm.exceptionText) fault.claims.push(claim('recorded', `The driver adds: ${site.sm.exceptionText}`))
  if (warp) await explainLanes(dump, fault, warp, faulting)
  return fault
}

function* unknownPlaces(
  dump: OpenedDump,
  site: FaultSite,
  { faulting, stopped, callers }: LocatedFault,
  fault: Fault,
): Generator<Unknown> {
  const isDamaged = dump.lacksCode || dump.dump.tree.losses.list().length > 0
  if (!faulting)
    yield {
      what: 'the faulting instruction',
      because:
        site.errorPc !== null
          ? `the error PC, ${hex(site.errorPc)}, lies in no function that ${isDamaged ? 'is whole in the dump' : 'the dump holds'}`
          : `the GPU recorded no error PC${site.stopped ? ', and the warp ran on before it stopped' : ''}`,
      remedy: 'If it happens again under compute-sanitizer, that names the instruction.',
    }
  if (!site.stopped)
    yield {
      what: 'the thread and its registers',
      because: dump.dump.tree.lacksThreads
        ? 'the warp that raised the exception is not among those that are whole in the dump'
        : 'only the SM recorded the exception: the warp had exited when the dump was taken',
      remedy: 'If it happens again under compute-sanitizer, that names the thread.',
    }
  else if (!callers.isWhole && (faulting ?? stopped))
    yield { what: 'the rest of the call stack', because: 'the dump holds no return addresses for it', remedy: null }
  const place = faulting ?? stopped
  if (place) yield* unknownSourceLine(place.fn, fault)
}

export function unknownSourceLine({ origin }: CodeFunction, { frames }: Fault): Unknown[] {
  if (frames.some(({ file }) => file !== null)) return []
  const what = 'the source line'
  return 'cubin' in origin && origin.cubin.hasLineTable()
    ? [{ what, because: "the module's line table has none for this code, or is damaged", remedy: BUILD_WITH_LINES }]
    : [{ what, because: 'the code has no line info', remedy: BUILD_WITH_LINES }]
}
