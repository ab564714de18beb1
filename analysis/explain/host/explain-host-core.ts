import { hex, hexBytes, hexOrNull } from '../../../parsers/bytes/hex'
import type { HostCore } from '../../../parsers/host-core/host-core'
import { claim } from '../../model/claims'
import { type Fault, newFault, newFrame } from '../../model/faults'
import { baseName } from '../../model/format'
import type { HostCrash, HostMapping } from '../../model/host'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { diagnose } from './diagnose'
import { type LoadedBinary, withBinaryAt } from './find-binary'
import { MachineState } from './machine-state'
import { type Signal, signalOf } from './signals'

/** What a debugger stops a process with, to take a core of it. */
const NOT_A_CRASH = new Set(['signal 0', 'SIGSTOP', 'SIGINT'])
const HIDDEN_REGISTERS = new Set(['orig_rax', 'cs', 'ss'])

export async function explainHostCore({ hostCore, name }: Input, workspace: Workspace): Promise<Explanation | null> {
  if (!hostCore) return null
  const warnings = hostCore.isCutOff ? [`${name} is cut off, so some of its memory is missing`] : []
  const explain = (binary: LoadedBinary | null): Promise<Omit<Explanation, 'warnings'>> =>
    explainThread(workspace, name, hostCore, binary)
  return { ...(await withBinaryAt(workspace, hostCore, hostCore.threads[0]!.pc, warnings, explain)), warnings }
}

async function explainThread(
  { services }: Workspace,
  input: string,
  core: HostCore,
  binary: LoadedBinary | null,
): Promise<Omit<Explanation, 'warnings'>> {
  const thread = core.threads[0]!
  const { pc } = thread
  const signal = signalOf(thread)
  const state = new MachineState(core, thread, binary)
  const linked = pc - (binary?.bias ?? 0n)
  const fn = binary?.image.functionAt(linked)
  const decoded = await state.instructions(services.host, fn ? fn.start + binary!.bias : null)
  const instruction = decoded.find(({ address }) => address === pc) ?? null
  const hostCrash: HostCrash = {
    input,
    architecture: core.architecture,
    program: core.program,
    pid: core.pid,
    threadId: thread.id,
    threads: core.threads.length,
    signal: { number: signal.number, name: signal.name, code: signal.code, address: hexOrNull(signal.address) },
    pc: hex(pc),
    mapping: mappingAt(core, pc, binary),
    binary: binary?.name ?? null,
    symbol: fn ? { name: services.demangle(fn.name), offset: hex(linked - fn.start) } : null,
    registers: [...thread.registers]
      .filter(([name]) => !HIDDEN_REGISTERS.has(name))
      .map(([name, value]) => ({ name, value: hex(value) })),
    instructions: decoded.map(({ address, length, text }) => ({
      address: hex(address),
      bytes: hexBytes(state.read(address, length)),
      text,
    })),
  }
  const explanation = { waits: [], environment: {}, hostCrash }
  if (NOT_A_CRASH.has(signal.name)) {
    const unknown = { what: 'any crash', because: 'the core was taken from a running process', remedy: null }
    return {
      ...explanation,
      faults: [],
      verdict: { headline: 'No crash in this core', claims: [], unknowns: [unknown] },
    }
  }

  const { file = null, line = null } = binary?.image.sourceAt(linked, services.host.inflate) ?? {}
  const fault: Fault = {
    ...newFault('other', input),
    source: 'host-core',
    exception: signal.name,
    currentPc: hex(pc),
    frames: fn || file ? [newFrame({ function: hostCrash.symbol?.name ?? null, file, line })] : [],
    claims: [claim('recorded', signalText(hostCrash, signal))],
  }
  if (signal.isFault) {
    // After a breakpoint instruction, x86 has already moved on.
    if (signal.name !== 'SIGTRAP' || core.architecture === 'aarch64')
      Object.assign(fault, {
        pc: hex(pc),
        offset: hostCrash.symbol?.offset ?? null,
        instruction: instruction?.text ?? null,
        bytes: hostCrash.instructions.find(({ address }) => address === hex(pc))?.bytes ?? null,
      })
    diagnose(fault, state, signal, instruction)
    fault.claims.push(fault.claims.shift()!)
  } else {
    const remedy = 'Read what the program printed last, and "bt" in gdb.'
    fault.unknowns.push({ what: 'the cause', because: 'the signal was sent, not raised by an instruction', remedy })
  }
  if (fault.kind !== 'invalid-pc') addUnknownPlace(fault, hostCrash, state.read(pc, 1).length > 0)
  return { ...explanation, faults: [fault], verdict: null }
}

function mappingAt(core: HostCore, pc: bigint, binary: LoadedBinary | null): HostMapping | null {
  const segment = core.segmentAt(pc)
  const file = core.fileAt(pc)
  if (!segment && !file) return null
  return {
    start: hex(file?.start ?? segment!.address),
    end: hex(file?.end ?? segment!.address + segment!.memorySize),
    permissions: segment?.permissions ?? null,
    file: file?.path ?? binary?.name ?? null,
    fileOffset: hexOrNull(file ? pc - file.start + file.offset : binary?.image.fileOffset(pc - binary.bias)),
  }
}

function signalText({ threadId, program, pc, mapping, symbol }: HostCrash, { name, code }: Signal): string {
  const holder = mapping?.file ? baseName(mapping.file) : 'anonymous memory'
  const isJit = mapping && !mapping.file && mapping.permissions?.includes('x')
  const place = mapping ? `, in ${symbol ? `${symbol.name}+${symbol.offset} of ` : ''}${holder}` : ''
  const signal = `${name}${code ? ` (${code})` : ''}`
  return `Thread ${threadId} of ${program ?? 'the process'} got ${signal} at ${pc}${place}${isJit ? ', as JIT code is' : ''}.`
}

function addUnknownPlace(fault: Fault, { mapping, binary, symbol }: HostCrash, hasCode: boolean): void {
  const what = hasCode ? 'the function and its source line' : 'the instruction, its function and its source line'
  if (!binary && (mapping?.file || !hasCode)) {
    const because = `${mapping?.file ?? 'the program'}, in the build that ran, is not at hand`
    fault.unknowns.push({ what, because, remedy: 'Open it beside the core.' })
  } else if (binary && !fault.frames[0]?.file) {
    const because = `${binary} has no ${symbol ? 'uncompressed line info' : 'symbol'} for it`
    fault.unknowns.push({
      what: symbol ? 'the source line' : what,
      because,
      remedy: 'Open a copy of it built with -g.',
    })
  }
}
