import { type Claim, claim, type Evidence, type Unknown } from '../../model/claims'
import { type Fault, type FaultKind, type KernelName, newFault } from '../../model/faults'
import { counted, exactSize, listed } from '../../model/format'
import type { MmuFault, MudmpRecord } from '../../model/mudmp'
import type { Verdict } from '../../model/report'
import { newWait, type Wait } from '../../model/waits'
import { canonicalName } from '../../workspace/code/names'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { kindOfWords } from '../logs/kinds'
import { describeRecord } from './records'

const MOST_UNMET_WAITS = 4
const NO_PC: Unknown = {
  what: 'the faulting instruction and thread',
  because: 'this kind of dump holds no PC of the fault, no registers and no code',
  remedy: null,
}

export async function explainMudmp({ mudmp, name }: Input, workspace: Workspace): Promise<Explanation | null> {
  if (!mudmp) return null
  const records = mudmp.records.map((record) => describeRecord(workspace, name, record))
  const failures = groupConsequences(records.filter((record) => kindOf(record) !== null))
  // Later records show the same waves again, a moment later.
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
    verdict: faults.length > 0 ? null : fragmentVerdict(records, shown),
    warnings: mudmp.omittedRecords > 0 ? [omitted] : [],
  }
}

function kindOf({ error, exceptionType, mmuFaults }: MudmpRecord): FaultKind | null {
  const words = [error, exceptionType?.replace(/\B[A-Z]/g, ' $&')].filter((text) => typeof text === 'string')
  const named = words.map(kindOfWords).find((kind) => kind !== 'other')
  return named ?? (mmuFaults.length > 0 ? 'illegal-address' : words.length > 0 ? 'other' : null)
}

/** After a failure every command of the process fails. A record starts a group only if it brings a fault of its own. */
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

function explainFailure(group: MudmpRecord[], withWaves: MudmpRecord | undefined): Fault {
  const record = group[0]!
  const { input, error, exceptionType, command, stream, device } = record
  const evidence = (line: number): Evidence => ({ kind: 'line', input, line })
  const fault: Fault = {
    ...newFault(kindOf(record)!, input),
    source: 'mudmp',
    exception: error ?? exceptionType,
    count: group.length,
    kernel: record.kernel,
    launch: record.launch,
    arguments: record.arguments,
  }
  // The closest match, or else the first.
  const distance = ({ matches }: MmuFault): number => matches[0]?.distance ?? Number.MAX_SAFE_INTEGER
  const [mmu] = [...record.mmuFaults].sort((a, b) => distance(a) - distance(b))
  if (mmu) explainAddress(fault, record, mmu)
  if (fault.kind === 'timeout') explainTimeout(fault, withWaves?.pid === record.pid ? withWaves : undefined)
  else fault.unknowns.push(NO_PC)
  fault.claims.push(...unmetWaits(group))

  const where = stream === null ? '' : ` in stream ${stream} of device ${device}`
  const failed = `A ${command ?? 'GPU'} command failed with ${error}${exceptionType ? ` (${exceptionType})` : ''}`
  if (error) fault.claims.push(claim('recorded', `${failed}${where}.`, evidence(record.line)))
  if (group.length > 1) {
    const text = `${counted(group.length - 1, 'later record')} of the same process may only follow from it.`
    fault.claims.push(claim('suspected', text, evidence(group[1]!.line)))
  }
  return fault
}

function explainAddress(fault: Fault, record: MudmpRecord, mmu: MmuFault): void {
  const { address, direction, matches, line, level } = mmu
  const [match] = matches
  const isClear = new Set(matches.map(({ argument }) => argument)).size === 1
  const argument = isClear ? match!.argument : null
  fault.access = { address, direction, size: null, space: 'global', argument, confidence: 'recorded' }

  const others = new Set(record.mmuFaults.map((each) => each.address)).size - 1
  const more = others > 0 ? ` The dump has faults at ${counted(others, 'other address', 'other addresses')} too.` : ''
  const text = `A ${direction} at ${address} faulted${level ? ` in the ${level.toLowerCase()}` : ''}.${more}`
  fault.claims.push(claim('recorded', text, { kind: 'line', input: record.input, line }))
  if (!match) {
    if (record.arguments.length > 0)
      fault.claims.push(claim('derived', 'It lies neither at nor shortly after any pointer among the arguments.'))
    else fault.unknowns.push({ what: 'the pointer at fault', because: 'the dump gives no arguments', remedy: null })
    return
  }
  const names = matches.slice(0, 6).map(({ argument: index, fieldOffset }) => {
    const whole = `argument ${index} (${record.arguments[index]!.type})`
    return fieldOffset === null ? whole : `the pointer at byte ${fieldOffset} of ${whole}`
  })
  const isExact = match.distance === 0
  const isNull = match.pointer === '0x0'
  const relation = isExact ? 'exactly' : `${exactSize(BigInt(match.distance))} after`
  const meaning = isNull ? ', which is null' : isExact ? ', so that pointer itself is bad' : ''
  fault.claims.push(
    claim(
      isClear && (isNull || isExact) ? 'derived' : 'suspected',
      `That is ${relation} ${names.join(' or ')}${meaning}.`,
      ...matches.map(({ argument: index }): Evidence => ({ kind: 'argument', index })),
    ),
  )
}

function stuckKernels(record: MudmpRecord | undefined): KernelName[] {
  const kernels = record?.waveGroups.flatMap(({ kernel }) => kernel ?? []) ?? []
  return [...new Map(kernels.map((kernel) => [kernel.name, kernel])).values()]
}

function explainTimeout(fault: Fault, withWaves: MudmpRecord | undefined): void {
  const stuck = stuckKernels(withWaves)
  const named = fault.kernel
  if (stuck.length === 0) {
    const because = `the dump gives ${withWaves ? 'the PCs of its waves, but not their kernel' : 'no waves and no PC'}`
    const remedy = named && 'The kernel named here is that of the command that failed, which may only have waited.'
    fault.unknowns.push({ what: 'the kernel that was stuck', because, remedy })
    return
  }
  const text = `Waves of ${listed(stuck.slice(0, 8).map(({ name }) => name))} were still on the GPU.`
  fault.claims.push(claim('recorded', text, { kind: 'line', input: fault.input, line: withWaves!.waveGroups[0]!.line }))
  if (named && stuck.some(({ name }) => canonicalName(name) === canonicalName(named.name))) return
  Object.assign(fault, { kernel: stuck[0], launch: null, arguments: [] })
  if (named) fault.claims.push(claim('derived', `The failed command's own kernel, ${named.name}, has no waves there.`))
}

function unmetWaits(records: readonly MudmpRecord[]): Claim[] {
  const record = records.find(({ streams }) => streams.length > 0)
  const claims = record?.streams.flatMap(({ id, commands }) =>
    commands.flatMap(({ type, waits, line }) =>
      waits
        .filter(({ isMet }) => !isMet)
        .map(({ on, wanted, current, signalledBy }) => {
          const waiter = `A ${type}${id === null ? '' : ` in stream ${id}`}`
          const from = signalledBy === null ? '' : `, from stream ${signalledBy},`
          const text = `${waiter} waits for ${on.replace('=', ' ')}${from} to reach ${wanted}; it is at ${current}.`
          return claim('recorded', text, { kind: 'line', input: record.input, line })
        }),
    ),
  )
  return claims?.slice(0, MOST_UNMET_WAITS) ?? []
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

function fragmentVerdict(records: readonly MudmpRecord[], withWaves: MudmpRecord | undefined): Verdict {
  const kernels = stuckKernels(withWaves).map(({ name }) => name)
  const waves = withWaves?.waveGroups.reduce((sum, group) => sum + group.waves, 0) ?? 0
  const of = kernels.length === 1 ? ` of ${kernels[0]}` : kernels.length > 1 ? ` of ${kernels.length} kernels` : ''
  const holds = withWaves ? `${counted(waves, 'wave')}${of}` : 'no live wave and no PC'
  return {
    headline: `Part of a Moore Threads dump, with ${holds}`,
    claims: unmetWaits(records),
    unknowns: [
      { what: 'the error', because: "this part lacks its record's first line", remedy: 'Open the whole .mudmp file.' },
    ],
  }
}
