import * as bindings from 'gecko-profiler-demangle/index_bg.js'
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { outlineName } from '../../parsers/cubin/outline-name'
import { lazy, remember } from '../../parsers/lazy'

/**
 * The build puts the WebAssembly file beside this code. When Faultline runs from its sources, the file is in its npm
 * package.
 */
function wasmFile(): string {
  const built = join(dirname(fileURLToPath(import.meta.url)), 'index_bg.wasm')
  return existsSync(built) ? built : createRequire(import.meta.url).resolve('gecko-profiler-demangle/index_bg.wasm')
}

const startWasm = lazy(() => {
  const module = new WebAssembly.Module(readFileSync(wasmFile()))
  const { exports } = new WebAssembly.Instance(module, { './index_bg.js': bindings })
  bindings.__wbg_set_wasm(exports)
  ;(exports.__wbindgen_start as () => void)()
})

/** The cache is bounded, because one name can keep its module's whole string table alive. */
const MOST_REMEMBERED = 5000
const known = new Map<string, string>()

function demangleWhole(name: string): string | null {
  startWasm()
  const result = bindings.demangle_any(name)
  // On failure the library returns the name, sometimes without its first underscore.
  return result === name || result === name.slice(1) ? null : result
}

/**
 * Demangles a name. If its templates nest too deeply, only an outline is given. No external program is used, so the
 * result is the same on every machine.
 */
export function demangle(name: string): string {
  if (!name.startsWith('_Z')) return name
  if (known.size >= MOST_REMEMBERED) known.clear()
  return remember(known, name, () => demangleWhole(name) ?? outlineName(name) ?? name)
}
