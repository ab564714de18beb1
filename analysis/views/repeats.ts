const FEWEST_REPEATS = 8
const FEWEST_WITNESSES = 4

/**
 * Guesses how many times some code was unrolled, from how often each of its opcodes occurs. Unrolling multiplies every
 * count by one factor, and later passes disturb only some of them. Null unless enough counts share a large factor.
 */
export function suspectedRepeats(counts: readonly number[]): number | null {
  const largestFirst = [...counts].sort((a, b) => b - a)
  for (let factor = largestFirst[FEWEST_WITNESSES - 1] ?? 0; factor >= FEWEST_REPEATS; factor--) {
    const largeEnough = largestFirst.filter((count) => count >= factor)
    const witnesses = largeEnough.filter((count) => count % factor === 0).length
    if (witnesses >= FEWEST_WITNESSES && 2 * witnesses >= largeEnough.length) return factor
  }
  return null
}
