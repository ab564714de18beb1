import type { Dim3 } from '../cuda-core/row'
import type { TextLine } from '../text/clean'

export type Reporter = 'sanitizer' | 'cuda-gdb' | 'driver' | 'assert' | 'printf' | 'xid' | 'mtgpu' | 'runtime'

/** A location in device code. Whatever the log does not give is null. */
export interface LogFrame {
  /** The name as the tool spells it: mangled, demangled or shortened. */
  function: string | null
  /** The kernel that holds this copy of the function. */
  cloneOf: string | null
  /** The offset from the start of the code section. */
  offset: number | null
  pc: bigint | null
  file: string | null
  line: number | null
  inlined: boolean
}

/**
 * cuda-gdb's `<name+16>`. For a local function, named `$kernel$callee`, the offset is from that function's own start.
 */
export interface SymbolOffset {
  name: string | null
  offset: number
}

export interface LogAccess {
  address: bigint | null
  size: number | null
  space: 'global' | 'shared' | 'local' | 'constant' | null
  direction: 'read' | 'write' | 'atomic' | null
}

export interface LogLaunch {
  grid: Dim3
  block: Dim3
}

/**
 * What is at fault if it is not simply the kernel. `machine` is the GPU, its firmware or its links. `machine-or-peer`
 * can also be a bad access to another GPU, and `machine-or-program` can also be the driver, or what the program asked
 * of it.
 */
export type Blame = 'machine' | 'machine-or-peer' | 'machine-or-program'

/** A call in the host program. */
export type LogHostFrame = Pick<LogFrame, 'function' | 'file' | 'line'>

/** Register values, keyed by a name such as `R6` or `UP0`. */
export type LogRegisters = Record<string, number>

/**
 * One report of a fault, or many from the same site. Apart from `count` and `origins`, the fields describe a single
 * one.
 */
export interface LogEvent {
  reporter: Reporter
  /** The reporter's own words for what happened. */
  what: string
  line: number
  time: string | null
  count: number
  /** The ranks, workers or processes that reported it. */
  origins: string[]
  /** The GPU, as the reporter names it. */
  device: string | null
  /** True if the report only accompanies or follows a fault, so that it matters only when nothing else was logged. */
  isSecondary: boolean
  /**
   * Why the report is only a guess: its lines were mixed with another's, or it was read from a status word or a bare
   * number.
   */
  doubt: 'interleaved' | 'status-word' | 'number' | null
  /** Null for a program's own fault. */
  blame: Blame | null
  /** For the reporter `printf`, the kind of failure that the kernel printed. */
  printed: 'assert' | 'timeout' | 'exception' | null
  kernel: string | null
  launch: LogLaunch | null
  errorPc: bigint | null
  errorSymbol: SymbolOffset | null
  currentPc: bigint | null
  currentSymbol: SymbolOffset | null
  /**
   * The frames of the faulting instruction or, if that is unknown, of the PC at which the warp stopped. Innermost
   * first.
   */
  frames: LogFrame[]
  /** The frames of the PC at which the warp stopped, if the faulting instruction is known but has no source line. */
  stopFrames: LogFrame[]
  /** The host call stack, if the report itself includes one. Innermost first. */
  hostFrames: LogHostFrame[]
  /** The registers of `thread`, as they were when the warp had stopped. */
  registers: LogRegisters
  block: Dim3 | null
  thread: Dim3 | null
  access: LogAccess | null
  allocation: { address: bigint; size: bigint } | null
  /** Further lines of the report, as they are. */
  details: string[]
}

/**
 * Threads that a debugger shows at one PC, apart from any fault. With no PC, this is a kernel that it lists as running.
 */
export interface LogStop {
  line: number
  /** A text can show several runs or dumps. This says which of them the stop is from. */
  process: number
  kernel: string | null
  pc: bigint | null
  symbol: SymbolOffset | null
  frames: LogFrame[]
  threads: number | null
  warps: number | null
  sample: { block: Dim3; thread: Dim3 } | null
  /** The registers of the thread in `sample`. */
  registers: LogRegisters
  /** True if another thread had faulted, and the user then switched the debugger's focus to these threads. */
  isBesideFault: boolean
}

/** A line that reports no fault but still helps, such as where a dump was written. */
export interface LogRemark {
  kind:
    | 'api-error'
    | 'library-error'
    | 'clean-run'
    | 'run-cut-short'
    | 'sanitizer-remark'
    | 'collective-timeout'
    | 'innocent'
    | 'dump-written'
    | 'dump-begun'
    | 'dump-failed'
    | 'host-signal'
    | 'recovery'
    | 'error-pc'
    | 'unknown-error'
    | 'xid'
    | 'unknown-xid'
  text: string
  line: number
}

export interface PythonFrame {
  function: string
  file: string
  line: number
}

/** The Python stack of the host program when the driver aborted it, or when it raised a CUDA error. */
export interface PythonStack {
  kind: 'abort' | 'exception'
  origin: string | null
  line: number
  /** Innermost first. */
  frames: PythonFrame[]
}

export interface Log {
  stacks: PythonStack[]
  events: LogEvent[]
  stops: LogStop[]
  remarks: LogRemark[]
  /** How many reports at further sites were not kept. */
  omitted: number
}

export interface LogSink {
  addEvent(event: LogEvent): void
  addStop(stop: LogStop): void
  addStack(stack: PythonStack): void
  addRemark(kind: LogRemark['kind'], text: string, line: TextLine): void
}

export interface DialectReader {
  /** Returns true if this reader has consumed the line, which is then not offered to the other readers. */
  addLine(line: TextLine): boolean
  finish(): void
}

export function newEvent(reporter: Reporter, what: string, { number, time, origin }: TextLine): LogEvent {
  return {
    reporter,
    what,
    line: number,
    time,
    count: 1,
    origins: origin === null ? [] : [origin],
    device: null,
    isSecondary: false,
    doubt: null,
    blame: null,
    printed: null,
    kernel: null,
    launch: null,
    errorPc: null,
    errorSymbol: null,
    currentPc: null,
    currentSymbol: null,
    frames: [],
    stopFrames: [],
    hostFrames: [],
    registers: {},
    block: null,
    thread: null,
    access: null,
    allocation: null,
    details: [],
  }
}

export function logFrame(known: Partial<LogFrame>): LogFrame {
  return { function: null, cloneOf: null, offset: null, pc: null, file: null, line: null, inlined: false, ...known }
}
