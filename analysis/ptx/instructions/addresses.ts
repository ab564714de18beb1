import type { PtxSpace } from '../../../parsers/ptx/model'
import { abiOf, LOCAL_TOP } from '../../isa/abi'
import type { Output } from '../../isa/action'
import { inWindow } from '../../isa/behaviours/memory'
import type { Direction } from '../../isa/spaces'
import { understand } from '../../isa/values/statement'
import { accessAt } from '../../isa/values/transfers'
import { type Access, apply, special, UNKNOWN, type Value, ZERO } from '../../isa/values/value'
import { compared, joined, not, RELATIONS, wordsOf } from '../../isa/values/words'
import { BANK_ADDRESS, OWN_RANK, RANK_SHIFT } from '../launch-words'
import type { PtxStatement } from '../statement'
import { PREDICATE, U64 } from '../types'
import { added, subtracted } from '../wide'

/** `param` means a kernel's parameters only. The parameters of device function calls are modelled in local memory. */
export type Space = Exclude<PtxSpace, 'reg' | 'tex'> | 'generic'

export interface Place {
  space: Space
  words: Value[]
}

/** Consumes the first modifier that names a state space. Without one, the address is generic. */
export function spaceOf(statement: PtxStatement): Space {
  const name = statement.modifier((each) => /^(?:global|local|const|shared(?:::c\w+)?|param(?:::\w+)?)$/.test(each))
  return (name?.split('::')[0] ?? 'generic') as Space
}

/**
 * Consumes an address operand. If it names a variable, that variable's state space overrides `given`, which is the
 * instruction's.
 */
export function placeOf(statement: PtxStatement, given: Space): Place {
  const operand = statement.operand()
  understand(operand.kind === 'address')
  const { base, offset } = operand
  const variable = statement.variable(base)
  const named = !variable || variable.space === 'reg' ? given : variable.space
  understand(named !== 'tex')
  const { fn, offsets } = statement.routine
  const isOfCall = named === 'param' && (fn.kind === 'function' || (variable !== undefined && offsets.has(variable)))
  const [low, high = ZERO] = base === null ? wordsOf(offset) : statement.named(base, offset)
  return { space: isOfCall ? 'local' : named, words: [low!, named === 'global' || named === 'generic' ? high : ZERO] }
}

export function accessTo({ space, words }: Place, direction: Direction, size: number): Access {
  understand(space !== 'param' && space !== 'const')
  return accessAt(space, direction, size, words)
}

const windowOf = (letter: string): Value[] => ['LO', 'HI'].map((word) => special(`SR_${letter}WIN${word}`))

/**
 * The base address of each state space within the generic address space. `cvta` adds it, and `cvta.to` subtracts it.
 * The base of `const` is not modelled.
 */
const WINDOWS = { shared: windowOf('S'), local: windowOf('L'), param: BANK_ADDRESS, const: [UNKNOWN, UNKNOWN] }

export function convertAddress(statement: PtxStatement): Output[] {
  const [isFromGeneric, space, type] = [statement.has('to'), spaceOf(statement), statement.type()]
  understand(space !== 'generic' && (type === U64 || isFromGeneric))
  return statement.assign(type, () => {
    const address = statement.source(type)
    if (space === 'global') return address
    return isFromGeneric ? subtracted(address.slice(0, 1), WINDOWS[space]) : added(WINDOWS[space], address.slice(0, 1))
  })
}

export function testSpace(statement: PtxStatement): Output[] {
  const isOfCluster = statement.instruction.opcode.includes('::cluster')
  const space = spaceOf(statement)
  understand(space === 'global' || space === 'shared' || space === 'local')
  return statement.assign(PREDICATE, () => {
    const address = statement.source(U64)
    const shared = inWindow(address, 'shared', abiOf(statement.program.arch)?.sharedWindow ?? LOCAL_TOP)
    const local = inWindow(address, 'local', LOCAL_TOP)
    if (space !== 'shared') return [space === 'local' ? local : not(joined('OR', shared, local))]
    const rank = rankIn(subtracted(address.slice(0, 1), WINDOWS.shared)[0]!)
    return [isOfCluster ? shared : joined('AND', shared, compared(RELATIONS.EQ, false, rank, OWN_RANK))]
  })
}

const rankIn = (address: Value): Value => apply((word) => word >>> RANK_SHIFT, address)

/**
 * Models `mapa` and `getctarank`. On every GPU with clusters, the shared window starts at a multiple of 2^32, so the
 * rank is in the same bits of a generic address as of a shared one.
 */
export function mapToBlock(statement: PtxStatement): Output[] {
  spaceOf(statement)
  const type = statement.type()
  const [destination, [low, ...rest]] = [statement.operand(), statement.source(type)]
  if (statement.name === 'getctarank') return statement.write(destination, { ...type, bits: 32 }, [rankIn(low!)])
  const moved = (address: number, rank: number): number => (address & ((1 << RANK_SHIFT) - 1)) | (rank << RANK_SHIFT)
  return statement.write(destination, type, [apply(moved, low!, statement.word()), ...rest])
}

/** Converts a generic address to a shared one, for an instruction that can only access shared memory. */
export function sharedPlace({ space, words }: Place): Place {
  understand(space === 'shared' || space === 'generic')
  return { space: 'shared', words: space === 'shared' ? words : subtracted(words.slice(0, 1), WINDOWS.shared) }
}
