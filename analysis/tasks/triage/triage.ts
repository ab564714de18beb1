import { InputError } from '../../../parsers/errors'
import { remember } from '../../../parsers/lazy'
import type { Claim, Unknown } from '../../model/claims'
import { counted, grouped, listed } from '../../model/format'
import type { Verdict } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import type { TriageGroup, TriageReport, TriageRole } from '../../model/triage'
import type { Progress } from '../../workspace/workspace'
import { inParallel } from '../parallel'
import { stragglers } from './stragglers'

export interface TriageFile {
  path: string
  name?: string
  /** True if the file was found in a folder or an archive, so that it is no error if it holds no crash. */
  mayBeUnrelated?: boolean
}

type FileOutcome = { groups: TriageGroup[] } | { reason: string; isUnrelated: boolean }

/** What one file turned out to hold. An archive has `members`. */
export type TriageOutcome = FileOutcome | { members: Examined[] }

export interface Examined<Outcome = TriageOutcome> {
  file: TriageFile
  outcome: Outcome
}

const eachFileOf = ({ file, outcome }: Examined): Examined<FileOutcome>[] =>
  'members' in outcome ? outcome.members.flatMap(eachFileOf) : [{ file, outcome }]

export interface TriageWorkers {
  size: number
  /** nvdisasm costs more than all the rest, so it is used only for a group whose instruction is still unknown. */
  examine(file: TriageFile, withNvdisasm: boolean): Promise<TriageOutcome>
}

interface Grouped {
  group: TriageGroup
  firstFile: TriageFile
}

const ROLES: TriageRole[] = ['culprit', 'suspect', 'bystander', 'no-crash']
const MOST_GROUPS_DISASSEMBLED = 32

/** Reads each file on its own and keeps only its summary, so memory does not grow with the dumps. */
export async function triage(
  files: readonly TriageFile[],
  workers: TriageWorkers,
  progress: (update: Progress) => void,
): Promise<TriageReport> {
  let done = 0
  const examined = await inParallel(files, workers.size, async (file) => {
    const outcome = await workers.examine(file, false)
    progress({ task: `Reading ${counted(files.length, 'file')}`, done: ++done, total: files.length })
    return { file, outcome }
  })

  const bySignature = new Map<string, Grouped>()
  const unusable: TriageReport['unusable'] = []
  let passedOver = 0
  for (const { file, outcome } of examined.flatMap(eachFileOf)) {
    const isQuiet = 'groups' in outcome ? outcome.groups.every(({ role }) => role === 'no-crash') : outcome.isUnrelated
    if (isQuiet && file.mayBeUnrelated) passedOver++
    else if (!('groups' in outcome)) unusable.push({ input: file.name ?? file.path, reason: outcome.reason })
    else
      for (const { members, ...crash } of outcome.groups) {
        const known = (): Grouped => ({ group: { ...crash, members: [] }, firstFile: file })
        const { group } = remember(bySignature, crash.signatureText, known)
        for (const member of members) group.members.push(member)
        group.instruction ??= crash.instruction
        group.source ??= crash.source
      }
  }
  if (bySignature.size === 0) throw nothingFound(unusable, passedOver)

  const sorted = [...bySignature.values()].sort((a, b) => compareGroups(a.group, b.group))
  const lacking = sorted.filter(({ group }) => group.role === 'culprit' && group.kernel && !group.instruction)
  await inParallel(lacking.slice(0, MOST_GROUPS_DISASSEMBLED), workers.size, async ({ group, firstFile }) => {
    if (!/\+0x/.test(group.signatureText)) return
    const outcome = await workers.examine(firstFile, true)
    const fuller = 'groups' in outcome && outcome.groups.find(({ signature }) => signature === group.signature)
    if (fuller) Object.assign(group, { offset: fuller.offset, instruction: fuller.instruction, source: fuller.source })
  })
  const groups = sorted.map(({ group }) => group)
  return { schemaVersion: SCHEMA_VERSION, verdict: verdictOf(groups, unusable.length), groups, unusable, passedOver }
}

function nothingFound([first]: TriageReport['unusable'], passedOver: number): InputError {
  const empty = `no dump, log or report of a crash is among the ${counted(passedOver, 'file')} found; check the path`
  return new InputError('unrecognised', first?.reason ?? empty)
}

const isMachine = ({ machine }: TriageGroup): boolean => machine === 'derived'

function compareGroups(a: TriageGroup, b: TriageGroup): number {
  return (
    ROLES.indexOf(a.role) - ROLES.indexOf(b.role) ||
    Number(isMachine(b)) - Number(isMachine(a)) ||
    // A suspected machine failure sorts later, because a peer's crash can look like one.
    Number(a.machine === 'suspected') - Number(b.machine === 'suspected') ||
    Number(b.kernel !== null) - Number(a.kernel !== null) ||
    b.members.length - a.members.length
  )
}

function machineClaims(groups: readonly TriageGroup[]): Claim[] {
  const [first, ...others] = groups.filter(isMachine).flatMap(({ members }) => members.map(({ input }) => input))
  const where = others.length > 0 ? `${first} and ${counted(others.length, 'more input')} show` : `${first} shows`
  const text = `${where} a failure of a GPU or its links. That is the machine, not your kernel.`
  return first === undefined ? [] : [{ text, confidence: 'derived', evidence: [] }]
}

/**
 * Warns that some crashes may be of innocent MPS clients. Neither a dump nor a log says whether its process ran under
 * MPS.
 */
function innocentClients(groups: readonly TriageGroup[]): Unknown[] {
  const onGpu = groups.filter(
    ({ role, kind, kernel, machine, signatureText }) =>
      (role === 'culprit' || role === 'suspect') &&
      (kind ?? kernel) !== null &&
      !machine &&
      !/ SIG[A-Z]+ /.test(signatureText),
  )
  if (onGpu.length < 2 || onGpu[0]!.role !== 'culprit') return []
  return [
    {
      what: 'whether each of these has a bug of its own',
      because: "under MPS, one client's fault stops the others on its GPU, and they leave a dump or an error too",
      remedy: 'If they shared a GPU through MPS, run each without it.',
    },
  ]
}

function verdictOf(groups: readonly TriageGroup[], unread: number): Verdict {
  const count = (role: TriageRole): number =>
    groups.reduce((sum, group) => sum + (group.role === role ? group.members.length : 0), 0)
  const [culprits, suspects, bystanders, quiet] = ROLES.map(count) as [number, number, number, number]
  const kinds = groups.filter(({ role }) => role === 'culprit').length

  const parts = [
    culprits && `${grouped(culprits)} faulted${kinds > 1 ? ` in ${kinds} ways` : ''}`,
    suspects && `${grouped(suspects)} stopped with no fault`,
    bystanders && `${grouped(bystanders)} waited in a collective`,
    quiet && `${grouped(quiet)} showed no crash`,
  ]
  const headline = `Of ${counted(culprits + suspects + bystanders + quiet, 'input')}, ${listed(parts.filter((part) => part !== 0))}${unread > 0 ? `; ${counted(unread, 'more file')} could not be read` : ''}`
  const [first] = groups as [TriageGroup]
  const claims = [...machineClaims(groups), ...stragglers(groups)]
  if (first.role === 'bystander' && claims.length === 0) {
    const remedy = 'Look for a rank that left no dump: it died on the host, or never entered the collective.'
    return { headline, claims: [], unknowns: [{ what: 'the culprit', because: 'all of these only waited', remedy }] }
  }
  const text = `If these are ranks of one job, start with ${first.members[0]?.input}: the others probably waited for it.`
  return {
    headline,
    claims:
      bystanders > 0 && first.role !== 'bystander'
        ? [{ text, confidence: 'suspected', evidence: [] }, ...claims]
        : claims,
    unknowns: innocentClients(groups),
  }
}
