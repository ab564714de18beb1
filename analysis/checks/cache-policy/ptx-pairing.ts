import { groupBy, remember } from '../../../parsers/lazy'
import { type HintedAccess, type PolicySource, readCacheHints } from '../../../parsers/ptx/cache-hints'
import type { PtxFunction } from '../../../parsers/ptx/model'
import { namesIn } from '../../../parsers/ptx/operands'
import { wellFormedFunctions } from '../../../parsers/ptx/ptx'
import type { Instruction, SassFunction } from '../../../parsers/sass/model'
import { ascending } from '../../../parsers/sorted'
import { flowOf } from '../../flow/flow'
import { memoryUsesOf } from '../../isa/memory-uses'
import type { PolicyInPtx } from '../../model/findings'
import type { PtxSource } from '../../workspace/code/ptx-sources'
import { isMadeFrom } from './accesses'
import { ALL_BITS, decodePolicy, isBuiltFrom, type Origin } from './policy-bits'

/** The hints in the PTX of a function, and of those that it calls, which ptxas may inline. */
export interface WrittenHints {
  source: PtxSource
  accesses: HintedAccess[]
}

const hintsByModule = new WeakMap<PtxSource['ptx'], Map<string, HintedAccess[]>>()

export function findWrittenHints(name: string | null, sources: readonly PtxSource[]): WrittenHints | null {
  for (const source of sources) {
    const accesses = remember(hintsByModule, source.ptx, () => hintsByFunction(source.ptx.text())).get(name ?? '')
    if (accesses) return { source, accesses }
  }
  return null
}

function hintsByFunction(text: string): Map<string, HintedAccess[]> {
  const hints = new Map<string, HintedAccess[]>()
  if (!text.includes('cache_hint')) return hints
  const functions = wellFormedFunctions(text)
  const byName = new Map(functions.map((fn) => [fn.name, fn]))
  const own = new Map(functions.map((fn) => [fn, readCacheHints(fn).accesses]))
  const callees = new Map(functions.map((fn) => [fn, calleesOf(fn, byName)]))
  for (const fn of functions) {
    const reached = new Set([fn])
    for (const caller of reached) for (const callee of callees.get(caller)!) reached.add(callee)
    const accesses = [...reached].flatMap((each) =>
      each.kind === 'kernel' ? own.get(each)! : own.get(each)!.map(asCalled),
    )
    if (accesses.length > 0) hints.set(fn.name, accesses)
  }
  return hints
}

function calleesOf(fn: PtxFunction, byName: Map<string, PtxFunction>): PtxFunction[] {
  return fn
    .body()
    .instructions.filter(({ opcode }) => opcode.startsWith('call'))
    .flatMap(({ operands }) => operands.flatMap(namesIn).flatMap((name) => byName.get(name) ?? []))
}

/** Treats a policy that comes from a device function's parameter as computed, since a caller can pass anything. */
function asCalled({ instruction, sources }: HintedAccess): HintedAccess {
  return {
    instruction,
    sources: sources.map((source) => (source.kind === 'parameter' ? { kind: 'computed' } : source)),
  }
}

function canBecome(source: PolicySource, origin: Origin): boolean {
  if (source.kind === 'computed' || source.kind === 'cvt') return true
  if (origin.kind === 'parameter')
    return source.kind === 'parameter' && (origin.argument ?? source.index) === source.index
  if (origin.kind === 'default') return false
  if (origin.bits.mask === 0) return true
  if (source.kind === 'parameter') return false
  if (source.kind === 'literal') return ((Number(source.value >> 32n) ^ origin.bits.value) & origin.bits.mask) === 0
  const policy = decodePolicy(origin.bits)
  return policy ? isBuiltFrom(policy, source) : origin.bits.mask !== ALL_BITS
}

/**
 * Finds the PTX accesses that a SASS instruction may have been compiled from. Line info, if the cubin has it, narrows
 * them to one. The list is empty if no PTX access matches.
 */
export function counterparts(
  { source, accesses }: WrittenHints,
  { opcode, offset }: Instruction,
  origins: readonly Origin[],
): HintedAccess[] {
  const fitting = accesses.filter(
    ({ instruction, sources }) =>
      isMadeFrom(opcode, instruction.opcode) &&
      (origins.length === 0 || origins.some((origin) => sources.some((each) => canBecome(each, origin)))),
  )
  const line = fitting.length > 1 ? source.lineOf?.(offset) : null
  const onLine = fitting.filter(({ instruction }) => instruction.line === line)
  return onLine.length > 0 ? onLine : fitting
}

/** A SASS instruction's index, with the PTX accesses that it may have been compiled from. */
export interface Fitting {
  index: number
  accesses: HintedAccess[]
}

/**
 * Resolves ambiguous matches by order. If n instructions all match the same n PTX accesses, and no other instruction
 * matches those, they are paired in order. ptxas reorders loads and stores, and lays out branches as it likes, so this
 * is done only for memory copies, such as LDGSTS, within one basic block.
 */
export function settleByOrder(fn: SassFunction, all: readonly Fitting[]): HintedAccess[][] {
  const suitors = new Map<HintedAccess, number>()
  for (const access of all.flatMap(({ accesses }) => accesses)) suitors.set(access, (suitors.get(access) ?? 0) + 1)
  const copies = all.filter(
    ({ index, accesses }) => accesses.length > 1 && memoryUsesOf(fn.instructions[index]!).length > 1,
  )
  const keyOf = ({ index, accesses }: Fitting): string =>
    `${flowOf(fn).cfg.blockOf[index]} ${accesses.map(({ instruction }) => instruction.line).join()}`
  const settled = new Map<Fitting, HintedAccess[]>()
  for (const alike of groupBy(copies, keyOf)) {
    const accesses = [...alike[0]!.accesses].sort((a, b) => a.instruction.line - b.instruction.line)
    if (accesses.length === alike.length && accesses.every((each) => suitors.get(each) === alike.length))
      alike.forEach((fitting, rank) => settled.set(fitting, [accesses[rank]!]))
  }
  return all.map((fitting) => settled.get(fitting) ?? fitting.accesses)
}

export function placeInPtx({ source }: WrittenHints, accesses: readonly HintedAccess[]): PolicyInPtx {
  const inOrder = (lines: number[]): number[] => [...new Set(lines)].sort(ascending)
  const places = accesses.map(({ instruction }) => instruction.source)
  const [first = null] = places
  return {
    module: source.ptx.label,
    createdAt: inOrder(
      accesses.flatMap(({ sources }) => sources.flatMap((each) => ('line' in each ? [each.line] : []))),
    ),
    usedAt: inOrder(accesses.map(({ instruction }) => instruction.line)),
    source: places.every((place) => place?.file === first?.file && place?.line === first?.line) ? first : null,
  }
}
