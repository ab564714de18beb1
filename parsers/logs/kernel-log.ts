import type { TextLine } from '../text/clean'
import { NO_ACCESS } from './fields'
import { type LogEvent, type LogSink, newEvent } from './log'

const XID = /^(?:NVRM: )?Xid \((?:PCI:)?([\w:.]{4,24})[^)]{0,40}\): (\d{1,3}),? ?(.*)/
const XID_PROCESS = /^pid='?(\d+|<unknown>)'?, (?:name=([^,]{0,64}), )?/
/** The Xids that tell of a kernel's own fault or hang, or of a channel that was stopped for one. */
const KERNEL_XIDS: Record<string, string> = {
  8: 'the GPU timed out',
  13: 'graphics engine exception',
  31: 'MMU fault',
  43: 'the channel was stopped after a fault',
  109: 'context switch timeout',
}
const HARDWARE_XIDS: Record<string, string> = {
  48: 'uncorrectable ECC error',
  74: 'NVLink error',
  79: 'the GPU fell off the bus',
  94: 'contained ECC error',
  95: 'uncontained ECC error',
  119: "the GPU's firmware did not answer",
  120: "error in the GPU's firmware",
}

/** NVIDIA's Xid lines. */
export function readXid(line: TextLine, sink: LogSink): boolean {
  const [, device, xid = '', rest = ''] = XID.exec(line.text) ?? []
  if (!device) return false
  const [prefix = '', pid, name] = XID_PROCESS.exec(rest) ?? []
  const message = rest.slice(prefix.length)
  const warpException = /Warp Exception on \([^)]{0,40}\): ?(.+)/.exec(message)?.[1]
  const meaning = warpException ?? KERNEL_XIDS[xid] ?? HARDWARE_XIDS[xid]
  if (!meaning) {
    sink.addRemark('xid', `Xid ${xid}`, line)
    return true
  }
  const event = newEvent('xid', `Xid ${xid}: ${meaning}`, line)
  event.device = device
  event.isSecondary = xid === '43' || (xid === '13' && !warpException)
  if (Number(pid)) event.origins = [name && name !== '<unknown>' ? `${name} (pid ${pid})` : `pid ${pid}`]

  const [, high, low] = /faulted @ 0x([\da-f]{1,16})(?:_([\da-f]{8}))?/i.exec(message) ?? []
  if (high) {
    const direction = /ACCESS_TYPE_\w{0,8}?(READ|WRITE|ATOMIC)/.exec(message)?.[1]?.toLowerCase() ?? null
    event.access = { ...NO_ACCESS, address: BigInt(`0x${high}${low ?? ''}`), direction: direction as 'read' | null }
    event.details = [/ENGINE \w+/, /FAULT_\w+/].flatMap((pattern) => pattern.exec(message) ?? [])
  }
  sink.addEvent(event)
  return true
}

/** The lines of Moore Threads' kernel driver. Their `PC = 21` is a page catalogue, not a program counter. */
export function readMtgpu(line: TextLine, sink: LogSink): boolean {
  const { text } = line
  if (!text.startsWith('MTGPU:')) return false
  const [, direction, address] = /MMU status .{0,120}?(Reading from|Writing to) (0x[\da-f]{1,16})/i.exec(text) ?? []
  const lockup = /\b(Guilty|Innocent) (?:Lockup|Overrun(?:ing)?)/.exec(text)
  const pid = /\bPID (?:= )?(\d+)/.exec(text)?.[1]
  const eventOf = (what: string): LogEvent => ({ ...newEvent('mtgpu', what, line), origins: pid ? [`pid ${pid}`] : [] })
  if (address)
    sink.addEvent({
      ...eventOf('MMU fault'),
      access: { ...NO_ACCESS, address: BigInt(address), direction: /^R/i.test(direction!) ? 'read' : 'write' },
      details: /Fault \(([\w ]{1,40})\)/.exec(text)?.slice(1) ?? [],
    })
  else if (lockup?.[1] === 'Guilty') sink.addEvent({ ...eventOf(lockup[0]), isSecondary: true })
  else if (lockup) sink.addRemark('innocent', pid ? `pid ${pid}` : 'a process', line)
  return true
}
