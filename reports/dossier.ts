import { isPadding } from '../analysis/isa/idioms'
import { idsIn } from '../analysis/model/claims'
import type { DiffLine } from '../analysis/model/diff'
import type { FunctionPlace } from '../analysis/model/findings'
import type { Report } from '../analysis/model/report'
import { ptxView } from '../analysis/views/sources'
import type { CodeFunction } from '../analysis/workspace/code/catalog'
import { codeHash, type Sha256 } from '../analysis/workspace/code/listing-match'
import { isDump } from '../analysis/workspace/inputs/input'
import type { Workspace } from '../analysis/workspace/workspace'
import { readAll } from '../parsers/bytes/byte-source'
import { hex } from '../parsers/bytes/hex'
import { unlessDamaged } from '../parsers/errors'
import { groupBy, present } from '../parsers/lazy'
import { UNDECODED } from '../parsers/sass/model'
import { namesInCubins } from './cubin/cut-cubin'
import { neededDeclarations, writePtx } from './cubin/cut-ptx'
import { sourceLinesOf } from './cubin/debug-sections'
import { namesInPtx } from './cubin/reach'
import { isFixedName } from './cubin/symbol-names'
import { withhold } from './privacy/withhold'
import { type Identity, type Inclusions, Redactor, withFunctions } from './redaction'

const MOST_EXHIBITS = 24

/** A function that a report is about, with the code and hashes that an export shows for it. */
export interface Exhibit extends FunctionPlace {
  codeHash: string
  /** Null for a listing, and for a dump's cubin, which the loader has changed. */
  cubinHash: string | null
  ptxas: string | null
  /** The input that holds the machine code, if NVIDIA's tools can read that input as a binary. */
  binary: string | null
  /** The instructions, without the padding at the end. Empty if there is no instruction text. */
  lines: DiffLine[]
  ptx: string | null
}

/** Everything that an export is made from. */
export interface Dossier {
  report: Report
  exhibits: Exhibit[]
  /** Further function names to hide, from `neighboursOf`. */
  neighbours?: string[]
  /** The version of Faultline. */
  version: string
  include: Inclusions
}

/** Gives the first `most` functions that a report refers to, starting with the fault's. */
export function functionsOf({ catalog }: Workspace, report: Report, most: number): CodeFunction[] {
  const { faults, waits, notes, diffs, findings } = report
  const serious = findings.filter(({ severity }) => severity !== 'note')
  // A kernel that was only verified, with no finding, is no reason to share its code.
  return idsIn([faults, waits, notes, diffs, serious, findings, { ...report, verified: [] }])
    .functions.slice(0, most)
    .flatMap((id) =>
      unlessDamaged(
        () => [catalog.function(id)],
        () => [],
      ),
    )
}

/**
 * Lists further function names to hide. A note or a log can name functions that the report does not: others of the same
 * module, and inlined ones.
 */
export function neighboursOf(workspace: Workspace, report: Report, { hidesKernels }: Inclusions): string[] {
  const functions = hidesKernels ? functionsOf(workspace, report, MOST_EXHIBITS) : []
  const inModules = [...new Set(functions.map(({ module }) => module))].flatMap((module) => module.functions())
  const inlined = functions.flatMap(({ origin }) => {
    if (!('cubin' in origin)) return []
    const frames = sourceLinesOf(origin.cubin, origin.entry).rows.flatMap((row) => row.frames)
    return [...namesInPtx(origin.entry), ...frames.map((frame) => frame.function)]
  })
  const names = present([...inlined, ...inModules.map(({ name }) => name)])
  return [...new Set(names)].filter((name) => !isFixedName(name))
}

export async function exhibitsOf(workspace: Workspace, report: Report, sha256: Sha256): Promise<Exhibit[]> {
  const functions = functionsOf(workspace, report, MOST_EXHIBITS)
  const loaded = await workspace.loader.loadAndKeep(functions)
  const exhibits = functions.map(async (fn, nth): Promise<Exhibit> => {
    const { sass, textFrom } = loaded[nth]!
    const { input } = fn.module
    const cubin = 'cubin' in fn.origin && !isDump(input) && !input.savedCase ? fn.origin.cubin : null
    const end = sass.instructions.findLastIndex((each) => !isPadding(each) && each.opcode !== UNDECODED) + 1
    // PTX is of use to a reader only where the compiler may be at fault.
    const isSuspect = report.findings.some(({ functionId, severity }) => functionId === fn.id && severity !== 'note')
    return {
      ...workspace.placeOf(fn),
      codeHash: codeHash(fn, sha256),
      cubinHash: cubin && sha256(readAll(cubin.source)),
      ptxas: sass.ptxas,
      binary: cubin && input.name,
      lines: sass.instructions.slice(0, textFrom ? end : 0).map(({ offset, text }) => ({ offset: hex(offset), text })),
      ptx: (isSuspect && (await ptxView(workspace, fn.id))?.text) || null,
    }
  })
  return Promise.all(exhibits)
}

/** Gives the redacted dossier, and the redactor that must then check whatever is written from it. */
export function redactDossier(dossier: Dossier, identity: Identity): [Dossier, Redactor] {
  const { include } = dossier
  const report = withhold(dossier.report, include)
  const exhibits = dossier.exhibits.map((exhibit) => ({ ...exhibit, ptx: null }))
  const needed = new Map(
    groupBy(include.source ? dossier.exhibits : [], ({ ptx }) => ptx).map((alike) => [
      alike[0]!.ptx,
      neededDeclarations(alike[0]!.ptx ?? '', present(alike.map((each) => each.function))),
    ]),
  )
  const inPtx = namesInCubins([], [...needed.values()].flat(), (name) => name)
  const redactor = new Redactor(include, identity, { ...report, exhibits }, withFunctions(inPtx, dossier.neighbours))
  const shared = redactor.data({ report, exhibits })
  const withPtx = shared.exhibits.map((exhibit, nth) => {
    const { ptx } = dossier.exhibits[nth]!
    return { ...exhibit, ptx: include.source && ptx !== null ? writePtx(needed.get(ptx)!, redactor) : null }
  })
  return [{ ...dossier, report: shared.report, exhibits: withPtx }, redactor]
}
