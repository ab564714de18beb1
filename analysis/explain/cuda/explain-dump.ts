import { hexOrNull } from '../../../parsers/bytes/hex'
import type { SalvagedException } from '../../../parsers/cuda-core/salvage'
import { groupBy } from '../../../parsers/lazy'
import { exceptionOf } from '../../machine/dump/exceptions'
import { combined, type ExplainedFault, fact, gap, newFault } from '../../model/facts'
import { archName } from '../../model/format'
import type { Input } from '../../workspace/inputs/input'
import { LoadedModules, openDump } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import { type Explanation, MOST_SITES } from '../explanation'
import { explainCode, instructionEvidence } from '../site'
import { explainFault, sourceLineGaps } from './fault/explain-fault'
import { type FaultSite, findFaultSites, isAtBreakpoint } from './fault/sites'
import { explainHang } from './hang/explain-hang'

export async function explainDump(input: Input, workspace: Workspace): Promise<Explanation | null> {
  const dump = openDump(workspace, input)
  if (!dump) return null
  const { name } = input
  workspace.services.progress({ task: `Looking for the fault in ${name}`, done: null, total: null })
  const sites: FaultSite[] = []
  let atBreakpoint = 0
  for (const site of findFaultSites(dump.dump))
    if (await isAtBreakpoint(dump, site)) atBreakpoint += site.count
    else sites.push(site)
  const faults: ExplainedFault[] = []
  for (const site of sites.slice(0, MOST_SITES)) faults.push(await explainFault(dump, site))

  const device =
    sites[0]?.sm.device ?? dump.dump.devices.find((each) => each.grids().length > 0) ?? dump.dump.devices[0]!
  const metadata = dump.dump.metadata()
  const tooMany = `${name} has faults at ${sites.length} places, and only the first ${MOST_SITES} are reported`
  const hang = faults.length > 0 ? null : await explainHang(dump)
  const paused = atBreakpoint > 0 ? [fact('atBreakpoint', 'derived', { warps: atBreakpoint })] : []
  return {
    faults,
    waits: hang?.waits ?? [],
    outcome: hang && { ...hang.outcome, facts: [...paused, ...hang.outcome.facts] },
    environment: {
      gpu: device.name,
      arch: archName(device.arch),
      driver: metadata?.driver,
      cuda: metadata?.cuda,
      time: metadata?.time.toISOString(),
    },
    warnings: [...dump.warnings, ...(sites.length > MOST_SITES ? [tooMany] : [])],
  }
}

/**
 * Explains a dump that has no section table, by the exceptions that its SMs recorded and the code that was salvaged.
 */
export async function explainSalvage(input: Input, workspace: Workspace): Promise<Explanation | null> {
  if (!input.salvagedExceptions) return null
  const modules = new LoadedModules(workspace, input)
  const sites = groupBy(input.salvagedExceptions, ({ exception, errorPc }) => `${exception} ${errorPc}`)
  const faults: ExplainedFault[] = []
  for (const site of sites.sort((a, b) => b.length - a.length).slice(0, MOST_SITES))
    faults.push(await explainSite(modules, site))
  const headline = { kind: 'salvage', data: { cubins: input.cubins!.length } } as const
  return {
    faults: faults.sort((a, b) => Number(a.offset === null) - Number(b.offset === null)),
    waits: [],
    outcome: { headline, facts: [], gaps: [gap('noThreadTable', { lacks: 'fault' })] },
    environment: { arch: archName(input.cubins![0]!.arch) },
    warnings: [...modules.warnings],
  }
}

async function explainSite(modules: LoadedModules, site: SalvagedException[]): Promise<ExplainedFault> {
  const { workspace, input } = modules
  const { errorPc: pc } = site[0]!
  const exception = exceptionOf(site[0]!.exception)
  const location = pc === null ? null : modules.locate(pc, null)
  const kernel = location?.fn.kind === 'kernel' ? location.fn.name : null
  const raised = { exception, sms: site.map(({ sm }) => sm), pc, isInCode: location !== null }
  return combined(newFault(exception.kind, input.name), await explainCode(workspace, exception.kind, location, null), {
    exception: exception.name,
    count: site.length,
    kernel: kernel ? workspace.kernelName(kernel) : null,
    pc: hexOrNull(pc),
    facts: [
      fact('salvagedException', location ? 'derived' : 'suspected', raised, location && instructionEvidence(location)),
    ],
    gaps: [
      gap('noThreadTable', { lacks: location ? 'thread' : 'instruction' }),
      ...sourceLineGaps(location && [location]),
    ],
  })
}
