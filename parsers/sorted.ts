/** Index of the last item whose key is at most `key` in a list sorted by that key, or -1. */
export function lastAtOrBefore<T, K extends number | bigint>(
  items: ArrayLike<T>,
  key: K,
  keyOf: (item: T) => K,
): number {
  let low = 0
  let high = items.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if (keyOf(items[middle]!) <= key) low = middle + 1
    else high = middle
  }
  return low - 1
}

export function ascending<K extends number | bigint>(a: K, b: K): number {
  return a < b ? -1 : a > b ? 1 : 0
}

export const magnitude = (value: bigint): bigint => (value < 0n ? -value : value)
