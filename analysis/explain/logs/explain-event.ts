import { hexOrNull } from '../../../parsers/bytes/hex'
import { isCompilerHelper } from '../../../parsers/cubin/compiler-helpers'
import { present } from '../../../parsers/lazy'
import type { LogEvent, LogFrame, SymbolOffset } from '../../../parsers/logs/log'
import { UNINITIALISED_COPY } from '../../../parsers/logs/sanitizer-copies'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { opcodeOf } from '../../isa/opcodes'
import { combined, type ExplainedFault, fact, type Fact, gap, newFault, restingOn } from '../../model/facts'
import { type FaultKind, newFrame } from '../../model/faults'
import type { Frame, KernelName } from '../../model/frames'
import { framesAt } from '../../workspace/code/frames'
import type { Workspace } from '../../workspace/workspace'
import { addressMeaning } from '../address-meaning'
import type { InspectOptions } from '../explanation'
import { kindOfEvent } from './event-kind'
import { ownFrame } from './host-stack'
import { type Join, joinPlace, NO_JOIN, unlessHarmless } from './join'
import { isLocalSymbol } from './search'
import { registersInFaultedPage, withShownRegisters } from './shown-registers'
import { withJoin } from './with-join'

export function loggedKernel(workspace: Workspace, name: string | null): KernelName | null {
  if (name === null) return null
  const holder = /^\$(_Z\w+)\$/.exec(name)?.[1] ?? name
  if (isCompilerHelper(holder)) return null
  return holder.startsWith('_Z') ? workspace.kernelName(holder) : { name: holder, mangled: null }
}

export function loggedFrames(workspace: Workspace, frames: readonly LogFrame[]): Frame[] {
  return frames.map(({ function: name, file, line, inlined, offset }) =>
    newFrame({ function: name && workspace.services.demangle(name), file, line, inlined, offset: hexOrNull(offset) }),
  )
}

/**
 * Gives a symbol's offset within its code section. Null if the offset is relative to a local function, because only the
 * code shows where that function starts in the section.
 */
export function sectionOffset(symbol: SymbolOffset | null, frames: readonly LogFrame[]): number | null {
  return symbol && !isLocalSymbol(symbol, frames) ? symbol.offset : null
}

export async function explainEvent(
  workspace: Workspace,
  input: string,
  event: LogEvent,
  options: InspectOptions,
): Promise<ExplainedFault> {
  const { frames, kernel, access, errorPc, currentPc, currentSymbol } = event
  const errorSymbol = event.errorSymbol ?? symbolFromStop(event)
  const offset = sectionOffset(errorSymbol, frames) ?? frames[0]?.offset ?? null
  const kind = kindOfEvent(event)
  const confidence = event.doubt ? 'suspected' : 'recorded'
  const fault: ExplainedFault = {
    ...newFault(kind, input),
    source: event.reporter,
    machine: event.blame && (event.blame === 'machine' ? 'derived' : 'suspected'),
    exception: event.reporter === 'assert' || event.printed === 'assert' ? 'Assertion failed' : event.what,
    count: event.count,
    kernel: loggedKernel(workspace, kernel),
    launch: event.launch && { ...event.launch, cluster: null },
    pc: hexOrNull(errorPc),
    currentPc: hexOrNull(currentPc),
    offset: hexOrNull(offset),
    currentOffset: hexOrNull(sectionOffset(currentSymbol, frames)),
    frames: loggedFrames(workspace, frames),
    hostFrames: event.hostFrames,
    block: event.block,
    thread: event.thread,
    access: access && {
      ...access,
      address: hexOrNull(access.address),
      argument: null,
      confidence: access.address === null ? null : confidence,
    },
    facts: eventFacts(event, kind, offset).map((each) => ({
      ...each,
      evidence: [{ kind: 'line', input, line: event.line }],
    })),
  }

  const hasPlace = errorPc !== null || offset !== null
  const accessesMemory = event.reporter === 'sanitizer' && access !== null
  const stopFrames = hasPlace ? frames.map((frame) => ({ ...frame, file: null })) : frames
  const stopClues = { pc: currentPc, symbol: currentSymbol, offset: null, kernel, accessesMemory: false }
  const stopped = await joinPlace(workspace, { ...stopClues, frames: stopFrames }, options)
  const clues = { pc: errorPc, symbol: errorSymbol, offset, frames, kernel, accessesMemory }
  const faulting = hasPlace
    ? await unlessHarmless(workspace, await joinPlace(workspace, clues, options), fault)
    : await instructionThatStopped(workspace, fault, stopped)
  if (!hasPlace) fault.frames = framesBeforeStop(workspace, fault.frames, faulting, stopped)
  const joined = await withJoin(workspace, fault, faulting, stopped.location)
  const isPlaced = faulting.location !== null || (!hasPlace && needsNoInstruction(event))
  const hasOffset = offset !== null || errorSymbol !== null
  const lack = hasPlace
    ? gap('notJoined', { ...faulting, hasOffset })
    : event.blame === 'machine'
      ? gap('failedPart', null)
      : event.blame === 'machine-or-program'
        ? gap('machineOrProgram', null)
        : gap('noPlace', { event })
  const whole = combined(
    joined,
    faulting.location &&
      (await withShownRegisters(workspace, joined, event.registers, faulting.location, stopped.location)),
    { facts: registersInFaultedPage(workspace, kind, event.registers) },
    joined.frames.some(({ file }) => file !== null) ? null : withLineOfStop(workspace, event),
    { gaps: isPlaced ? [] : [lack] },
  )
  return { ...whole, facts: restingOn(confidence, whole.facts) }
}

/** Whether a report names its source line itself, or is about no instruction at all. */
const needsNoInstruction = ({ reporter, printed, frames, what }: LogEvent): boolean =>
  reporter === 'assert' ||
  printed === 'assert' ||
  (printed === 'exception' && frames.length > 0) ||
  what.startsWith(UNINITIALISED_COPY)

/**
 * Falls back on the source line of the debugger's frame #0, which is where the warp stopped. That line is shown as the
 * fault's, unless the text gives a stop PC that is not the error PC.
 */
function withLineOfStop(
  workspace: Workspace,
  { stopFrames, errorPc, currentPc }: LogEvent,
): Partial<ExplainedFault> | null {
  const [frame] = stopFrames
  if (!frame) return null
  const isShownAsPlace = currentPc === null || currentPc === errorPc
  return {
    ...(isShownAsPlace && { frames: loggedFrames(workspace, stopFrames) }),
    facts: currentPc === errorPc ? [] : [fact('lineOfStop', 'recorded', { frame, isShownAsPlace })],
  }
}

function eventFacts(event: LogEvent, kind: FaultKind, offset: number | null): Fact[] {
  const { access, allocation, count, origins, what, blame, doubt, thread, registers, printed } = event
  const [thrownAt, hostFrame] = [ownFrame(event.frames), ownFrame(event.hostFrames)]
  const valid = allocation ? [{ start: allocation.address, end: allocation.address + allocation.size }] : []
  const address = kind === 'illegal-address' ? (access?.address ?? null) : null
  const meaning = address === null ? [] : addressMeaning(address, { valid, noun: 'allocation' })
  return present([
    fact('logged', 'recorded', { event, kind, offset }),
    // `nearEdge` is dropped, because the sanitizer's own message says how far the address is from the allocation.
    ...meaning.filter((each) => each.kind !== 'nearEdge'),
    blame && fact('machine', 'derived', { blame }),
    doubt && fact('guessed', 'suspected', { doubt }),
    printed === 'exception'
      ? thrownAt && fact('thrownAt', 'recorded', { frame: thrownAt })
      : printed && fact('thenTraps', 'suspected', null),
    hostFrame && fact('hostCall', 'recorded', { frame: hostFrame, isCopy: what.startsWith(UNINITIALISED_COPY) }),
    event.reporter === 'sanitizer' && kind === 'other' && fact('diagnosis', 'derived', { what }),
    Object.keys(registers).length > 0 && fact('shownRegisters', 'recorded', { thread, registers }),
    (count > 1 || origins.length > 0) && fact('repeated', 'recorded', { event }),
  ])
}

/**
 * Derives the symbol and offset of the error PC from those of the PC where the warp stopped. That works if the error PC
 * lies between the start of that function and the stop.
 */
function symbolFromStop({ errorPc, currentPc, currentSymbol }: LogEvent): SymbolOffset | null {
  if (errorPc === null || currentPc === null || !currentSymbol || errorPc > currentPc) return null
  const offset = currentSymbol.offset - Number(currentPc - errorPc)
  return offset < 0 ? null : { ...currentSymbol, offset }
}

/**
 * A log's frames describe where the warp stopped. This replaces the innermost ones with those of the faulting
 * instruction just before the stop, which line info may put on another source line.
 */
function framesBeforeStop(workspace: Workspace, logged: Frame[], faulting: Join, stopped: Join): Frame[] {
  if (!faulting.location || !stopped.location) return logged
  const [atStop] = framesAt(workspace, stopped.location)
  if (!atStop?.file || atStop.line !== logged[0]?.line) return logged
  const callers = logged.slice(logged.findIndex(({ inlined }) => !inlined) + 1)
  return [...framesAt(workspace, faulting.location), ...callers]
}

/** Finds the instruction that raised a trap or an assert. These have no error PC, but the warp stops just after it. */
async function instructionThatStopped(workspace: Workspace, { kind }: ExplainedFault, stopped: Join): Promise<Join> {
  if (!stopped.location) return NO_JOIN
  const { fn, offset } = stopped.location
  const { sass } = await workspace.loader.load(fn)
  const before = sass.instructions[indexAtOffset(sass, offset) - 1]
  return before && opcodeOf(before).raises === kind ? { ...stopped, location: { fn, offset: before.offset } } : NO_JOIN
}
