export interface StreamWait {
  /** The semaphore or event, such as `event=0x1000cc00010`. */
  on: string
  wanted: number
  current: number
  isMet: boolean
  /** The stream that is to signal it, if the dump says. */
  signalledBy: number | null
}

export interface StreamCommand {
  line: number
  /** Such as `Dispatch`. */
  type: string
  /** Such as `submitted` or `error`. */
  status: string
  kernel: string | null
  waits: StreamWait[]
}

export interface Stream {
  device: number | null
  context: number | null
  id: number | null
  isDefault: boolean
  commands: StreamCommand[]
}

const BRANCHES = /^[^\w[]*/
const COMMAND = /^\[(\w+)\s+@0x[\da-f]+\]\s+(\w+)/i
const WAIT = /\b(\w{1,16}=0x[\da-f]+)(?:\[\w+\])?,val=(\d+),cur=(\d+) ?([✓✗])?[^\s<]{0,4}(?: ?<-Stream#(\d+))?/gi
const MOST_STREAMS = 1024
const MOST_COMMANDS = 4096

/** The `Device#n` tree of streams and their unfinished commands. */
export class StreamTreeReader {
  readonly streams: Stream[] = []
  private device: number | null = null
  private context: number | null = null
  private commands = 0

  /** False if the line is no part of the tree, or the tree has reached its size limit. */
  addLine(line: string, number: number): boolean {
    const text = line.replace(BRANCHES, '')
    const [, node, id] = /^(Device|Context|Stream)#(\d+)(?:$| \()/.exec(text) ?? []
    if (node === 'Device') this.device = Number(id)
    else if (node === 'Context') this.context = Number(id)
    else if (node) return this.addStream(Number(id), text.endsWith('(default)'))
    return node !== undefined || this.addCommand(text, number)
  }

  private addStream(id: number | null, isDefault: boolean): boolean {
    if (this.streams.length >= MOST_STREAMS) return false
    this.streams.push({ device: this.device, context: this.context, id, isDefault, commands: [] })
    return true
  }

  private addCommand(text: string, line: number): boolean {
    const [, type, status] = COMMAND.exec(text) ?? []
    if (!type || !text.includes('waits:') || this.commands++ >= MOST_COMMANDS) return false
    if (this.streams.length === 0) this.addStream(null, false)
    const waits = [...text.matchAll(WAIT)].map(([, on, wanted, current, mark, stream]) => ({
      on: on!,
      wanted: Number(wanted),
      current: Number(current),
      // Some editors lose the check marks, and the values are then compared instead.
      isMet: mark ? mark === '✓' : Number(current) >= Number(wanted),
      signalledBy: stream === undefined ? null : Number(stream),
    }))
    const kernel = /\bkernel=(.+)/.exec(text)?.[1] ?? null
    this.streams.at(-1)!.commands.push({ line, type, status: status!, kernel, waits })
    return true
  }
}
