import { present } from '../../../parsers/lazy'
import type { Evidence } from '../../model/claims'
import { combined, type ExplainedFault, fact, type Fact, gap, newFault, type Outcome } from '../../model/facts'
import type { FaultKind } from '../../model/faults'
import { counted } from '../../model/format'
import type { KernelName } from '../../model/frames'
import type { MmuFault, MudmpRecord } from '../../model/mudmp'
import { newWait, type Wait } from '../../model/waits'
import { canonicalName } from '../../workspace/code/parse-name'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { kindOfWords } from '../logs/event-kind'
import { describeRecord } from './records'

const MOST_UNMET_WAITS = 4

export async function explainMudmp({ mudmp, name }: Input, workspace: Workspace): Promise<Explanation | null> {
  if (!mudmp) return null
  const records = mudmp.records.map((record) => describeRecord(workspace, name, record))
  const failures = groupConsequences(records.filter((record) => kindOf(record) !== null))
  // Only one record's waves are used, because later records show the same waves again a moment later.
  const shown =
    records.find(({ waveGroups }) => waveGroups.some(({ kernel }) => kernel)) ??
    records.find(({ waveGroups }) => waveGroups.length > 0)
  const faults = failures.map((group) => explainFailure(group, shown))
  const omitted = `${name} has ${counted(mudmp.omittedRecords, 'more record')}, which are left out`
  return {
    faults,
    waits: shown ? waitsOf(shown) : [],
    mudmp: records,
    environment: { gpu: records.find(({ gpu }) => gpu)?.gpu, time: records.find(({ time }) => time)?.time },
    outcome: faults.length > 0 ? null : fragmentOutcome(records, shown),
    warnings: mudmp.omittedRecords > 0 ? [omitted] : [],
  }
}

function kindOf({ error, exceptionType, mmuFaults }: MudmpRecord): FaultKind | null {
  const words = [error, exceptionType?.replace(/\B[A-Z]/g, ' $&')].filter((text) => typeof text === 'string')
  const named = words.map(kindOfWords).find((kind) => kind !== 'other')
  return named ?? (mmuFaults.length > 0 ? 'illegal-address' : words.length > 0 ? 'other' : null)
}

/**
 * Groups records by the failure that caused them. After one failure every later command of the process fails too, so a
 * record starts a new group only if it has a new MMU fault.
 */
function groupConsequences(records: readonly MudmpRecord[]): MudmpRecord[][] {
  const groups: MudmpRecord[][] = []
  for (const record of records) {
    const cause = groups.findLast(([first]) => first!.pid === record.pid && first!.device === record.device)
    const addresses = new Set(cause?.[0]!.mmuFaults.map(({ address }) => address))
    const isNew = record.mmuFaults.length > 0 && record.mmuFaults.every(({ address }) => !addresses.has(address))
    const isRepeat = cause?.[0]!.kernel?.name === record.kernel?.name && addresses.size > 0
    if (cause && (!isNew || isRepeat)) cause.push(record)
    else groups.push([record])
  }
  return groups
}

const lineOf = ({ input }: MudmpRecord, line: number): Evidence => ({ kind: 'line', input, line })

function explainFailure(group: MudmpRecord[], withWaves: MudmpRecord | undefined): ExplainedFault {
  const [record, next] = group as [MudmpRecord, MudmpRecord?]
  const kind = kindOf(record)!
  // A dump can list several MMU faults. The one explained is that whose address is nearest to a pointer among the
  // kernel's arguments, or the first if none is near one.
  const distance = ({ matches }: MmuFault): number => matches[0]?.distance ?? Number.MAX_SAFE_INTEGER
  const [mmu] = [...record.mmuFaults].sort((a, b) => distance(a) - distance(b))
  const header: Partial<ExplainedFault> = {
    source: 'mudmp',
    exception: record.error ?? record.exceptionType,
    count: group.length,
    kernel: record.kernel,
    launch: record.launch,
    arguments: record.arguments,
    facts: present([
      ...unmetWaits(group),
      record.error !== null && fact('failedCommand', 'recorded', record, lineOf(record, record.line)),
      next && fact('laterRecords', 'suspected', { count: group.length - 1 }, lineOf(record, next.line)),
    ]),
  }
  const waves = withWaves?.pid === record.pid ? withWaves : undefined
  const place = kind === 'timeout' ? explainTimeout(record.kernel, waves) : { gaps: [gap('noMudmpPc', null)] }
  return combined(newFault(kind, record.input), header, mmu ? explainAddress(record, mmu) : null, place)
}

function explainAddress(record: MudmpRecord, mmu: MmuFault): Partial<ExplainedFault> {
  const { address, direction, line } = mmu
  const matches = mmu.matches.map((match) => ({ ...match, type: record.arguments[match.argument]!.type }))
  const only = new Set(matches.map(({ argument }) => argument)).size === 1 ? matches[0] : undefined
  const isSure = matches.length === 0 || only?.pointer === '0x0' || only?.distance === 0
  const others = new Set(record.mmuFaults.map((each) => each.address)).size - 1
  const evidence = matches.map(({ argument: index }): Evidence => ({ kind: 'argument', index }))
  const hasArguments = record.arguments.length > 0
  return {
    access: {
      address,
      direction,
      size: null,
      space: 'global',
      argument: only?.argument ?? null,
      confidence: 'recorded',
    },
    facts: present([
      fact('mmuFault', 'recorded', { mmu, others }, lineOf(record, line)),
      hasArguments && fact('nearPointer', isSure ? 'derived' : 'suspected', { matches }, ...evidence),
    ]),
    gaps: hasArguments ? [] : [gap('noArguments', null)],
  }
}

function stuckKernels(record: MudmpRecord | undefined): KernelName[] {
  const kernels = record?.waveGroups.flatMap(({ kernel }) => kernel ?? []) ?? []
  return [...new Map(kernels.map((kernel) => [kernel.name, kernel])).values()]
}

function explainTimeout(named: KernelName | null, withWaves: MudmpRecord | undefined): Partial<ExplainedFault> {
  const stuck = stuckKernels(withWaves)
  if (!withWaves || stuck.length === 0)
    return { gaps: [gap('stuckKernel', { hasWaves: !!withWaves, hasName: !!named })] }
  const kernels = stuck.map(({ name }) => name)
  const waves = fact('stuckWaves', 'recorded', { kernels }, lineOf(withWaves, withWaves.waveGroups[0]!.line))
  if (named && kernels.some((name) => canonicalName(name) === canonicalName(named.name))) return { facts: [waves] }
  const facts = present([waves, named && fact('noWavesOf', 'derived', { kernel: named.name })])
  return { kernel: stuck[0]!, launch: null, arguments: [], facts }
}

function unmetWaits(records: readonly MudmpRecord[]): Fact[] {
  const record = records.find(({ streams }) => streams.length > 0)
  const facts = record?.streams.flatMap(({ id: stream, commands }) =>
    commands.flatMap(({ type: command, waits, line }) =>
      waits
        .filter(({ isMet }) => !isMet)
        .map((wait) => fact('unmetWait', 'recorded', { command, stream, wait }, lineOf(record, line))),
    ),
  )
  return facts?.slice(0, MOST_UNMET_WAITS) ?? []
}

function waitsOf({ input, waveGroups }: MudmpRecord): Wait[] {
  return waveGroups.map(({ kernel, pc, offset, waves, status }) => ({
    ...newWait(input),
    kernel,
    pc,
    offset,
    warps: waves || null,
    state: status?.includes('BARRIER') ? 'blocked' : 'unknown',
    waitingOn: status,
  }))
}

function fragmentOutcome(records: readonly MudmpRecord[], withWaves: MudmpRecord | undefined): Outcome {
  const kernels = stuckKernels(withWaves).map(({ name }) => name)
  const waves = withWaves?.waveGroups.reduce((sum, group) => sum + group.waves, 0) ?? null
  return {
    headline: { kind: 'mudmpPart', data: { waves, kernels } },
    facts: unmetWaits(records),
    gaps: [gap('noHeader', null)],
  }
}
