import { remember } from '../../../../parsers/lazy'
import type { PtxFunction } from '../../../../parsers/ptx/model'
import { rankOf, TENSOR_MAP_SIZE } from '../../../isa/tensor-map'
import type { Argument } from '../../../model/arguments'
import { wordsAtUses } from './uses'

/** Triton ends the list with up to this many pointers of its own, to scratch memory. */
const MOST_ADDED = 2

/** The parameters that one name of the source became. */
interface Group {
  first: number
  /** What follows the name, for each parameter. */
  suffixes: string[]
}

/** A tensor descriptor becomes its map, then a 32-bit size and a 64-bit stride for each dimension. */
function groupsOf(parameters: readonly Argument[]): Group[] {
  const groups: Group[] = []
  for (let first = 0; first < parameters.length; first += groups.at(-1)!.suffixes.length) {
    const { size, value } = parameters[first]!
    const axes = [...Array(size === TENSOR_MAP_SIZE && value !== null ? rankOf(BigInt(value)) : 0).keys()]
    const suffixes = ['', ...axes.map((axis) => `.shape[${axis}]`), ...axes.map((axis) => `.strides[${axis}]`)]
    const fits = axes.every(
      (axis) => parameters[first + 1 + axis]?.size === 4 && parameters[first + 1 + axes.length + axis]?.size === 8,
    )
    groups.push({ first, suffixes: fits ? suffixes : [''] })
  }
  return groups
}

/**
 * Matches a Triton function's names to its kernel's parameters. An argument that is None or 1 is compiled away, and nothing
 * records which. So the names are lined up in every way, each scored by the lines that use the parameters, and a name
 * is given only where all the best ways agree.
 */
export function tritonNames(
  names: readonly string[],
  parameters: readonly Argument[],
  ptx: PtxFunction | null,
  textAt: (ptxLine: number) => string,
): (string | null)[] {
  const groups = groupsOf(parameters)
  const words = groups.map(({ first }) => (ptx ? wordsAtUses(ptx, first, textAt) : new Set<string>()))
  const added = groups.slice(-MOST_ADDED).map(({ first }) => parameters[first]!)
  const isNull = added.map(({ size, value }) => size === 8 && value === '0x0')
  // A kernel that makes tensor maps gets real scratch memory.
  const hasScratch = ptx?.body().instructions.some(({ opcode }) => opcode.startsWith('tensormap.')) ?? false
  const own = groups.length - (isNull.at(-1) ? (isNull.at(-2) || hasScratch ? 2 : 1) : Number(hasScratch))

  const score = (group: number, name: number): number => Number(words[group]!.has(names[name]!))
  const best = new Map<string, number>()
  /** The best score of groups `from` up to `to`, with names from `first` up to `end`. */
  const bestOf = (from: number, to: number, first: number, end: number): number =>
    from === to
      ? 0
      : to - from > end - first
        ? -Infinity
        : remember(best, `${from} ${to} ${first} ${end}`, () =>
            Math.max(score(from, first) + bestOf(from + 1, to, first + 1, end), bestOf(from, to, first + 1, end)),
          )

  const top = bestOf(0, own, 0, names.length)
  return groups.flatMap(({ suffixes }, group) => {
    const fitting =
      group >= own || top < 0
        ? []
        : names.filter(
            (_, name) =>
              bestOf(0, group, 0, name) + score(group, name) + bestOf(group + 1, own, name + 1, names.length) === top,
          )
    return suffixes.map((suffix) => (fitting.length === 1 ? fitting[0] + suffix : null))
  })
}
