import type { CodeFunction, CodeModule } from './catalog'
import { parseName } from './parse-name'

export interface SourceFile {
  /** Where the file was found. */
  path: string
  size: number
  lines: string[]
}

/**
 * How well a source file matches the compiled code, from 0 up to 1 for the very file that was built. Null if it is a
 * different file.
 */
export type SourceFit = number | null

type Demangle = (name: string) => string

/**
 * A kernel's first instruction maps to a line of its signature or near the top of its body, so its name is looked for
 * this many lines around that line.
 */
const LINES_ABOVE = 24
const LINES_BELOW = 8
const MOST_KERNELS = 32
/**
 * The score of a file with no evidence for or against it. A file with all its kernels at the expected lines gets twice
 * this.
 */
const UNTOLD = 0.4

/**
 * Whether a file has this size, allowing for LF versus CRLF, which changes the size by a byte a line but moves no line.
 */
export const hasSize = (source: SourceFile, size: number): boolean =>
  [0, source.lines.length - 1].includes(Math.abs(source.size - size))

export const builtSizeOf = ({ origin }: CodeFunction, path: string): number | null =>
  'cubin' in origin ? origin.cubin.sourceSize(path) : null

function isNamedInPlace(demangle: Demangle, kernel: CodeFunction, { lines }: SourceFile): boolean {
  const line = kernel.frames(0).at(-1)!.line ?? 0
  const name = parseName(demangle(kernel.name!)).path.at(-1)
  return lines
    .slice(Math.max(0, line - LINES_ABOVE), line + LINES_BELOW)
    .some((text) => text.split(/\W+/).includes(name!))
}

/** Undefined if the module says nothing of that path. */
function fitInModule(demangle: Demangle, module: CodeModule, path: string, source: SourceFile): SourceFit | undefined {
  const functions = module.functions()
  const size = functions[0] ? builtSizeOf(functions[0], path) : null
  if (size !== null && hasSize(source, size)) return 1
  const kernels = functions
    .filter((fn) => fn.kind === 'kernel' && fn.name !== null && fn.frames(0).at(-1)?.file === path)
    .slice(0, MOST_KERNELS)
  if (kernels.length === 0) return undefined
  const share = kernels.filter((kernel) => isNamedInPlace(demangle, kernel, source)).length / kernels.length
  // A macro or a generator can make up a kernel's name, so missing names reject a file only if its size is wrong too.
  return size !== null && share < 0.5 ? null : 2 * UNTOLD * share
}

/**
 * Judges a file that was found for a path in line info: by the size that it had at the build, and by whether its
 * kernels are named where the line info puts them. The path came from line info that has been read, so no other module
 * is opened.
 */
export function fitOfSource(
  modules: readonly CodeModule[],
  demangle: Demangle,
  path: string,
  source: SourceFile,
): SourceFit {
  const fits = modules
    .filter(({ hasReadLines }) => hasReadLines)
    .map((module) => fitInModule(demangle, module, path, source))
    .filter((fit) => fit !== undefined)
  const accepted = fits.filter((fit) => fit !== null)
  return fits.length === 0 ? UNTOLD : accepted.length === 0 ? null : Math.max(...accepted)
}
