import { hex } from '../../../../parsers/bytes/hex'
import { plainType } from '../../../../parsers/source/cuda'
import { floatText, isUnsignedType } from '../../../machine/dump/arguments/values'
import type { Dependence, Source } from '../../../machine/trace/dependence'
import type { Origin } from './origins'

/** Says whether the code reads a source as a float, directly or after it was chosen or moved. */
function isReadAsFloat(dependence: Dependence, { terms }: Source): boolean {
  const carriers = new Set(terms.map(({ key }) => key))
  for (const term of dependence.terms) {
    if (!dependence.inputsOf(term).some(({ key }) => carriers.has(key))) continue
    if (term.operation?.isFloat) return true
    if (term.choice || dependence.trace.originOf(term.vector)?.value.kind === 'load') carriers.add(term.key)
  }
  return false
}

export interface Reading {
  /** The value as an integer, or null if it is a float. */
  integer: bigint | null
  text: string
}

/** Reads a source's bits as the code does. An integer counts as signed unless the code or its type shows otherwise. */
export function readingOf(dependence: Dependence, { source, type }: Origin, bits: bigint): Reading {
  if (isFloatSource(dependence, { source, type }))
    return { integer: null, text: source.bits < 32 ? hex(bits) : floatText(bits, source.bits / 8) }
  const signed = BigInt.asIntN(source.bits, bits)
  const step = dependence.slopeOf(source)
  const span = dependence.given([source, bits]) - dependence.given([source, 0n])
  const isExtendedWithZeros = signed < 0n && source.bits < 64 && step !== 0n && span === step * bits
  const integer = isExtendedWithZeros || (type !== null && isUnsignedType(plainType(type))) ? bits : signed
  return { integer, text: String(integer) }
}

export const isFloatSource = (dependence: Dependence, { source, type }: Pick<Origin, 'source' | 'type'>): boolean =>
  /^(?:float|double)$/.test(plainType(type ?? '')) || isReadAsFloat(dependence, source)
