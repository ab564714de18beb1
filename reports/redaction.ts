import { mapStrings } from '../analysis/model/claims'
import type { Argument } from '../analysis/model/faults'
import type { Report } from '../analysis/model/report'
import { SOURCE_HAS_CHANGED } from '../analysis/workspace/code/frames'

/** What a result meant for sharing leaves out, unless it is asked for. */
export interface Inclusions {
  /** Home folders, and user and host names. */
  names: boolean
  /** GPU memory, and structs passed by value. Registers, pointers and scalar arguments always go in. */
  memory: boolean
  /** Lines of source files, and PTX. */
  source: boolean
}

/** Of the machine that makes the export. */
export interface Identity {
  home: string
  user: string
  host: string
}

export interface Redactor {
  /** A copy of plain data without the names. */
  data<T>(value: T): T
  /** Overwrites the names in paths and keeps the length, as a cubin's tables need. */
  mask(text: string): string
}

/** In bytes. A wider argument is a struct, which may hold anything. */
export const WIDEST_SCALAR = 8

const HOME = /(\/home\d?\/|\/Users\/|[A-Za-z]:[\\/]+Users[\\/]+)([^\\/\s\p{Cc}:;,'"`()<>]+)/gu
/** The driver's default name for a dump is core_TIME_HOST_PID. */
const HOSTS = [/\bcore_\d+_([\w.-]+?)_\d+\.nvcudmp/g, /\b(?:\d\d:\d\d:\d\d\S* )([\w.-]+) kernel:/g]
/** These name nobody, and are words of other things. */
const GENERIC = /^(root|user|admin|ubuntu|runner|docker|test|dev|build|shared|node|localhost|host|gpu|cuda|linux|x+)$/i
const SHORTEST_NAME = 3
/** Fields that hold code or a fixed vocabulary, where a word that equals a name is not that name. */
const NOT_PROSE = new Set(
  `kind status state severity confidence source space direction origin rule policy architecture formats function
  functionName mangled instruction waitingOn type registers register id codeHash bytes`.split(/\s+/),
)

const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')

function anyOf(names: Iterable<string>): string {
  const usable = [...names].filter((name) => name.length >= SHORTEST_NAME && !GENERIC.test(name))
  const longestFirst = usable.sort((a, b) => b.length - a.length)
  return longestFirst.length > 0 ? longestFirst.map(escaped).join('|') : '(?!)'
}

/** The inputs may come from another machine, so names are also learnt from the paths in `subject`. */
export function createRedactor({ home, user, host }: Identity, subject: unknown): Redactor {
  const users = new Set([user])
  const hosts = new Set([host])
  mapStrings(subject, (text) => {
    for (const match of text.matchAll(HOME)) users.add(match[2]!)
    for (const pattern of HOSTS) for (const match of text.matchAll(pattern)) hosts.add(match[1]!)
    return text
  })
  for (const name of hosts) hosts.add(name.split('.')[0]!)

  const word = (names: Iterable<string>): RegExp =>
    new RegExp(`(?<![A-Za-z\\d])(?:${anyOf(names)})(?![A-Za-z\\d])`, 'g')
  const [userWord, hostWord] = [word(users), word(hosts)]
  const ownHome = new RegExp(home.length > 1 ? `(?<![\\w.-])${escaped(home)}(?![\\w.-])` : '(?!)', 'g')
  const inPath = new RegExp(`(?<=[/\\\\][\\w.-]{0,64})(?:${word([...users, ...hosts]).source})`, 'g')
  const crossedOut = (name: string): string => 'x'.repeat(name.length)
  return {
    data: (value) =>
      mapStrings(value, (text, field) => {
        const homeless = text.replace(ownHome, '~').replace(HOME, '~')
        return NOT_PROSE.has(field) ? homeless : homeless.replace(hostWord, 'HOST').replace(userWord, 'USER')
      }),
    mask: (text) =>
      text.replace(HOME, (_, root: string, name: string) => root + crossedOut(name)).replace(inPath, crossedOut),
  }
}

function withoutStructs<T extends { arguments: Argument[] }>(holder: T): T {
  const isStruct = ({ size, value }: Argument): boolean => (size ?? ((value?.length ?? 0) - 2) / 2) > WIDEST_SCALAR
  return {
    ...holder,
    arguments: holder.arguments.map((each) =>
      isStruct(each) ? { ...each, value: null, text: 'left out', fields: [] } : each,
    ),
  }
}

function withoutSource<T extends Pick<Report['waits'][number], 'frames'>>(holder: T): T {
  return { ...holder, frames: holder.frames.map((frame) => ({ ...frame, text: null })) }
}

/** Takes out memory and source text. Names are the redactor's work. */
export function withhold<T extends Report>(report: T, include: Inclusions): T {
  const kept = { ...report }
  if (!include.memory) {
    kept.faults = kept.faults.map(withoutStructs)
    // Lines that were not understood may be a dump of memory.
    if (kept.mudmp)
      kept.mudmp = kept.mudmp.map((record) => ({
        ...withoutStructs(record),
        otherLines: [],
        omittedLines: record.omittedLines + record.otherLines.length,
      }))
  }
  if (!include.source) {
    kept.faults = kept.faults.map(withoutSource)
    kept.waits = kept.waits.map(withoutSource)
    kept.warnings = kept.warnings.filter((warning) => !warning.endsWith(SOURCE_HAS_CHANGED))
  }
  return kept
}
