import { hex } from '../../../parsers/bytes/hex'
import { instructionAt } from '../../../parsers/sass/instruction'
import { type Instruction, UNDECODED } from '../../../parsers/sass/model'
import { accessesOf } from '../../isa/accesses'
import type { Access, Candidate, Fault, FaultKind } from '../../model/faults'
import { archName } from '../../model/format'
import type { CodeLocation } from '../../workspace/code/catalog'
import type { Workspace } from '../../workspace/workspace'
import type { InspectOptions } from '../explanation'
import { lineAgreement, type PlaceClues, search } from './search'

export interface Join {
  /** Null unless exactly one function fits, or the user has chosen. */
  location: CodeLocation | null
  /** Why the location may be wrong all the same. */
  doubt: string | null
  candidates: Candidate[]
  /** Why there is no location. Null if there was nothing to look for, or nowhere to look. */
  failure: string | null
}

interface Examined {
  location: CodeLocation
  instruction: Instruction | null
}

const MOST_CANDIDATES = 32
const ADDRESS_FAULTS: FaultKind[] = ['illegal-address', 'misaligned-address', 'out-of-range-address']
export const NO_JOIN: Join = { location: null, doubt: null, candidates: [], failure: null }

/** Finds a place in the code that is open. */
export async function joinPlace(workspace: Workspace, clues: PlaceClues, options: InspectOptions): Promise<Join> {
  const hasOffset = clues.symbol !== null || clues.offset !== null
  if (workspace.catalog.modules.length === 0 || (!hasOffset && clues.pc === null)) return NO_JOIN
  let failure: string | null = null
  for (const { locations, doubt = null } of search(workspace, clues)) {
    const wanted = locations.filter(({ fn }) => !options.arch || fn.arch === null || archName(fn.arch) === options.arch)
    if (wanted.length === 0) {
      if (locations.length > 0) failure ??= `no function that fits was built for ${options.arch}`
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
      return { ...NO_JOIN, candidates, failure: `${(isTooMany ? left : fitting).length} functions fit` }
    }
    const { location } = fitting[0]!
    const lineDoubt = lineAgreement(location, clues) === false ? 'its line info gives another line there' : null
    return { ...NO_JOIN, location, doubt: lineDoubt ?? doubt }
  }
  return { ...NO_JOIN, failure: failure ?? (hasOffset ? 'no function in the open code has that name' : null) }
}

/** Drops the locations that cannot be the place, and those that are the same code seen twice. */
async function examine(
  workspace: Workspace,
  locations: CodeLocation[],
  clues: PlaceClues,
): Promise<{ fitting: Examined[]; refusal: string | null }> {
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
  const found = examined[0] ? `${examined[0].instruction?.text}, which accesses no memory,` : 'no instruction'
  const refusal = `${fn.module.label} has ${found} at ${hex(offset)} of that function, so it is not the code that ran`
  return { fitting, refusal: fitting.length > 0 ? null : refusal }
}

/** Refuses a place whose instruction could not have raised the fault, which shows the code to be another build. */
export async function unlessHarmless(workspace: Workspace, join: Join, { kind, input, access }: Fault): Promise<Join> {
  // Code in the same text as the fault is the debugger's own view of it.
  if (!join.location || join.location.fn.module.input.name === input) return join
  const { fn, offset } = join.location
  const instruction = instructionAt((await workspace.loader.load(fn)).sass, offset)
  if (!instruction || instruction.opcode === UNDECODED) return join
  const doesNothing = instruction.opcode === 'NOP' || instruction.text.startsWith('@!PT ')
  const isHarmless = ADDRESS_FAULTS.includes(kind)
    ? doesNothing || !mayAccessMemory(instruction) || goesOtherWay(instruction, access?.direction)
    : doesNothing && kind === 'illegal-instruction'
  if (!isHarmless) return join
  const found = `${fn.module.label} has ${instruction.text} at ${hex(offset)} of that function`
  return { ...NO_JOIN, failure: `${found}, which cannot raise this, so it is probably another build or architecture` }
}

function mayAccessMemory(instruction: Instruction | null): boolean {
  if (!instruction || /^(?:U?LDC|SU|TEX|TLD|CALL)/.test(instruction.opcode)) return true
  return instruction.operands.some(({ kind }) => kind === 'memory' || kind === 'handle' || kind === 'word')
}

/** A load where the log reports a write, or the reverse. Tools differ in what they call an atomic, so it fits either. */
function goesOtherWay(instruction: Instruction, logged: Access['direction'] | undefined): boolean {
  const opposite = logged === 'read' ? 'write' : logged === 'write' ? 'read' : null
  const accesses = accessesOf(instruction)
  return accesses.length > 0 && accesses.every(({ direction }) => direction === opposite)
}

/** A cubin knows more than a listing of it. */
function richness({ location: { fn } }: Examined): number {
  return 'cubin' in fn.origin ? 2 : Number(fn.origin.listed.complete)
}

function isSameCode(first: Examined, second: Examined): boolean {
  const [a, b] = [first.location.fn, second.location.fn]
  const agree = <T>(x: T | null | undefined, y: T | null | undefined): boolean => !x || !y || x === y
  // One listing names a branch's target by a label, and another by a number.
  const text = ({ instruction }: Examined): string | undefined => instruction?.text.replace(/`\(.*|0x\w+$/, '')
  const sizesAgree = 'listed' in a.origin || 'listed' in b.origin || a.size === b.size
  return agree(a.name, b.name) && agree(a.arch, b.arch) && sizesAgree && agree(text(first), text(second))
}

function describeCandidate(workspace: Workspace, { location, instruction }: Examined): Candidate {
  return { ...workspace.placeOf(location.fn), offset: hex(location.offset), instruction: instruction?.text ?? null }
}
