import type { SassFunction } from '../../parsers/sass/model'

const caches: WeakMap<SassFunction, unknown>[] = []

/** Memoises an analysis, so that it runs once for each `SassFunction`. A result lives as long as its `SassFunction`. */
export function perFunction<T>(analyse: (fn: SassFunction) => T): (fn: SassFunction) => T {
  const results = new WeakMap<SassFunction, T>()
  caches.push(results)
  return (fn) => {
    let result = results.get(fn)
    if (result === undefined) results.set(fn, (result = analyse(fn)))
    return result
  }
}

/**
 * Drops all memoised analyses of a function. V8 frees a `WeakMap`'s values only in a full garbage collection, so they
 * would otherwise pile up during an audit.
 */
export function forgetAnalyses(fn: SassFunction): void {
  for (const results of caches) results.delete(fn)
}
