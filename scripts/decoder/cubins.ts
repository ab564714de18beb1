import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { Cubin } from '../../parsers/cubin/cubin'
import { FileSource } from '../../src-main/files/file-source'

/** The architectures of one family share most of their encodings, so they are learned from the same seed words. */
export const FAMILIES = [[75], [80, 86, 87, 89], [90], [100, 103, 110], [120, 121]]

export interface CompiledCode {
  path: string
  /** The code of each function. */
  functions: Uint8Array[]
}

function digest(text: string): string {
  return createHash('sha1').update(text).digest('hex')
}

function cubinPaths(input: string, cache: string): string[] {
  if (input.endsWith('.cubin')) return [input]
  const folder = statSync(input).isDirectory() ? input : join(cache, basename(input))
  if (!existsSync(folder)) {
    mkdirSync(`${folder}.partial`, { recursive: true })
    execFileSync('cuobjdump', ['-xelf', 'all', resolve(input)], { cwd: `${folder}.partial`, stdio: 'ignore' })
    renameSync(`${folder}.partial`, folder)
  }
  return readdirSync(folder)
    .filter((name) => name.endsWith('.cubin'))
    .map((name) => join(folder, name))
}

/**
 * Gives the cubins of the inputs that are meant for `use`, in a shuffled but repeatable order. A quarter of a library's
 * cubins are held out from learning. They are chosen by their functions' names, so that the same ones are held out on
 * every architecture. All cubins in a folder are for learning, and a cubin that is named on its own is held out.
 */
export function* compiledCode(
  inputs: readonly string[],
  archs: readonly number[],
  use: 'learning' | 'held-out',
  cache: string,
): Generator<CompiledCode> {
  const cubins = inputs
    .flatMap((input) => {
      const inLibrary = !input.endsWith('.cubin') && !statSync(input).isDirectory()
      return cubinPaths(input, cache).map((path) => ({ path, inLibrary, order: digest(basename(path)) }))
    })
    .sort((a, b) => (a.order < b.order ? -1 : 1))
  for (const { path, inLibrary } of cubins) {
    const source = new FileSource(path)
    const cubin = new Cubin(source)
    const functions = archs.includes(cubin.arch) ? cubin.functions() : []
    const names = functions
      .map(({ name }) => name)
      .sort()
      .join()
    if (names && (inputs.includes(path) || (inLibrary && digest(names) < '4')) === (use === 'held-out'))
      yield { path, functions: functions.map((fn) => cubin.code(fn)) }
    source.close()
  }
}
