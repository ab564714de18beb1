const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?`
const DATE = String.raw`(?:\d{4}[-/])?\d\d[-/]\d\d(?:[-/]\d{2,4})?`
const NAMED_DATE = String.raw`(?:[A-Z][a-z]{2} )?[A-Za-z]{3} {1,2}\d\d?`
const TIME = String.raw`(?:${DATE}[T_ -]|${NAMED_DATE} )?${CLOCK}(?: \d{4}(?=\]))?`
const LEVEL = '(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL|FATAL)'

const NO_HOST = String.raw`(?:[\w.]{0,60}(?:[Ee]rror|Exception)|[Ww]arning|[Ii]nfo|${LEVEL}|std(?:err|out)|[Oo]utput|[Ll]og|[Mm]essage|coredump|NVRM|MTGPU)`
const TOOL_LINE = String.raw`={5}|coredump: |NVRM: |\[(?: *\d+[.:-]\d|[Rr]ank|default|[A-Z][a-z]{2} )|Traceback |File "|[\w.]{1,60}Error: |Deep[A-Z]|Assertion failed`

/** What launchers, loggers, mail and editors put before a line. `origin` names the process that wrote it. */
const PREFIXES = [
  // Quote marks in mail, the marks of a diff or a list, pytest's `E`, and the box around a traceback from Rich.
  String.raw`>+(?![>,:*&]|\((?!cuda-gdb))|[<+!-](?=\s)|[+-](?=\/\*|={5})|E(?= {3})|[|│](?=\s)|\* (?=[=A-Z])`,
  // The prefixes of syslog and the journal, and of dmesg. Then any other timestamp, with whatever else is in its
  // brackets.
  String.raw`(?<time>${TIME}) [\w.-]{1,64} (?:kernel|[\w./@-]{1,64}\[\d+\]):(?= )`,
  String.raw`(?:<\d>)?\[ {0,8}\d{1,10}\.\d{3,9}\]`,
  String.raw`\[(?<time2>${TIME})(?: (?<origin>[A-Z]{2}\d+(?: [A-Z]{2}\d+){0,3})|[ :,][^\]]{0,80})?\]:?`,
  String.raw`(?<time3>${TIME}):?(?=\s)`,
  // glog's prefix, with or without brackets. Then a log level, or a container runtime's stream name.
  String.raw`\[?[IWEF]\d{3,4} ${CLOCK} [^\]]{1,160}\]`,
  String.raw`${LEVEL}(?= {1,8}[\d[|-])|std(?:out|err) [FP](?= )|kernel:(?= )`,
  // torchrun, Ray, vLLM, mpirun, srun, Compose and Julia's workers.
  String.raw`\[(?<origin2>(?:[Rr]ank|RANK|default|[Ww]orker|[Nn]ode|GPU)[ _:=-]?\d{1,6}|pod\/[\w./-]{1,120})\]:?`,
  String.raw`\((?<origin3>[\w.:-]{1,60} (?:[\w=]{1,20} )?pid=\d+)[^()]{0,60}\):?`,
  String.raw`\[(?<origin4>\d+,\d+)\]<std(?:out|err)>:`,
  String.raw`(?<origin5>\d{1,5}):(?= )`,
  String.raw`(?<origin6>[a-z][\w.-]{0,60}) {1,20}\|(?= )`,
  String.raw`From (?<origin8>worker \d{1,6}):`,
  String.raw`\[(?<origin7>[A-Za-z][\w.-]{0,40}[ :=]?\d{1,7})\]:?(?= ?(?:={9}|coredump: ))`,
  // The host name that pdsh, clush and similar tools add. A name and a colon could be anything, so they count only
  // before a line that matches TOOL_LINE.
  String.raw`(?!${NO_HOST}:)(?<host>[A-Za-z\d][\w.-]{0,60}):(?= +(?:${TOOL_LINE}))`,
  // Line numbers from grep -n and cat -n, and any other tag, but not CuAssembler's control codes or an operand.
  String.raw`\d{1,9}[:-](?=[=[(#A-Z/])|(?<label>\d{1,9})\t`,
  String.raw`\[(?!B[\d-]{6}:|U?R(?:\d+|Z)[.\]]|0x[\da-f]{1,5}\])(?<tag>[\w./@:=-]{1,80})\]:?(?=[\s[])`,
]
const PREFIX = new RegExp(String.raw`[ \t]*(?:${PREFIXES.join('|')})`, 'y')
const MOST_PREFIXES = 12
const LONGEST_PREFIXES = 120

export interface Prefixed {
  /** What follows the prefixes, with its own indentation. */
  text: string
  /** The rank or worker that wrote the line. */
  origin: string | null
  time: string | null
  /** A line number that stood before the text, as from `cat -n`. gdb prints a line of source in the same way. */
  label?: number
}

export function splitPrefixes(line: string): Prefixed {
  let origin: string | null = null
  let time: string | null = null
  let host: string | undefined
  let label: number | undefined
  let isAfterTag = false
  let end = 0
  for (let count = 0; count < MOST_PREFIXES; count++) {
    PREFIX.lastIndex = end
    const found = PREFIX.exec(line)?.groups
    if (!found) break
    end = PREFIX.lastIndex
    host ??= found.host
    if (found.label) label = Number(found.label)
    time = found.time ?? found.time2 ?? found.time3 ?? time
    const named =
      found.origin ?? found.origin2 ?? found.origin3 ?? found.origin4 ?? found.origin6 ?? found.origin7 ?? found.origin8
    // srun's task number comes before anything that the program prints, so a number after the program's own tags is not
    // a task number.
    isAfterTag ||= found.tag !== undefined
    origin = named ?? (found.origin5 === undefined || isAfterTag ? origin : `task ${found.origin5}`)
  }
  return { text: line.slice(end), origin: host ? `${origin ? `${origin} on ` : ''}host=${host}` : origin, time, label }
}

/**
 * Removes a log prefix, such as a rank or a timestamp, from the end of a text. When a pasted log has lost its line
 * breaks, it is split where each message starts. That leaves each message's prefix at the end of the message before it.
 */
export function withoutTrailingPrefixes(text: string): string {
  for (let at = text.indexOf(' ', text.length - LONGEST_PREFIXES); at >= 0; at = text.indexOf(' ', at + 1)) {
    const { text: rest, origin, time } = splitPrefixes(text.slice(at))
    if (rest === '' && (origin ?? time) !== null) return text.slice(0, at).trimEnd()
  }
  return text
}
