import { readFileSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { SourceFile, SourceFit } from '../../analysis/workspace/code/source-fit'
import type { Services } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import { decodeText } from '../../parsers/text/lines'

const LARGEST_SOURCE = 16 << 20
/** A path in line info is chosen by whoever made the input, so only files that look like source code are read. */
const SOURCE_EXTENSION =
  /\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc|ipp|tcc|py|ptx|mu|muh|jl|rs|f|f90|cuf|mojo|mlir|ttir|ttgir|ll)$/i

export const hasSourceName = (path: string): boolean => SOURCE_EXTENSION.test(path)

function* candidates(path: string, roots: readonly string[], inputFolders: readonly string[]): Generator<string> {
  const parts = path.split(/[/\\]/).filter((part) => part !== '' && part !== '.' && part !== '..')
  function* under(folder: string): Generator<string> {
    for (let skipped = 0; skipped < parts.length; skipped++) yield join(folder, ...parts.slice(skipped))
  }
  for (const root of roots) {
    const [, from, to] = /^([^=]+)=(.*)$/.exec(root) ?? []
    if (from === undefined) yield* under(root)
    else if (path.startsWith(from)) yield join(to!, path.slice(from.length))
  }
  // A path that starts with two slashes is skipped, because Windows would open a network share for it.
  if (!/^[/\\]{2}/.test(path)) yield path
  for (const folder of inputFolders) yield* under(folder)
}

function readSource(path: string): SourceFile | null {
  try {
    const stats = statSync(path)
    if (!stats.isFile() || stats.size > LARGEST_SOURCE) return null
    // The real name is checked too, because a symbolic link that came with the input could point at any file.
    if (!hasSourceName(realpathSync(path))) return null
    return { path, size: stats.size, lines: decodeText(readFileSync(path)).split(/\r?\n/) }
  } catch {
    return null
  }
}

/**
 * Looks for a source file under the roots that the user gave, then at the recorded path, then beside the inputs. In
 * each folder it tries the longest suffix of the recorded path first.
 */
export function sourceFinder(roots: readonly string[], inputFolders: readonly string[]): Services['findSource'] {
  const found = new Map<string, { source: SourceFile | null }>()
  function find(path: string, fitOf: (source: SourceFile) => SourceFit): SourceFile | null {
    let best: { source: SourceFile; fit: number } | null = null
    for (const candidate of hasSourceName(path) ? candidates(path, roots, inputFolders) : []) {
      const source = readSource(candidate)
      const fit = source && fitOf(source)
      if (source && fit !== null && (!best || fit > best.fit)) best = { source, fit }
      if (fit === 1) break
    }
    return best?.source ?? null
  }
  return (path, fitOf = () => 1) => remember(found, path, () => ({ source: find(path, fitOf) })).source
}
