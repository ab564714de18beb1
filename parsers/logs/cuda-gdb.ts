import { hex } from '../bytes/hex'
import type { TextLine } from '../text/clean'
import { DIM3, dim3, NO_ACCESS } from './fields'
import { readErrorPlace, readGdbFrame, readLineInfo, readSourceLine } from './gdb-frames'
import { readRegisters } from './gdb-registers'
import { type Focus, GdbStop, newStop } from './gdb-stop'
import { readKernelRow, readThreadRow } from './gdb-tables'
import { type DialectReader, type LogAccess, type LogEvent, type LogSink, newEvent, type SymbolOffset } from './log'

const EXCEPTION =
  /^CUDA Exception: ((?:Warp|Lane|Device|Cluster|Invalid|Unknown)(?: (?!(?:and|is|was|in|at|when|means)\b)[\w-]+){1,5})\.?$/
const SIGNAL = /^(?:Thread [\d.]+(?: "[^"]*")?|Program) (?:received|terminated with) signal (\w+)(?:, ([^.]+))?/
const TRIGGERED = /^The exception was triggered at (?:PC )?(0x[\da-f]{1,16})\b(.*)/
const FOCUS = new RegExp(
  String.raw`^[[(](?:Current focus|Switching (?:focus )?to CUDA).*? block (${DIM3}), thread (${DIM3})`,
)
const MARKED_CODE = /^((?:\*?[*=]> *){1,2})(0x[\da-f]{6,16})(?: <(.*)>)?:\s+[@A-Z{]/
const PC_REGISTER = /^\$?(errorpc|pc)[\s=:]+(0x[\da-f]{1,16})(?:\s+0x[\da-f]+)?(?:\s+<(.*)>)?/
const PRINTED = /^\$\d+ = (?:\(.{0,40}?\) )?(0x[\da-f]{1,16})(?: <(.*)>)?$/
const BAD_ACCESS = /^Illegal access to address \(@(global|shared|local)\)(0x[\da-f]{1,16}) detected/
const IN_SECTION = /(?: \+ (\d{1,9}))? in section \.text\.(\S+)/
const MOST_HELD_BACK = 64

/** Reads transcripts of cuda-gdb, from a live session or on a core dump, whether complete or only excerpts. */
export class CudaGdbReader implements DialectReader {
  private stop = new GdbStop()
  /** Whether the frames being read are the GPU's. A host backtrace looks much the same. */
  private isOnDevice = false
  /** These frames wait for a later line to show whether they are the GPU's or the host's. */
  private unclaimed: TextLine[] = []
  /**
   * In a live session, cuda-gdb prints the signal before the focus. A SIGTRAP's line is therefore kept here until a GPU
   * focus shows that the trap was on the device.
   */
  private pendingTrap: TextLine | null = null
  private command = ''
  /** True if the previous line changed the focus. The next line then gives the location of the new thread. */
  private isAfterFocus = false
  private lastLine: TextLine | null = null
  private process = 0

  constructor(private readonly sink: LogSink) {}

  addLine(line: TextLine): boolean {
    const { isAfterFocus } = this
    this.isAfterFocus = false
    const isRead =
      this.readBanner(line) ||
      this.readPlace(line) ||
      this.readTable(line) ||
      this.readValues(line) ||
      (isAfterFocus && this.readNewPlace(line))
    if (isRead) this.lastLine = line
    return isRead
  }

  finish(): void {
    const { stop, sink, lastLine } = this
    this.stop = new GdbStop()
    stop.raiseGuardrail()
    for (const each of stop.toStops()) sink.addStop({ ...each, process: this.process })
    if (stop.event) return sink.addEvent(stop.toEvent(stop.event))
    if (lastLine && stop.errorPc !== null) {
      const symbol = stop.symbolAt(stop.errorPc)
      sink.addRemark('error-pc', symbol ? placeText(symbol) : hex(stop.errorPc), lastLine)
    }
  }

  private startProcess(): void {
    this.finish()
    this.process++
  }

  private readBanner(line: TextLine): boolean {
    const { text } = line
    const exception = EXCEPTION.exec(text)?.[1] ?? (text === 'Assertion failed.' && this.isOnDevice && 'Warp Assert')
    const [, signal, meaning] = SIGNAL.exec(text) ?? []
    const [, errorPc, place] = TRIGGERED.exec(text) ?? []
    const [, block, thread] = FOCUS.exec(text) ?? []
    const [, space, address] = BAD_ACCESS.exec(text) ?? []
    if (address) {
      this.finish()
      this.raise('', line).access = { ...NO_ACCESS, space: space as LogAccess['space'], address: BigInt(address) }
    } else if (text.startsWith('(cuda-gdb)')) {
      this.command = text
      if (/\) (?:cuda \w+ [(\d]|thread \d)/.test(text)) this.stop.turnTo(null)
      else if (/\) (?:up\b|f(?:rame)? [1-9])/.test(text)) this.stop.visit.isInCaller = true
      else if (/\) f(?:rame)? 0/.test(text)) this.stop.visit.isInCaller = false
    } else if (/^(?:Opening GPU coredump|Starting program: |Attaching to (?:process|program))/.test(text))
      this.startProcess()
    else if (exception) {
      if (this.stop.hasPlace || this.stop.event?.what) this.finish()
      this.raise(exception, line)
    } else if (signal) this.readSignal(signal, meaning, line)
    else if (errorPc) {
      if (this.stop.event && this.stop.errorPc !== null) this.finish()
      this.raise('', line).frames = readErrorPlace(place!)
      this.stop.errorPc = BigInt(errorPc)
    } else if (block) this.readFocus(line, { block: dim3(block)!, thread: dim3(thread)! })
    else if (/^\[(?:Switching to|Current) [Tt]hread /.test(text)) this.isOnDevice = false
    else if (text.endsWith('CUDA focus unchanged.')) this.stop.turnBack()
    else return false
    return true
  }

  private readSignal(signal: string, meaning: string | undefined, line: TextLine): void {
    if (this.stop.hasSignal || this.stop.hasPlace) this.finish()
    this.stop.hasSignal = true
    this.pendingTrap = signal === 'SIGTRAP' ? line : null
    if (signal.startsWith('CUDA_EXCEPTION')) this.raise(meaning ?? signal, line)
    else if (this.pendingTrap && this.stop.focus) this.raise('Trap', line)
    else if (!this.stop.focus) this.isOnDevice = false
  }

  private readFocus(line: TextLine, focus: Focus): void {
    const isFirst = line.text.includes('Current focus set')
    if (isFirst && this.stop.hasFirstFocus) this.startProcess()
    this.stop.hasFirstFocus ||= isFirst
    this.isOnDevice = true
    if (this.pendingTrap && line.number <= this.pendingTrap.number + 3) this.raise('Trap', this.pendingTrap)
    this.pendingTrap = null
    this.stop.turnTo(focus)
    // If every line of the text is numbered, the number on the next line is not that of a source line.
    this.isAfterFocus = line.label === undefined
  }

  private readNewPlace({ text, number, label }: TextLine): boolean {
    const place = readSourceLine(label === undefined ? text : `${label} ${text}`)
    const frame = place ? null : readGdbFrame(text, true)
    if (place) this.stop.addSourceLine(place, number)
    if (frame) this.stop.addFrame(frame, number)
    return Boolean(place ?? frame)
  }

  private readValues({ text }: TextLine): boolean {
    const registers = readRegisters(text, this.command)
    if (registers) this.stop.addRegisters(registers)
    return registers !== null
  }

  private raise(what: string, line: TextLine): LogEvent {
    this.isOnDevice = true
    const event = (this.stop.event ??= newEvent('cuda-gdb', what, line))
    event.what ||= what
    return event
  }

  private readPlace(line: TextLine): boolean {
    const { text } = line
    const marked = MARKED_CODE.exec(text)
    const register = PC_REGISTER.exec(text)
    const asked = /\$(errorpc|pc)\s*$/.exec(this.command)?.[1]
    const printed = asked ? PRINTED.exec(text) : null
    const section = asked && text.includes(' in section ') ? IN_SECTION.exec(text) : null
    const info = text.startsWith('Line ') ? readLineInfo(text) : null
    if (info) {
      this.stop.addLineInfo(info)
      this.noteSymbol(info.start, info.symbol)
    } else if (marked) {
      if (marked[1]!.includes('*')) this.notePc('errorpc', marked[2]!, marked[3], line)
      if (marked[1]!.includes('=')) this.notePc('pc', marked[2]!, marked[3], line)
    } else if (register) {
      // Plain gdb prints `pc` too. The line is held back until an `errorpc` register, which only cuda-gdb has, follows
      // it.
      if (register[1] === 'pc' && !this.isOnDevice) return this.holdBack(line)
      this.claimHeldBack()
      this.notePc(register[1]!, register[2]!, register[3], line)
    } else if (/^errorpc\s+<unavailable>/.test(text)) this.claimHeldBack()
    else if (printed) this.notePc(asked!, printed[1]!, printed[2], line)
    else if (section) this.noteSection(asked!, text.slice(0, section.index), section, line)
    else return this.readFrame(line)
    return true
  }

  private notePc(register: string, address: string, symbol: string | undefined, line: TextLine): void {
    const pc = BigInt(address)
    if (register === 'pc') this.stop.addPc(pc, line.number)
    else if (!this.stop.hasMoved && pc !== 0n) this.stop.errorPc ??= pc
    this.noteSymbol(pc, symbol)
  }

  private noteSymbol(pc: bigint, symbol: string | undefined): void {
    if (symbol === undefined) return
    const distance = /\+(\d{1,9})$/.exec(symbol)
    const name = symbol.slice(0, distance?.index)
    this.stop.addSymbol(pc, { name: /^[\w$]/.test(name) ? name : null, offset: Number(distance?.[1] ?? 0) })
  }

  private noteSection(register: string, name: string, [, distance, section]: RegExpExecArray, line: TextLine): void {
    const isLocal = name.includes('[clone ') || name.startsWith('$')
    const symbol = { name: isLocal ? name : section!, offset: Number(distance ?? 0) }
    const pc = register === 'pc' ? this.stop.visit.pc : this.stop.errorPc
    if (typeof pc === 'bigint') this.stop.addSymbol(pc, symbol)
    else if (register === 'errorpc') this.sink.addRemark('error-pc', placeText(symbol), line)
    else this.sink.addStop({ ...newStop(null, line.number, []), process: this.process, kernel: symbol.name, symbol })
  }

  private readFrame(line: TextLine): boolean {
    const frame = /^#\d|^0x|>>> ?\(/.test(line.text) ? readGdbFrame(line.text) : null
    if (!frame || frame.isInHostLibrary) return false
    if (!frame.index) this.unclaimed = []
    if (frame.launch && (frame.index !== null || frame.frame.pc !== null || this.isOnDevice)) this.claimHeldBack()
    else if (line.text.includes('@generic')) this.claimHeldBack()
    if (!this.isOnDevice) return this.holdBack(line)
    this.stop.addFrame(frame, line.number)
    return true
  }

  private holdBack(line: TextLine): false {
    if (this.unclaimed.length < MOST_HELD_BACK) this.unclaimed.push(line)
    return false
  }

  private claimHeldBack(): void {
    this.isOnDevice = true
    for (const line of this.unclaimed.splice(0)) this.readPlace(line)
  }

  private readTable(line: TextLine): boolean {
    if (!/^[*\d(]/.test(line.text)) return false
    const row = readThreadRow(line.text)
    const kernel = row ? null : readKernelRow(line.text)
    if (row) this.stop.addRow(row, line.number)
    if (row?.exception && !this.stop.event?.what) {
      this.raise(row.exception, line)
      this.stop.addPc(row.pc, line.number)
    }
    if (kernel) this.stop.addKernel(kernel.name, line.number)
    if (kernel && (line.text.startsWith('*') || !this.isOnDevice)) this.stop.kernel ??= kernel
    return Boolean(row ?? kernel)
  }
}

function placeText({ name, offset }: SymbolOffset): string {
  return `${name ?? 'its function'}+${hex(offset)}`
}
