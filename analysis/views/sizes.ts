import { viewOf } from '../../parsers/bytes/cursor'
import { type Hex, hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { INSTRUCTION_SIZE, type SourceFrame } from '../../parsers/sass/model'
import { NOP_OPCODE, OPCODE_BITS } from '../isa/encoding'
import { isPadding } from '../isa/idioms'
import type { FunctionPlace } from '../model/findings'
import { SCHEMA_VERSION } from '../model/schema-version'
import type { CodeFunction } from '../workspace/code/catalog'
import type { Workspace } from '../workspace/workspace'

export interface SizeShare {
  file: string | null
  line: number | null
  /** The number of instructions, including those of all calls that were inlined here. */
  instructions: number
  /** The number of instructions, without those of inlined calls. */
  own: number
  /**
   * How many distinct call chains this code was inlined through. Line info cannot distinguish a loop's unrolled copies.
   */
  copies: number
  /**
   * A guess, from the opcode counts, of how many times this code occurs, including unrolled copies. Null if the counts
   * show no repetition.
   */
  repeats: number | null
  /** The offset of the first of these instructions. */
  offset: Hex
}

export interface LineShare extends SizeShare {
  text: string | null
}

export interface InlinedShare extends SizeShare {
  /**
   * The demangled name. It is null if line info has no function names. All calls from one line into one file then count
   * as one function.
   */
  function: string | null
}

/** Where a function's instructions come from, the largest share first. */
export interface SizeBreakdown extends FunctionPlace {
  /** This count leaves out the padding at the function's end. */
  instructions: number
  /** The number of NOPs at the function's end. Line info attributes them to its last line. */
  padding: number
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

/** The parts of an instruction that the size breakdown needs. */
interface Counted {
  offset: number
  opcode: string | number
  isNop: boolean
}

interface Row {
  frame: SourceFrame
  /** The lowest line number that was seen for this row. */
  line: number | null
  offsets: Set<number>
  chains: Set<string>
  ownOpcodes: Map<Counted['opcode'], number>
}

class Tally {
  private readonly rows = new Map<string, Row>()

  add(key: string, frame: SourceFrame, { offset, opcode }: Counted, chain: string, isOwn: boolean): void {
    const row = remember(this.rows, key, (): Row => ({
      frame,
      line: null,
      offsets: new Set(),
      chains: new Set(),
      ownOpcodes: new Map(),
    }))
    row.offsets.add(offset)
    row.chains.add(chain)
    if (isOwn) row.ownOpcodes.set(opcode, (row.ownOpcodes.get(opcode) ?? 0) + 1)
    if (frame.line !== null) row.line = Math.min(frame.line, row.line ?? Infinity)
  }

  largestFirst(): { share: SizeShare; name: string | null }[] {
    return [...this.rows.values()]
      .sort((a, b) => b.offsets.size - a.offsets.size)
      .map(({ frame, line, offsets, chains, ownOpcodes }) => {
        const counts = [...ownOpcodes.values()]
        const [first = 0] = offsets
        const own = counts.reduce((sum, count) => sum + count, 0)
        const amounts = { instructions: offsets.size, own, copies: chains.size, repeats: suspectedRepeats(counts) }
        return { name: frame.function, share: { file: frame.file, line, ...amounts, offset: hex(first) } }
      })
  }
}

function instructionsOf({ origin }: CodeFunction): Counted[] {
  if ('listed' in origin)
    return origin.listed.instructions.map((each) => ({
      offset: each.offset,
      opcode: each.opcode,
      isNop: isPadding(each),
    }))
  const code = viewOf(origin.cubin.code(origin.entry))
  return Array.from({ length: Math.floor(code.byteLength / INSTRUCTION_SIZE) }, (_, index) => {
    const offset = index * INSTRUCTION_SIZE
    const opcode = code.getUint16(offset, true) & OPCODE_BITS
    return { offset, opcode, isNop: opcode === NOP_OPCODE }
  })
}

/** Counts a function's instructions by where they come from, which needs no disassembler. */
export function sizeBreakdown(workspace: Workspace, fn: CodeFunction): SizeBreakdown {
  const [lines, inlined] = [new Tally(), new Tally()]
  const all = instructionsOf(fn)
  const instructions = all.slice(0, all.findLastIndex(({ isNop }) => !isNop) + 1)
  let withoutLineInfo = 0
  for (const instruction of instructions) {
    const frames = fn.frames(instruction.offset)
    if (frames.length === 0) withoutLineInfo++
    let chain = ''
    let caller = ''
    for (let depth = frames.length - 1; depth >= 0; depth--) {
      const frame = frames[depth]!
      const place = `${frame.file}:${frame.line}`
      lines.add(place, frame, instruction, chain, depth === 0)
      if (caller) inlined.add(frame.function ?? `${frame.file} ${caller}`, frame, instruction, chain, depth === 0)
      chain += ` ${(caller = place)}`
    }
  }
  const { services } = workspace
  const textOf = ({ file, line }: SizeShare): string | null =>
    (file && line && services.findSource(file)?.lines[line - 1]?.trim().slice(0, 240)) || null
  return {
    ...workspace.placeOf(fn),
    instructions: instructions.length,
    padding: all.length - instructions.length,
    withoutLineInfo,
    lines: lines.largestFirst().map(({ share }) => ({ ...share, text: textOf(share) })),
    inlined: inlined.largestFirst().map(({ share, name }) => ({ function: name && services.demangle(name), ...share })),
  }
}

/** Breaks down the `most` largest functions whose mangled or demangled name contains `kernel`. */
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

const FEWEST_REPEATS = 8
const FEWEST_WITNESSES = 4

/**
 * Guesses how many times some code was unrolled, from how often each of its opcodes occurs. Unrolling multiplies every
 * count by one factor, and later passes disturb only some of them. Null unless enough counts share a large factor.
 */
export function suspectedRepeats(counts: readonly number[]): number | null {
  const largestFirst = [...counts].sort((a, b) => b - a)
  for (let factor = largestFirst[FEWEST_WITNESSES - 1] ?? 0; factor >= FEWEST_REPEATS; factor--) {
    const largeEnough = largestFirst.filter((count) => count >= factor)
    const witnesses = largeEnough.filter((count) => count % factor === 0).length
    if (witnesses >= FEWEST_WITNESSES && 2 * witnesses >= largeEnough.length) return factor
  }
  return null
}
