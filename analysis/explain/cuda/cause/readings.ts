import { hex } from '../../../../parsers/bytes/hex'
import { plainType } from '../../../../parsers/source/cuda'
import { convergenceOf, opcodeOf } from '../../../isa/opcodes'
import { floatText, isUnsignedType } from '../../../machine/arguments/values'
import type { Dependence, Source } from '../../../machine/run/sources'
import { inputsOf, type Word } from '../../../machine/run/words'
import type { Origin } from './origins'

/** Whether the first instruction that does more than copy a source reads it as a float. */
function isReadAsFloat(dependence: Dependence, { words }: Source): boolean {
  const carriers = new Set<Word>(words)
  for (const word of dependence.words) {
    if (word.leaf || !word.step || !inputsOf(word, dependence.recovery.values).some((input) => carriers.has(input)))
      continue
    const instruction = word.step.sass.instructions[word.step.index]!
    const { isFloat, passes, operation, memory } = opcodeOf(instruction)
    if (isFloat && operation !== 'selects') return true
    if (
      memory ||
      operation === 'selects' ||
      convergenceOf(instruction).needsWarp ||
      (passes && inputsOf(word, dependence.recovery.values).length === 1)
    )
      carriers.add(word)
  }
  return false
}

export interface Reading {
  /** Null for a float. */
  integer: bigint | null
  text: string
}

/** A source's bits as the code reads them. It counts as signed unless the code or its type shows otherwise. */
export function readingOf(dependence: Dependence, { source, type }: Origin, bits: bigint): Reading {
  if (isFloatSource(dependence, { source, type }))
    return { integer: null, text: source.bits < 32 ? hex(bits) : floatText(bits, source.bits / 8) }
  const signed = BigInt.asIntN(source.bits, bits)
  const step = dependence.slopeOf(source) ?? 0n
  const [here, atZero] = [dependence.given([source, bits]), dependence.given([source, 0n])]
  const isExtendedWithZeros =
    signed < 0n && here !== null && atZero !== null && source.bits < 64 && step !== 0n && here - atZero === step * bits
  const integer = isExtendedWithZeros || (type !== null && isUnsignedType(plainType(type))) ? bits : signed
  return { integer, text: String(integer) }
}

export const isFloatSource = (dependence: Dependence, { source, type }: Pick<Origin, 'source' | 'type'>): boolean =>
  /^(?:float|double)$/.test(plainType(type ?? '')) || isReadAsFloat(dependence, source)
