import type { TextLine } from '../text/clean'
import { DIM3, dim3 } from './fields'
import { logFrame, type LogSink, newEvent } from './log'
import { CONVERSATION } from './prose'

// Kernels for which assert() is too costly print a message of their own and then trap. Such messages have no standard
// format.

const FAILED = String.raw`(?:\[[\w ]{1,30}\]:? )?(?:[Dd]evice |[Kk]ernel |CUDA )?(?:[Aa]ssert(?:ion)?|ASSERT(?:ION)?) (?:[Ff]ail(?:ed|ure)|FAILED)`
const ASSERTS = [
  String.raw`${FAILED}(?::| at| in) (?<file>\S{1,400}?):(?<line>\d{1,9})[,:]? ?(?<label>condition: )?(?<condition>.*)`,
  String.raw`${FAILED}: (?<condition>.{1,400}?),? (?:at |in |\()(?<file>\S{1,400}?):(?<line>\d{1,9})`,
  String.raw`(?:[Dd]evice |[Kk]ernel )?Assert(?:ion)? [\`'"(](?<condition>.{1,400}?)[\`'")] failed,? (?:at|in) (?<file>\S{1,400}?):(?<line>\d{1,9})`,
].map((pattern) => new RegExp(`^${pattern}`))
const DEVICE_SOURCE = /\.cuh?$/
const SAYS_DEVICE = /^[^:]{0,40}(?:device|kernel) assert/i

/** Matches "timeout" where it reports one, and not where it names a setting. */
const TIMED_OUT = /(?<![\w-])(?:time-?out|timed out)(?![\w-]| ?= ?\d| ?: ?\d| (?:is|set|of|to)\b)/i
/** The kernels of these libraries wait for other GPUs, and print a timeout when they give up. */
const WAITING_LIBRARY = /^(?:Warning: |\[)?(?:Deep(?:EP|GEMM)|Hybrid-?EP)\b/i
const GPU_COORDINATE =
  /\b(?:block(?:Idx)?|thread(?:Idx)?|warp|lane|cta|sm|tid|bid)(?:\.[xyz]|_?id(?:x)?)?(?: ?[=:] ?| )[([]?\d/gi
const SYNCHRONISES = /barrier|sync|\bwait|\bspin|\bpoll|\bflag/i
/** Matches the timeouts of TensorRT-LLM's token exchange between experts (MoE), and of PyTorch's symmetric memory. */
const WAITED_FOR_RANK =
  /\b[Rr]ank \d+ (?:timed out waiting for completion flag|failed to (?:send|receive) signal (?:to|from) rank \d+ on channel)/
const SOURCE_CODE = /printf|%[-\d.l]{0,4}[dsux]|^(?:#|\/\/|\/?\*)/
const LONGEST_MESSAGE = 400

function coordinate(text: string, name: string): ReturnType<typeof dim3> {
  return dim3(new RegExp(String.raw`\b${name}(?:Idx)?[ :=]{0,3}(${DIM3})`, 'i').exec(text)?.[1])
}

export function readPrintedAssert(line: TextLine, sink: LogSink): boolean {
  if (!/ssert|SSERT/.test(line.text)) return false
  const found = ASSERTS.map((pattern) => pattern.exec(line.text)?.groups).find(Boolean)
  const { file = '', condition = '', label } = found ?? {}
  const isOnDevice = DEVICE_SOURCE.test(file) || SAYS_DEVICE.test(line.text) || (label && /\.(?:h|hpp|inl)$/.test(file))
  if (!found || !isOnDevice) return false
  sink.addEvent({
    ...newEvent('printf', condition.slice(0, LONGEST_MESSAGE), line),
    printed: 'assert',
    frames: [logFrame({ file, line: Number(found.line) })],
    block: coordinate(line.text, 'block'),
    thread: coordinate(line.text, 'thread'),
  })
  return true
}

export function readPrintedTimeout(line: TextLine, sink: LogSink): boolean {
  const { text } = line
  if (text.length > LONGEST_MESSAGE || !(TIMED_OUT.test(text) || WAITED_FOR_RANK.test(text))) return false
  if (SOURCE_CODE.test(text) || CONVERSATION.test(text)) return false
  // DeepEP also reports timeouts in its host code. No kernel has trapped then, so they are only remarks.
  const onHost = /DeepEP error: (?:CPU recv timeout|timeout \(dispatch CPU\))/.exec(text)
  if (onHost) sink.addRemark('collective-timeout', 'DeepEP dispatch', line)
  if (onHost) return true

  const coordinates = text.match(GPU_COORDINATE)?.filter((each) => !/^(?:thread|tid)\b/i.test(each)).length ?? 0
  const namesThread = coordinates > 0 && text.match(GPU_COORDINATE)!.length > 1
  const isFromKernel =
    (WAITING_LIBRARY.test(text) && /[,:].*\d/.test(text)) ||
    WAITED_FOR_RANK.test(text) ||
    (namesThread && SYNCHRONISES.test(text)) ||
    (coordinates > 0 && /mbarrier/i.test(text))
  if (!isFromKernel) return false
  // The numbers differ from thread to thread, so only the rest of the message identifies the place.
  const what = text
    .replace(/(?<=time-?out[^,:]{0,60}|timed out[^,:]{0,60})[,:] .*/i, '')
    .replace(/-?\b(?:0x[\da-f]+|\d+)\b/gi, 'N')
  sink.addEvent({
    ...newEvent('printf', what, line),
    printed: 'timeout',
    details: [text],
    block: coordinate(text, 'block'),
    thread: coordinate(text, 'thread'),
  })
  return true
}
