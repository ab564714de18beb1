import type { TextLine } from '../text/clean'
import { type LogEvent, type LogSink, newEvent } from './log'
import { CONVERSATION, isProse } from './prose'

interface CrashError {
  code: number
  /** The error's number before CUDA 10.1. It is given only if no other error has that number now. */
  oldCode?: number
  /** Matches the end of the error's constant, which some programs print with spaces. */
  constant: RegExp
  message: string
  blame?: LogEvent['blame']
}

/** The errors of driver_types.h after which a context is lost. */
const FATAL_ERRORS: CrashError[] = [
  { code: 700, oldCode: 77, constant: /illegal_?address/, message: 'an illegal memory access was encountered' },
  { code: 702, constant: /launch_?(?:exceeded_?)?timeout/, message: 'the launch timed out and was terminated' },
  { code: 710, oldCode: 59, constant: /assert/, message: 'device-side assert triggered' },
  { code: 714, oldCode: 72, constant: /hardware_?stack_?error/, message: 'hardware stack error' },
  { code: 715, oldCode: 73, constant: /illegal_?instruction/, message: 'an illegal instruction was encountered' },
  { code: 716, oldCode: 74, constant: /misaligned_?address/, message: 'misaligned address' },
  {
    code: 717,
    oldCode: 75,
    constant: /invalid_?address_?space/,
    message: 'operation not supported on global/shared address space',
  },
  { code: 718, oldCode: 76, constant: /invalid_?pc/, message: 'invalid program counter' },
  { code: 719, constant: /launch_?fail(?:ed|ure)/, message: 'unspecified launch failure' },
  { code: 721, constant: /tensor_?memory_?leak/, message: 'tensor memory not completely freed' },
  { code: 214, constant: /ecc_?uncorrectable/, message: 'uncorrectable ECC error encountered', blame: 'machine' },
  {
    code: 220,
    constant: /nvlink_?uncorrectable/,
    message: 'uncorrectable NVLink error detected during the execution',
    blame: 'machine',
  },
  {
    code: 226,
    constant: /contained/,
    message: 'Invalid access of peer GPU memory over nvlink or a hardware error',
    blame: 'machine-or-peer',
  },
  { code: 911, constant: /external_?device/, message: 'an async error has occured in external entity outside of CUDA' },
]

const CRASH_ERRORS = FATAL_ERRORS.map(({ constant: { source }, ...error }) => {
  const inWords = source.replaceAll('_?', ' ')
  const forms = [
    String.raw`\b(?:(?:cuda|musa)_?)?error_?${source}\b`,
    error.message.replace(/^(?:an|the) /, '(?:$&)?'),
    String.raw`(?<=(?:cuda|musa) error(?: at \w{1,40})?: ?)${inWords}(?= in |[.,(]| \(|$)`,
    String.raw`\b${inWords}(?= in (?:cu[a-z]{3,40}\(|CUDA queue ))`,
    // NVHPC's wording, for OpenACC, OpenMP and CUDA Fortran.
    String.raw`\b${inWords} during kernel execution`,
  ]
  return { ...error, pattern: new RegExp(forms.join('|'), 'i') }
})

const MAY_NAME_ERROR =
  /cuda|musa|curesult|\bcu\w{1,60}(?:\(\))? (?:returned|failed)|_STATUS_|cufft|illegal|misaligned|assert|launch|gpu|nccl|mccl|invalid program|address space|uncorrectable|tensor.?memory|stack error|external entity|unknown.?error|\b(?:7[012]\d|999)\b/i
const NAMES_GPU = /cuda|musa|gpu|triton|nccl|mccl|cublas|cudnn|cutlass|optix|nvidia|nvml|\.cu[hf]?\b/i
const NAMES_DRIVER_CALL = /\bcu[A-Z]/
/** Other programs use the words in AMBIGUOUS too, so they count only within this many lines after a mention of GPUs. */
const NEAR_LINES = 8
const MOST_WRITERS = 1024
const AMBIGUOUS = /^(?:misaligned address|invalid program counter|hardware stack error|error_?[a-z_]+)$/i
/** Matches a number that the line itself calls CUDA's, or gives as the result of a CUDA call. */
const CUDA_NUMBER =
  /(?:(?:[Cc]uda|CUDA|[Mm]usa|MUSA)[\w ]{0,24}?(?:[Ee]rror|ERROR|[Ff]ailure|[Ss]tatus)(?:_t)?|(?:CU|[Cc]uda ?|CUDA )[Rr]esult|\bcu(?:da)?[A-Z]\w{1,60}(?:\(\))? (?:returned|failed)(?: with)?(?: error| status)?)(?: [Cc]ode)?[ :=#([]{1,4}(\d{1,3})\b(?![.:/-]\d)/
/** Matches a number that is only called an error. The words around it must show that it is CUDA's. */
const BARE_NUMBER =
  /(?<!exit )\b(?:err(?:or)?(?:[ _]?(?:code|no|number))?|status|code)[ :=#([]{1,4}(7[012]\d|999)\b(?![.:/-]\d)/i
const UNKNOWN_CODE = 999
const UNKNOWN_ERROR = /\b(?:cuda_?error_?unknown|(?:cuda )?unknown (?:cuda )?error)\b/i
/**
 * Error numbers that are not interpreted unless the error's name or text is there too. 0 is success. The others are
 * ambiguous, because CUDA 10.1 renumbered the errors that they stood for: launch failure, timeout and unknown error.
 */
const REUSED_CODES = [0, 4, 6, 30]
/** After an error, NVHPC's runtime prints these lines about the directive that it was running. */
const DIRECTIVE_PART = /^(File|Function|Line): (\S.{0,400})$/
const API_ERROR = /(?:CUDA|MUSA)(?: error|\]): (\w[\w -]{2,70}\b)|(?:CUDA|MUSA) (out of memory)\. Tried/
/** What NVIDIA's libraries return, among other causes, once a kernel has crashed. */
const LIBRARY_ERROR = /\bCU[A-Z]{3,8}_(?:STATUS_)?(?:EXECUTION_FAILED|EXEC_FAILED|INTERNAL_ERROR|MAPPING_ERROR)\w*/
const COLLECTIVE_TIMEOUT = /Watchdog caught collective operation timeout: Work([NM]CCL)\([^)]{0,80}?OpType=(\w+)/

/** Reads the runtime's errors in the wording of any framework. A sentence that only talks about an error is ignored. */
export class RuntimeErrorReader {
  private lastAboutGpu = -Infinity
  /** The last error that each process wrote. */
  private readonly latest = new Map<string | null, LogEvent>()

  constructor(private readonly sink: LogSink) {}

  /** True if the line reports a crash. */
  addLine(line: TextLine): boolean {
    const { text, number } = line
    if (NAMES_GPU.test(text) || NAMES_DRIVER_CALL.test(text)) this.lastAboutGpu = number
    if (this.readDirective(line)) return true
    if (!MAY_NAME_ERROR.test(text) || /\b(?:HIP|ROCm|hipError)/.test(text)) return false
    const isAboutGpu = number - this.lastAboutGpu <= NEAR_LINES
    const crash = crashErrorIn(text, isAboutGpu)
    if (!crash) readOtherError(line, this.sink, isAboutGpu)
    if (!crash || isProse(text, crash.found)) return false
    const event: LogEvent = {
      ...newEvent('runtime', crash.error.message, line),
      blame: crash.error.blame ?? null,
      doubt: crash.isGuess ? 'number' : null,
      details: /musa/i.test(text) ? ['MUSA'] : [],
    }
    if (this.latest.size >= MOST_WRITERS) this.latest.clear()
    this.latest.set(line.origin, event)
    this.sink.addEvent(event)
    return true
  }

  private readDirective({ text, origin, number }: TextLine): boolean {
    const event = this.latest.get(origin)
    const [, part, value] = (event && number - event.line <= NEAR_LINES && DIRECTIVE_PART.exec(text)) || []
    if (!event || !value) return false
    if (part === 'File') event.hostFrames = [{ function: null, file: value, line: null }]
    const [frame] = event.hostFrames
    // The number after a function's name is the line at which the function starts, so it is dropped.
    if (frame && part === 'Function') frame.function = value.replace(/:\d+$/, '')
    if (frame && part === 'Line' && /^\d{1,9}$/.test(value)) frame.line = Number(value)
    return true
  }
}

function crashErrorIn(
  text: string,
  isAboutGpu: boolean,
): { error: (typeof CRASH_ERRORS)[number]; found: RegExpExecArray; isGuess: boolean } | null {
  const [named] = CRASH_ERRORS.flatMap((error) => {
    const found = error.pattern.exec(text)
    return found && (!AMBIGUOUS.test(found[0]) || isAboutGpu || /code \d/.test(text)) ? { error, found } : []
  }).sort((a, b) => a.found.index - b.found.index)
  if (named) return { ...named, isGuess: false }
  // People mistype numbers, so a number counts only where no name is given.
  const own = CUDA_NUMBER.exec(text)
  const found = own ?? (isAboutGpu ? BARE_NUMBER.exec(text) : null)
  const number = Number(found?.[1])
  const error = CRASH_ERRORS.find(({ code, oldCode }) => code === number || oldCode === number)
  return found && error ? { error, found: fromItsNumber(found), isGuess: !own } : null
}

/** Narrows a match such as "error 700" to its number, so that the words before it are not judged as prose. */
function fromItsNumber(found: RegExpExecArray): RegExpExecArray {
  const [whole, number = ''] = found
  return Object.assign(found, { 0: number, index: found.index + whole.length - number.length })
}

function readOtherError(line: TextLine, sink: LogSink, isAboutGpu: boolean): void {
  const { text } = line
  const numbered = CUDA_NUMBER.exec(text) ?? (isAboutGpu ? BARE_NUMBER.exec(text) : null)
  const code = numbered && !isProse(text, fromItsNumber(numbered)) ? Number(numbered[1]) : null
  const unknown = isAboutGpu ? UNKNOWN_ERROR.exec(text) : null
  const refusal = API_ERROR.exec(text)
  const timeout = COLLECTIVE_TIMEOUT.exec(text)
  const library = LIBRARY_ERROR.exec(text)
  if (library && !isProse(text.slice(0, library.index + library[0].length), library))
    sink.addRemark('library-error', library[0], line)
  else if (code === UNKNOWN_CODE || (unknown && !isProse(text, unknown)))
    sink.addRemark('unknown-error', 'unknown error', line)
  else if (refusal && !isProse(text, refusal) && !CONVERSATION.test(refusal[0]))
    sink.addRemark('api-error', (refusal[1] ?? refusal[2])!, line)
  else if (code !== null && !REUSED_CODES.includes(code) && !/cu(?:blas|dnn|fft|sparse|solver|rand)/i.test(text))
    sink.addRemark('api-error', `error ${code}`, line)
  if (timeout) sink.addRemark('collective-timeout', `${timeout[1]} ${timeout[2]}`, line)
}
