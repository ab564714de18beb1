import type { Action } from '../action'
import { understand } from '../values/statement'
import { standInBox, tensorBoxBytes } from '../values/tensor-copies'
import { accessAt, bulkCopied, storedWords } from '../values/transfers'
import { MBARRIER_UPDATE } from '../values/updates'
import { type Access, apply, atomic, load, number, ONE, UNKNOWN, type Value, ZERO } from '../values/value'
import { accessWidth, numberInModifier } from '../signature'
import { IS_LEADER, multiplyAdd } from '../values/words'
import { assigned, type Behaviour, dataWords, type Parts } from './behaviour'
import { bracketWords, lastWord, updateOf } from './memory'

// An asynchronous copy is modelled as completing at once, since the code that reads its data waits for it anyway.

const MBARRIER_SIZE = 8

const negated = (value: Value): Value => multiplyAdd(value, number(-1), ZERO)

/** Takes completed bytes off an mbarrier's pending transaction count. `mbarrier` is its shared address. */
export function bytesArrived(mbarrier: Value, bytes: Value, enabled: Value): Value[] {
  const access = { ...accessAt('shared', 'atomic', MBARRIER_SIZE, [mbarrier]), enabled }
  return atomic(access, MBARRIER_UPDATE, [ZERO, negated(bytes)])
}

/** Tests whether an mbarrier has completed a phase. The phase's parity is in the top bit of `parity`. */
export function phaseIsOver(mbarrier: Access, parity: Value): Value {
  const upper = load({ ...mbarrier, direction: 'read', isVolatile: true }, 4)
  return apply((state, awaited) => (state ^ awaited) >>> 31, upper, parity)
}

/**
 * In a modifier such as `A1TR`, the character after `A` gives the arrivals and the one after `T` the bytes. Each is a
 * number, `R` for the register, or `X` for its negation.
 */
export const onMbarrier: Behaviour = (parts) => {
  const { modifiers } = parts.instruction
  const access = parts.accesses[0]!
  if (modifiers.includes('PHASECHK'))
    return { outputs: assigned(parts.predicates, [phaseIsOver(access, lastWord(parts))]) }
  if (modifiers.includes('EXCH'))
    return { effects: storedWords({ ...access, direction: 'write' }, dataWords(parts, 0, 2)) }
  if (modifiers.includes('CCTL')) return {}
  understand(modifiers.includes('ARRIVE'))
  const [, ...letters] = /\bA([01R])T([01RX])\b/.exec(modifiers.join()) ?? ['', '1', 'R']
  const counts = { 0: ZERO, 1: ONE, R: lastWord(parts), X: negated(lastWord(parts)) }
  const [arrivals, bytes] = letters.map((letter) => counts[letter as keyof typeof counts]) as [Value, Value]
  const old = atomic(access, MBARRIER_UPDATE, [arrivals, bytes, modifiers.includes('OPTOUT') ? arrivals : ZERO])
  return { effects: old, outputs: assigned(parts.results, old) }
}

export const arrivingAfterCopies: Behaviour = (parts) => {
  const [mbarrier] = bracketWords(parts, 0, 1) as [Value]
  if (parts.instruction.modifiers.includes('TRANSCNT')) return { effects: bytesArrived(mbarrier, ONE, ONE) }
  understand(parts.instruction.modifiers.includes('ARVCNT'))
  return { effects: atomic(accessAt('shared', 'atomic', MBARRIER_SIZE, [mbarrier]), MBARRIER_UPDATE, [ONE]) }
}

/** The register pair in the instruction's brackets holds the shared address, and then that of the mbarrier. */
export const storingToPeer: Behaviour = (parts) => {
  const { opcode, modifiers } = parts.instruction
  const [address, mbarrier] = bracketWords(parts, 0, 2) as [Value, Value]
  const words = dataWords(parts, 0, accessWidth(parts.instruction))
  const access = accessAt('shared', opcode === 'STAS' ? 'write' : 'atomic', 4 * words.length, [address])
  const stores = opcode === 'STAS' ? storedWords(access, words) : atomic(access, updateOf(modifiers), words)
  return { effects: [...stores, ...bytesArrived(mbarrier, number(access.size), ONE)] }
}

const BULK_UNIT = 16

/**
 * A bulk copy's two modifiers name the destination's and the source's address space. For a copy to shared memory, the
 * register after the destination address holds the mbarrier's address.
 */
export const copyingBulk: Behaviour = (parts) => {
  const { modifiers } = parts.instruction
  understand(modifiers.length === 2)
  const [to, from] = modifiers.map((letter, nth) => {
    const words = bracketWords(parts, nth, 2)
    return letter === 'G' ? accessAt('global', 'write', 1, words) : accessAt('shared', 'write', 1, words.slice(0, 1))
  }) as [Access, Access]
  const bytes = apply((units) => BULK_UNIT * (units & 0xffff), ...dataWords(parts, 0, 1))
  const arrival = to.space === 'shared' ? bytesArrived(bracketWords(parts, 0, 2)[1]!, bytes, IS_LEADER) : []
  return { effects: [bulkCopied(to, from, bytes), ...arrival] }
}

/**
 * Reads a tensor copy's operands. The registers in its first bracket hold the shared address, then the mbarrier's
 * address if it is a load, and then the coordinates, which start at word `first`.
 */
function boxOf(parts: Parts, first: number): { map: Value[]; coordinates: Value[] } {
  const rank = numberInModifier(parts.instruction, /^(\d)D$/)
  understand(rank !== null && parts.instruction.modifiers.length === 1)
  return { map: bracketWords(parts, 1, 2), coordinates: bracketWords(parts, 0, first + rank).slice(first) }
}

function tensorLoad(parts: Parts, from: Access | null): Partial<Action> {
  const [destination, mbarrier] = bracketWords(parts, 0, 2) as [Value, Value]
  const bytes = parts.instruction.modifiers.length === 1 ? tensorBoxBytes(bracketWords(parts, 1, 2)) : UNKNOWN
  const to = accessAt('shared', 'write', 1, [destination])
  return { effects: [bulkCopied(to, from, bytes), ...bytesArrived(mbarrier, bytes, IS_LEADER)] }
}

/** The data that a tensor copy loads is left unknown, but its size is worked out from the tensor map. */
export const loadingTensor: Behaviour = (parts) => tensorLoad(parts, null)

export const loadingStandInBox: Behaviour = (parts) => {
  const { map, coordinates } = boxOf(parts, 2)
  return tensorLoad(parts, standInBox(map, coordinates, 'read'))
}

export const storingStandInBox: Behaviour = (parts) => {
  const { map, coordinates } = boxOf(parts, 1)
  const from = accessAt('shared', 'read', 1, bracketWords(parts, 0, 1))
  return { effects: [bulkCopied(standInBox(map, coordinates, 'write'), from, tensorBoxBytes(map))] }
}
