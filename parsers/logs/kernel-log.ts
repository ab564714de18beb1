import { present } from '../lazy'
import type { TextLine } from '../text/clean'
import { NO_ACCESS } from './fields'
import { type LogEvent, type LogSink, newEvent } from './log'
import { WARP_ERRORS, XIDS } from './xids'

const XID = /^(?:NVRM: )?(?:GPU\d+ )?Xid \((?:PCI:)?([\w:.]{4,24})[^)]{0,40}\): (\d{1,3})\b,? ?(.*)/
const XID_PROCESS = /^pid='?(\d+|<unknown>)'?, (?:name=([^,]{0,64}), )?/
const SXID = /\bSXid \((?:PCI:)?([\w:.]{4,24})\): (\d{1,6}), (Fatal|Non-fatal)\b,? ?(.{0,80})/
const SURVIVED = /\bnon-?fatal\b/i
/** An Xid line lists several of the SM's error status registers (ESR). This matches the first, which is the warp's. */
const WARP_STATUS = /ESR 0x[\da-f]+=(0x[\da-f]{1,8}) 0x[\da-f]+=/

/** Reads an SXid line, in which the NVSwitch driver reports an error. */
export function readSxid(line: TextLine, sink: LogSink): boolean {
  const [, device, sxid, severity, rest] = (line.text.includes('SXid (') && SXID.exec(line.text)) || []
  if (!device) return false
  const event = newEvent('xid', `SXid ${sxid}: NVSwitch error`, line)
  if (severity === 'Fatal') sink.addEvent({ ...event, device, blame: 'machine', details: present([rest]) })
  else sink.addRemark('xid', `SXid ${sxid} on ${device}: an NVSwitch error that was not fatal`, line)
  return true
}

/** Reads an Xid line, in which NVIDIA's kernel driver reports a GPU error. */
export function readXid(line: TextLine, sink: LogSink): boolean {
  const [, device, digits, rest = ''] = XID.exec(line.text) ?? []
  if (!device) return false
  const own = Number(digits)
  const [prefix = '', pid, name] = XID_PROCESS.exec(rest) ?? []
  const message = rest.slice(prefix.length)
  const cause = own === 45 ? Number(/caused by previous Xid (\d{1,3})/.exec(message)?.[1] ?? own) : own
  const xid = XIDS.get(cause)?.xidClass === 'notice' ? own : cause
  const { xidClass, meaning: general } = XIDS.get(xid) ?? {}
  if (!xidClass) {
    sink.addRemark('unknown-xid', `Xid ${xid} on GPU ${device}`, line)
    return true
  }
  const action = xid === 154 ? /to 0x[\da-f]+ \(([^)]{1,60})\)/i.exec(message)?.[1] : undefined
  if (action && action !== 'None') sink.addRemark('recovery', `${action}, for GPU ${device}`, line)
  if (xidClass === 'notice' || action === 'None' || SURVIVED.test(message)) {
    const meaning = action
      ? 'the GPU needs no recovery'
      : `${general}${xidClass === 'notice' ? '' : ' that was not fatal'}`
    sink.addRemark('xid', `Xid ${xid} on GPU ${device}: ${meaning}`, line)
    return true
  }

  const named = /Warp Exception on \([^)]{0,40}\): ?(.+)/.exec(message)?.[1]
  const guessed = xid === 13 ? WARP_ERRORS[Number(WARP_STATUS.exec(message)?.[1]) & 0xffff] : undefined
  const event = newEvent('xid', `Xid ${xid}: ${named ?? guessed ?? general}`, line)
  event.device = device
  event.doubt = guessed && !named ? 'status-word' : null
  // An Xid 45 can name an earlier Xid as its cause. Even if that one normally means a hardware failure, here it may
  // also come from a bad access to a peer GPU.
  event.blame = xidClass === 'kernel' ? null : xid !== own && xidClass === 'machine' ? 'machine-or-peer' : xidClass
  event.isSecondary = xid !== own || xid === 43 || xid === 154 || (xid === 13 && !named)
  if (xid !== own) event.details = ['named by an Xid 45 as its cause']
  else if (event.blame) event.details = /\bLink:? \d+/i.exec(message)?.slice(0, 1) ?? []
  if (Number(pid)) event.origins = [name && name !== '<unknown>' ? `${name} (pid ${pid})` : `pid ${pid}`]

  // The address is taken only if its end can be seen, since the line may have been cut in the middle of it.
  const [, high, low] = /faulted @ 0x([\da-f]{1,16})(?:_([\da-f]{8})\b|(?=[.,]))/i.exec(message) ?? []
  if (high) {
    const direction = /ACCESS_TYPE_\w{0,8}?(READ|WRITE|ATOMIC)/.exec(message)?.[1]?.toLowerCase() ?? null
    event.access = { ...NO_ACCESS, address: BigInt(`0x${high}${low ?? ''}`), direction: direction as 'read' | null }
    event.details = [/ENGINE \w+/, /FAULT_\w+/].flatMap((pattern) => pattern.exec(message) ?? [])
  }
  sink.addEvent(event)
  return true
}

/** Reads a line from Moore Threads' kernel driver. In its `PC = 21`, PC means page catalogue, not program counter. */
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
