import type { ByteSource } from '../../parsers/bytes/byte-source'
import { wellFormedFunctions } from '../../parsers/ptx/ptx'
import { readLines } from '../../parsers/text/lines'
import { isPadding } from '../isa/idioms'
import type { FunctionId } from '../model/claims'
import { ptxFor } from '../workspace/code/ptx-sources'
import type { Workspace } from '../workspace/workspace'

export interface SourceView {
  /** The path at which the source file was found. */
  path: string
  text: string
}

export interface PtxView {
  text: string
  /** Where the function starts. */
  line: number
  /**
   * For each SASS instruction, the PTX line that it came from, or 0. Null unless the cubin has line info for this PTX.
   */
  lines: number[] | null
  /**
   * The source line of each of the function's PTX instructions. It links PTX to SASS through the source if `lines` is
   * not available.
   */
  origins: { ptxLine: number; file: string; line: number }[]
}

export function sourceView({ services }: Workspace, file: string): SourceView | null {
  const source = services.findSource(file)
  return source && { path: source.path, text: source.lines.join('\n') }
}

/**
 * Finds the instructions that were compiled from a source line, at any depth of inlining. The padding at the end is
 * left out, although line info attributes it to the last line.
 */
export async function instructionsOfLine(
  workspace: Workspace,
  functionId: FunctionId,
  file: string,
  line: number,
): Promise<number[]> {
  const fn = workspace.catalog.function(functionId)
  const { sass } = await workspace.loader.load(fn)
  const code = sass.instructions.slice(0, sass.instructions.findLastIndex((each) => !isPadding(each)) + 1)
  return code.flatMap(({ offset }, index) =>
    fn.frames(offset).some((frame) => frame.line === line && frame.file === file) ? [index] : [],
  )
}

export async function ptxView(workspace: Workspace, functionId: FunctionId): Promise<PtxView | null> {
  const fn = workspace.catalog.function(functionId)
  const { name } = fn
  for (const source of ptxFor(workspace, fn)) {
    const text = source.ptx.text()
    const found = name !== null && text.includes(name) && wellFormedFunctions(text, name)[0]
    if (!found) continue
    const { sass } = await workspace.loader.load(fn)
    return {
      text,
      line: found.line,
      lines: source.lineOf ? sass.instructions.map(({ offset }) => source.lineOf?.(offset) ?? 0) : null,
      origins: found
        .body()
        .instructions.flatMap(({ line: ptxLine, source: from }) =>
          from?.file ? [{ ptxLine, file: from.file, line: from.line }] : [],
        ),
    }
  }
  return null
}

/** A log can run to gigabytes, so only this many lines on each side are shown. */
const LINES_AROUND = 1000
const LONGEST_LINE = 2000

export interface TextExcerpt {
  /** The number of its first line, from 1. */
  firstLine: number
  text: string
  /** True if the input goes on after it. */
  isCutShort: boolean
}

export function textExcerpt(source: ByteSource, line: number): TextExcerpt {
  const firstLine = Math.max(1, line - LINES_AROUND)
  const lines: string[] = []
  for (const { text, number } of readLines(source)) {
    if (number > line + LINES_AROUND) return { firstLine, text: Array.from(lines).join('\n'), isCutShort: true }
    // A progress bar redraws its line with `\r`, which the editor would count as a line break.
    if (number >= firstLine)
      lines[number - firstLine] = `${lines[number - firstLine] ?? ''}${text}`
        .replaceAll('\r', ' ')
        .slice(0, LONGEST_LINE)
  }
  return { firstLine, text: Array.from(lines).join('\n'), isCutShort: false }
}
