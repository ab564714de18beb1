import type { PtxFunction } from '../../../../parsers/ptx/model'
import { namesIn } from '../../../../parsers/ptx/operands'

/** The words on the source lines whose code reads a parameter, or a copy of it. */
export function wordsAtUses(fn: PtxFunction, parameter: number, textAt: (ptxLine: number) => string): Set<string> {
  const holders = new Set([fn.parameters[parameter]?.name])
  const words = new Set<string>()
  for (const {
    opcode,
    operands: [result, ...sources],
    line,
  } of fn.body().instructions) {
    if (!sources.flatMap(namesIn).some((name) => holders.has(name))) continue
    if (/^(?:ld\.param|cvta?|mov)\./.test(opcode)) for (const name of namesIn(result)) holders.add(name)
    if (!opcode.startsWith('ld.param')) for (const word of textAt(line).match(/\w+/g) ?? []) words.add(word)
  }
  return words
}

/**
 * Drops the names that the code does not confirm, if the source seems to be another version of the kernel. That is so
 * if a parameter is used on lines that name only another one, and that other one is not used where its own name stands.
 * `words` come from `wordsAtUses`.
 */
export function borneOut(names: readonly (string | null)[], words: readonly ReadonlySet<string>[]): (string | null)[] {
  const roots = names.map((name) => name?.split('.')[0] ?? '')
  const isUsed = roots.map((root, nth) => words[nth]!.has(root))
  const isBelied = (nth: number): boolean =>
    !isUsed[nth] &&
    roots.some(
      (root, other) => root !== roots[nth] && !isUsed[other] && words[other]!.size > 0 && words[nth]!.has(root),
    )
  return roots.some((root, nth) => root !== '' && isBelied(nth))
    ? names.map((name, nth) => (isUsed[nth] ? name : null))
    : [...names]
}
