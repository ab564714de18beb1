import { InputError, unlessDamaged } from '../../../parsers/errors'
import { remember } from '../../../parsers/lazy'
import { familyOf } from '../../checks/cache-policy/findings'
import { idsIn } from '../../model/claims'
import type { DiffReport, FunctionDiff } from '../../model/diff'
import type { FunctionPlace } from '../../model/findings'
import { counted } from '../../model/format'
import type { CodeIdentity, PlacedNote } from '../../model/notes'
import type { Report } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import type { CodeFunction, CodeModule } from '../../workspace/code/catalog'
import { codeHash, type Sha256 } from '../../workspace/code/listing-match'
import { holdsFunction } from '../../workspace/code/names'
import { nothingSelected, type Selection, selectsArch, selectsName } from '../../workspace/code/selection'
import { type Input, isDump } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import { diffFunctions } from './diff-functions'

const MOST_COMPARED = 100
/** At most this many modules are searched for a function's counterparts. Modules with its other builds come first. */
const MOST_MODULES_SEARCHED = 256
const MOST_COUNTERPARTS = 200

/** The good functions are in the first input or archive, and the bad ones in the last. */
export interface DiffRequest extends Selection {
  /** Parts of a name, which narrow one side further. */
  good?: string
  bad?: string
}

type FunctionPair = [good: CodeFunction, bad: CodeFunction]

/** A build is one input, or all those of one archive. */
export const isSameBuild = (a: Input, b: Input): boolean => (a.archive ? a.archive === b.archive : a === b)

function functionsOf(
  workspace: Workspace,
  nth: 0 | -1,
  selection: Selection,
  part: string | undefined,
): CodeFunction[] {
  const side = workspace.inputs.at(nth)!
  const demangle = (name: string): string => workspace.services.demangle(name)
  const narrowed = { archs: [], kernels: part === undefined ? [] : [part] }
  const modules = workspace.catalog.modules.filter(({ input }) => isSameBuild(side, input))
  const functions = modules
    .filter(({ arch }) => selectsArch(selection, arch))
    .flatMap((module) => module.functions())
    .filter(({ arch, name }) => selectsArch(selection, arch) && selectsName(selection, name, demangle))
    .filter(({ name }) => selectsName(narrowed, name, demangle))
  if (functions.length > 0) return functions
  const wanted = { ...selection, kernels: part === undefined ? selection.kernels : [part] }
  throw nothingSelected(
    wanted,
    modules.map(({ arch }) => arch),
  ).about(side.archive ?? side.name)
}

/** Pairs functions by name and architecture. If that gives no pair at all, it pairs them by name alone. */
export function pairByName<Fn extends Pick<CodeFunction, 'arch' | 'name'>>(
  good: Fn[],
  bad: Fn[],
): [good: Fn, bad: Fn][] {
  const keys = [({ arch, name }: Fn) => `${arch} ${name}`, ({ name }: Fn) => `${name}`]
  for (const keyOf of keys) {
    const waiting = new Map<string, Fn[]>()
    for (const fn of good) remember(waiting, keyOf(fn), () => []).push(fn)
    const pairs = bad.flatMap((fn): [Fn, Fn][] => {
      const other = waiting.get(keyOf(fn))?.shift()
      return other && other !== fn ? [[other, fn]] : []
    })
    if (pairs.length > 0) return pairs
  }
  return []
}

/** Pairs functions by name or, failing that, a lone function with a lone function. */
function pairUp(good: CodeFunction[], bad: CodeFunction[]): FunctionPair[] {
  const pairs = pairByName(good, bad)
  if (pairs.length > 0) return pairs
  if (good.length === 1 && bad.length === 1 && good[0] !== bad[0]) return [[good[0]!, bad[0]!]]
  throw new InputError(
    'mismatch',
    `it is not clear what to compare: the good side has ${counted(good.length, 'function')} and the bad side ` +
      `${bad.length}, and no two of them share a name; narrow each side to one with --good and --bad`,
  )
}

export async function diffInputs(workspace: Workspace, request: DiffRequest, sha256: Sha256): Promise<DiffReport> {
  const [good, bad] = [
    functionsOf(workspace, 0, request, request.good),
    functionsOf(workspace, -1, request, request.bad),
  ]
  const pairs = pairUp(good, bad)
  const differing = pairs.filter(([first, second]) => codeHash(first, sha256) !== codeHash(second, sha256))
  const compared = differing.slice(0, MOST_COMPARED)
  const diffs: FunctionDiff[] = []
  for (const pair of compared) {
    workspace.services.progress({ task: 'Comparing', done: diffs.length, total: compared.length })
    diffs.push(await diffFunctions(workspace, ...pair, sha256))
  }
  const findingCount = (diff: FunctionDiff): number => diff.good.ownFindings.length + diff.bad.ownFindings.length
  const paired = new Set(pairs.flat())
  const unpaired = (functions: CodeFunction[]): FunctionPlace[] =>
    functions.filter((fn) => !paired.has(fn)).map((fn) => workspace.placeOf(fn))
  return {
    schemaVersion: SCHEMA_VERSION,
    headline: `The machine code ${differing.length > 0 ? `differs in ${differing.length} of` : 'is the same in'} ${counted(pairs.length, 'function')}`,
    diffs: diffs.sort((a, b) => findingCount(b) - findingCount(a)),
    identical: pairs.length - differing.length,
    omitted: differing.length - compared.length,
    onlyInGood: unpaired(good),
    onlyInBad: unpaired(bad),
  }
}

const readableFunctions = (module: CodeModule): CodeFunction[] =>
  unlessDamaged(
    () => module.functions(),
    () => [],
  )

/**
 * Lists the functions that `fn` could be compared with, best first: its other builds, identical copies of it in other
 * inputs, other specialisations of the same template or kernel, and then the rest.
 */
export function counterpartsOf(workspace: Workspace, fn: CodeFunction, sha256: Sha256): CodeFunction[] {
  const { modules } = workspace.catalog
  const elsewhere = modules.filter(({ input }) => !isSameBuild(input, fn.module.input))
  const builds = elsewhere.filter((module, done) => {
    workspace.services.progress({ task: 'Looking for other builds', done, total: elsewhere.length })
    return holdsFunction(module, fn.name)
  })
  const searched = new Set([fn.module, ...builds, ...elsewhere, ...modules.filter(({ input }) => !isDump(input))])
  const family = familyOf(workspace.placeOf(fn))
  const isCopy = (other: CodeFunction): boolean => codeHash(other, sha256) === codeHash(fn, sha256)
  function distance(other: CodeFunction): number {
    if (other.name !== fn.name) return familyOf(workspace.placeOf(other)) === family ? 4 : 5
    if (other.arch !== fn.arch) return 3
    return isSameBuild(other.module.input, fn.module.input) ? 2 : Number(isCopy(other))
  }
  return [...searched]
    .slice(0, MOST_MODULES_SEARCHED)
    .flatMap(readableFunctions)
    .filter((other) => other !== fn)
    .map((other) => ({ other, distance: distance(other) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST_COUNTERPARTS)
    .map(({ other }) => other)
}

/**
 * Makes the note that puts a diff into a report. It compares the report's first function with the nearest one that has
 * `part` in its name or its file's name.
 */
export function diffNote(workspace: Workspace, report: Report, part: string, sha256: Sha256): PlacedNote {
  const [badId] = idsIn([report.faults, report.waits, report.findings]).functions
  if (!badId)
    throw new InputError('mismatch', '--diff needs a fault or a finding; "faultline diff" compares any two builds')
  const bad = workspace.catalog.function(badId)
  const good = counterpartsOf(workspace, bad, sha256).find((fn) => {
    const { function: mangled, functionName, module } = workspace.placeOf(fn)
    const isNamed = [mangled, functionName, module].some((name) => name?.includes(part))
    return isNamed && codeHash(fn, sha256) !== codeHash(bad, sha256)
  })
  if (!good)
    throw new InputError(
      'mismatch',
      `no function with other code has "${part}" in its name or its file's; add the good build to the inputs`,
    )
  const identityOf = (fn: CodeFunction): CodeIdentity => ({ codeHash: codeHash(fn, sha256), function: fn.name })
  const anchor = { kind: 'diff', ...identityOf(bad), good: identityOf(good) } as const
  return {
    id: sha256(anchor.codeHash + anchor.good.codeHash).slice(0, 32),
    edit: 1,
    replaces: {},
    anchor,
    text: '',
    status: null,
    isDeleted: false,
    time: new Date().toISOString(),
    functionId: bad.id,
    goodFunctionId: good.id,
  }
}
