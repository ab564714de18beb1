import { hex } from '../../parsers/bytes/hex'
import type { Blame, LogEvent, LogRemark } from '../../parsers/logs/log'
import { UNINITIALISED_COPY } from '../../parsers/logs/sanitizer-copies'
import type { Unknown } from '../model/claims'
import type { DoubtData, JoinFailureData, LogFacts, LogGaps } from '../model/facts/logs'
import { counted, dim3Text, listed, sourcePlace } from '../model/format'
import { cannotTell, type Phrasebook, say } from './phrasebook'

const CAPTURE_A_DUMP =
  'Run it again as "faultline capture -- COMMAND" for a dump, or under "compute-sanitizer COMMAND".'
const FIND_THE_MUDMP = 'Open the core_*.mudmp file that the MUSA runtime wrote: it names the kernel and its arguments.'
const VERBS = { read: 'read', write: 'wrote', atomic: 'atomically updated' }
const MOST_ORIGINS_NAMED = 8
const OPEN_THE_CODE =
  'Open the program, library or cubin of the same build beside it, or its listing (cuobjdump -sass PROGRAM).'

function sentences({ event, kind, offset }: LogFacts['logged']): string[] {
  const { what, details, access, device, thread, block, errorPc, currentPc } = event
  const who = thread && `${dim3Text(thread)}${block ? ` of block ${dim3Text(block)}` : ''}`
  const address = !access || access.address === null ? '' : ` at ${hex(access.address)}`
  switch (event.reporter) {
    case 'sanitizer': {
      if (what.startsWith(UNINITIALISED_COPY))
        return [
          `The sanitizer reports that ${what.slice(UNINITIALISED_COPY.length)} read memory${address} that nothing had written.`,
        ]
      const place = offset === null ? '' : `, at offset ${hex(offset)}`
      const amount = access?.size ? ` ${counted(access.size, 'byte')}` : ''
      const verb = access?.direction ? VERBS[access.direction] : 'accessed'
      const deed = address ? `${verb}${amount}${address}` : kind === 'other' ? 'was there' : 'raised it'
      const said = details.join(' ').replace(/^and (?=\w+ access)/, 'The other side is a ')
      return [
        `The sanitizer reports "${what}"${place}.${who ? ` Thread ${who} ${deed}.` : ''}`,
        ...(said ? [`${said}.`] : []),
      ]
    }
    case 'cuda-gdb':
    case 'driver': {
      const reporter = event.reporter === 'driver' ? 'The driver' : 'cuda-gdb'
      const stopped = currentPc !== null && currentPc !== errorPc ? ` The warp stopped at ${hex(currentPc)}.` : ''
      const isOwn = kind === 'assert' || kind === 'trap' || what.startsWith('Lane ')
      const caveat = isOwn ? '' : ' The exception is marked on a whole warp, so another lane may be the culprit.'
      return [
        `${reporter} reports ${what}${errorPc === null ? '' : ` at PC ${hex(errorPc)}`}.${stopped}`,
        ...(who ? [`It has thread ${who} in focus.${caveat}`] : []),
        ...(kind === 'assert' && event.frames[0]?.line
          ? ['The line that it shows is where the warp stopped, which can be past the assert.']
          : []),
        ...details.map((detail) => `${detail}.`),
      ]
    }
    case 'assert':
      return [
        `${what ? `The assertion \`${what}\`` : 'An assertion'} failed in thread ${who}.`,
        ...(event.kernel
          ? ['The message names the function that holds it, which may be one that the kernel called.']
          : []),
      ]
    case 'printf':
      if (event.printed === 'exception')
        return [
          `A Julia kernel threw ${what === 'exception' || what === 'KernelException' ? 'an exception' : what}${details[0] ? `, "${details[0]}"` : ''}${who ? `, in thread ${who}, counted from 0` : ''}.`,
        ]
      return event.printed === 'assert'
        ? [
            `The log has a failed assertion${what ? `, \`${what}\`,` : ''} at ${sourcePlace(event.frames[0]!)}${who ? `, in thread ${who}` : ''}.`,
          ]
        : [`The log has a timeout: "${details[0]}".`]
    case 'xid':
    case 'mtgpu': {
      const rounded = event.reporter === 'xid' ? ', which is the start of the page, not the byte' : ''
      const page = access ? ` The GPU's ${access.direction ?? 'access'} faulted${address}${rounded}.` : ''
      const more = details.length > 0 ? ` (${details.join(', ')})` : ''
      const verb = event.doubt ? 'suggests' : 'reports'
      return [
        `The kernel log ${verb} "${what}"${device ? ` on ${what.startsWith('SXid') ? 'switch' : 'GPU'} ${device}` : ''}${more}.${page}`,
      ]
    }
    case 'runtime':
      return [`The ${details[0] ?? 'CUDA'} runtime reported "${what}".`]
  }
}

/** Says why a report names no place in the code, and how to get one. */
function unknownPlace({ reporter, currentPc, details, what, hostFrames, printed }: LogEvent): Unknown {
  const remedy = reporter === 'mtgpu' || details[0] === 'MUSA' ? FIND_THE_MUDMP : CAPTURE_A_DUMP
  if (hostFrames.length > 0) return cannotTell('the instruction', "the error names only the host's line", remedy)
  if (printed === 'exception')
    return cannotTell(
      'where it was thrown',
      "Julia prints a kernel's stack only at debug level 2",
      'Run it again with "julia -g2".',
    )
  if (reporter === 'runtime') {
    const because = 'this error has no location: a stack trace beside it shows only where the host noticed it'
    return { what: 'the kernel and the instruction', because, remedy }
  }
  if (reporter === 'printf')
    return cannotTell(
      'the kernel, and what it waited for',
      'the line comes from a thread that gave up, and the cause is often in another rank',
      'Run "faultline triage" on the logs of all ranks, or run it again as "faultline capture -- COMMAND".',
    )
  if (reporter === 'xid' || reporter === 'mtgpu') {
    const words = what.startsWith('Xid 13') ? ', and its ESR values are status words, not addresses' : ''
    return { what: 'the kernel and the instruction', because: `the kernel log holds no PC${words}`, remedy }
  }
  const because =
    currentPc === null ? 'the text gives no PC' : 'no error PC is given, and a warp runs on before it stops'
  return { what: 'the faulting instruction', because, remedy }
}

const REMARKS: Record<LogRemark['kind'], (text: string) => string> = {
  'api-error': (text) => `A call failed with "${text}", which is not the error that a crashed kernel leaves.`,
  'library-error': (text) => `A library call failed with ${text}. That can be how an earlier kernel's crash shows.`,
  'clean-run': (text) => `The sanitizer found nothing in this run: ${text}.`,
  'run-cut-short': (text) => `The sanitizer did not see the program through: "${text}".`,
  'sanitizer-remark': (text) => `The sanitizer reports "${text}", and names no instruction.`,
  'collective-timeout': (text) => `The watchdog gave up on a collective, ${text}. Another rank may not have joined it.`,
  innocent: (text) => `The driver reset the work of ${text} as an "Innocent Lockup": other work had hung the GPU.`,
  'dump-written': (text) => `The driver wrote a dump to ${text}. Open it for the instruction, thread and address.`,
  'dump-begun': (text) =>
    `The driver began a dump at ${text}. If it is there, open it for the instruction, thread and address.`,
  'dump-failed': (text) =>
    `The driver could not write its dump: "${text}". Give CUDA_COREDUMP_FILE a path that it can write.`,
  'host-signal': (text) => `The host process got ${text}.`,
  recovery: (text) => `The driver asks for a recovery action: ${text}.`,
  'error-pc': (text) => `cuda-gdb shows an error PC, ${text}, but the text names no exception.`,
  'unknown-error': (text) =>
    `A call failed with CUDA's "${text}". That names no kernel's fault, and often means that the driver or the GPU is in a bad state.`,
  'unknown-xid': (text) =>
    `The kernel log has ${text}, which Faultline does not know. Look it up in NVIDIA's Xid catalogue: it may be the machine's fault.`,
  xid: (text) => `The kernel log has ${text}. That names no kernel's fault.`,
}

const DOUBTS: Phrasebook<DoubtData> = {
  otherLine: () => 'its line info gives another line there',
  unnamedListing: () => 'the listing does not name its function',
  notInlined: ({ name }) => `no line info shows that ${name} was inlined there`,
}

export const JOIN_FAILURES: Phrasebook<JoinFailureData> = {
  otherArch: ({ arch }) => `no function that fits was built for ${arch}`,
  several: ({ count }) => `${count} functions fit`,
  noSuchName: () => 'no function in the open code has that name',
  otherCode: ({ module, offset, instruction }) =>
    `${module} has ${instruction ? `${instruction}, which accesses no memory,` : 'no instruction'} at ${hex(offset)} of that function, so it is not the code that ran`,
  harmless: ({ module, offset, instruction }) =>
    `${module} has ${instruction} at ${hex(offset)} of that function, which cannot raise this, so it is probably another build or architecture`,
}

/** What the sanitizer's findings mean, where they are no exception of the GPU. */
const DIAGNOSES: [RegExp, string][] = [
  [
    /^Uninitialized memory read by/,
    'That is harmless if those bytes are never used, as with padding. Otherwise a kernel left part of its output unwritten.',
  ],
  [
    /^Uninitialized(?! memory read by)/,
    'The memory is valid, but nothing had written it. The GPU raised no exception, and the kernel ran on.',
  ],
  [
    /missing wait/i,
    'A thread arrived on an mbarrier in a new phase, though no thread had waited for the phase before.',
  ],
  [/missing init/i, 'An mbarrier was used before mbarrier.init, or before a barrier made that visible to this thread.'],
  [/^Barrier error.*invalid arg/i, "The mask of a warp's barrier does not match the lanes that reach it."],
]
const MOST_REGISTERS_SHOWN = 16

/** The keys are the endings of the names of the functions that trap. */
const GUARDRAILS: Record<string, string> = {
  access_out_of_physical_bounds: 'an access lies outside tensor memory',
  allocation_granularity_invalid: 'the count of columns is not a power of two from 32 to 512',
  col_being_dealloced_not_returned_by_alloc: 'tcgen05.dealloc was given an address that tcgen05.alloc did not return',
  current_warp_owner_invalid: 'a warp accessed lanes of tensor memory that are not its own',
  phase_invalid_during_alloc: 'tcgen05.alloc came after the permit to allocate was given up',
  unallocated_columns_access: 'an access lies in columns of tensor memory that are not allocated',
  unallocated_columns_being_dealloced: 'tcgen05.dealloc frees columns of tensor memory that are not allocated',
}

const BLAMES: Record<Blame, string> = {
  machine: 'This is the machine, not your kernel: the GPU, its firmware or its links failed.',
  'machine-or-peer':
    "This can be the machine, or an access to another GPU's memory that was not valid, as when that GPU's process has died.",
  'machine-or-program':
    "This is no exception of a kernel's instruction. It can be the GPU, the driver, or what the program asked of them.",
}

const GUESSES: Record<NonNullable<LogEvent['doubt']>, string> = {
  'status-word': "The log does not name the exception: it is read from the low bits of the warp's status word.",
  number: "The log gives only a number, which is taken for CUDA's because the text is about a GPU.",
  interleaved:
    'Several processes wrote at once, with nothing to tell their lines apart, so these lines are joined only by their order. Give each rank its own log, or a prefix.',
}

export const LOG_CAUSE_SENTENCES = {
  guardrail: ({ check, caller }) =>
    `A check that ptxas added to a tcgen05 instruction${caller ? ` at ${sourcePlace(caller)}` : ''} failed, ${check}${Object.hasOwn(GUARDRAILS, check) ? `: ${GUARDRAILS[check]}` : ''}.`,
  maskLacksLane: ({ operation, caller, lane }) =>
    `Check the mask of the ${operation}${caller ? ` at ${sourcePlace(caller)}` : ''}. It raises an illegal instruction when a lane that runs it${lane === null ? '' : `, here lane ${lane},`} is not in its mask.`,
  thrownAt: ({ frame }) => `It was thrown from ${sourcePlace(frame)}, in ${frame.function}.`,
  shownMisaligned: ({ registers, excess, size, isTensorCopy }) =>
    `${listed(registers)}, which puts ${isTensorCopy ? 'the tile in shared memory' : 'the address'} ${counted(excess, 'byte')} past a multiple of ${size}.`,
  shownAddress: ({ address }) => `By its registers, the thread in focus accessed ${hex(address)}.`,
  inFaultedPage: ({ pairs }) =>
    `${listed(pairs.map(({ name, address }) => `${name} holds ${hex(address)}`))}, in the page where the Xid reports the fault.`,
} satisfies Partial<Phrasebook<LogFacts>>

export const EVENT_SENTENCES = {
  logged: sentences,
  machine: ({ blame }) => BLAMES[blame],
  guessed: ({ doubt }) => GUESSES[doubt],
  hostCall({ frame, isCopy }) {
    const place = `${sourcePlace(frame)}${frame.function ? `, in ${frame.function}` : ''}`
    return isCopy
      ? `The copy was called from ${place}.`
      : `The host met it at the directive at ${place}. That launched the kernel, unless an earlier one was async.`
  },
  thenTraps: () =>
    'It has the form that a kernel prints before it traps, which the host then sees as a launch failure.',
  diagnosis: ({ what }) => DIAGNOSES.filter(([pattern]) => pattern.test(what)).map(([, meaning]) => meaning),
  lineOfStop: ({ frame, isShownAsPlace }) =>
    `${sourcePlace(frame)} is where the warp stopped, ${isShownAsPlace ? 'which can be past the fault' : 'after the fault'}. The text gives no line for the error PC.`,
} satisfies Partial<Phrasebook<LogFacts, string | string[]>>

export const CONTEXT_SENTENCES = {
  repeated({ event: { count, origins, reporter } }) {
    const shown = origins.length > MOST_ORIGINS_NAMED ? [...origins.slice(0, MOST_ORIGINS_NAMED), 'others'] : origins
    const writers =
      origins.length > 0 ? ` ${reporter === 'xid' || reporter === 'mtgpu' ? 'for' : 'by'} ${listed(shown)}` : ''
    return `It was reported${count > 1 ? ` ${counted(count, 'time')}` : ''}${writers}.`
  },
  shownRegisters({ thread, registers }) {
    const all = Object.entries(registers).map(([name, value]) => `${name} = ${hex(value)}`)
    // A long list of registers says little, and those that the instruction read are shown as its operands anyway.
    if (all.length > MOST_REGISTERS_SHOWN) return []
    return `At the stop${thread ? `, in thread ${dim3Text(thread)}` : ''}: ${listed(all)}.`
  },
  givenByHand: ({ place }) => `The place, ${place}, was given by hand.`,
} satisfies Partial<Phrasebook<LogFacts, string | string[]>>

export const JOIN_SENTENCES = {
  foundInCode: ({ module, instruction, doubt }) =>
    `${module} has ${instruction ?? 'an instruction'} at that place, ${doubt ? `but ${say(DOUBTS, doubt)}` : 'if it is the build that ran'}.`,
  onlyStops: ({ hasPlaces, processes }) => [
    `The text names no exception. It shows only ${hasPlaces ? 'where threads stood' : 'which kernels had not ended'}, so no instruction is to blame.`,
    ...(processes > 1
      ? [`It is of ${processes} runs or dumps, each with its own addresses. "faultline triage" compares their dumps.`]
      : []),
  ],
  remark: ({ kind, text }) => REMARKS[kind](text),
} satisfies Partial<Phrasebook<LogFacts, string | string[]>>

export const LOG_UNKNOWNS: Phrasebook<LogGaps, Unknown> = {
  notJoined({ failure, hasOffset }) {
    const what = 'the faulting instruction'
    const remedy =
      failure?.kind === 'several'
        ? 'Choose one with --choose ID, or with --arch.'
        : `${OPEN_THE_CODE} --pc KERNEL+OFFSET names a place by hand.`
    if (failure) return cannotTell(what, say(JOIN_FAILURES, failure), remedy)
    if (hasOffset) return cannotTell(what, 'no code is open', OPEN_THE_CODE)
    const because = 'the text gives its PC as an address, and not where its function was loaded'
    return cannotTell(what, because, 'Open the core dump itself, or add what "x/i $errorpc" prints in cuda-gdb.')
  },
  noPlace: ({ event }) => unknownPlace(event),
  unnamedException: () =>
    cannotTell(
      'which exception it was',
      'the text does not name it',
      'Add the "CUDA Exception" line, or open the code beside it and give that place as --pc.',
    ),
  fewThreads: ({ hasPlaces }) =>
    cannotTell(
      hasPlaces ? 'why they stood there' : 'what their threads wait for',
      hasPlaces ? 'a transcript shows a few threads, once' : 'the text shows no thread',
      'If it hangs, open a dump of it, which shows what every thread waits for. If it crashed, paste more.',
    ),
  otherRank: () =>
    cannotTell(
      'the rank at fault',
      'this one only waited',
      'Run "faultline triage" on the logs or dumps of all ranks.',
    ),
  hostSignal: () =>
    cannotTell(
      'where the host process crashed',
      'a signal comes from its own code, a library or the driver, and the text names no GPU fault',
      'Open its core: "faultline inspect CORE PROGRAM". "coredumpctl dump -o CORE" fetches one, or run it again after "ulimit -c unlimited".',
    ),
  failedPart: () =>
    cannotTell(
      'which part failed',
      'a log does not show that, and the other end of a link can be at fault too',
      'Take the machine out of the job, and give what nvidia-bug-report.sh collects to whoever runs it.',
    ),
  machineOrProgram: () =>
    cannotTell(
      'whether the machine or the program is at fault',
      'both can raise this Xid',
      'Run the same work on another GPU. If it fails only on this one, give what nvidia-bug-report.sh collects to whoever runs it.',
    ),
  machineState: ({ hasXid }) =>
    cannotTell(
      'whether the GPU is sound',
      hasXid ? "the text has no Xid that is known to stop a GPU's work" : 'this error does not say what failed',
      hasXid
        ? "Add the program's own log. nvidia-bug-report.sh collects the rest for whoever runs the machine."
        : 'Open the kernel log of that machine beside it ("dmesg" or "journalctl -k"), for its Xid lines, and see whether nvidia-smi runs.',
    ),
  noException: () => cannotTell('what went wrong', 'the text names no exception', CAPTURE_A_DUMP),
}
