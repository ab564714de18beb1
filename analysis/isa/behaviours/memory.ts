import { LOCAL_TOP } from '../abi'
import type { Action } from '../action'
import { operandWords, registerWords, truthOf, understand } from '../values/statement'
import { copiedWords, loadedMatrix, loadedWords, storedMatrix, storedWords } from '../values/transfers'
import { floatUpdate, INTEGER_UPDATES, integerUpdate } from '../values/updates'
import {
  type Access,
  apply,
  atomic,
  number,
  ONE,
  register,
  select,
  special,
  type Update,
  type Value,
  ZERO,
} from '../values/value'
import { carryOf, comparedWords, joined, not, RELATIONS, sum } from '../values/words'
import { assigned, type Behaviour, dataWords, type Parts } from './behaviour'

const has = ({ instruction }: Parts, modifier: string): boolean => instruction.modifiers.includes(modifier)

/** A predicate operand after a global address enables the read. Where it is false, the read gives zeros. */
const withSwitch = (access: Access, { instruction }: Parts): Access => ({
  ...access,
  enabled: truthOf(instruction.operands.at(-1)),
})

/** A 256-bit load lists the registers for its upper words first. A load that masks out some words is not modelled. */
export const loading: Behaviour = (parts) => {
  const { results, registers, accesses } = parts
  const access = withSwitch(accesses[0]!, parts)
  const words = loadedWords(access, has(parts, 'S8') || has(parts, 'S16'))
  understand(results.length === 0 || results.length === words.length)
  const inOrder = has(parts, '256')
    ? registers
        .filter((each) => results.includes(each[0]!))
        .reverse()
        .flat()
    : results
  const values = words.map((word) => select(access.enabled, word, ZERO, true))
  return { accesses: [access], outputs: assigned(inOrder, values) }
}

export const storing: Behaviour = (parts) => {
  const access = parts.accesses[0]!
  const isSplit = has(parts, '256')
  understand(!isSplit || parts.instruction.operands.length === 3)
  const words = isSplit
    ? [0, 1].flatMap((nth) => dataWords(parts, nth, 4))
    : dataWords(parts, 0, Math.ceil(access.size / 4))
  return { effects: storedWords(access, words) }
}

export function updateOf(modifiers: readonly string[]): Update {
  const name = modifiers.includes('CAST') ? 'CAS' : INTEGER_UPDATES.find((each) => modifiers.includes(each))
  const type = /\.(B?F16|F32|F64)/.exec(`.${modifiers.join('.')}`)?.[1] as 'F16' | 'BF16' | 'F32' | 'F64' | undefined
  understand(name !== undefined)
  if (!type) return integerUpdate(name, modifiers.includes('S32') || modifiers.includes('S64'))
  understand(name === 'ADD' || name === 'MIN' || name === 'MAX')
  return floatUpdate(name, type, modifiers.includes('FTZ'))
}

/**
 * An atomic's predicate result says whether it could be carried out on its generic address. With `.CAST`, the result is
 * whether the compare-and-store succeeded, instead of the old value.
 */
export const updating: Behaviour = (parts) => {
  const { instruction, results, predicates } = parts
  const access = parts.accesses[0]!
  const width = Math.ceil(access.size / 4)
  if (has(parts, 'POPC')) return { effects: atomic(access, integerUpdate('ADD', false), [ONE]) }
  const given = (has(parts, 'CAS') || has(parts, 'CAST') ? [0, 1] : [0]).map((nth) => dataWords(parts, nth, width))
  const old = atomic(access, updateOf(instruction.modifiers), given.flat())
  const hasStored = has(parts, 'CAST') ? comparedWords(RELATIONS.EQ, false, old, given[0]!) : null
  return {
    effects: old,
    outputs: [...assigned(results, hasStored ? [hasStored, ZERO] : old), ...assigned(predicates, [hasStored ?? ONE])],
  }
}

/** With `.ZFILL`, the low bits of the global address count the bytes at the end that are zeroed instead of read. */
export const copying: Behaviour = (parts) => {
  const [to, given] = parts.accesses as [Access, Access]
  const { low, size } = given
  const isPartial = has(parts, 'ZFILL')
  const from = withSwitch(isPartial ? { ...given, low: apply((bits) => bits & -size, low) } : given, parts)
  const kept = isPartial ? apply((bits) => size - (bits & (size - 1)), low) : undefined
  return { accesses: [to, from], effects: copiedWords(to, from, kept) }
}

export function movingMatrices(parts: Parts): Partial<Action> {
  const rows = parts.accesses[0]!
  const isTransposed = has(parts, 'MT88')
  understand(has(parts, '16') && (isTransposed || has(parts, 'M88')))
  const count = has(parts, '4') ? 4 : has(parts, '2') ? 2 : 1
  if (rows.direction === 'write')
    return { effects: dataWords(parts, 0, count).flatMap((word, nth) => storedMatrix(rows, nth, isTransposed, word)) }
  const matrices = Array.from({ length: count }, (_, nth) => loadedMatrix(rows, nth, isTransposed))
  return { outputs: assigned(parts.results, matrices) }
}

/** Whether a generic address lies in the window for shared or for local memory. */
export function inWindow([low, high]: readonly Value[], space: 'shared' | 'local', size: bigint): Value {
  const base = ['LO', 'HI'].map((word) => special(`SR_${space === 'shared' ? 'S' : 'L'}WIN${word}`))
  const span = Number(size)
  const compute = (a: number, b: number, start: number, upper: number): number =>
    Number(b === upper && (a - start) >>> 0 < span)
  return apply(compute, low!, high!, ...base)
}

export const testingSpace: Behaviour = (parts) => {
  const { instruction, registers, abi, predicates } = parts
  const operand = instruction.operands.at(-1)!
  understand(operand.kind === 'memory' && operand.registers.length === 1 && registers.at(-1)!.length === 2 && !!abi)
  const [low, high] = registers.at(-1)!.map(register) as [Value, Value]
  const offset = number(operand.displacement)
  const address = [sum(low, offset), sum(high, number(operand.displacement >> 31), carryOf(low, offset))]
  const [shared, local] = [inWindow(address, 'shared', abi.sharedWindow), inWindow(address, 'local', LOCAL_TOP)]
  const holds = has(parts, 'G') ? not(joined('OR', shared, local)) : has(parts, 'L') ? local : shared
  return { outputs: assigned(predicates, [holds]) }
}

/**
 * Gives the words of a bracketed operand whose consecutive registers hold several values, such as an address and an
 * mbarrier. The displacement is added to the first word.
 */
export function bracketWords({ instruction }: Parts, nth: number, count: number): Value[] {
  const operand = instruction.operands.filter(({ kind }) => kind === 'memory')[nth]
  understand(operand?.kind === 'memory' && operand.registers.length === 1)
  const [first, ...rest] = registerWords(operand.registers[0]!, count)
  return [sum(first!, number(operand.displacement)), ...rest]
}

export const lastWord = ({ instruction }: Parts): Value => operandWords(instruction.operands.at(-1)!, 1)[0]!
