import { parseInstruction, undecodedInstruction } from '../sass/instruction'
import type { SourceFrame } from '../sass/model'
import { FunctionBuilder } from './function-builder'
import type { ListedFunction } from './listing'

const CODE_LINE = /^\/\*([\da-f]{4,16})\*\/\s*([@A-Z{].*)$/
const ENCODING = /\/\* ?(0x[\da-f]{16}) ?\*\//
const BRANCH_TARGETS = /\(\*"BRANCH_TARGETS ([^"]*)"\*\)/
const LINE_NOTE = /^\/\/## File "([^"]*)", line (\d+)( inlined at)?/
const ARCHITECTURE = /^(?:code for sm_|\.target\s+sm_|arch = sm_|\.headerflags.*?EF_CUDA_SM)(\d+)/
const PTXAS_VERSION = /Cuda compilation tools, release [\d.]+, V([\d.]+)/

/** Reads what cuobjdump and nvdisasm print, line by line: with or without encodings, line info and life ranges. */
export class NvidiaListingReader {
  private readonly functions: ListedFunction[] = []
  private current: FunctionBuilder | null = null
  private arch: number | null = null
  private ptxas: string | null = null
  private inlineChainIsOpen = false

  addLine(rawLine: string): void {
    const line = rawLine.trim()
    const code = CODE_LINE.exec(line)
    if (code) this.addCode(BigInt(`0x${code[1]}`), code[2]!)
    else if (line.startsWith('//##')) this.addLineNote(line)
    else if (line.startsWith('/* 0x')) this.addEncoding(line)
    else this.addDirective(line)
  }

  finish(): ListedFunction[] {
    this.begin(null)
    return this.functions
  }

  private begin(next: FunctionBuilder | null): void {
    if (this.current && !this.current.isEmpty) this.functions.push(this.current.finish())
    this.current = next
  }

  private beginFunction(name: string | null): FunctionBuilder {
    const builder = new FunctionBuilder(name, this.arch, this.ptxas)
    this.begin(builder)
    return builder
  }

  private addCode(address: bigint, rest: string): void {
    let builder = this.current ?? this.beginFunction(null)
    if (!builder.continuesAt(builder.offsetOf(address))) builder = this.beginFunction(null)
    const offset = builder.offsetOf(address)
    const instruction = parseInstruction(statementOf(rest), offset) ?? undecodedInstruction(offset)
    builder.addInstruction(instruction, BRANCH_TARGETS.exec(rest)?.[1]?.split(','))
    this.addEncoding(rest)
    this.inlineChainIsOpen = false
  }

  private addEncoding(text: string): void {
    const word = ENCODING.exec(text)?.[1]
    if (word) this.current?.addEncodingWord(BigInt(word))
  }

  /** An inlined location takes a line per level, innermost first; all but the last say "inlined at". */
  private addLineNote(line: string): void {
    const note = LINE_NOTE.exec(line)
    if (!note) return
    const builder = this.current ?? this.beginFunction(null)
    const frame: SourceFrame = { function: null, file: note[1]!, line: Number(note[2]) }
    builder.currentFrames = this.inlineChainIsOpen ? [...builder.currentFrames, frame] : [frame]
    this.inlineChainIsOpen = note[3] !== undefined
  }

  private addDirective(line: string): void {
    const arch = ARCHITECTURE.exec(line)?.[1]
    if (arch) this.arch = Number(arch)
    if (line.startsWith('Fatbin ')) this.ptxas = null
    this.ptxas = PTXAS_VERSION.exec(line)?.[1] ?? this.ptxas

    const name = /^Function ?: (.+)$/.exec(line)?.[1] ?? /^\.section\s+\.text\.([^\s,]+)/.exec(line)?.[1]
    if (name) this.beginFunction(name)
    else if (line.startsWith('.section\t') || line.startsWith('.section ')) this.begin(null)

    const label = /^([.$\w]+):(?:\s|$)/.exec(line)?.[1]
    if (label) (this.current ?? this.beginFunction(null)).addLabel(label)

    // nvdisasm gives each function a size, and marks only the kernels as entries.
    const [, directive, symbol] = /^\.(size|other)\s+([^\s,]+),/.exec(line) ?? []
    if (this.current && symbol === this.current.name) {
      if (line.includes('STO_CUDA_ENTRY')) this.current.kind = 'kernel'
      else if (directive === 'size' && this.current.kind === 'unknown') this.current.kind = 'function'
    }
  }
}

/** The instruction alone: no annotation, comment, scheduling note or dual-issue brace. */
export function statementOf(text: string): string {
  const end = text.search(/;|\(\*|\/[*/]|\s[&?][a-zA-Z]|\s\}/)
  return (end < 0 ? text : text.slice(0, end)).replace(/^\{\s*/, '').trim()
}

export function readNvidiaListing(lines: Iterable<string>): ListedFunction[] {
  const reader = new NvidiaListingReader()
  for (const line of lines) reader.addLine(line)
  return reader.finish()
}
