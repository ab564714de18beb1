import { DIM3, dim3, splitClone } from './fields'
import { type LogFrame, logFrame, type LogLaunch } from './log'

const LAUNCH = new RegExp(String.raw`<<<(${DIM3}), ?(${DIM3})(?:, ?${DIM3})?>>>`)
const FRAME_START = /^(?:#(\d{1,4})\s+)?(?:(0x[\da-f]{1,16}) in )?/

export interface GdbFrame {
  /** Null for the unnumbered frame that is printed at a stop. */
  index: number | null
  frame: LogFrame
  launch: LogLaunch | null
  isInHostLibrary: boolean
}

/** `#1  0x7f… in name<<<(1,1,1),(32,1,1)>>> (arguments) at file:7`, where nearly every part can be missing. */
export function readGdbFrame(text: string): GdbFrame | null {
  const [start = '', index, pc] = FRAME_START.exec(text) ?? []
  const launch = text.includes('<<<') ? LAUNCH.exec(text) : null
  if (!pc && !launch && !(index && text.includes(' ('))) return null
  const rest = text.slice(start.length)
  const at = rest.lastIndexOf(' at ')
  const [, file, line] = (at >= 0 && /^(.+):(\d{1,9})$/.exec(rest.slice(at + 4))) || []
  const call = file ? rest.slice(0, at) : rest
  if (!start && !/>>> ?\(/.test(call)) return null
  const nameEnd = launch ? launch.index - start.length : call.search(/ \((?:\)|[\w@]{1,80}=|\.\.\.\)$)/)
  return {
    index: index ? Number(index) : null,
    frame: logFrame({
      ...splitClone((nameEnd < 0 ? call : call.slice(0, nameEnd)).replaceAll(' @generic', '')),
      pc: pc ? BigInt(pc) : null,
      file: file ?? null,
      line: line ? Number(line) : null,
    }),
    launch: launch && { grid: dim3(launch[1])!, block: dim3(launch[2])! },
    isInHostLibrary: /\) from \S+$/.test(text.slice(-400)),
  }
}

/** What follows the error PC: `name  (a.cu:44 in inner inlined from a.cu:47)`. Innermost first. */
export function readErrorPlace(text: string): LogFrame[] {
  const start = text.search(/(?:^|\s)\([^\s():]{1,400}:\d{1,9}[ )]/)
  const holder = splitClone(start < 0 ? text : text.slice(0, start))
  if (start < 0) return holder.function ? [logFrame(holder)] : []
  const levels = text.slice(start).trim().slice(1).replace(/\)$/, '').split(' inlined from ')
  return levels.map((level, index) => {
    const [, file, line, name] = /^(\S+):(\d{1,9})(?: in (.+))?/.exec(level) ?? []
    const inlined = index < levels.length - 1
    const names = inlined ? { function: name ?? null } : holder
    return logFrame({ ...names, file: file ?? null, line: line ? Number(line) : null, inlined })
  })
}
