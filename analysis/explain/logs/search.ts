import type { LogFrame, SymbolOffset } from '../../../parsers/logs/log'
import type { DoubtData } from '../../model/facts/logs'
import type { OneOf } from '../../model/facts/one-of'
import { baseName } from '../../model/format'
import type { CodeFunction, CodeLocation } from '../../workspace/code/catalog'
import { allFunctions, bestNamed, functionsNamed, hasTrueOffsets } from '../../workspace/code/names'
import type { Workspace } from '../../workspace/workspace'

/** What a log says about a location in the code. */
export interface PlaceClues {
  pc: bigint | null
  symbol: SymbolOffset | null
  /** The offset from the start of the code section. */
  offset: number | null
  /** Innermost first. */
  frames: readonly LogFrame[]
  kernel: string | null
  /** True if the instruction must be one that accesses memory. */
  accessesMemory: boolean
}

interface Found {
  locations: CodeLocation[]
  /** Why the locations may still be wrong. */
  doubt?: OneOf<DoubtData>
}

/** Line tables are read to find an inlined function, which is too slow for a whole library. */
const MOST_FUNCTIONS_SEARCHED_BY_LINE = 4096

/** Yields the matches of each way to find a location, starting with the most reliable way. */
export function* search(workspace: Workspace, clues: PlaceClues): Generator<Found> {
  const { pc, symbol, frames, kernel } = clues
  const functions = allFunctions(workspace)
  // The offset counts from the start of a section. An inlined function has no section, so its callers are tried too.
  const given = [symbol?.name, ...frames.flatMap((frame) => [frame.cloneOf, frame.function]), kernel]
  const names = [...new Set(given.filter((name) => typeof name === 'string'))]
  if (pc !== null) {
    const loaded = functions.filter(({ address, size }) => address !== null && pc >= address && pc - address < size)
    // The name must match too, because another run can have loaded a different function at the same address.
    const isNamed = (fn: CodeFunction): boolean =>
      fn.name === null ||
      names.length === 0 ||
      fn.module.input.log !== undefined ||
      names.some((name) => bestNamed(workspace, name, [fn], () => fn.name).length > 0)
    const locations = loaded.filter(isNamed).map((fn) => ({ fn, offset: Number(pc - fn.address!) }))
    // A whole function, from any input, is preferred to a few instructions in the transcript itself.
    const isWhole = ({ fn }: CodeLocation): boolean => !('listed' in fn.origin) || fn.origin.listed.complete
    yield { locations: locations.filter(isWhole) }
    yield* byName(
      workspace,
      clues,
      names,
      functions.filter((fn) => fn.module.input.log === undefined),
    )
    yield { locations: locations.filter(({ fn }) => hasTrueOffsets(fn)) }
    yield { locations }
  }
  yield* byName(workspace, clues, names, functions)

  const offset = symbol && isLocalSymbol(symbol, frames) ? null : (symbol?.offset ?? clues.offset)
  if (offset === null) return
  const everywhere = functions.filter((fn) => hasTrueOffsets(fn) && offset < fn.size).map((fn) => ({ fn, offset }))
  if (frames.length === 1 && everywhere.length <= MOST_FUNCTIONS_SEARCHED_BY_LINE)
    yield { locations: everywhere.filter((location) => holdsInnermost(workspace, location, clues, true)) }
  yield { locations: everywhere.filter(({ fn }) => fn.name === null), doubt: { kind: 'unnamedListing', data: null } }
}

function* byName(workspace: Workspace, clues: PlaceClues, names: string[], among: CodeFunction[]): Generator<Found> {
  const { symbol, frames } = clues
  const usable = new Set(among.filter(hasTrueOffsets))
  if (symbol && isLocalSymbol(symbol, frames))
    return yield { locations: inLocalFunction(workspace, symbol, clues).filter(({ fn }) => usable.has(fn)) }
  const offset = symbol?.offset ?? clues.offset
  if (offset === null) return
  const innermost = frames[0]?.function ?? null
  for (const name of names) {
    const locations = bestNamed(workspace, name, [...usable], (fn) => fn.name).map((fn) => ({ fn, offset }))
    const isHolder = innermost === null || [innermost, symbol?.name, frames[0]?.cloneOf].includes(name)
    yield { locations: locations.filter((location) => isHolder || holdsInnermost(workspace, location, clues)) }
    if (!isHolder && !innermost.startsWith('__cuda'))
      yield { locations, doubt: { kind: 'notInlined', data: { name: innermost } } }
  }
}

export function isLocalSymbol({ name }: SymbolOffset, frames: readonly LogFrame[]): boolean {
  if (name !== null) return name.startsWith('$') || name.includes('[clone ')
  return Boolean(frames.find(({ inlined }) => !inlined)?.cloneOf)
}

function inLocalFunction(workspace: Workspace, symbol: SymbolOffset, { kernel, frames }: PlaceClues): CodeLocation[] {
  const name = symbol.name?.split(' [clone ')[0] ?? frames.find(({ inlined }) => !inlined)?.function ?? ''
  const holders = kernel && !name.startsWith('$_Z') ? functionsNamed(workspace, kernel) : allFunctions(workspace)
  const locals = holders.flatMap((fn) => fn.localFunctions.map((local) => ({ fn, local })))
  const fitting = bestNamed(workspace, name, locals, ({ local }) =>
    name.startsWith('$') ? local.name : local.name.slice(local.name.lastIndexOf('$') + 1),
  )
  return fitting.map(({ fn, local }) => ({ fn, offset: local.offset + symbol.offset }))
}

/** Whether line info or a local symbol shows that a location is in the function of the log's innermost frame. */
function holdsInnermost(workspace: Workspace, location: CodeLocation, clues: PlaceClues, onlyInlined = false): boolean {
  const name = clues.frames[0]?.function
  if (!name) return false
  const frames = location.fn.frames(location.offset)
  const present = [...frames.map((frame) => frame.function), onlyInlined ? null : workspace.functionNameAt(location)]
  if (bestNamed(workspace, name, present, (each) => each).length > 0) return true
  // The line annotations of a listing have no function names, so only the file and line can be compared.
  const isUnnamed = frames.every((frame) => frame.function === null) && (frames.length > 1 || !onlyInlined)
  return isUnnamed && lineAgreement(location, clues) === true
}

/** Whether the log's source line is that of the code at a location. Null if either has no line. */
export function lineAgreement({ fn, offset }: CodeLocation, { frames }: PlaceClues): boolean | null {
  const { file = null, line = null } = frames[0] ?? {}
  const actual = fn.frames(offset).filter((frame) => frame.file !== null)
  if (file === null || actual.length === 0) return null
  return actual.some((frame) => frame.line === line && baseName(frame.file!) === baseName(file))
}
