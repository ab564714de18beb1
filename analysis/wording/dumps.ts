import { hex } from '../../parsers/bytes/hex'
import type { Unknown } from '../model/claims'
import type { ExplainedOperand } from '../model/facts'
import type { BaseName, BlameData, DumpFacts, DumpGaps, OperandNotes } from '../model/facts/dumps'
import type { OperandValue } from '../model/faults'
import { counted, dim3Text, exactSize, listingOffset } from '../model/format'
import { cannotTell, type Phrasebook, say, signedDistance, threadText } from './phrasebook'

export const CAPTURE_IN_FULL = 'Capture a dump with memory: faultline capture --full -- COMMAND.'
const underSanitizer = (what: string): string => `If it happens again under compute-sanitizer, that names ${what}.`
const VERBS = { read: 'read', write: 'wrote', atomic: 'made an atomic access to' }

/** Each phrase completes the sentence "That address …". */
const BLAMES: Phrasebook<BlameData> = {
  unmappable: () => 'is one at which nothing can be mapped',
  notDumped: () => 'is outside all the memory that the dump holds',
  notAllocated: () => 'is outside all the memory that the program had allocated',
  pastShared: ({ size }) =>
    `is outside the block's ${size === null ? '' : `${counted(size, 'byte')} of `}shared memory`,
  aboveLocal: () => "is above the thread's local memory",
  belowStack: ({ end }) => `is below the thread's stack, which ends at ${hex(end)}`,
  misaligned: ({ excess, size }) => `is ${counted(excess, 'byte')} past a multiple of ${size}`,
  inWindow: ({ space }) => `falls in the window that is kept for ${space} memory, which this instruction may not use`,
  onlyOneLeft: () => 'is the only one that can have faulted',
  dumpedOutlier: () =>
    "is far from the other lanes'. The dump holds it, but it may be another GPU's, or closed to this kind of access",
  outlier: () => "is far from the other lanes'",
  pastBoundary: () => 'lies beyond a 2 MiB boundary that the warp straddles',
  wholeWarp: () => "lies in the same 2 MiB as all the other lanes'",
  loadedZeros: () => 'gave zeros, as a failed load does, while the other lanes got data',
}

function othersText({ guilty, fine, unknown: open }: DumpFacts['culprit']['others']): string {
  if (guilty > 0) return ` The same goes for ${counted(guilty, 'more lane')} of its warp.`
  return fine > 0 && open === 0 ? ` The warp's other ${fine === 1 ? 'lane was' : `${fine} lanes were`} sound.` : ''
}

export const baseText = ({ index, field }: BaseName): string =>
  `${field === null ? '' : `the pointer at byte ${field} of `}argument ${index}`

export const nullText = ({ address }: { address: bigint }): string =>
  address === 0n ? 'That is a null pointer.' : `That is null + ${hex(address)}.`

export const CULPRIT_SENTENCES = {
  assertion({ condition, file, line }) {
    const place = line === null ? '' : file === null ? ` on line ${line}` : ` at ${file}:${line}`
    return condition === null ? `The assert is the one${place}.` : `The assert${place} is: ${condition}`
  },
  stoppedItself: ({ isAssert, others, ...who }) =>
    `${threadText(who)} ${isAssert ? 'failed the assert' : 'trapped'}${others > 0 ? `, with ${counted(others, 'more lane')} of its warp` : ''}.`,
  culprit({ bounds, round, space, direction, size, blame, others, ...who }) {
    const [least, most] = bounds?.map(hex) ?? []
    const where = !least
      ? 'at an address that is lost'
      : least === most
        ? `at ${least}`
        : `between ${least} and ${most}`
    const pass = round === 'last' ? ', the last time that it passed' : round > 0 && `, on pass ${round + 1} through`
    const amount = counted(size!, 'byte') + (space === 'shared' || space === 'local' ? ` of ${space} memory` : '')
    const deed = `${VERBS[direction!]} ${amount} ${where}${pass ? `${pass} this instruction` : ''}`
    return `${threadText(who)} ${deed}. That address ${say(BLAMES, blame)}.${othersText(others)}`
  },
} satisfies Partial<Phrasebook<DumpFacts>>

export const ADDRESS_SENTENCES = {
  fromBase({ base, value, distance }) {
    if (value === 0n)
      return `That is ${baseText(base)}, which is null${distance ? `, ${signedDistance(distance)}` : ''}.`
    return distance === 0n
      ? `That is the value of ${baseText(base)} itself, so the pointer that was passed is bad.`
      : `That is ${baseText(base)} ${signedDistance(distance)}.`
  },
  genericInWindow: ({ address, space }) =>
    `The instruction was given the generic address ${hex(address)}, which falls in the window for ${space} memory. A global address that runs far past its buffer can land there too.`,
  nearNull: nullText,
  nearEdge({ address, start, end }) {
    const mapping = `of the ${exactSize(end - start)} mapping at ${hex(start)}`
    if (address < start) return `It lies ${exactSize(start - address)} before the start ${mapping}.`
    return `It lies ${address === end ? 'just' : exactSize(address - end)} past the end ${mapping}.`
  },
  cutPointer: ({ whole }) =>
    `It is the lower half of ${hex(whole)}, which is valid: a pointer may have been cut to 32 bits.`,
  wordMultiple({ multiple, base, noun }) {
    const hint =
      multiple === -1n
        ? 'an offset of 2 GiB or more may have wrapped round in a signed 32-bit integer'
        : 'a 32-bit index may have been widened with the wrong sign, or the upper half of a 64-bit one may be garbage'
    const distance = multiple < 0n ? `${-multiple} × 2^32 below` : `${multiple} × 2^32 above`
    return `It lies exactly ${distance} ${base ? `the memory of ${baseText(base)}` : `a valid ${noun}`}: ${hint}.`
  },
  wrappedOffset: () => 'An offset this far below zero is what 2 GiB or more becomes in a signed 32-bit integer.',
} satisfies Partial<Phrasebook<DumpFacts>>

export const EXCEPTION_SENTENCES = {
  demands: ({ opcode, text }) => `${opcode} ${text}`,
  raised: ({ exception: { name, meaning }, by }) =>
    `${'warps' in by ? counted(by.warps, 'warp') : 'sm' in by ? `SM ${by.sm}` : `A warp of block ${dim3Text(by.block)}`} raised ${name}. ${meaning}`,
  salvagedException: ({ exception: { name, meaning }, sms, pc, isInCode }) =>
    `${sms.length > 1 ? counted(sms.length, 'SM') : `SM ${sms[0]}`} raised ${name}${isInCode || pc === null ? '' : ` at ${hex(pc)}`}. ` +
    `${meaning} The table of SMs was found by its shape${isInCode ? ', and its PC lies in the salvaged code' : ''}.`,
  atBreakpoint: ({ warps }) =>
    `A debugger's breakpoint, or another tool's, stopped ${counted(warps, 'warp')}: the code there has no trap.`,
  targetBlock: ({ block }) => `The block that was accessed is ${dim3Text(block)}.`,
  driverRemark: ({ text }) => `The driver adds: ${text}`,
} satisfies Partial<Phrasebook<DumpFacts>>

export const DUMP_UNKNOWNS: Phrasebook<DumpGaps, Unknown> = {
  culprit({ why, hasSuspect, hasMemory }) {
    const because = {
      ranOn: 'the warp may have passed this instruction again before it stopped',
      overwritten: `${hasSuspect ? 'its' : "the address's"} registers were overwritten before the warp stopped, and cannot be recomputed from what the dump holds`,
      noneBad: 'no lane has an address that the dump shows to be bad',
    }[why]
    const what = !hasSuspect
      ? 'the thread and the address'
      : why === 'ranOn'
        ? 'the first bad address'
        : 'the exact address'
    return cannotTell(what, because, hasMemory ? underSanitizer('it') : CAPTURE_IN_FULL)
  },
  pcOutsideCode: ({ pc, isDamaged }) =>
    cannotTell(
      'the faulting instruction',
      `the error PC, ${hex(pc)}, lies in no function that ${isDamaged ? 'is whole in the dump' : 'the dump holds'}`,
      underSanitizer('the instruction'),
    ),
  noErrorPc: ({ hasWarp }) =>
    cannotTell(
      'the faulting instruction',
      `the GPU recorded no error PC${hasWarp ? ', and the warp ran on before it stopped' : ''}`,
      underSanitizer('the instruction'),
    ),
  noWarp({ isDamaged }) {
    const because = isDamaged
      ? 'the warp that raised the exception is not among those that are whole in the dump'
      : 'only the SM recorded the exception: the warp had exited when the dump was taken'
    return cannotTell('the thread and its registers', because, underSanitizer('the thread'))
  },
  noThreadTable: ({ lacks }) =>
    cannotTell(
      {
        thread: 'the thread and its registers',
        instruction: 'the instruction and the thread',
        fault: 'what went wrong',
      }[lacks],
      "the dump's threads cannot be found without its section table",
      'If the driver\'s "coredump:" lines or a sanitizer\'s report were kept, open them beside it.',
    ),
  callStack: () => cannotTell('the rest of the call stack', 'the dump holds no return addresses for it'),
  sourceLine({ hasLineTable, isLibrary }) {
    const because = hasLineTable
      ? "the module's line table has none for this code, or is damaged"
      : 'the code has no line info'
    return cannotTell('the source line', because, isLibrary ? null : 'Build it with -lineinfo, which costs no speed.')
  },
  undecoded: ({ because, remedy }) => cannotTell("the instruction's text", because, remedy),
  noInstruction({ offset, hasBytes }) {
    const because = hasBytes
      ? 'its bytes are no valid instruction'
      : `no instruction starts at ${hex(offset)} in that function`
    return cannotTell("the instruction's text", because)
  },
  assertText() {
    const remedy = `The program printed it on standard error. Or: ${CAPTURE_IN_FULL}`
    return cannotTell("the assert's text", 'it lies in memory that the dump does not hold', remedy)
  },
}

const OPERAND_NOTES: Phrasebook<OperandNotes> = {
  overwritten({ writes, isKnown }) {
    const parts = writes.map(({ register, at }) =>
      at === null
        ? `${register} may have been overwritten in a later loop, branch or call`
        : `${register} was overwritten ${at === 'here' ? 'by this instruction' : `at ${listingOffset(at)}`}`,
    )
    return `${parts.join(', ')}; ${isKnown ? 'recomputed' : 'it cannot be recomputed from what the dump holds'}`
  },
  notDumped: () => 'the dump does not hold it',
  atStop: ({ isKept }) =>
    `of the thread in focus, at the stop; ${isKept ? 'nothing wrote it since the fault' : 'it may have been written since the fault'}`,
  staleInLog: ({ at }) => `cuda-gdb shows it, but it was overwritten at ${listingOffset(at)}`,
  noConstants: () => 'constant memory was not captured',
  lastPass: () => 'as of the last time that the lane passed this instruction',
  maybeSkipped: () => 'the lane may not have executed this instruction',
  divisor: ({ address }) => `the divisor${address === null ? '' : ` at ${hex(address)}`}`,
}

export function wordOperand({ note, ...operand }: ExplainedOperand): OperandValue {
  return { ...operand, note: note && say(OPERAND_NOTES, note) }
}
