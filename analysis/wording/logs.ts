import { hex } from '../../parsers/bytes/hex'
import type { LogEvent } from '../../parsers/logs/log'
import { addressMeaning } from '../explain/address-meaning'
import { type Claim, claim, type Evidence, type Unknown } from '../model/claims'
import type { Fault } from '../model/faults'
import { counted, dim3Text, listed } from '../model/format'

export const CAPTURE_A_DUMP =
  'Run it again as "faultline capture -- COMMAND" for a dump, or under "compute-sanitizer COMMAND".'
const FIND_THE_MUDMP = 'Open the core_*.mudmp file that the MUSA runtime wrote: it names the kernel and its arguments.'
const VERBS = { read: 'read', write: 'wrote', atomic: 'atomically updated' }
const MOST_ORIGINS_NAMED = 8
const HARDWARE_XID = /^Xid (?:48|7[49]|9[45]|119|120):/

/** What a report says, in sentences. */
export function eventClaims(event: LogEvent, fault: Fault): Claim[] {
  const evidence: Evidence = { kind: 'line', input: fault.input, line: event.line }
  const recorded = (text: string): Claim => claim('recorded', text, evidence)
  const { count, origins } = event
  const shown = origins.length > MOST_ORIGINS_NAMED ? [...origins.slice(0, MOST_ORIGINS_NAMED), 'others'] : origins
  const repeats = count > 1 ? ` ${counted(count, 'time')}` : ''
  const preposition = event.reporter === 'xid' || event.reporter === 'mtgpu' ? 'for' : 'by'
  const writers = origins.length > 0 ? ` ${preposition} ${listed(shown)}` : ''
  return [
    ...sentences(event, fault).map(recorded),
    ...inferences(event, fault).map((each) => ({ ...each, evidence: [evidence] })),
    ...(repeats || writers ? [recorded(`It was reported${repeats}${writers}.`)] : []),
  ]
}

function sentences(event: LogEvent, fault: Fault): string[] {
  const { what, details, access, device, thread, block } = event
  const who = thread && `${dim3Text(thread)}${block ? ` of block ${dim3Text(block)}` : ''}`
  const address = !access || access.address === null ? '' : ` at ${hex(access.address)}`
  switch (event.reporter) {
    case 'sanitizer': {
      const place = fault.offset ? `, at offset ${fault.offset}` : ''
      const amount = access?.size ? ` ${counted(access.size, 'byte')}` : ''
      const deed = access?.direction && address ? `${VERBS[access.direction]}${amount}${address}` : 'raised it'
      const said = details.join(' ').replace(/^and (?=\w+ access)/, 'The other side is a ')
      return [
        `The sanitizer reports "${what}"${place}.${who ? ` Thread ${who} ${deed}.` : ''}`,
        ...(said ? [`${said}.`] : []),
      ]
    }
    case 'cuda-gdb':
    case 'driver': {
      const reporter = event.reporter === 'driver' ? 'The driver' : 'cuda-gdb'
      const stopped = fault.currentPc && fault.currentPc !== fault.pc ? ` The warp stopped at ${fault.currentPc}.` : ''
      const isOwn = fault.kind === 'assert' || fault.kind === 'trap' || what.startsWith('Lane ')
      const caveat = isOwn ? '' : ' The exception is marked on a whole warp, so another lane may be the culprit.'
      return [
        `${reporter} reports ${what}${fault.pc ? ` at PC ${fault.pc}` : ''}.${stopped}`,
        ...(who ? [`It has thread ${who} in focus.${caveat}`] : []),
        ...(fault.kind === 'assert' && fault.frames[0]?.line
          ? ['The line that it shows is where the warp stopped, which can be past the assert.']
          : []),
        ...details.map((detail) => `${detail}.`),
      ]
    }
    case 'assert':
      return [`${what ? `The assertion \`${what}\`` : 'An assertion'} failed in thread ${who}.`]
    case 'xid':
    case 'mtgpu': {
      const rounded = event.reporter === 'xid' ? ', which is the start of the page, not the byte' : ''
      const page = access ? ` The GPU's ${access.direction ?? 'access'} faulted${address}${rounded}.` : ''
      const more = details.length > 0 ? ` (${details.join(', ')})` : ''
      return [`The kernel log reports "${what}"${device ? ` on GPU ${device}` : ''}${more}.${page}`]
    }
    case 'runtime':
      return [`The ${details[0] ?? 'CUDA'} runtime reported "${what}".`]
  }
}

function inferences({ access, allocation, what }: LogEvent, { kind }: Fault): Claim[] {
  if (HARDWARE_XID.test(what))
    return [claim('derived', "This Xid is about the GPU or its firmware, and does not point at a kernel's code.")]
  if (kind !== 'illegal-address' || !access || access.address === null) return []
  const valid = allocation ? [{ start: allocation.address, end: allocation.address + allocation.size }] : []
  // The sanitizer has itself said how far off the allocation is.
  return addressMeaning(access.address, { valid, noun: 'allocation' }).filter(
    ({ text }) => !allocation || !text.includes(hex(allocation.address)),
  )
}

/** For a report that names no place in the code. */
export function unknownPlace({ reporter, currentPc, details, what }: LogEvent): Unknown {
  const remedy = reporter === 'mtgpu' || details[0] === 'MUSA' ? FIND_THE_MUDMP : CAPTURE_A_DUMP
  if (reporter === 'runtime') {
    const because = 'this error has no location: a stack trace beside it shows only where the host noticed it'
    return { what: 'the kernel and the instruction', because, remedy }
  }
  if (reporter === 'xid' || reporter === 'mtgpu') {
    const words = what.startsWith('Xid 13') ? ', and its ESR values are status words, not addresses' : ''
    return { what: 'the kernel and the instruction', because: `the kernel log holds no PC${words}`, remedy }
  }
  const because =
    currentPc === null ? 'the text gives no PC' : 'no error PC is given, and a warp runs on before it stops'
  return { what: 'the faulting instruction', because, remedy }
}
