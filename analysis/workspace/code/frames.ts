import { hex } from '../../../parsers/bytes/hex'
import { newFrame } from '../../model/faults'
import type { Frame } from '../../model/frames'
import type { Workspace } from '../workspace'
import type { CodeLocation } from './catalog'
import { builtSizeOf, hasSize } from './source-fit'

const LONGEST_TEXT = 240
const MOST_LINES = 8
/** How the warning about a changed file ends. */
export const SOURCE_HAS_CHANGED = 'so its lines may have moved'

/**
 * Gives a source line, joined with the following lines while its brackets stay open. Null if the file is not found, or
 * has no such line.
 */
export function sourceStatement({ services }: Workspace, file: string, line: number): string | null {
  let text: string | null = null
  for (const next of services.findSource(file)?.lines.slice(line - 1, line - 1 + MOST_LINES) ?? []) {
    text = text === null ? next.trim() : `${text.replace(/\s+(?:#|\/\/) [^'"]*$/, '')} ${next.trim()}`
    if (text.split(/[([]/).length <= text.split(/[)\]]/).length) break
  }
  return text?.slice(0, LONGEST_TEXT) ?? null
}

/** Gives each frame its line's text, where the file is found. Returns a warning for each file that has changed. */
export function attachSourceText(workspace: Workspace, frames: readonly Frame[]): string[] {
  const warnings: string[] = []
  for (const frame of frames) {
    const source = frame.file === null ? null : workspace.services.findSource(frame.file)
    if (!source || frame.line === null) continue
    frame.text = source.lines[frame.line - 1]?.trim().slice(0, LONGEST_TEXT) ?? null

    const builtSize = frame.functionId && builtSizeOf(workspace.catalog.function(frame.functionId), frame.file!)
    if (builtSize && !hasSize(source, builtSize))
      warnings.push(`${source.path} has ${source.size} bytes, and had ${builtSize} at the build, ${SOURCE_HAS_CHANGED}`)
  }
  return warnings
}

/** The frames of one instruction: what was inlined there, innermost first, then the function that holds it. */
export function framesAt(workspace: Workspace, location: CodeLocation): Frame[] {
  const place = { functionId: location.fn.id, offset: hex(location.offset) }
  const holder = workspace.functionNameAt(location)
  const frames = location.fn.frames(location.offset)
  if (frames.length === 0) return [newFrame({ ...place, function: holder })]
  return frames.map(({ function: name, file, line }, index) => {
    const inlined = index < frames.length - 1
    return newFrame({
      ...place,
      function: inlined ? name && workspace.services.demangle(name) : holder,
      file,
      line,
      inlined,
    })
  })
}
