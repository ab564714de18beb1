/** Computes a value on first use and keeps it. */
export function lazy<T>(compute: () => T): () => T {
  let kept: { value: T } | undefined
  return () => (kept ??= { value: compute() }).value
}

/** The map's value for a key, made and stored first if there is none. */
export function remember<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: (key: K) => V,
): V {
  let value = map.get(key)
  if (value === undefined) map.set(key, (value = make(key)))
  return value
}

const MOST_TEXTS_CACHED = 50_000

/** Remembers what `parse` gave for recent texts, so that equal texts share one result. */
export function cachedByText<T>(parse: (text: string) => T): (text: string) => T {
  const cache = new Map<string, T>()
  return (text) => {
    let result = cache.get(text)
    if (result === undefined) {
      if (cache.size >= MOST_TEXTS_CACHED) cache.clear()
      // A substring keeps the whole text that it was cut from alive. Cutting from a joined string makes V8 copy it
      // first.
      const copy = ` ${text}`.slice(1)
      cache.set(copy, (result = parse(copy)))
    }
    return result
  }
}

/** The items that have each key, in the order in which the keys first occur. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>()
  for (const item of items) remember(groups, keyOf(item), () => []).push(item)
  return [...groups.values()]
}

/** Keeps only the first of the items that share a key. */
export const firstOfEach = <T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] =>
  groupBy(items, keyOf).map(([first]) => first!)

export type Maybe<T> = T | false | 0 | '' | null | undefined

export const present = <T>(items: readonly Maybe<T>[]): T[] => items.filter((item): item is T => Boolean(item))

export function inChunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, nth) => items.slice(nth * size, (nth + 1) * size))
}

export function filled<T>(length: number, value: T): T[] {
  // oxlint-disable-next-line unicorn/no-new-array -- `Array.from` takes many times as long
  return new Array<T>(length).fill(value)
}
