import { hex, hexOrNull } from '../../../parsers/bytes/hex'
import type { SalvagedException } from '../../../parsers/cuda-core/salvage'
import { remember } from '../../../parsers/lazy'
import { claim, type Unknown } from '../../model/claims'
import { type Fault, newFault } from '../../model/faults'
import { archName, counted } from '../../model/format'
import type { Input } from '../../workspace/inputs/input'
import { LoadedModules } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { attachSite, instructionEvidence } from '../site'
import { exceptionOf } from './fault/exceptions'
import { unknownSourceLine } from './fault/explain-fault'

const MOST_SITES = 64

const lostThreads = (what: string): Unknown => ({
  what,
  because: "the dump's threads cannot be found without its section table",
  remedy: 'If the driver\'s "coredump:" lines or a sanitizer\'s report were kept, open them beside it.',
})

/** For a dump with no section table: the exceptions that its SMs recorded, in the code that was salvaged. */
export async function explainSalvage(input: Input, workspace: Workspace): Promise<Explanation | null> {
  if (!input.salvagedExceptions) return null
  const modules = new LoadedModules(workspace, input)
  const sites = new Map<string, SalvagedException[]>()
  for (const each of input.salvagedExceptions) remember(sites, `${each.exception} ${each.errorPc}`, () => []).push(each)
  const faults: Fault[] = []
  for (const site of [...sites.values()].sort((a, b) => b.length - a.length).slice(0, MOST_SITES))
    faults.push(await explainSite(modules, site))

  const headline = `An incomplete dump, with ${counted(input.cubins!.length, 'cubin')} salvaged`
  return {
    faults: faults.sort((a, b) => Number(a.offset === null) - Number(b.offset === null)),
    waits: [],
    verdict: faults.length > 0 ? null : { headline, claims: [], unknowns: [lostThreads('what went wrong')] },
    environment: { arch: archName(input.cubins![0]!.arch) },
    warnings: [...modules.warnings],
  }
}

async function explainSite(modules: LoadedModules, site: SalvagedException[]): Promise<Fault> {
  const { workspace, input } = modules
  const [{ sm, exception, errorPc }] = site as [SalvagedException]
  const { kind, name, meaning } = exceptionOf(exception)
  const location = errorPc === null ? null : modules.locate(errorPc, null)
  const kernel = location?.fn.kind === 'kernel' ? location.fn.name : null
  const fault: Fault = {
    ...newFault(kind, input.name),
    exception: name,
    count: site.length,
    kernel: kernel ? workspace.kernelName(kernel) : null,
    pc: hexOrNull(errorPc),
  }
  await attachSite(workspace, fault, location, null)
  const raisedBy = site.length > 1 ? counted(site.length, 'SM') : `SM ${sm}`
  const how = 'The table of SMs was found by its shape'
  fault.claims.push(
    location
      ? claim(
          'derived',
          `${raisedBy} raised ${name}. ${meaning} ${how}, and its PC lies in the salvaged code.`,
          instructionEvidence(location),
        )
      : claim(
          'suspected',
          `${raisedBy} raised ${name}${errorPc === null ? '' : ` at ${hex(errorPc)}`}. ${meaning} ${how}.`,
        ),
  )
  fault.unknowns.push(
    lostThreads(location ? 'the thread and its registers' : 'the instruction and the thread'),
    ...(location ? unknownSourceLine(location.fn, fault) : []),
  )
  return fault
}
