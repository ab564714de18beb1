import type { SassFunction } from '../../parsers/sass/model'

const caches: WeakMap<SassFunction, unknown>[] = []

/** Gives a function that analyses each `SassFunction` once. The result is kept for as long as that function is. */
export function perFunction<T>(analyse: (fn: SassFunction) => T): (fn: SassFunction) => T {
  const results = new WeakMap<SassFunction, T>()
  caches.push(results)
  return (fn) => {
    let result = results.get(fn)
    if (result === undefined) results.set(fn, (result = analyse(fn)))
    return result
  }
}

/** Drops a function's results. V8 frees what a `WeakMap` holds only in a full collection, so an audit would pile them up. */
export function forgetAnalyses(fn: SassFunction): void {
  for (const results of caches) results.delete(fn)
}
