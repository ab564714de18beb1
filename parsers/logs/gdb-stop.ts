import { guardrailIn } from '../cubin/compiler-helpers'
import type { Dim3 } from '../cuda-core/row'
import { remember } from '../lazy'
import type { GdbFrame, LineInfo } from './gdb-frames'
import type { ThreadRow } from './gdb-tables'
import {
  type LogEvent,
  type LogFrame,
  logFrame,
  type LogLaunch,
  type LogRegisters,
  type LogStop,
  newEvent,
  type SymbolOffset,
} from './log'

const MOST_PLACES = 1024
const MOST_FRAMES = 256
const GUARDRAIL_STOP = 'a stop at a trap'

export interface Focus {
  block: Dim3
  thread: Dim3
}

/** A visit is what the transcript shows while one thread is in focus. */
interface Visit {
  /** Null where the text does not say which thread it is. */
  focus: Focus | null
  /** The number of the transcript's line that first showed the thread's location, or null if none has yet. */
  line: number | null
  pc: bigint | null
  /** One list for each of gdb's numbered frames, with the functions that are inlined there. */
  levels: LogFrame[][]
  registers: LogRegisters
  /** After `up`, the PC and the registers are a caller's. */
  isInCaller: boolean
}

const newVisit = (focus: Focus | null): Visit => ({
  focus,
  line: null,
  pc: null,
  levels: [],
  registers: {},
  isInCaller: false,
})

const isSameThread = (a: Focus | null, b: Focus | null): boolean =>
  a !== null && JSON.stringify(a) === JSON.stringify(b)

export function newStop(pc: bigint | null, line: number, frames: LogFrame[]): LogStop {
  const unknown = { kernel: null, symbol: null, threads: null, warps: null, sample: null }
  return { ...unknown, line, process: 0, pc, frames, registers: {}, isBesideFault: false }
}

/** All that a transcript shows between one stop of the program and the next. */
export class GdbStop {
  /** The fault at this stop. Its `what` is empty if only an error PC has been seen so far. */
  event: LogEvent | null = null
  hasSignal = false
  /** Whether the focus has been set yet. cuda-gdb sets it once when it opens a dump. */
  hasFirstFocus = false
  errorPc: bigint | null = null
  kernel: { name: string; launch: LogLaunch } | null = null
  /** Maps each kernel that `info cuda kernels` lists to its line number in the transcript. */
  readonly running = new Map<string, number>()
  /** The visit that is being read. */
  visit = newVisit(null)
  /** The first visit is that of the thread that the program stopped in. */
  private readonly visits = [this.visit]
  private previous = this.visit
  private readonly symbols = new Map<bigint, SymbolOffset>()
  private readonly lineInfos: LineInfo[] = []
  private readonly tables = new Map<string, Map<bigint, LogStop>>()
  private readonly seenRows = new Set<string>()

  get focus(): Focus | null {
    return this.visits[0]!.focus
  }

  get hasPlace(): boolean {
    return this.visits.some(({ line }) => line !== null)
  }

  /** True while the user has switched to another thread, whose frames and PC are not those of the fault. */
  get hasMoved(): boolean {
    return this.visit !== this.visits[0]
  }

  /**
   * Records a change of focus. It is called with null for the user's command, and again when cuda-gdb names the thread.
   */
  turnTo(focus: Focus | null): void {
    const known = this.visits.find((each) => isSameThread(each.focus, focus))
    const { visit } = this
    if (focus === null) this.previous = visit
    if (known) this.visit = Object.assign(known, { isInCaller: false })
    else if (
      visit.focus === null &&
      (focus ? visit.line === null || !this.hasMoved : visit.line === null && !this.event)
    )
      visit.focus = focus
    else this.startVisit(focus)
  }

  /** Undoes a change of focus that cuda-gdb refused. */
  turnBack(): void {
    this.visit = this.previous
  }

  private startVisit(focus: Focus | null): void {
    this.visit = newVisit(focus)
    if (this.visits.length < MOST_PLACES) this.visits.push(this.visit)
  }

  addSymbol(address: bigint, symbol: SymbolOffset): void {
    if (this.symbols.size < MOST_PLACES && !this.symbols.get(address)?.name) this.symbols.set(address, symbol)
  }

  addPc(pc: bigint | null, line: number): void {
    if (this.visit.isInCaller) return
    // In a partial transcript, a different PC is the only sign of a different thread.
    if (pc !== null && this.visit.pc !== null && pc !== this.visit.pc) {
      const known = this.visits.find((each) => each.pc === pc && each.focus === null)
      if (known) this.visit = known
      else this.startVisit(null)
    }
    this.visit.pc ??= pc
    this.visit.line ??= line
  }

  addKernel(name: string, line: number): void {
    if (this.running.size < MOST_PLACES && !this.running.has(name)) this.running.set(name, line)
  }

  addLineInfo(info: LineInfo): void {
    if (this.lineInfos.length < MOST_PLACES) this.lineInfos.push(info)
  }

  private lineInfoAt(pc: bigint | null): LineInfo | undefined {
    return this.lineInfos.find(({ start, end }) => pc !== null && pc >= start && pc < end)
  }

  /** Adds to the frames of a PC the inlined calls that `info line` showed there. */
  private withLineInfo(pc: bigint | null, frames: LogFrame[]): LogFrame[] {
    const told = this.lineInfoAt(pc)?.frames ?? []
    const holder = frames.findIndex(({ inlined }) => !inlined)
    if (told.length === 0 || (frames[0]?.file && holder + 1 >= told.length)) return frames
    const { file, line } = told.at(-1)!
    return [...told.slice(0, -1), logFrame({ ...frames[holder], file, line }), ...frames.slice(holder + 1)]
  }

  /**
   * Treats a thread inside a tcgen05 guardrail function as a fault, even if the transcript names no exception. A warp
   * enters such a function only to trap.
   */
  raiseGuardrail(): void {
    const isInGuardrail = ({ pc, levels }: Visit): boolean =>
      Boolean(guardrailIn(levels[0]?.[0]?.function ?? this.symbolAt(pc)?.name ?? null))
    const at = this.event ? -1 : this.visits.findIndex(isInGuardrail)
    if (at < 0) return
    const [visit] = this.visits.splice(at, 1) as [Visit]
    this.visits.unshift(visit)
    if (visit.levels.length === 0) visit.levels = [[logFrame({ function: this.symbolAt(visit.pc)!.name })]]
    this.event = newEvent('cuda-gdb', GUARDRAIL_STOP, { text: '', number: visit.line!, origin: null, time: null })
  }

  addRegisters(registers: LogRegisters): void {
    if (!this.visit.isInCaller) Object.assign(this.visit.registers, registers)
  }

  /** A source line names no function, so the frame is copied from an earlier thread that stopped on the same line. */
  addSourceLine(frame: LogFrame, line: number): void {
    const innermost = this.visits.flatMap(({ levels }) => levels[0]?.[0] ?? [])
    const alike = innermost.find((each) => each.line === frame.line && (frame.file ?? each.file) === each.file)
    this.addPc(frame.pc, line)
    if (this.visit.levels.length === 0) this.visit.levels = [[alike ? { ...alike, pc: frame.pc } : frame]]
  }

  addFrame({ index, frame, inlined, launch }: GdbFrame, line: number): void {
    if (launch && frame.function && !this.hasMoved && (!this.kernel || index))
      this.kernel = { name: frame.function, launch }
    if (!index) {
      this.visit.isInCaller = false
      this.addPc(frame.pc, line)
    }
    const { levels } = this.visit
    const level = index ?? 0
    if (level > levels.length || level >= MOST_FRAMES) return
    // gdb prints no PC for a frame whose callee is inlined into it.
    if (level > 0) levels[level - 1]!.at(-1)!.inlined = frame.pc === null
    levels[level] = [...inlined, { ...frame, inlined: levels[level + 1]?.at(-1)!.pc === null }]
  }

  addRow(row: ThreadRow, line: number): void {
    // Duplicate rows are skipped, because a table can be printed twice. A row of `info cuda lanes` has no block, so its
    // PC helps to identify it.
    const identity = `${row.table} ${String(row.block)} ${String(row.thread)} ${row.pc}`
    if (this.seenRows.has(identity) || this.seenRows.size >= 1 << 18) return
    this.seenRows.add(identity)
    const table = remember(this.tables, row.isDivergent ? 'divergent' : row.table, () => new Map<bigint, LogStop>())
    if (table.size >= MOST_PLACES && !table.has(row.pc)) return
    const { block = null } = row.block ? row : (this.visit.focus ?? this.focus ?? {})
    const stop = remember(table, row.pc, () => ({
      ...newStop(row.pc, line, row.file ? [logFrame({ file: row.file, line: row.line })] : []),
      sample: block && row.thread && { block, thread: row.thread },
    }))
    stop.threads = (stop.threads ?? 0) + row.threads
    if (row.table === 'warps') stop.warps = (stop.warps ?? 0) + 1
  }

  /** Completes the fault's event with the PCs, frames, kernel and registers that the transcript shows for this stop. */
  toEvent(event: LogEvent): LogEvent {
    const { pc: currentPc, levels, registers } = this.visits[0]!
    const stack = levels.flat()
    const callers = stack.slice(stack.findIndex(({ inlined }) => !inlined) + 1).filter(({ pc }) => pc !== 0n)
    const frames = this.errorPc === null ? stack : event.frames.length > 0 ? [...event.frames, ...callers] : []
    const placed = this.withLineInfo(this.errorPc ?? currentPc, frames)
    const errorSymbol = this.symbolAt(this.errorPc)
    const named = (event.frames.length > 0 ? frames : stack).at(-1)
    // A frame that is printed alone can name an inlined function and still end in the kernel's `<<<…>>>`. The function
    // that contains the error PC is then the better guess at the kernel.
    const isHolderBetter = levels.length < 2 && event.frames.at(-1)?.function
    return {
      ...event,
      ...this.focus,
      what: event.what || 'an exception',
      kernel:
        (isHolderBetter ? null : this.kernel?.name) ?? named?.cloneOf ?? named?.function ?? errorSymbol?.name ?? null,
      launch: this.kernel?.launch ?? null,
      errorPc: this.errorPc,
      errorSymbol,
      currentPc,
      currentSymbol: this.symbolAt(currentPc),
      frames: placed,
      stopFrames: this.errorPc !== null && !placed[0]?.file && stack[0]?.file ? stack : [],
      registers,
    }
  }

  /**
   * Lists where the threads are stopped, from the most complete `info cuda` table and from the threads that were in
   * focus. After a fault, the tables are not used.
   */
  toStops(): LogStop[] {
    const stops = this.event ? [] : this.countedStops()
    const visited = new Set<LogStop>()
    const [first] = this.visits
    for (const { focus, line, pc, levels, registers } of this.visits.slice(this.event ? 1 : 0)) {
      const hasRegisters = Object.keys(registers).length > 0
      if (line === null || (this.event && (focus === null || (pc === first!.pc && pc !== null && !hasRegisters))))
        continue
      const frames = levels.flat()
      // Threads at the same PC are merged into one stop, unless their call stacks differ or this thread's registers
      // were shown.
      const isSamePlace = (stop: LogStop): boolean =>
        stop.pc === pc &&
        (!visited.has(stop) ||
          (!hasRegisters && frames.every((frame, nth) => (stop.frames[nth]?.line ?? frame.line) === frame.line)))
      const stop = stops.find(isSamePlace) ?? stops[stops.push(newStop(pc, line, [])) - 1]!
      if (frames.length >= stop.frames.length && frames.length > 0) stop.frames = frames
      if (hasRegisters) Object.assign(stop, { registers, sample: focus })
      stop.sample ??= focus
      visited.add(stop)
    }
    if (stops.length === 0 && !this.event)
      return [...this.running].map(([kernel, line]) => ({ ...newStop(null, line, []), kernel }))
    return stops.map((stop) => {
      const symbol = this.symbolAt(stop.pc)
      const outermost = stop.frames.at(-1)
      const kernel = outermost?.cloneOf ?? outermost?.function ?? symbol?.name ?? this.kernel?.name ?? null
      return {
        ...stop,
        frames: this.withLineInfo(stop.pc, stop.frames),
        symbol,
        kernel,
        isBesideFault: this.event !== null,
      }
    })
  }

  private countedStops(): LogStop[] {
    const { tables } = this
    const stops = new Map(tables.get('threads') ?? tables.get('warps') ?? tables.get('lanes'))
    if (!tables.has('threads'))
      for (const [pc, stop] of tables.get('divergent') ?? []) {
        const active = stops.get(pc)
        stops.set(pc, active ? { ...active, threads: active.threads! + stop.threads! } : stop)
      }
    return [...stops.values()]
  }

  symbolAt(pc: bigint | null): SymbolOffset | null {
    if (pc === null) return null
    const start = this.symbols.has(pc) ? pc : (this.lineInfoAt(pc)?.start ?? pc)
    const symbol = this.symbols.get(start)
    return symbol ? { ...symbol, offset: symbol.offset + Number(pc - start) } : null
  }
}
