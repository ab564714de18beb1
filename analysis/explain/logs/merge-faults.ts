import { weakest } from '../../model/claims'
import { type ExplainedFault, fact } from '../../model/facts'
import type { FaultKind } from '../../model/faults'
import { baseName } from '../../model/format'
import type { Frame } from '../../model/frames'
import { nameFit, parseName } from '../../workspace/code/parse-name'

/** The CUDA runtime reports a single error for several exceptions that the hardware distinguishes. */
const RUNTIME_KIND: Partial<Record<FaultKind, FaultKind>> = {
  'out-of-range-address': 'illegal-address',
  'stack-overflow': 'illegal-address',
}
/** These errors can follow any kind of fault. Under the sanitizer, every fault ends as a launch failure. */
const AFTERMATH = /^(?:unspecified launch failure|Xid 43:)/

/**
 * Merges the reports of one crash, such as a dump, the driver's log lines and the framework's error. Later reports are
 * merged into the first, since that is the most informative.
 */
export function mergeFaults(faults: readonly ExplainedFault[]): ExplainedFault[] {
  const merged: { fault: ExplainedFault; reports: Set<string> }[] = []
  for (const fault of faults) {
    const report = `${fault.source} ${fault.input}`
    // Two reports from one tool in one input are never merged, since that tool itself reported them as separate.
    const same = merged.find((each) => !each.reports.has(report) && isSameCrash(each.fault, fault))
    if (same) absorb(same.fault, fault)
    if (same) same.reports.add(report)
    else merged.push({ fault, reports: new Set([report]) })
  }
  return merged.map(({ fault }) => fault)
}

function isSameCrash(first: ExplainedFault, second: ExplainedFault): boolean {
  if (['dump', 'mudmp', 'host-core'].includes(second.source) || first.source === 'host-core') return false
  if (AFTERMATH.test(second.exception ?? '')) return first.kind !== 'race'
  if ((RUNTIME_KIND[first.kind] ?? first.kind) !== (RUNTIME_KIND[second.kind] ?? second.kind)) return false
  if (first.pc !== null && first.pc === second.pc) return true
  if (first.kind === 'other' && first.exception !== second.exception) return false
  // An assert's message names the function that contains the assert, which need not be the kernel. So kernel names are
  // not compared.
  if ((first.source === 'assert') !== (second.source === 'assert')) return !isOtherAssert(first, second)
  if (!kernelsAgree(first, second)) return false
  if (first.offset !== null && second.offset !== null) return first.offset === second.offset
  const [a, b] = [first.frames[0], second.frames[0]]
  const isPlaced = (fault: ExplainedFault): boolean =>
    fault.offset !== null || fault.pc !== null || fault.source === 'assert'
  if (a?.file && b?.file && isPlaced(first) && isPlaced(second))
    return baseName(a.file) === baseName(b.file) && a.line === b.line
  return first.pc === null || second.pc === null
}

/**
 * Whether an assert's message belongs to another crash than a dump. The dump's line info includes the assert's own
 * line, so a message that names another file does not match.
 */
function isOtherAssert({ source, frames }: ExplainedFault, { frames: [asserted] }: ExplainedFault): boolean {
  const files = frames.flatMap(({ file }) => (file ? baseName(file) : []))
  return source === 'dump' && files.length > 0 && !!asserted?.file && !files.includes(baseName(asserted.file))
}

function kernelsAgree({ kernel: first }: ExplainedFault, { kernel: second }: ExplainedFault): boolean {
  if (!first || !second) return true
  const [a, b] = [parseName(first.name), parseName(second.name)]
  return nameFit(a, b) !== null || nameFit(b, a) !== null
}

/**
 * Whether an assert's message gives a better source line than another report. The message names the assert's own line,
 * while a debugger gives only the line where the warp stopped afterwards.
 */
function knowsLineBetter({ frames: [asserted] }: ExplainedFault, { frames, source }: ExplainedFault): boolean {
  if (!asserted?.file) return false
  if (frames.every(({ file }) => file === null)) return true
  return source === 'cuda-gdb' && frames.every(({ line }) => line !== asserted.line)
}

/**
 * Adds an assert's line to a dump's frames, which are real calls but may lack lines. The function that asserted is the
 * innermost frame, or was inlined into it.
 */
function withAssertedLine({ source, frames }: ExplainedFault, told: Frame[]): Frame[] {
  const [[innermost, ...callers], asserted] = [frames, told[0]!]
  if (source !== 'dump' || !innermost) return told
  const { file, line } = asserted
  const isSame =
    !asserted.function ||
    !innermost.function ||
    nameFit(parseName(asserted.function), parseName(innermost.function)) !== null
  return isSame
    ? [{ ...innermost, file, line }, ...callers]
    : [{ ...innermost, function: asserted.function, file, line, inlined: true }, ...frames]
}

/**
 * A dump does not show an assert's text if that was passed to the kernel, so the text is taken from the printed
 * message.
 */
function takeAssertText(fault: ExplainedFault, { facts: [said], frames: [asserted] }: ExplainedFault): void {
  const own = fault.facts.find((each) => each.kind === 'assertion')
  if (own?.data.condition !== null || own.data.line !== asserted?.line || said?.kind !== 'logged') return
  own.data.condition = said.data.event.what || null
  fault.gaps = fault.gaps.filter(({ kind }) => kind !== 'assertText')
}

function absorb(fault: ExplainedFault, other: ExplainedFault): void {
  const [said] = other.facts
  if (!said || AFTERMATH.test(other.exception ?? '')) return
  if (other.source === fault.source) fault.count += other.count
  const input = other.input === fault.input ? null : other.input
  fault.facts.push(
    fact(
      'alsoReported',
      input ? weakest('derived', said.confidence) : said.confidence,
      { input, fact: said },
      ...said.evidence,
    ),
  )
  if (other.source === 'assert' && knowsLineBetter(other, fault)) fault.frames = withAssertedLine(fault, other.frames)
  if (other.source === 'assert') takeAssertText(fault, other)
  // The remaining details are copied only within one input. Two inputs can come from different runs, whose addresses
  // and threads differ.
  if (other.input !== fault.input) return
  fault.kernel = fault.source === 'assert' ? (other.kernel ?? fault.kernel) : (fault.kernel ?? other.kernel)
  if (fault.hostFrames.length === 0 && other.hostFrames.length > 0) {
    fault.hostFrames = other.hostFrames
    fault.facts.push(...other.facts.filter(({ kind }) => kind === 'hostCall'))
  }
  fault.launch ??= other.launch
  fault.pc ??= other.pc
  fault.currentPc ??= other.currentPc
  fault.access ??= other.access
  if (fault.thread === null && other.thread) Object.assign(fault, { thread: other.thread, block: other.block })
}
