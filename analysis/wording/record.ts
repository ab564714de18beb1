import { hex } from '../../parsers/bytes/hex'
import { present } from '../../parsers/lazy'
import { briefName } from '../model/brief-name'
import type { Unknown } from '../model/claims'
import type {
  Deed,
  GarbageData,
  NamedBuffer,
  RecordCauseFacts,
  RecordContextFacts,
  RecordFacts,
  RecordGaps,
  RecordHeadlines,
  StreamName,
  ValueWait,
} from '../model/facts/record'
import type { LaunchSite } from '../model/faults'
import { counted, grouped, listed, roughSize } from '../model/format'
import { frameText, type HostSite, namedFrames } from '../model/host-frames'
import { leadWords, placeWords } from './causes'
import { cannotTell, type Phrasebook, say, threadText } from './phrasebook'

const MOST_SITES = 4
const LARGEST_EXACT = 1n << 20n

/** Formats a call site as `train.py:19`, or as `util.py:4 (from train.py:19)`. */
function siteWords({ frames, isBackward, isGuessed }: HostSite): string {
  const [first, caller] = namedFrames(frames).map(frameText)
  const remarks = present([isGuessed && 'probably', caller && `from ${caller}`]).join(', ')
  const place = first ? first + (remarks && ` (${remarks})`) : 'a line that is not known'
  return isBackward ? `the backward pass of ${place}` : place
}

/** Names a site with the preposition that fits a line, a function or a backward pass. */
function at(site: HostSite): string {
  const [first] = namedFrames(site.frames)
  return `${site.isBackward || first?.file === null ? 'in' : 'at'} ${siteWords(site)}`
}

/** Names the launch's line in a headline. */
export const launchWords = ({ frame, isBackward, confidence }: LaunchSite): string =>
  `${confidence === 'suspected' ? 'probably ' : ''}${isBackward ? 'in the backward pass of' : 'launched from'} ${frameText(frame)}`

function sitesWords(sites: readonly HostSite[]): string {
  const all = [...new Set(sites.map(siteWords))]
  const rest = all.length - MOST_SITES
  return listed([...all.slice(0, MOST_SITES), ...(rest > 0 ? [counted(rest, 'more line')] : [])])
}

const sizeWords = (bytes: bigint): string => (bytes < LARGEST_EXACT ? counted(Number(bytes), 'byte') : roughSize(bytes))
const valueWords = (value: string): string => (/^-?\d+$/.test(value) ? grouped(value) : value)
const nameWords = ({ place }: NamedBuffer): string => (place ? placeWords(place) : 'a buffer')

/** Names a buffer at the start of a sentence. */
const bufferLead = (buffer: NamedBuffer): string =>
  `${leadWords(buffer.place, 'a buffer')}, ${buffer.tensor ? `${buffer.tensor}, ` : ''}made ${at(buffer.made)},`

function deedWords({ kind, kernel, site, isInGraph }: Deed): string {
  const what = {
    launch: kernel === null ? 'a kernel' : briefName(kernel),
    hostCopy: 'a copy from the host',
    copy: 'a copy',
    fill: 'a fill',
  }[kind]
  if (isInGraph) return `${what}, in a graph that was captured ${at(site)}`
  return kind === 'launch'
    ? `${what}, launched ${site.isBackward ? 'by' : 'from'} ${siteWords(site)}`
    : `${what} ${at(site)}`
}

const staleGraph = (captured: HostSite | null): string =>
  captured
    ? ` The graph that was captured ${at(captured)} still points to it. Keep a graph's inputs, and copy new data into them.`
    : ''

export const RECORD_CAUSES: Phrasebook<RecordCauseFacts, string | string[]> = {
  freedMemory: ({ buffer, freed, unmapped, captured, isLate }) =>
    `${bufferLead(buffer)} was freed ${at(freed)}${unmapped ? `, and its memory was given back ${at(unmapped)}` : ''}, ` +
    `${isLate ? 'with nothing to make that wait for this kernel' : 'before this kernel ran'}.${staleGraph(captured)}`,
  reusedBuffer: ({ buffer, freed, reused, writer, captured, isRace }) => [
    `${bufferLead(buffer)} was freed ${at(freed)}${isRace ? ' while this kernel was still queued' : ', before this kernel ran'}.${staleGraph(captured)}`,
    `Its memory was given out again ${at(reused)}, and written by ${deedWords(writer)}` +
      (isRace
        ? `, on another stream that does not wait for this kernel.${buffer.tensor ? ' A tensor that is used on another stream than its own needs record_stream.' : ''}`
        : '.'),
  ],
  overrunBy({ buffer, writer, overrun, store, excess, isWhole }) {
    const reach = `${isWhole ? '' : 'at least '}${sizeWords(excess < 0n ? -excess : excess)}`
    const subject = writer.kind === 'launch' ? `Its store${store ? ` at ${frameText(store)}` : ''}` : 'It'
    return [
      `${bufferLead(buffer)} was overwritten by ${deedWords(writer)}.`,
      `${subject} runs ${reach} ${excess < 0n ? 'before the start' : 'past the end'} of ${overrun.place && overrun.place.name === null ? 'its ' : ''}${nameWords(overrun)}, ` +
        `which has ${sizeWords(overrun.size)} and was made ${at(overrun.made)}.`,
    ]
  },
}

const GARBAGE: Phrasebook<GarbageData> = {
  floats: ({ texts: [first, second] }) =>
    second === undefined
      ? `the float ${first}`
      : first === second
        ? `two floats of ${first}`
        : `two floats, ${first} and ${second}`,
  pattern: ({ byte }) => `the byte ${hex(byte)}, repeated`,
}

const streamWords = ({ kind, handle, made }: StreamName): string =>
  kind === 'default'
    ? 'default stream'
    : made && namedFrames(made.frames)[0]?.file
      ? `stream made ${at(made)}`
      : `stream ${hex(handle)}`

function waitWords({ stream, site, buffer, value, condition }: ValueWait): string {
  const wanted = {
    atLeast: `be at least ${grouped(value)}`,
    equal: `be ${grouped(value)}`,
    and: `have one of the bits ${hex(value)}`,
    nor: `lack a bit that ${hex(value)} lacks`,
  }[condition]
  return `The ${streamWords(stream)} waits ${at(site)} for a value${buffer ? `, in the buffer made ${at(buffer.made)},` : ''} to ${wanted}.`
}

export const RECORD_SENTENCES: Phrasebook<RecordFacts, string | string[]> = {
  readAt: ({ frame }) => `The kernel loads that value at ${frameText(frame)}.`,
  setAt: ({ what, name, frames }) =>
    `${{ grid: 'The grid', argument: 'That argument', member: `A member named ${name}` }[what]} is set at ${listed(frames.map(frameText))}.`,
  hostValue: ({ value, buffer, writer }) =>
    `${bufferLead(buffer)} got ${value === null ? 'that value' : `the value, ${valueWords(value)},`} by ${deedWords(writer)}.`,
  changedValue: ({ value, buffer, writer }) =>
    `${bufferLead(buffer)} got ${value === null ? 'another value' : valueWords(value)} there by ${deedWords(writer)}. That is not the bad value, so something that was given no pointer to it overwrote it.`,
  soundFromHost: () =>
    'With what the host had put there, the thread passes the assert. Something has overwritten that.',
  garbage: (look) => `Those are the bits of ${say(GARBAGE, look)}.`,
  otherElementType: ({ buffer, declared }) => `${bufferLead(buffer)} is read by the kernel as ${declared}.`,
  neverWritten: ({ buffer }) =>
    `${bufferLead(buffer)} was not written there by any launch, copy or fill since, so it holds what was there before.`,
  lastWriter: ({ buffer, writer, isSeenToWrite }) =>
    `${bufferLead(buffer)} ${isSeenToWrite ? 'was last written by' : 'was last given to'} ${deedWords(writer)}${isSeenToWrite ? '' : ', which may have written it'}.`,
  unorderedWriter: ({ writer, isEarlier }) =>
    isEarlier
      ? 'That was on another stream, and nothing makes this kernel wait for it.'
      : `It may also have been written by ${deedWords(writer)}, on another stream that does not wait for this kernel.`,
  computedFrom: ({ sites }) => `It was computed from data that ${sitesWords(sites)} wrote.`,
  strayOnRerun: ({ direction, place, ...who }) =>
    `${threadText(who)}, run again from the record, ${direction === 'read' ? 'reads' : 'writes'} outside ${placeWords(place)}, where nothing is mapped.`,
  outsideBuffer: ({ buffer, direction, distance }) =>
    `${bufferLead(buffer)} has ${sizeWords(buffer.size)}. The ${direction ?? 'access'} is ` +
    (distance < 0n
      ? `${sizeWords(-distance)} before its start.`
      : `${distance === 0n ? 'just' : sizeWords(distance)} past its end.`),
  madeAt: ({ buffer }) => `${bufferLead(buffer)} has ${sizeWords(buffer.size)}.`,
  freedEarly: ({ buffer, freed }) => `${bufferLead(buffer)} had been freed ${at(freed)}.`,
}

export const RECORD_CONTEXT: Phrasebook<RecordContextFacts, string | string[]> = {
  inBackward: ({ node, forward }) =>
    `This is the backward pass${node ? `, ${node},` : ''} of ${siteWords({ ...forward, isBackward: false })}.`,
  inGraph: ({ captured, replayed, isEdited }) =>
    `The kernel is in a graph that was captured ${at(captured)}, and replayed ${at(replayed)}.${isEdited ? ' The graph was changed in between.' : ''}`,
  polledValue: ({ writer }) => `The value that the threads keep reading was put there by ${deedWords(writer)}.`,
  kernelLaunched: ({ kernel, site }) => `${briefName(kernel)} was launched from ${siteWords(site)}.`,
  metError: ({ name }) => `The driver told the program of ${name}.`,

  endlessWait: ({ written, isClosed, ...wait }) => [
    waitWords(wait),
    (written
      ? `The last value that a stream writes there is ${grouped(written.value)}, ${at(written.site)}, and none ends the wait.`
      : 'No stream writes a value there that ends the wait.') +
      (isClosed ? '' : ' A kernel, the host or another process would have to.'),
  ],
  blockedWrite: ({ write, ...wait }) => [
    waitWords(wait),
    `The write that would end the wait, ${at(write)}, is itself queued behind it.`,
  ],
  hostFunction: ({ stream, site }) =>
    `The ${streamWords(stream)} was given a host function ${at(site)}, which may not have returned.`,
  unfinished: ({ count, sites }) =>
    `The host had not seen ${counted(count, 'launch', 'launches')} finish, from ${sitesWords(sites)}.`,
  hostWaits: ({ on, site }) =>
    `The host waits ${at(site)} for ${on === 'event' ? 'an event' : on === 'device' ? 'all work on the GPU' : `the ${streamWords(on)}`}.`,
}

/** What each gap in a record leaves unknown, and why. */
const NOT_RECORDED: Record<RecordGaps['notRecorded']['gap'], [what: string, because: string]> = {
  python: ['the lines of the Python program', 'the recorder does not know this version of Python'],
  parameters: ["the kernel's buffers", 'a driver before CUDA 12.4 does not tell its parameters'],
  kernelNames: ["some kernels' names", 'the driver did not tell them'],
  tensors: ["each tensor's own bounds", 'this PyTorch did not report its tensors'],
  backward: ['the forward line of a backward pass', 'the recorder does not know this version of PyTorch'],
  definitionsFull: ['some lines and kernels', 'the program had more than a record holds'],
  buffersFull: ['some buffers', 'the program had more than a record holds'],
  driverCalls: ['some of what the program did', 'it used driver calls that are newer than the recorder'],
}

export const RECORD_UNKNOWNS: Phrasebook<RecordGaps, Unknown> = {
  whichLaunch: ({ count, sites, isChosen }) =>
    cannotTell(
      isChosen ? 'whether it is this very launch' : 'which launch it was',
      `${counted(count, 'launch', 'launches')} that had not been seen to finish fit, from ${sitesWords(sites)}`,
      'With faultline capture --blocking, only one is ever unfinished.',
    ),
  hostLines: ({ module, why }) =>
    why === 'notFound'
      ? cannotTell(`the lines in ${module}`, 'that very build of it was not found', 'Put it beside the record.')
      : cannotTell(
          `some lines in ${module}`,
          'its host code has no debug info, so any that are named were worked out from its error checks and its source',
          'Build it with -g, which does not slow it.',
        ),
  earlierWriter: ({ buffer }) =>
    cannotTell(
      `what wrote ${nameWords(buffer)}`,
      'the record has lost, or does not describe, some of the work since it was made',
    ),
  notRecorded: ({ gap }) => cannotTell(...NOT_RECORDED[gap]),
  noDump: () =>
    cannotTell('the instruction and the thread that faulted', 'there is no dump', 'Another run may give one.'),
  onlyRecord: () =>
    cannotTell(
      'whether anything went wrong',
      'a record tells only what the program asked of the GPU, and this one shows no error and no wait',
      'Open the dump or the log of its run beside it.',
    ),
}

export const RECORD_HEADLINES: Phrasebook<RecordHeadlines> = {
  streamWaits: () => 'A stream waits for a value',
  hostWaits: () => 'The host was waiting for the GPU when the record ended',
  quietRecord: () => 'No error in this record',
}
