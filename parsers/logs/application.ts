import type { TextLine } from '../text/clean'
import { DIM3, dim3 } from './fields'
import { logFrame, type LogSink, newEvent } from './log'

const ASSERTION = new RegExp(
  String.raw`: block: (${DIM3}), thread: (${DIM3}):? ?Assertion(?: [\`'"]?(.{0,2000}?)[\`'"]? failed|\b)`,
)

/** The errors that a crashed kernel leaves, with their code, the end of their constants' names, and their message. */
const CRASH_ERRORS = [
  { code: 700, constant: /illegal_?address/, message: 'an illegal memory access was encountered' },
  { code: 702, constant: /launch_?timeout/, message: 'the launch timed out and was terminated' },
  { code: 710, constant: /assert/, message: 'device-side assert triggered' },
  { code: 714, constant: /hardware_?stack_?error/, message: 'hardware stack error' },
  { code: 715, constant: /illegal_?instruction/, message: 'an illegal instruction was encountered' },
  { code: 716, constant: /misaligned_?address/, message: 'misaligned address' },
  { code: 717, constant: /invalid_?address_?space/, message: 'operation not supported on global/shared address space' },
  { code: 718, constant: /invalid_?pc/, message: 'invalid program counter' },
  { code: 719, constant: /launch_?fail(?:ed|ure)/, message: 'unspecified launch failure' },
  { code: 214, constant: /ecc_?uncorrectable/, message: 'uncorrectable ECC error encountered' },
].map(({ code, constant, message }) => {
  const name = String.raw`\b(?:(?:cuda|musa)_?)?error_?${constant.source}\b`
  return { code, message, pattern: new RegExp(`${name}|${message.replace(/^(?:an|the) /, '(?:$&)?')}`, 'i') }
})

const MAY_NAME_ERROR =
  /cuda|musa|_STATUS_|cufft|illegal|misaligned|assert|launch|gpu|nccl|mccl|invalid program|address space/i
const NAMES_GPU = /cuda|musa|gpu|triton|nccl|mccl|cublas|cudnn|cutlass|optix|\.cuh?\b|\bcu[A-Z]/i
/** Other programs use these words too. */
const AMBIGUOUS = /^(?:misaligned address|invalid program counter|hardware stack error|error_?[a-z_]+)$/i
const BY_NUMBER = /(?:cuda|musa)[\w ]{0,16}?(?:error|failure|status|result)(?:_t)?(?: code)?[ :=#([]{1,4}(7[01]\d)\b/i
const CONVERSATION =
  /\b(?:I|I'm|I've|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur|[Pp]lease|anyone|[Gg]etting|[Ss]eeing|saw|says?|means|such as|like|e\.g|usually|often|sometimes|may|might|should|would|about|[Ff]ix(?:e[sd])?|avoids?|Search for|If|How|Why)\b/
const PROSE_GOES_ON =
  /^[`'"*)]{0,3},? (?:when|while|after|if|is|was|are|means|and|or|but|errors?|happens|occurs|appears|which|that|because|with|for|during|every|can|usually|often|as|so|then|in (?:the|my|a|our|some)|on (?:the|my|a|an|our|some))\b/
const SOURCE_CODE = /^(?:#{1,6} |\[Bug\]|\/\/|\/?\*)|\b(?:case|return|except|raises?|match=|grep)\b[^:]{0,40}$|[=!]= ?$/
const API_ERROR = /(?:CUDA|MUSA)(?: error|\]): (\w[\w -]{2,70}\b)|(?:CUDA|MUSA) (out of memory)\. Tried/
/** What NVIDIA's libraries return, among other causes, once a kernel has crashed. */
const LIBRARY_ERROR = /\bCU[A-Z]{3,8}_(?:STATUS_)?(?:EXECUTION_FAILED|EXEC_FAILED|INTERNAL_ERROR|MAPPING_ERROR)\w*/
const COLLECTIVE_TIMEOUT = /Watchdog caught collective operation timeout: Work([NM]CCL)\([^)]{0,80}?OpType=(\w+)/

/** A failed `assert` in device code. */
export function readAssertion(line: TextLine, sink: LogSink): boolean {
  const found = line.text.includes(': block: ') ? ASSERTION.exec(line.text) : null
  if (!found) return false
  const place = line.text.slice(0, found.index)
  const number = /:(\d{1,9}): /.exec(place)
  const path = number ? /(?:[A-Za-z]:\\.*|\S+)$/.exec(place.slice(0, number.index).slice(-512))?.[0] : undefined
  const name = number ? place.slice(number.index + number[0].length) : ''
  const frame = logFrame({
    function: name === '' || name === 'unknown' ? null : name,
    ...(path && !path.includes('unknown') && { file: path, line: Number(number![1]) }),
  })
  sink.addEvent({
    ...newEvent('assert', found[3] ?? '', line),
    kernel: frame.function,
    frames: frame.function || frame.file ? [frame] : [],
    block: dim3(found[1]),
    thread: dim3(found[2]),
  })
  return true
}

/** The runtime's errors, in the wrapping of any framework. A sentence that only talks of one is not one. */
export function readRuntimeError(line: TextLine, sink: LogSink): boolean {
  const { text } = line
  if (!MAY_NAME_ERROR.test(text) || /\b(?:HIP|ROCm|hipError)/.test(text)) return false
  const named = CRASH_ERRORS.flatMap((error) => {
    const found = error.pattern.exec(text)
    return found && (!AMBIGUOUS.test(found[0]) || NAMES_GPU.test(text) || /code \d/.test(text)) ? { error, found } : []
  }).sort((a, b) => a.found.index - b.found.index)[0]
  // People mistype numbers, so a number counts only where no name is given.
  const found = named?.found ?? BY_NUMBER.exec(text)
  const error = named?.error ?? CRASH_ERRORS.find(({ code }) => code === Number(found?.[1]))
  if (found && error) {
    if (isProse(text, found)) return false
    sink.addEvent({ ...newEvent('runtime', error.message, line), details: /musa/i.test(text) ? ['MUSA'] : [] })
    return true
  }

  const refusal = API_ERROR.exec(text)
  const timeout = COLLECTIVE_TIMEOUT.exec(text)
  const library = LIBRARY_ERROR.exec(text)
  if (library && !isProse(text.slice(0, library.index + library[0].length), library))
    sink.addRemark('library-error', library[0], line)
  else if (refusal && !isProse(text, refusal) && !CONVERSATION.test(refusal[0]))
    sink.addRemark('api-error', (refusal[1] ?? refusal[2])!, line)
  if (timeout) sink.addRemark('collective-timeout', `${timeout[1]} ${timeout[2]}`, line)
  return false
}

function isProse(text: string, found: RegExpExecArray): boolean {
  // After "I get this:", an exception's name starts what the program printed.
  const before = text.slice(Math.max(0, found.index - 300), found.index).replace(/^.*: (?=[\w.]+Error: )/, '')
  const after = text.slice(found.index + found[0].length, found.index + found[0].length + 300)
  if (CONVERSATION.test(before.replace(/\S*[/\\]\S*/g, '')) || SOURCE_CODE.test(before)) return true
  const afterMessage = after.replace(/^: (?:an|the)? ?[\w/ -]{0,60}?(?:encountered|address|triggered|failure)/, '')
  if (PROSE_GOES_ON.test(afterMessage) || /^ += \d/.test(after)) return true
  if (before.split('`').length % 2 === 0 && after.includes('`')) return true
  // A program puts punctuation, a number or a word such as "error" before the message.
  return !/(?:^|[^\w\s]|\d|error|failed|failure|with|returned|hit|code|status|result|err)\s*$/i.test(before)
}
