import * as bindings from 'gecko-profiler-demangle/index_bg.js'
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { outlineName } from '../../parsers/cubin/outline-name'
import { lazy, remember } from '../../parsers/lazy'
import { findProgram } from '../nvdisasm/locate'

/** Tried in order for names that nest too deeply for the built-in demangler. */
const FALLBACKS = [
  { name: 'llvm-cxxfilt', options: [] },
  { name: 'c++filt', options: ['--no-recurse-limit'] },
  { name: 'cu++filt', options: [] },
]
/** Each use of a fallback starts a program, and a library can have thousands of such names. */
const MOST_FALLBACK_RUNS = 200

/** The build puts it beside this code. Run from the sources, it is in its package. */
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

const installedFallbacks = lazy(() =>
  FALLBACKS.flatMap(({ name, options }) => {
    const program = findProgram(name)
    return program ? [{ program, options }] : []
  }),
)

/** A name can keep its module's whole string table alive. */
const MOST_REMEMBERED = 5000
const known = new Map<string, string>()
let fallbackRuns = 0

function demangleBuiltIn(name: string): string | null {
  startWasm()
  const result = bindings.demangle_any(name)
  // On failure it returns the name, less its first underscore.
  return result === name || result === name.slice(1) ? null : result
}

function demangleByProgram(name: string): string | null {
  for (const { program, options } of installedFallbacks()) {
    if (fallbackRuns++ >= MOST_FALLBACK_RUNS) break
    const { status, stdout } = spawnSync(program, options, { input: `${name}\n`, encoding: 'utf8', timeout: 5000 })
    if (status === 0 && stdout.trim() && stdout.trim() !== name) return stdout.trim().replace(/^void /, '')
  }
  return null
}

export function demangle(name: string): string {
  if (!name.startsWith('_Z')) return name
  if (known.size >= MOST_REMEMBERED) known.clear()
  return remember(known, name, () => demangleBuiltIn(name) ?? demangleByProgram(name) ?? outlineName(name) ?? name)
}
