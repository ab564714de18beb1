import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { expressionsOf, walkBack } from '../flow/expressions'
import { abiOf } from '../isa/abi'
import { effectsOf } from '../isa/effects'
import { type MemoryUse, memoryUsesOf } from '../isa/memory-uses'
import { memoryEffectOf } from '../isa/opcodes'
import { addressTerms } from '../isa/address-terms'

const MOST_VISITS = 2000
const POINTER_SIZE = 8

/**
 * Says which of a kernel's parameters are the base pointers of its reads and writes. The sets hold byte offsets from
 * the first parameter.
 */
export interface PointerUses {
  read: Set<number>
  written: Set<number>
  /** True if the address of some read could not be traced to a parameter. `hasOtherWrites` says the same of writes. */
  hasOtherReads: boolean
  hasOtherWrites: boolean
}

/** The 64-bit parameters whose upper halves are added into the address of an access. */
export function parametersOfAccess(sass: SassFunction, index: number, use: MemoryUse): number[] {
  const first = abiOf(sass.arch)?.firstParameter ?? Infinity
  const upperHalves = (addressTerms({ sass, index }, use) ?? []).flatMap(({ registers }) => registers.slice(1))
  const start = upperHalves.map((register) => expressionsOf(sass).reaching(index, register))
  return walkBack(start, (each) => each.terms(), MOST_VISITS)
    .flatMap((each) => each.terms())
    .flatMap((term) => (term.kind === 'constant' && term.bank === 0 && term.plus.length === 0 ? term.offset : []))
    .map((offset) => offset - first - POINTER_SIZE / 2)
    .filter((offset) => offset >= 0 && offset % POINTER_SIZE === 0)
}

function findUses(sass: SassFunction): PointerUses {
  const uses: PointerUses = { read: new Set(), written: new Set(), hasOtherReads: false, hasOtherWrites: false }
  sass.instructions.forEach((instruction, index) => {
    const { changes, kind } = memoryEffectOf(instruction) ?? {}
    uses.hasOtherWrites ||= Boolean(changes?.includes('global')) || !effectsOf(sass, index).known
    uses.hasOtherReads ||= kind === 'tensor-copy'
    for (const use of memoryUsesOf(instruction)) {
      if (use.space === 'shared' || use.space === 'local') continue
      const offsets = parametersOfAccess(sass, index, use)
      for (const offset of offsets) uses[use.direction === 'read' ? 'read' : 'written'].add(offset)
      if (offsets.length === 0) uses[use.direction === 'read' ? 'hasOtherReads' : 'hasOtherWrites'] = true
    }
  })
  return uses
}

const found = new WeakMap<SassFunction, PointerUses>()

export function pointerUsesOf(sass: SassFunction): PointerUses {
  return remember(found, sass, findUses)
}
