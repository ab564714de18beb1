/** A product of some variables, by their indices, times a number. */
export interface Term {
  coefficient: bigint
  variables: number[]
}

/**
 * Finds the terms of a function that is linear in each variable, from its values where each variable is 0 or `step`.
 * The caller has to check with `evaluateTerms` that the function really is linear.
 */
export function fitTerms(
  count: number,
  step: bigint,
  bits: number,
  at: (values: bigint[]) => bigint | null,
): Term[] | null {
  const variablesIn = (subset: number): number[] => [...Array(count).keys()].filter((nth) => (subset >> nth) & 1)
  const sums: bigint[] = []
  for (let subset = 0; subset < 1 << count; subset++) {
    const value = at(Array.from({ length: count }, (_, nth) => ((subset >> nth) & 1 ? step : 0n)))
    if (value === null) return null
    sums.push(value)
  }
  // Taking away what the smaller subsets give leaves each product's own share.
  for (let nth = 0; nth < count; nth++)
    for (let subset = 0; subset < sums.length; subset++)
      if ((subset >> nth) & 1) sums[subset]! -= sums[subset ^ (1 << nth)]!
  return sums
    .map((sum, subset) => ({
      coefficient: BigInt.asIntN(bits, sum) / step ** BigInt(variablesIn(subset).length),
      variables: variablesIn(subset),
    }))
    .filter(({ coefficient }) => coefficient !== 0n)
}

export const evaluateTerms = (terms: readonly Term[], values: readonly bigint[]): bigint =>
  terms.reduce(
    (sum, { coefficient, variables }) => sum + variables.reduce((product, nth) => product * values[nth]!, coefficient),
    0n,
  )
