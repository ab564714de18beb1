import { hex } from '../../../parsers/bytes/hex'
import { instructionAt } from '../../../parsers/sass/instruction'
import { type Instruction, UNDECODED } from '../../../parsers/sass/model'
import { neverExecutes } from '../../isa/conditions'
import { isPadding } from '../../isa/idioms'
import { memoryUsesOf } from '../../isa/memory-uses'
import { convergenceOf, memoryEffectOf } from '../../isa/opcodes'
import type { ExplainedFault } from '../../model/facts'
import type { DoubtData, JoinFailureData } from '../../model/facts/logs'
import type { OneOf } from '../../model/facts/one-of'
import { type Access, ADDRESS_FAULTS, type Candidate } from '../../model/faults'
import { archName } from '../../model/format'
import type { CodeLocation } from '../../workspace/code/catalog'
import type { Workspace } from '../../workspace/workspace'
import type { InspectOptions } from '../explanation'
import { lineAgreement, type PlaceClues, search } from './search'

export interface Join {
  /** Null unless exactly one function matches, or the user has chosen one. */
  location: CodeLocation | null
  /** Why the location may still be wrong. */
  doubt: OneOf<DoubtData> | null
  candidates: Candidate[]
  /** Why no location was found. Null if there was nothing to look for, or nowhere to look. */
  failure: OneOf<JoinFailureData> | null
}

interface Examined {
  location: CodeLocation
  instruction: Instruction | null
}

const MOST_CANDIDATES = 32

export const NO_JOIN: Join = { location: null, doubt: null, candidates: [], failure: null }

/** Finds the location in the open code that a log's clues describe. */
export async function joinPlace(workspace: Workspace, clues: PlaceClues, options: InspectOptions): Promise<Join> {
  const hasOffset = clues.symbol !== null || clues.offset !== null
  if (workspace.catalog.modules.length === 0 || (!hasOffset && clues.pc === null)) return NO_JOIN
  let failure: Join['failure'] = null
  for (const { locations, doubt = null } of search(workspace, clues)) {
    const wanted = locations.filter(({ fn }) => !options.arch || fn.arch === null || archName(fn.arch) === options.arch)
    if (wanted.length === 0) {
      if (locations.length > 0) failure ??= { kind: 'otherArch', data: { arch: options.arch! } }
      continue
    }
    const chosen = wanted.filter(({ fn }) => options.choose?.includes(fn.id))
    const left = chosen.length > 0 ? chosen : wanted
    const { fitting, refusal } = await examine(workspace, left, clues)
    failure ??= refusal
    if (fitting.length === 0) continue
    const isTooMany = left.length > MOST_CANDIDATES
    if (fitting.length > 1 || isTooMany) {
      const candidates = fitting.map((each) => describeCandidate(workspace, each))
      return {
        ...NO_JOIN,
        candidates,
        failure: { kind: 'several', data: { count: (isTooMany ? left : fitting).length } },
      }
    }
    const { location } = fitting[0]!

    return {
      ...NO_JOIN,
      location,
      doubt: lineAgreement(location, clues) === false ? { kind: 'otherLine', data: null } : doubt,
    }
  }
  return { ...NO_JOIN, failure: failure ?? (hasOffset ? { kind: 'noSuchName', data: null } : null) }
}

/** Drops the locations that contradict the clues, and those that are duplicates of the same code. */
async function examine(
  workspace: Workspace,
  locations: CodeLocation[],
  clues: PlaceClues,
): Promise<{ fitting: Examined[]; refusal: Join['failure'] }> {
  const long = locations.filter(({ fn, offset }) => offset < fn.size).slice(0, MOST_CANDIDATES)
  const loaded = await workspace.loader.loadAndKeep(long.map(({ fn }) => fn))
  const examined = long.flatMap((location, index): Examined[] => {
    const instruction = instructionAt(loaded[index]!.sass, location.offset)
    return instruction ? [{ location, instruction: instruction.opcode === UNDECODED ? null : instruction }] : []
  })
  const possible = examined.filter(({ instruction }) => !clues.accessesMemory || mayAccessMemory(instruction))
  const agreeing = possible.filter(({ location }) => lineAgreement(location, clues) !== false)
  const ranked = (agreeing.length > 0 ? agreeing : possible).sort((a, b) => richness(b) - richness(a))
  const fitting = ranked.filter((each, index) => !ranked.slice(0, index).some((other) => isSameCode(each, other)))

  const { fn, offset } = examined[0]?.location ?? locations[0]!
  const data = { module: fn.module.label, offset, instruction: examined[0]?.instruction?.text ?? null }
  return { fitting, refusal: fitting.length > 0 ? null : { kind: 'otherCode', data } }
}

/** Rejects a location whose instruction could not have raised the fault, since that code must be from another build. */
export async function unlessHarmless(
  workspace: Workspace,
  join: Join,
  { kind, input, access }: ExplainedFault,
): Promise<Join> {
  // Code in the same input as the fault is the debugger's own disassembly, so it cannot be from another build.
  if (!join.location || join.location.fn.module.input.name === input) return join
  const { fn, offset } = join.location
  const instruction = instructionAt((await workspace.loader.load(fn)).sass, offset)
  if (!instruction || instruction.opcode === UNDECODED) return join
  const doesNothing = isPadding(instruction) || neverExecutes(instruction)
  const isHarmless = ADDRESS_FAULTS.includes(kind)
    ? doesNothing || !mayAccessMemory(instruction) || goesOtherWay(instruction, access?.direction)
    : doesNothing && kind === 'illegal-instruction'
  if (!isHarmless) return join
  const data = { module: fn.module.label, offset, instruction: instruction.text }
  return { ...NO_JOIN, failure: { kind: 'harmless', data } }
}

function mayAccessMemory(instruction: Instruction | null): boolean {
  if (!instruction || (memoryEffectOf(instruction) && !convergenceOf(instruction).needsWarp)) return true
  return instruction.operands.some(({ kind }) => kind === 'memory' || kind === 'handle' || kind === 'word')
}

/**
 * Whether the instruction loads where the log reports a write, or the reverse. Tools differ in what they call an
 * atomic, so an atomic fits either.
 */
function goesOtherWay(instruction: Instruction, logged: Access['direction'] | undefined): boolean {
  const opposite = logged === 'read' ? 'write' : logged === 'write' ? 'read' : null
  const accesses = memoryUsesOf(instruction)
  return accesses.length > 0 && accesses.every(({ direction }) => direction === opposite)
}

/** Ranks copies of the same code by how much they show: a cubin, then a complete listing, then a fragment. */
function richness({ location: { fn } }: Examined): number {
  return 'cubin' in fn.origin ? 2 : Number(fn.origin.listed.complete)
}

function isSameCode(first: Examined, second: Examined): boolean {
  const [a, b] = [first.location.fn, second.location.fn]
  const agree = <T>(x: T | null | undefined, y: T | null | undefined): boolean => !x || !y || x === y
  // Branch targets are ignored, because one listing may print a label where another prints a number.
  const text = ({ instruction }: Examined): string | undefined => instruction?.text.replace(/`\(.*|0x\w+$/, '')
  const sizesAgree = 'listed' in a.origin || 'listed' in b.origin || a.size === b.size
  return agree(a.name, b.name) && agree(a.arch, b.arch) && sizesAgree && agree(text(first), text(second))
}

function describeCandidate(workspace: Workspace, { location, instruction }: Examined): Candidate {
  return { ...workspace.placeOf(location.fn), offset: hex(location.offset), instruction: instruction?.text ?? null }
}
