import type { TextLine } from '../text/clean'
import { readHeader, type RecordHeader } from './header'
import { StreamTreeReader } from './stream-tree'

export interface MmuLine {
  line: number
  core: number
  address: bigint
  direction: 'read' | 'write'
  level: string | null
}

export interface PcGroup {
  line: number
  offset: number
  /** The kernel's mangled name. */
  kernel: string | null
  status: string | null
  waves: number
  /** The `slotIndex` of the group's first wave. */
  firstWave: number | null
  otherLines: string[]
}

export interface DumpRecord {
  line: number
  time: string | null
  /** Null if the text is a fragment of a dump that lacks the header line. */
  header: RecordHeader | null
  /** The process comes from the header or, in a fragment, from a group of waves. */
  process: { pid: number; device: number | null } | null
  exceptionType: string | null
  gpu: string | null
  mmuFaults: MmuLine[]
  /** The PC of each slot that holds a wave, keyed by `slotIndex`. */
  liveSlots: Map<number, number>
  groups: PcGroup[]
  tree: StreamTreeReader
  otherLines: { line: number; text: string }[]
  omittedLines: number
}

export interface Mudmp {
  records: DumpRecord[]
  omittedRecords: number
}

const TIME = /^\[([\d_:. -]{19,26})\] ?/
const MMU =
  /^Core\[(\d+)\]-MMU:.{0,200}?(Writing to|Reading from) (0x[\da-f]{1,16})(?:.{0,80}?Fault \(([^)]{1,40})\))?/i
const SLOT = /Core\[(\d+)\] MP\[(\d+)\] Slot\[(\d+)\]: PC:(0x[\da-f]{1,8}), sta:\w+ with Dm:COMPUTE\b/gi
const GROUP = /^pc=(0x[\da-f]{1,12}), pid:(\d+) device (\d+) kernel name: ?(\S.*)?/i
const WAVE = /\[(\d+), ?(\d+), ?(\d+)\]/g
/** Lines that are understood, and tell nothing about the crash. */
const ROUTINE = /^(?:(?:Schedule Info: )?ccbToken:0x|slot pc and status is shown|mu-wrn: The musaasm)/
/** No other program writes these lines, so they show a dump even without its header. */
const STARTS_FRAGMENT =
  /^(?:Core\[\d+\]|pc=0x|ExceptionType: (?:IllegalAddress|ContextSwitch)|\W{0,24}(?:Stream#\d+ \(tl=|\[\w+ +@0x))/
const MOST_RECORDS = 1000
const MOST_ITEMS = 4096
const MOST_SLOTS = 1 << 15
const MOST_OTHER_LINES = 200
const LONGEST_OTHER_LINE = 1000

/** Moore Threads' dumps, whole or in part. Their sections vary with the driver, so each line is judged on its own. */
export class MudmpReader {
  private readonly records: DumpRecord[] = []
  private current: DumpRecord | null = null
  private omittedRecords = 0

  addLine(line: TextLine): void {
    const { text, number } = line
    if (text === '') return
    const time = TIME.exec(text)
    const header = readHeader(text.slice(time?.[0].length ?? 0))
    if (header) this.begin({ ...newRecord(number), header, process: header, time: time?.[1] ?? line.time })
    else if (this.current) {
      if (!readBody(this.current, line)) keepOther(this.current, line)
    } else if (STARTS_FRAGMENT.test(text)) {
      const fragment = newRecord(number)
      if (readBody(fragment, line)) this.begin(fragment)
    }
  }

  /** Null if the text holds no dump. */
  finish(): Mudmp | null {
    const { records, omittedRecords } = this
    return records.length > 0 ? { records, omittedRecords } : null
  }

  private begin(record: DumpRecord): void {
    this.current = record
    if (this.records.length < MOST_RECORDS) this.records.push(record)
    else this.omittedRecords++
  }
}

function newRecord(line: number): DumpRecord {
  return {
    line,
    time: null,
    header: null,
    process: null,
    exceptionType: null,
    gpu: null,
    mmuFaults: [],
    liveSlots: new Map(),
    groups: [],
    tree: new StreamTreeReader(),
    otherLines: [],
    omittedLines: 0,
  }
}

function readBody(record: DumpRecord, { text, number }: TextLine): boolean {
  if (text.includes(' with Dm:')) {
    if (text.includes('Dm:COMPUTE') && record.liveSlots.size < MOST_SLOTS)
      for (const [, core, mp, slot, pc] of text.matchAll(SLOT))
        record.liveSlots.set(slotIndex(core, mp, slot), Number(pc))
    return true
  }
  const exceptionType = /^ExceptionType: ?(\w+)/.exec(text)?.[1]
  const device = /^(?:Device Info: )?PCIe Domain:[^(]{0,80}(?:\(([^)]{1,60})\))?/.exec(text)
  const [, core, direction, address, level = null] = MMU.exec(text) ?? []
  if (exceptionType) record.exceptionType = exceptionType
  else if (device) record.gpu = device[1] ?? null
  else if (address && record.mmuFaults.length < MOST_ITEMS)
    record.mmuFaults.push({
      line: number,
      core: Number(core),
      address: BigInt(address),
      direction: /^W/i.test(direction!) ? 'write' : 'read',
      level,
    })
  else return ROUTINE.test(text) || readGroupLine(record, text, number) || record.tree.addLine(text, number)
  return true
}

function readGroupLine(record: DumpRecord, text: string, line: number): boolean {
  const [, offset, pid, device, kernel = null] = GROUP.exec(text) ?? []
  if (offset && record.groups.length < MOST_ITEMS) {
    record.process ??= { pid: Number(pid), device: Number(device) }
    record.groups.push({
      line,
      offset: Number(offset),
      kernel,
      status: null,
      waves: 0,
      firstWave: null,
      otherLines: [],
    })
    return true
  }
  const group = record.groups.at(-1)
  const status = /^warp status: ?([^,[]{0,80})/.exec(text)?.[1]
  if (!group || (status === undefined && !/^\[\d+, ?\d+, ?\d+\]/.test(text))) return false
  if (status) group.status ??= status
  for (const [, core, mp, slot] of text.matchAll(WAVE)) {
    group.waves++
    group.firstWave ??= slotIndex(core, mp, slot)
  }
  return true
}

function slotIndex(...indices: (string | undefined)[]): number {
  return indices.reduce((sum, index) => sum * 1024 + Number(index), 0)
}

/** Keeps a line that was not understood. One between a group's first line and its waves belongs to that group. */
function keepOther(record: DumpRecord, { text, number }: TextLine): void {
  const group = record.groups.at(-1)
  const kept = text.slice(0, LONGEST_OTHER_LINE)
  if (group?.waves === 0 && group.otherLines.length < MOST_OTHER_LINES) group.otherLines.push(kept)
  else if (record.otherLines.length < MOST_OTHER_LINES) record.otherLines.push({ line: number, text: kept })
  else record.omittedLines++
}
