import { hex, hexBytes, hexOrNull } from '../../../parsers/bytes/hex'
import type { HostCore } from '../../../parsers/host-core/host-core'
import { combined, type ExplainedFault, fact, gap, type Gap, newFault, type Outcome } from '../../model/facts'
import { newFrame } from '../../model/faults'
import type { HostCrash, HostMapping } from '../../model/host'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { diagnose, signalOf } from './diagnose'
import { type LoadedBinary, withBinaryAt } from './find-binary'
import { MachineState } from './machine-state'

/** The signals that a core shows if a debugger stopped the process in order to dump it. */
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
  const outcome: Outcome = {
    headline: { kind: 'noHostCrash', data: null },
    facts: [],
    gaps: [gap('stillRunning', null)],
  }
  const explanation = { faults: [], waits: [], environment: {}, hostCrash, outcome }
  if (NOT_A_CRASH.has(signal.name)) return explanation

  const { file = null, line = null } = binary?.image.sourceAt(linked, services.host.inflate) ?? {}
  // On x86, the PC after a breakpoint trap already points to the next instruction.
  const isAtFault = signal.isFault && (signal.name !== 'SIGTRAP' || core.architecture === 'aarch64')
  const place: Partial<ExplainedFault> = {
    source: 'host-core',
    exception: signal.name,
    currentPc: hex(pc),
    frames: fn || file ? [newFrame({ function: hostCrash.symbol?.name ?? null, file, line })] : [],
    facts: [fact('signal', 'recorded', hostCrash)],
    ...(isAtFault && {
      pc: hex(pc),
      offset: hostCrash.symbol?.offset ?? null,
      instruction: instruction?.text ?? null,
      bytes: hostCrash.instructions.find(({ address }) => address === hex(pc))?.bytes ?? null,
    }),
  }
  const cause: Partial<ExplainedFault> = signal.isFault
    ? diagnose(state, signal, instruction)
    : { gaps: [gap('sentSignal', null)] }
  const gaps = cause.kind === 'invalid-pc' || file ? [] : unknownPlace(hostCrash, state.read(pc, 1).length > 0)
  return { ...explanation, faults: [combined(newFault('other', input), place, cause, { gaps })] }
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

function unknownPlace({ mapping, binary, symbol }: HostCrash, hasCode: boolean): Gap[] {
  if (binary) return [gap('noDebugInfo', { binary, hasSymbol: symbol !== null, hasCode })]
  return mapping?.file || !hasCode ? [gap('noBinary', { file: mapping?.file ?? null, hasCode })] : []
}
