import { DIM3, dim3, splitClone } from './fields'
import { type LogFrame, logFrame, type LogLaunch } from './log'

const LAUNCH = new RegExp(String.raw`<<<(${DIM3}), ?(${DIM3})(?:, ?${DIM3})?>>>`)
const FRAME_START = /^(?:#(\d{1,4})\s+)?(?:(0x[\da-f]{1,16}) in )?/

export interface GdbFrame {
  /** Null for the unnumbered frame that is printed at a stop. */
  index: number | null
  frame: LogFrame
  /** The functions inlined into this frame, innermost first, if cuda-gdb lists them on the same line. */
  inlined: LogFrame[]
  launch: LogLaunch | null
  isInHostLibrary: boolean
}

/**
 * Reads `#1  0x7f… in name<<<(1,1,1),(32,1,1)>>> (arguments) at file:7`, where nearly every part can be missing. A line
 * with no number, PC or launch counts as a frame only if `isExpected`.
 */
export function readGdbFrame(text: string, isExpected = false): GdbFrame | null {
  const [start = '', index, pc] = FRAME_START.exec(text) ?? []
  const launch = text.includes('<<<') ? LAUNCH.exec(text) : null
  const isBare = isExpected && /\) at \S+:\d/.test(text)
  if (!pc && !launch && !isBare && !(index && text.includes(' ('))) return null
  const rest = text.slice(start.length)
  const at = rest.lastIndexOf(' at ')
  const levels = at < 0 ? [] : readLevels(rest.slice(at + 4))
  const [, file, line] = (at >= 0 && /^(?:.* inlined from )?(.+):(\d{1,9})$/.exec(rest.slice(at + 4))) || []
  const call = file ? rest.slice(0, at) : rest
  if (!start && !isBare && !/>>> ?\(/.test(call)) return null
  const nameEnd = launch ? launch.index - start.length : call.search(/ \((?:\)|[\w@]{1,80}=|\.\.\.\)$)/)
  return {
    index: index ? Number(index) : null,
    frame: logFrame({
      ...splitClone((nameEnd < 0 ? call : call.slice(0, nameEnd)).replaceAll(' @generic', '')),
      pc: pc ? BigInt(pc) : null,
      file: file ?? null,
      line: line ? Number(line) : null,
    }),
    inlined: file ? levels.slice(0, -1) : [],
    launch: launch && { grid: dim3(launch[1])!, block: dim3(launch[2])! },
    isInHostLibrary: /\) from \S+$/.test(text.slice(-400)),
  }
}

/**
 * Reads the text after the error PC, such as `name  (a.cu:44 in inner inlined from a.cu:47)`, into frames, innermost
 * first.
 */
export function readErrorPlace(text: string): LogFrame[] {
  const start = text.search(/(?:^|\s)\([^\s():]{1,400}:\d{1,9}[ )]/)
  const holder = splitClone(start < 0 ? text : text.slice(0, start))
  if (start < 0) return holder.function ? [logFrame(holder)] : []
  const levels = readLevels(text.slice(start).trim().slice(1).replace(/\)$/, ''))
  return [...levels.slice(0, -1), { ...levels.at(-1)!, ...holder }]
}

/** Reads a chain of inlined calls, such as `a.cuh:44 in inner inlined from a.cu:47`. */
function readLevels(text: string): LogFrame[] {
  return text.split(' inlined from ').map((level, index, levels) => {
    const [, file = null, line, name = null] = /^(\S+):(\d{1,9})(?: in (.+))?/.exec(level) ?? []
    return logFrame({ function: name, file, line: line ? Number(line) : null, inlined: index < levels.length - 1 })
  })
}

/**
 * Reads the line that follows a change of focus, such as `0x7f… 31  return done;`. It names no function, and has no PC
 * if the thread is at the start of a source line.
 */
export function readSourceLine(text: string): LogFrame | null {
  const [, pc, line, rest] = /^(?:warning: )?(?:(0x[\da-f]{6,16})\s+)?(\d{1,9})\s+(\S.*)$/.exec(text) ?? []
  if (!line) return null
  const file = /^in (\S+)$|^(\S+): No such file/.exec(rest!)?.slice(1).find(Boolean) ?? null
  return logFrame({ pc: pc ? BigInt(pc) : null, file, line: Number(line) })
}

const LINE_INFO =
  /^Line (\d{1,9}) of "(.+)" (?:starts|is) at address (0x[\da-f]{1,16})(?: <(.*?)>)?(?: and ends at (0x[\da-f]{1,16})\b)?/
const INLINED_FROM = / inlined from (.+?) at line (\d{1,9}) of (.+?)(?=\.?$| inlined from | but contains no code)/g

/** What `info line` says of a range of code. */
export interface LineInfo {
  start: bigint
  end: bigint
  /** The symbol at `start`, as gdb prints it between `<` and `>`. */
  symbol: string | undefined
  /** Innermost first. */
  frames: LogFrame[]
}

/**
 * Reads the output of `info line`. In `Line 10 of "a.h" … inlined from f at line 17 of
 * b.cu`, line 10 is inside `f`, and line 17 calls `f`.
 */
export function readLineInfo(text: string): LineInfo | null {
  const [, line, file, start, symbol, end] = LINE_INFO.exec(text) ?? []
  if (!start) return null
  const frames = [logFrame({ file, line: Number(line) })]
  for (const [, callee, callerLine, callerFile] of text.matchAll(INLINED_FROM)) {
    Object.assign(frames.at(-1)!, { function: callee, inlined: true })
    frames.push(logFrame({ file: callerFile, line: Number(callerLine) }))
  }
  return { start: BigInt(start), end: end ? BigInt(end) : BigInt(start) + 1n, symbol, frames }
}
