import { type FunctionId, idsIn, LEFT_OUT, renumber, withFirstNumber } from '../../analysis/model/claims'
import type { Report } from '../../analysis/model/report'
import { ptxView } from '../../analysis/views/sources'
import type { CodeFunction, CodeModule } from '../../analysis/workspace/code/catalog'
import { logsOf } from '../../analysis/workspace/inputs/input'
import { findWarp, openDump, type OpenedDump } from '../../analysis/workspace/opened-dump'
import type { Workspace } from '../../analysis/workspace/workspace'
import { groupBy, present } from '../../parsers/lazy'
import type { ListedFunction } from '../../parsers/listing/listing'
import type { PtxDeclaration } from '../../parsers/ptx/declarations'
import type { Instruction } from '../../parsers/sass/model'
import { namesInCubins } from '../cubin/cut-cubin'
import { neededDeclarations } from '../cubin/cut-ptx'
import { namesInPtx, type Reach, reachOf } from '../cubin/reach'
import { functionsOf, neighboursOf } from '../dossier'
import { type Inclusions, type OtherNames, withFunctions } from '../redaction'
import { leftOutIds } from './left-out'
import { logExcerpt } from './log-excerpt'
import type { Reduction } from './reduce-dump'

const MOST_FUNCTIONS = 256
const MOST_WARPS = 64
/** The most bytes of code that a case holds, before compression. The first cubin is kept whatever its size. */
const MOST_CODE_BYTES = 128 << 20

export interface KeptCubin {
  module: CodeModule
  reach: Reach
  listing: { index: number; name: string; instructions: Instruction[] }[]
  /** The cubin's PTX, unless the cubin embeds it. */
  ptx: PtxDeclaration[] | null
}

/** What goes into a case. */
export interface CaseParts {
  /** The report, renumbered with the ids of the case's own contents. */
  report: Report
  cubins: KeptCubin[]
  listed: ListedFunction[]
  /** Further names that the case's code holds, beyond those in the report. */
  otherNames: OtherNames
  dump: { dump: OpenedDump; reduction: Reduction } | null
  /** How many warps have their registers kept. */
  warps: number
  /** The kinds of memory that the dump had, and that go in. */
  memory: string[]
  /** Logs are kept only if there is no dump, since they are then all there is to show. */
  logs: { name: string; text: string }[]
}

async function keepCubins(workspace: Workspace, functions: CodeFunction[], include: Inclusions): Promise<KeptCubin[]> {
  const loaded = await workspace.loader.loadMany(functions)
  const kept: KeptCubin[] = []
  let size = 0
  for (const roots of groupBy(functions, ({ module }) => module)) {
    const { id, module, origin } = roots[0]!
    if (!('cubin' in origin)) continue
    const reach = await reachOf(workspace, origin.cubin, roots)
    const codeSize = reach.functions.reduce((sum, { section }) => sum + section.size, 0)
    if (size > 0 && size + codeSize > MOST_CODE_BYTES) continue
    size += codeSize
    const listing = roots.flatMap((fn) => {
      const { sass, missing } = loaded[functions.indexOf(fn)]!
      const index = reach.functions.findIndex((each) => 'entry' in fn.origin && each === fn.origin.entry)
      // A listing with undecoded words is not stored, because the reader's own disassembler may know those words.
      return missing === null ? { index, name: reach.functions[index]!.name, instructions: sass.instructions } : []
    })
    const ptx = include.source && origin.cubin.embeddedPtx() === null ? await ptxView(workspace, id) : null
    kept.push({ module, reach, listing, ptx: ptx && neededDeclarations(ptx.text, reach.functions.flatMap(namesInPtx)) })
  }
  return kept
}

/** Maps the id that each function of the kept cubins has now to its id in the case. */
function idsInCase(cubins: readonly KeptCubin[]): Map<FunctionId, FunctionId> {
  return new Map(
    cubins.flatMap(({ module, reach }, nth) => {
      const places = new Map(reach.functions.map((entry, place) => [entry.section.index, place]))
      return module.functions().flatMap(({ id, origin }): [FunctionId, FunctionId][] => {
        const place = 'entry' in origin ? places.get(origin.entry.section.index) : undefined
        return place === undefined ? [] : [[id, `${nth}.${place}`]]
      })
    }),
  )
}

function addressesOf({ faults }: Report): bigint[] {
  const values = faults.flatMap((fault) => [
    ...fault.lanes.map(({ address }) => address),
    ...fault.arguments.map(({ size, value }) => (size === 8 ? value : null)),
    ...fault.slice.flatMap(({ results }) => results.map(({ value }) => value)),
  ])
  return values.flatMap((value) => (value?.startsWith('0x') ? [BigInt(value)] : []))
}

/** Replaces with null the links of faults and waits to warps that the case does not hold. */
function unlinked(report: Report): Report {
  const orNull = (id: string | null): string | null => (id === LEFT_OUT ? null : id)
  return {
    ...report,
    faults: report.faults.map((fault) => ({ ...fault, warpId: orNull(fault.warpId) })),
    waits: report.waits.map((wait) => ({
      ...wait,
      sample: wait.sample && { ...wait.sample, warpId: orNull(wait.sample.warpId) },
    })),
  }
}

export async function collectCaseParts(workspace: Workspace, report: Report, include: Inclusions): Promise<CaseParts> {
  const involved = functionsOf(workspace, report, MOST_FUNCTIONS)

  // A case holds one dump: the one that the verdict is about.
  const named = idsIn(report)
    .warps.filter((id) => id !== LEFT_OUT)
    .map((id) => ({ id, ...findWarp(workspace, id) }))
  const dump = named[0]?.dump ?? workspace.inputs.flatMap((input) => openDump(workspace, input) ?? [])[0]
  const own = named.filter((each) => each.dump === dump)
  const warps = own.slice(0, MOST_WARPS).map(({ warp }) => warp)
  const running = dump ? warps.flatMap((warp) => dump.functionsRunBy(warp)) : []

  const functions = [...new Set([...involved, ...running])]
  const cubins = await keepCubins(workspace, functions, include)
  const listed = functions.flatMap(({ id, origin }) => ('listed' in origin ? [{ id, listed: origin.listed }] : []))
  const ids = idsInCase(cubins)
  listed.forEach(({ id }, nth) => ids.set(id, `${cubins.length}.${nth}`))
  const leftOutId = leftOutIds()
  const renumbered = renumber(report, {
    function: (id) => ids.get(id) ?? leftOutId(id),
    warp: (id) => (own.some((each) => each.id === id) ? withFirstNumber(id, () => 0) : LEFT_OUT),
  })
  return {
    report: unlinked(renumbered),
    cubins,
    listed: listed.map((each) => each.listed),
    otherNames: withFunctions(
      namesInCubins(
        cubins.map(({ reach }) => reach),
        cubins.flatMap(({ ptx }) => ptx ?? []),
        (name) => workspace.services.demangle(name),
      ),
      neighboursOf(workspace, report, include),
    ),
    dump: dump ? { dump, reduction: { warps, memoryAround: include.memory ? addressesOf(report) : null } } : null,
    warps: warps.length,
    memory: present(
      include.memory && dump
        ? [
            warps.some(({ block }) => block.sharedMemory()) && "those warps' shared memory",
            warps.some((warp) => warp.lanes()[0]?.localMemory()) && 'their local memory',
            addressesOf(report).some((address) => dump.dump.globalMemory().rangeAt(address)) &&
              'global memory around the addresses concerned',
          ]
        : [],
    ),
    logs: dump ? [] : logsOf(workspace).map(({ name, logText, log }) => ({ name, text: logExcerpt(logText!, log!) })),
  }
}
