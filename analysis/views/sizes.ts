import { type Hex, hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { INSTRUCTION_SIZE, type SourceFrame } from '../../parsers/sass/model'
import type { CodeFunction } from '../code/catalog'
import type { FunctionPlace } from '../report/findings'
import { SCHEMA_VERSION } from '../report/report'
import type { Workspace } from '../workspace'

export interface SizeShare {
  file: string | null
  line: number | null
  /** With all that was inlined into it. */
  instructions: number
  /** Without. */
  own: number
  /** How many distinct chains of calls it was inlined through. Line info cannot tell a loop's unrolled copies apart. */
  copies: number
  /** Of its first instruction. */
  offset: Hex
}

export interface LineShare extends SizeShare {
  text: string | null
}

export interface InlinedShare extends SizeShare {
  /** Demangled. Null where the line info names none: the calls from one line into one file then count as a function. */
  function: string | null
}

/** Where a function's instructions come from, the largest share first. */
export interface SizeBreakdown extends FunctionPlace {
  instructions: number
  withoutLineInfo: number
  lines: LineShare[]
  inlined: InlinedShare[]
}

export interface SizeReport {
  schemaVersion: typeof SCHEMA_VERSION
  /** How many functions matched. */
  matched: number
  /** The largest of them. */
  functions: SizeBreakdown[]
}

class Tally {
  private readonly rows = new Map<
    string,
    { share: SizeShare; name: string | null; chains: Set<string>; last: number }
  >()

  add(key: string, frame: SourceFrame, offset: number, chain: string, isOwn: boolean): void {
    const row = remember(this.rows, key, () => ({
      share: { file: frame.file, line: frame.line, instructions: 0, own: 0, copies: 0, offset: hex(offset) },
      name: frame.function,
      chains: new Set<string>(),
      last: -1,
    }))
    // Recursive templates put one line on a stack several times.
    if (row.last !== offset) row.share.instructions++
    row.last = offset
    if (isOwn) row.share.own++
    row.share.copies = row.chains.add(chain).size
    if (frame.line !== null && frame.line < (row.share.line ?? Infinity)) row.share.line = frame.line
  }

  largestFirst(): { share: SizeShare; name: string | null }[] {
    return [...this.rows.values()].sort((a, b) => b.share.instructions - a.share.instructions)
  }
}

function offsetsOf({ origin, size }: CodeFunction): number[] {
  if ('listed' in origin) return origin.listed.instructions.map(({ offset }) => offset)
  return Array.from({ length: Math.floor(size / INSTRUCTION_SIZE) }, (_, index) => index * INSTRUCTION_SIZE)
}

/** Reads only the line table, so it needs no disassembler. */
export function sizeBreakdown(workspace: Workspace, fn: CodeFunction): SizeBreakdown {
  const [lines, inlined] = [new Tally(), new Tally()]
  const offsets = offsetsOf(fn)
  let withoutLineInfo = 0
  for (const offset of offsets) {
    const frames = fn.frames(offset)
    if (frames.length === 0) withoutLineInfo++
    let chain = ''
    let caller = ''
    for (let depth = frames.length - 1; depth >= 0; depth--) {
      const frame = frames[depth]!
      const place = `${frame.file}:${frame.line}`
      lines.add(place, frame, offset, chain, depth === 0)
      if (caller) inlined.add(frame.function ?? `${frame.file} ${caller}`, frame, offset, chain, depth === 0)
      chain += ` ${(caller = place)}`
    }
  }
  const { services } = workspace
  const textOf = ({ file, line }: SizeShare): string | null =>
    (file && line && services.findSource(file)?.lines[line - 1]?.trim().slice(0, 240)) || null
  return {
    ...workspace.placeOf(fn),
    instructions: offsets.length,
    withoutLineInfo,
    lines: lines.largestFirst().map(({ share }) => ({ ...share, text: textOf(share) })),
    inlined: inlined.largestFirst().map(({ share, name }) => ({ function: name && services.demangle(name), ...share })),
  }
}

/** Of the `most` largest functions whose mangled or demangled name contains `kernel`. */
export function sizeReport(workspace: Workspace, kernel: string, most: number): SizeReport {
  const { catalog, services } = workspace
  const matched = catalog.modules
    .flatMap((module, done) => {
      services.progress({ task: 'Listing functions', done, total: catalog.modules.length })
      return module.functions()
    })
    .filter(({ name }) => (name ?? '').includes(kernel) || services.demangle(name ?? '').includes(kernel))
  if (matched.length === 0)
    throw new InputError(
      'mismatch',
      kernel
        ? `no function's name contains "${kernel}"; leave out --kernel to see the largest`
        : 'the inputs hold no machine code; give a cubin, a listing, a library or a dump',
    )
  const largest = matched.sort((a, b) => b.size - a.size).slice(0, most)
  return {
    schemaVersion: SCHEMA_VERSION,
    matched: matched.length,
    functions: largest.map((fn) => sizeBreakdown(workspace, fn)),
  }
}
