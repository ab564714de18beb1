import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, resolve } from 'node:path'
import { Script } from 'node:vm'
import { readBytecode, saveBytecode } from './bytecode-file'

type ModuleBody = (exports: object, require: unknown, module: object, filename: string, dirname: string) => void

/** Each of these modules takes some milliseconds to load, in every thread, and a short run needs none. */
const LOADED_ON_USE = new Set(['node:crypto', 'node:child_process', 'node:fs/promises'])

/**
 * Runs a built program with the bytecode that V8 made for it during the build, which shortens every start. The bytecode
 * is valid only on the Node that built it. Any option given to V8 makes Node refuse it too, which costs about 150 ms.
 */
export function runWithCodeCache(program: string, label: string): object {
  const requireOther = createRequire(program)
  const modules = new Map<string, { exports: object }>()

  function load(file: string): object {
    const known = modules.get(file)
    if (known) return known.exports
    const module = { exports: {} }
    modules.set(file, module)
    const cacheFile = `${file}.${label}.bytecode`
    const code = readFileSync(file)
    const source = `(function (exports, require, module, __filename, __dirname) {${code.toString()}\n})`
    // The name goes into the bytecode, which must not tell where it was built. A sliced string would keep the whole path.
    const filename = Buffer.from(basename(file)).toString()
    const script = new Script(source, { filename, cachedData: readBytecode(cacheFile, code) })
    // V8 compiles a function only when it is first called. Saving the cache at exit therefore includes every function
    // that this run used.
    if (process.env.FAULTLINE_WRITE_CODE_CACHE)
      process.once('exit', () => saveBytecode(cacheFile, code, script.createCachedData()))
    const require = (name: string): unknown => {
      if (name.startsWith('.')) return load(resolve(dirname(file), name))
      return LOADED_ON_USE.has(name) ? onFirstUse(() => requireOther(name) as object) : requireOther(name)
    }
    ;(script.runInThisContext() as ModuleBody)(module.exports, require, module, file, dirname(file))
    return module.exports
  }
  return load(program)
}

/** Serves named imports, which are the only kind that the program makes of those modules. */
function onFirstUse(load: () => object): object {
  return new Proxy({}, { get: (_, name): unknown => Reflect.get(load(), name) })
}
