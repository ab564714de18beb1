import type { Dim3 } from '../cuda-core/threads'
import { remember } from '../lazy'
import type { GdbFrame } from './gdb-frames'
import type { ThreadRow } from './gdb-tables'
import { type LogEvent, type LogFrame, logFrame, type LogLaunch, type LogStop, type SymbolOffset } from './log'

const MOST_PLACES = 1024
const MOST_FRAMES = 256

/** All that a transcript shows between one stop of the program and the next. */
export class GdbStop {
  /** Its `what` is empty while only an error PC has been seen. */
  event: LogEvent | null = null
  hasSignal = false
  /** The first thread in focus. */
  focus: { block: Dim3; thread: Dim3 } | null = null
  /** True once the user has turned to another thread, whose frames and PC are not the fault's. */
  hasMoved = false
  errorPc: bigint | null = null
  kernel: { name: string; launch: LogLaunch } | null = null
  readonly symbols = new Map<bigint, SymbolOffset>()
  /** The PCs that were shown as the current one, with their frames. */
  readonly places = new Map<bigint | null, { line: number; frames: LogFrame[] }>()
  private backtrace: LogFrame[] = []
  private readonly tables = new Map<string, Map<bigint, LogStop>>()
  private readonly seenRows = new Set<string>()

  addSymbol(address: bigint, symbol: SymbolOffset): void {
    if (this.symbols.size < MOST_PLACES && !this.symbols.get(address)?.name) this.symbols.set(address, symbol)
  }

  addPlace(pc: bigint | null, line: number, frames: LogFrame[] = []): void {
    if (this.places.size >= MOST_PLACES || (this.event && this.hasMoved)) return
    // A frame that starts a source line is printed without its PC.
    const pcLess = this.places.size === 1 ? this.places.get(null) : undefined
    if (pcLess && pc !== null) this.places.set(pc, pcLess).delete(null)
    const key = pc ?? (this.hasMoved ? null : (this.places.keys().next().value ?? null))
    const place = remember(this.places, key, () => ({ line, frames }))
    if (frames.length >= place.frames.length) place.frames = frames
  }

  addFrame({ index, frame, launch }: GdbFrame, line: number): void {
    if (launch && frame.function && !this.hasMoved && (!this.kernel || index))
      this.kernel = { name: frame.function, launch }
    if (!index) this.addPlace(frame.pc, line, (this.backtrace = [frame]))
    else if (index === this.backtrace.length && index < MOST_FRAMES) {
      // A caller with no PC of its own has its callee inlined.
      this.backtrace.at(-1)!.inlined = frame.pc === null
      this.backtrace.push(frame)
      this.addPlace(this.backtrace[0]!.pc, line, this.backtrace)
    }
  }

  addRow(row: ThreadRow, line: number): void {
    // A table can be printed twice, and a lane's row does not say its block.
    const identity = `${row.table} ${String(row.block)} ${String(row.thread)} ${row.pc}`
    if (this.seenRows.has(identity) || this.seenRows.size >= 1 << 18) return
    this.seenRows.add(identity)
    const table = remember(this.tables, row.isDivergent ? 'divergent' : row.table, () => new Map<bigint, LogStop>())
    if (table.size >= MOST_PLACES && !table.has(row.pc)) return
    const { block = null } = row.block ? row : (this.focus ?? {})
    const stop = remember(table, row.pc, () => ({
      ...this.newStop(row.pc, line, row.file ? [logFrame({ file: row.file, line: row.line })] : []),
      sample: block && row.thread && { block, thread: row.thread },
    }))
    stop.threads = (stop.threads ?? 0) + row.threads
    if (row.table === 'warps') stop.warps = (stop.warps ?? 0) + 1
  }

  /** The fault, with what the rest of the stop tells about it. */
  toEvent(event: LogEvent): LogEvent {
    const [currentPc = null, current] = this.places.entries().next().value ?? []
    const stack = current?.frames ?? []
    const callers = stack.slice(stack.findIndex(({ inlined }) => !inlined) + 1).filter(({ pc }) => pc !== 0n)
    const frames = this.errorPc === null ? stack : event.frames.length > 0 ? [...event.frames, ...callers] : []
    const errorSymbol = this.symbolAt(this.errorPc)
    const named = (event.frames.length > 0 ? frames : stack).at(-1)
    // A frame that is printed alone can be an inlined function's, with the kernel's launch shape after it.
    const isHolderBetter = stack.length < 2 && event.frames.at(-1)?.function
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
      frames,
    }
  }

  /** Where the threads stand, from the fullest table and from the places that were shown one by one. */
  toStops(): LogStop[] {
    const { tables } = this
    const counted = tables.get('threads') ?? tables.get('warps') ?? tables.get('lanes')
    const stops = new Map<bigint | null, LogStop>(counted)
    if (!tables.has('threads'))
      for (const [pc, stop] of tables.get('divergent') ?? []) {
        const active = stops.get(pc)
        stops.set(pc, active ? { ...active, threads: active.threads! + stop.threads! } : stop)
      }
    for (const [pc, { line, frames }] of this.places) {
      const stop = remember(stops, pc, () => ({
        ...this.newStop(pc, line, []),
        sample: this.hasMoved ? null : this.focus,
      }))
      if (frames.length > 0) stop.frames = frames
    }
    return [...stops.values()].map((stop) => {
      const symbol = this.symbolAt(stop.pc)
      const outermost = stop.frames.at(-1)
      const kernel = outermost?.cloneOf ?? outermost?.function ?? symbol?.name ?? this.kernel?.name ?? null
      return { ...stop, symbol, kernel }
    })
  }

  private newStop(pc: bigint | null, line: number, frames: LogFrame[]): LogStop {
    return { line, kernel: null, pc, symbol: null, frames, threads: null, warps: null, sample: null }
  }

  symbolAt(pc: bigint | null): SymbolOffset | null {
    return (pc === null ? null : this.symbols.get(pc)) ?? null
  }
}
