import type { Operand } from '../../../parsers/sass/model'
import { isPredicateOperand } from '../registers'
import { numberInModifier } from '../signature'
import { type Accumulator, standInGroupProduct, standInProduct, tensorFloatBits, tileWords } from '../values/stand-ins'
import { registerWords, truthOf, understand } from '../values/statement'
import { register, type Value, ZERO } from '../values/value'
import { assigned, type Behaviour, type Parts } from './behaviour'

function accumulatorOf({ instruction: { opcode, modifiers } }: Parts): Accumulator {
  understand(!modifiers.some((modifier) => /^(?:SP|SF|SAT|884)$/.test(modifier)))
  return opcode.startsWith('I') ? 'S32' : (modifiers.find((each) => each === 'F16' || each === 'F32') ?? 'F32')
}

/** The words of a source, which are zeros for RZ. */
function wordsAt({ registers }: Parts, nth: number, count: number): Value[] {
  return Array.from({ length: count }, (_, word) =>
    registers[nth]?.[word] === undefined ? ZERO : register(registers[nth][word]),
  )
}

const asFactors = ({ instruction }: Parts, words: Value[]): Value[] =>
  instruction.modifiers.includes('TF32') ? words.map(tensorFloatBits) : words

const isNegated = (operand: Operand | undefined): boolean => operand?.kind === 'register' && operand.negated

/** A warp-level MMA. Matrix A takes at most four registers, and matrix B at most two. */
export const multiplyingInWarp: Behaviour = (parts) => {
  const { instruction, results } = parts
  understand(instruction.operands.length === 4 && !instruction.operands.some(isNegated))
  const factors = asFactors(parts, [...wordsAt(parts, 1, 4), ...wordsAt(parts, 2, 2)])
  return {
    outputs: assigned(results, standInProduct(accumulatorOf(parts), factors, wordsAt(parts, 3, results.length))),
  }
}

/** A warpgroup MMA (wgmma). Its `gdesc` operand holds the shared-memory descriptor of matrix A, and then that of B. */
export const multiplyingInGroup: Behaviour = (parts) => {
  const { instruction, results } = parts
  const at = instruction.operands.findIndex(({ kind }) => kind === 'handle')
  const [handle, columns] = [instruction.operands[at], numberInModifier(instruction, /^64x(\d+)x\d+$/)]
  understand(handle?.kind === 'handle' && columns !== null)
  const has = (suffix: string): boolean => handle.suffixes.includes(suffix)
  const descriptors = registerWords(handle.registers[0]!, 4)
  const a = at === 2 ? wordsAt(parts, 1, 4) : tileWords(descriptors.slice(0, 2), 64, has('tnspA'))
  const factors = asFactors(parts, [...a, ...tileWords(descriptors.slice(2), columns, has('tnspB'))])
  const negates = (has('negA') || isNegated(instruction.operands[1])) !== has('negB')
  const [addends, accumulates] = [
    wordsAt(parts, at + 1, results.length),
    truthOf(instruction.operands.find(isPredicateOperand)),
  ]
  return {
    outputs: assigned(results, standInGroupProduct(accumulatorOf(parts), factors, negates, addends, accumulates)),
  }
}
