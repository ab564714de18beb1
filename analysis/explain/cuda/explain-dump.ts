import type { ExplainedFault } from '../../model/facts'
import { archName } from '../../model/format'
import type { Input } from '../../workspace/inputs/input'
import { openDump } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import { type Explanation, MOST_SITES } from '../explanation'
import { explainFault } from './fault/explain-fault'
import { findFaultSites } from './fault/sites'
import { explainHang } from './hang/explain-hang'

export async function explainDump(input: Input, workspace: Workspace): Promise<Explanation | null> {
  const dump = openDump(workspace, input)
  if (!dump) return null
  const { name } = input
  workspace.services.progress({ task: `Looking for the fault in ${name}`, done: null, total: null })
  const sites = findFaultSites(dump.dump)
  const faults: ExplainedFault[] = []
  for (const site of sites.slice(0, MOST_SITES)) faults.push(await explainFault(dump, site))

  const device =
    sites[0]?.sm.device ?? dump.dump.devices.find((each) => each.grids().length > 0) ?? dump.dump.devices[0]!
  const metadata = dump.dump.metadata()
  const tooMany = `${name} has faults at ${sites.length} places, and only the first ${MOST_SITES} are reported`
  return {
    faults,
    ...(faults.length > 0 ? { waits: [], outcome: null } : await explainHang(dump)),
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
