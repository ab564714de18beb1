import { magnitude } from '../../../../parsers/sorted'
import { plainType, sizeOfType } from '../../../../parsers/source/cuda'
import type { Dependence, Source } from '../../../machine/trace/dependence'
import { placeText } from '../../../model/causes'
import { grouped } from '../../../model/format'
import { isLoaded, type Origin } from './origins'
import { evaluateTerms, fitTerms, type Term } from './polynomial'

const MOST_VARIABLES = 6
const MOST_TERMS = 4
/**
 * Values are also tried in steps of 16, because a compiler that knows one to be a multiple of 16 may add to it with an
 * `or`.
 */
const STEPS = [1n, 16n]
const PROBES = [3n, 5n, 2n, 7n, 4n, 6n]

const commonFactor = (a: bigint, b: bigint): bigint => (b === 0n ? magnitude(a) : commonFactor(b, a % b))

/** A factor of 2^31 or more is a negative one that went through an unsigned integer. */
const hasWrapped = ({ coefficient, variables }: Term): boolean =>
  variables.length > 0 && magnitude(coefficient) >= 1n << 31n

/**
 * Gives the size of the array's elements: the declared size, or else the smallest factor, if all the factors are
 * multiples of it.
 */
function elementSize({ type }: Origin, terms: readonly Term[], accessed: number): bigint {
  const common = terms.reduce((factor, { coefficient }) => commonFactor(factor, coefficient), BigInt(accessed))
  const declared = BigInt((type && sizeOfType(plainType(type).slice(0, -1))) || 0)
  if (declared > 0n && common % declared === 0n) return declared
  return terms.some(({ coefficient, variables }) => variables.length > 0 && magnitude(coefficient) === common)
    ? common
    : 1n
}

function sumText(terms: readonly Term[], names: readonly string[], scale: bigint): string {
  const texts = terms.map(({ coefficient, variables }, nth) => {
    const factor = magnitude(coefficient) / scale
    const product = [
      ...variables.map((each) => names[each]!),
      ...(factor === 1n && variables.length > 0 ? [] : [grouped(factor)]),
    ]
    return `${coefficient < 0n ? '- ' : nth > 0 ? '+ ' : ''}${product.join(' × ')}`
  })
  return texts.join(' ')
}

/**
 * Fits a polynomial to the address. Null unless it gives the address's lower 32 bits at the real values and at some
 * others too.
 */
function termsOver(
  dependence: Dependence,
  base: Source | null,
  variables: readonly Origin[],
  bits: number,
): Term[] | null {
  const at = (values: bigint[]): bigint | null =>
    dependence.exactly(
      ...(base ? [[base, 0n] as [Source, bigint]] : []),
      ...variables.map(({ source }, nth): [Source, bigint] => [source, values[nth]!]),
    )
  const real = variables.map(({ source }) => BigInt.asIntN(source.bits, dependence.valueOf(source) ?? 1n << 20n))
  for (const step of variables.length > MOST_VARIABLES ? [] : STEPS) {
    const terms = fitTerms(variables.length, step, bits, at)
    const holds = (values: bigint[]): boolean => {
      const actual = at(values)
      return actual !== null && BigInt.asUintN(32, evaluateTerms(terms!, values) - actual) === 0n
    }
    if (
      terms &&
      terms.length <= MOST_TERMS &&
      !terms.some(hasWrapped) &&
      holds(real) &&
      holds(PROBES.map((probe) => probe * step))
    )
      return terms
  }
  return null
}

/**
 * Writes an address as an expression over the program's names, such as `k_cache + 2 × (block_tables[89] × page_stride +
 * 1,024)`. Values that would make it long, or that are no plain factors, are folded into its numbers.
 */
export function formulaOf(
  dependence: Dependence,
  base: Origin,
  others: readonly Origin[],
  guilty: Origin | null,
  size: number,
): string | null {
  if (!base.place) return null
  const all = others.filter(({ place }) => place !== null)
  const data = all.filter(({ place }) => place!.argument !== null || place!.elements.length > 0)
  const blocks = all.filter((each) => data.includes(each) || each.place!.name!.startsWith('blockIdx'))
  const loaded = data.filter(({ source }) => isLoaded(source))
  const choices = [...(loaded.length > 0 ? [] : [all, blocks]), data, ...(guilty?.place ? [[guilty]] : [])]
  for (const choice of choices) {
    const rank = (each: Origin): number =>
      each === guilty ? 0 : isLoaded(each.source) ? 1 : each.source.leaf.kind === 'special' ? 2 : 3
    const variables = [...choice].sort((a, b) => rank(a) - rank(b))
    const terms = termsOver(dependence, base.source, variables, 64)
    if (
      !terms?.some((term) => term.variables.length > 0) ||
      (guilty &&
        variables.includes(guilty) &&
        !terms.some((term) => term.variables.includes(variables.indexOf(guilty))))
    )
      continue
    terms.sort(
      (a, b) => (a.variables[0] ?? Infinity) - (b.variables[0] ?? Infinity) || b.variables.length - a.variables.length,
    )
    const scale = elementSize(base, terms, size)
    const sum = sumText(
      terms,
      variables.map(({ place }) => placeText(place!)),
      scale,
    )
    return `${placeText(base.place)} + ${scale === 1n ? sum : `${scale} × ${terms.length > 1 ? `(${sum})` : sum}`}`.replace(
      '+ - ',
      '- ',
    )
  }
  return null
}
