import { remember } from '../lazy'
import { requireWithin } from '../limits'
import { indexAtOffset, parseInstruction, undecodedInstruction } from '../sass/instruction'
import type { SourceFrame } from '../sass/model'
import { isPrologue } from '../sass/prologue'
import { type CsvColumns, readCsvHeader } from './csv-columns'
import { type CodeLine, readCodeLine } from './dialects'
import { LISTING_WAY_OUT } from './early-refusal'
import { FunctionBuilder } from './function-builder'
import type { ListedFunction } from './listing'

const ENCODING = /\/\* ?0x([\da-f]{16}) ?\*\//
const BRANCH_TARGETS = /\(\*"BRANCH_TARGETS ([^"]*)"\*\)/
const LINE_NOTE = /^\/\/## File "([^"]*)", line (\d+)(?: inlined at "([^"]*)", line (\d+))?/
const ARCHITECTURE = /^(?:code for sm_|\.target\s+sm_|arch = sm_|\.headerflags.{0,200}?EF_CUDA_SM|# ?Arch: sm_)(\d+)/
const PTXAS_VERSION = /Cuda compilation tools, release [\d.]+, V([\d.]+)/
/**
 * Matches the line that starts a function in cuobjdump, Triton, nvdisasm, CuAssembler, cuda-gdb, Nsight Compute or
 * maxas.
 */
const FUNCTION_HEADER =
  /^(?:Function ?: ?(\S.*)|\.section\s+\.text\.([^\s,]+).*|\.text\.([^\s:]+):(?:\s.*)?|Dump of assembler code for function (.+):|"?Kernel Name"?[,;\t ]\s*"?([^"]+)["\s,;]*|# ?Kernel: (\S+))$/
const LABEL = /^([.$\w]+(?=:(?:$|\s+\/\/))|(?:\.L_|\$)[$\w]+(?=:\s))/
const LIFE_RANGES = /\/\/ \| /
/** Compiler Explorer gives a function only a label, which may be demangled. */
const NAME_LABEL = /^((?=\w*_)\w+|[\w$].*\)):$/
const OMISSION =
  /^(?:\/[/*]|#)\W{0,8}(?:\.\.\.|snip|.{0,40}\b(?:omitted|elided|skipped|truncated|more (?:lines|instructions)))/i
const COMMENT = /^(?:$|\/\/|\/\*|#|\.[a-z]|\[[\w:-]+\]$)/

/** Reads SASS listings of every dialect, line by line, from among any other text. */
export class NvidiaListingReader {
  private readonly functions: ListedFunction[] = []
  private current: FunctionBuilder | null = null
  private arch: number | null = null
  private ptxas: string | null = null
  private columns: CsvColumns | null = null
  private lastLabel: string | null = null
  private instructions = 0
  /** The call site that the last line note named, which the next note may repeat. */
  private inlinedAt: SourceFrame | null = null

  addLine(rawLine: string): void {
    const line = rawLine.trim()
    const code = readCodeLine(line, this.columns)
    if (code) this.addCode(code, line)
    else if (line.startsWith('//##')) this.addLineNote(line)
    else if (line.startsWith('/* 0x')) this.addEncoding(line)
    else this.addDirective(line)
  }

  finish(): ListedFunction[] {
    this.begin(null)
    return withoutRepeats(this.functions)
  }

  private begin(next: FunctionBuilder | null): void {
    if (this.current?.holdsCode) this.functions.push(this.current.finish())
    this.current = next
  }

  private beginFunction(name: string | null): FunctionBuilder {
    const builder = new FunctionBuilder(name, this.arch, this.ptxas)
    this.begin(builder)
    return builder
  }

  private addCode(code: CodeLine, line: string): void {
    requireWithin('listingInstructions', ++this.instructions, LISTING_WAY_OUT)
    const name = code.symbol?.name ?? (isPrologue(code.statement) ? this.lastLabel : null)
    const builder = this.current?.accepts(code) ? this.current : this.beginFunction(name)
    if (builder.isEmpty) builder.name ??= name
    const offset = builder.place(code)
    builder.fillWithTextlessWords(offset)
    if (LIFE_RANGES.test(line)) builder.skipDeadCode(offset)
    const instruction = parseInstruction(code.statement, offset) ?? undecodedInstruction(offset)
    builder.addInstruction(instruction, BRANCH_TARGETS.exec(line)?.[1]?.split(','))
    this.addEncoding(line)
    this.inlinedAt = this.lastLabel = null
  }

  private addEncoding(text: string): void {
    const word = ENCODING.exec(text)?.[1]
    if (word) this.current?.addEncodingWord(word)
  }

  /** An inlined location takes a line per level, innermost first; all but the last say "inlined at". */
  private addLineNote(line: string): void {
    const [, file, number, callerFile, callerNumber] = LINE_NOTE.exec(line) ?? []
    if (file === undefined) return
    const builder = this.current ?? this.beginFunction(null)
    const inner = this.inlinedAt ? builder.currentFrames.slice(0, -1) : []
    this.inlinedAt = callerFile === undefined ? null : { function: null, file: callerFile, line: Number(callerNumber) }
    const frame = { function: null, file, line: Number(number) }
    builder.currentFrames = this.inlinedAt ? [...inner, frame, this.inlinedAt] : [...inner, frame]
  }

  private addDirective(line: string): void {
    this.columns = readCsvHeader(line) ?? this.columns
    const arch = ARCHITECTURE.exec(line)?.[1]
    if (arch) this.arch = Number(arch)
    if (arch && this.current?.isEmpty) this.current.arch = this.arch
    if (line.startsWith('Fatbin ')) this.ptxas = null
    this.ptxas = PTXAS_VERSION.exec(line)?.[1] ?? this.ptxas

    const name = FUNCTION_HEADER.exec(line)
      ?.slice(1)
      .find(Boolean)
      ?.replace(/[,;\s]{1,100}$/, '')
    const label = LABEL.exec(line)?.[1]
    if (name && !(this.current?.isEmpty && this.current.name === name)) this.beginFunction(name)
    else if (/^(?:\.section\s|End of assembler dump|Dump of assembler code from)/.test(line)) this.begin(null)
    // Other text ends a function that has no addresses, since nothing would show whether lines were left out here.
    else if (!label && (!COMMENT.test(line) || OMISSION.test(line)) && this.current?.countsLines) this.begin(null)
    else if (/^\W?\.\.\./.test(line) || OMISSION.test(line)) this.current?.noteOmission()

    if (label) (this.current ?? this.beginFunction(null)).addLabel(label)
    if (!COMMENT.test(line)) this.lastLabel = NAME_LABEL.exec(line)?.[1] ?? null

    // nvdisasm gives each function a size, and marks only the kernels as entries.
    const [, directive, symbol] = /^\.(size|other)\s+([^\s,]+),/.exec(line) ?? []
    if (this.current && symbol === this.current.name) {
      if (line.includes('STO_CUDA_ENTRY')) this.current.kind = 'kernel'
      else if (directive === 'size' && this.current.kind === 'unknown') this.current.kind = 'function'
    }
  }
}

/**
 * Drops repeated code. A debugger's transcript often shows it several times, as with `x/i $pc` and then `disassemble`.
 */
function withoutRepeats(functions: ListedFunction[]): ListedFunction[] {
  const longest = new Map<string, ListedFunction>()
  const keyOf = (fn: ListedFunction): string => `${fn.loadAddress}`
  for (const fn of functions)
    if (fn.instructions.length > remember(longest, keyOf(fn), () => fn).instructions.length) longest.set(keyOf(fn), fn)
  const named = new Map(functions.filter(({ name }) => name !== null).map((fn) => [keyOf(fn), fn.name]))
  return functions.filter((fn) => {
    if (fn.loadAddress === null) return true
    fn.name ??= named.get(keyOf(fn)) ?? null
    const whole = longest.get(keyOf(fn))!
    const isShownThere = fn.instructions.every(
      ({ offset, text }) => whole.instructions[indexAtOffset(whole, offset)]?.text === text,
    )
    return fn === whole || !isShownThere
  })
}

export function readNvidiaListing(lines: Iterable<string>): ListedFunction[] {
  const reader = new NvidiaListingReader()
  for (const line of lines) reader.addLine(line)
  return reader.finish()
}
