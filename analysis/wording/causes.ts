import { hex } from '../../parsers/bytes/hex'
import { present } from '../../parsers/lazy'
import { briefName } from '../model/brief-name'
import { placeText, type ValuePlace } from '../model/causes'
import type { Unknown } from '../model/claims'
import type {
  CauseFacts,
  CauseGaps,
  ContextFacts,
  GuiltyInstruction,
  LookData,
  PointerDefect,
  Reach,
  RunLimit,
  Subject,
} from '../model/facts/causes'
import { counted, dim3Text, grouped, listed, listingOffset, roughSize, sourcePlace } from '../model/format'
import { CAPTURE_IN_FULL } from './dumps'
import { cannotTell, type Phrasebook, say } from './phrasebook'

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/**
 * Describes where a value is stored. A name from the source keeps its spelling, and any other place is put into words.
 */
export function placeWords(place: ValuePlace): string {
  const { name, argument, byte, elements } = place
  if (name !== null && !name.endsWith(`.byte${byte}`) && !elements.includes(null)) return placeText(place)
  if (elements.length > 0) {
    const last = elements.at(-1)!
    return `${last === null ? 'an element' : `element ${grouped(last)}`} of ${placeWords({ ...place, elements: elements.slice(0, -1) })}`
  }
  if (name !== null && !name.endsWith(`.byte${byte}`)) return name
  return byte === null
    ? `argument ${argument}`
    : `the field at byte ${byte} of ${name?.split('.')[0] ?? `argument ${argument}`}`
}

/** Names a place at the start of a sentence. */
export function leadWords(place: ValuePlace | null, otherwise: string): string {
  const words = place ? placeWords(place) : otherwise
  return place && words === placeText(place) ? words : capitalised(words)
}

const valueWords = (value: string): string => (/^-?\d+$/.test(value) ? grouped(value) : value)

const subjectWords = ({ place, value }: Subject): string =>
  present([place && placeWords(place), value !== null && valueWords(value)]).join(' = ')

const accessWords = ({ direction, array, space }: Reach): string =>
  `the ${{ read: 'read of', write: 'write to', atomic: 'atomic on' }[direction ?? 'read']} ${array ? placeWords(array) : space === 'shared' ? 'shared memory' : space === 'local' ? 'a local array' : 'an array'}`

const distanceWords = ({ distance }: Reach): string =>
  distance === null
    ? 'out of bounds'
    : distance < 0n
      ? `${roughSize(-distance)} before its start`
      : `${roughSize(distance)} past its start`

const stepWords = ({ offset, text, source, isElsewhere }: GuiltyInstruction): string =>
  `${source ? `${source}, in ` : ''}${listingOffset(offset)}${isElsewhere ? ' of another function' : ''} (${text})`

const DEFECTS: Record<PointerDefect, string> = {
  null: 'is null.',
  host: "points into the host's memory. The GPU cannot reach that.",
  garbage: 'is no address that a GPU hands out: it was never set, was cut to 32 bits, or was overwritten.',
  unmapped: "points to memory that is not mapped for this GPU: it was freed, or is the host's or another GPU's.",
  freedOrShort: 'points to memory that was freed, or is much shorter than the kernel takes it to be.',
}

const LOOKS: Phrasebook<LookData> = {
  float: ({ text }) =>
    `Those are the bits of the float ${text}: the memory may hold what an earlier tensor left there.`,
  unsignedNegative: ({ value }) => `That is ${value} as an unsigned 32-bit integer.`,
  sentinel: ({ bits, isLargest }) =>
    `That is the ${isLargest ? 'largest' : 'smallest'} ${bits}-bit integer, which often marks padding or "none": the kernel may be reading further than the real entries go.`,
  twoHalves: ({ low, high }) =>
    `Its halves are ${grouped(low)} and ${grouped(high)}: an array of 32-bit integers may be being read as 64-bit ones.`,
}

const shape = (sizes: readonly number[]): string => sizes.map(grouped).join(' × ')

function mapDefectWords({ map, defect }: CauseFacts['badTensorMap']): string {
  const covers = `describes ${shape(map.dims)} elements at ${map.base}`
  const reach = map.touched
    ? `, and the copy went ${roughSize(BigInt(map.touched[0]) - BigInt(map.base))} into them`
    : ''
  return {
    blank: 'is all zeros: it was never filled in.',
    misaligned: `lies at ${map.address}, which is not a multiple of 64.`,
    rank: `has ${counted(map.dims.length, 'dimension')}, and the copy has another number.`,
    null: 'has a null pointer for its tensor.',
    baseUnmapped: `${covers}, where no memory is mapped: the tensor was freed, or is not this GPU's.`,
    overreaches: `${covers}, which is more than the memory there${reach}.`,
    notMapped: `${covers}${reach}. That memory is not all there: the sizes are too large, or the tensor was freed.`,
  }[defect]
}

export const CAUSE_SENTENCES: Phrasebook<CauseFacts> = {
  failedTest({ place, value, least, bound, boundPlace, isAssert }) {
    const isBelow = value !== null && least !== null && /^-?\d+$/.test(value) && BigInt(value) < BigInt(least)
    const isSingle = least !== null && bound !== null && BigInt(least) + 1n === BigInt(bound)
    const limits = isSingle
      ? [grouped(least)]
      : present([
          least !== null && (isBelow || value === null || bound === null) && `at least ${grouped(least)}`,
          bound !== null && `below ${boundPlace ? `${placeWords(boundPlace)} = ` : ''}${grouped(bound)}`,
        ])
    const fails = isAssert ? 'fails the assert' : 'leads to the trap'
    const lead = leadWords(place, 'a value')
    if (limits.length === 0)
      return value === null ? `${lead} ${fails}.` : `${lead} is ${valueWords(value)}, which ${fails}.`
    return `${lead} ${value === null ? `${fails}: it` : `is ${valueWords(value)}, and`} must be ${limits.join(' and ')}.`
  },
  badIndex: ({ place, value, ...reach }) =>
    `${leadWords(place, 'a loaded index')} ${value === null ? '' : `is ${valueWords(value)}. It `}sends ${accessWords(reach)} ${distanceWords(reach)}.`,
  chosenIndex: ({ index, compared, stride, ...reach }) =>
    `The index ${grouped(index)} was chosen by comparing values from ${compared ? placeWords(compared) : 'memory'}. ` +
    `${stride ? `With ${subjectWords(stride)}, it` : 'It'} sends ${accessWords(reach)} ${distanceWords(reach)}. ` +
    `${stride ? 'Check that argument, and' : 'Check'} what is chosen if no real element wins, as with NaNs or masked lanes.`,
  badPointer: ({ place, value, defect }) =>
    `${leadWords(place, 'the pointer')} ${value === null || defect === 'null' ? '' : `is ${value}, which `}${DEFECTS[defect]}`,
  badCallTarget: ({ place, value, chosenBy }) =>
    `${leadWords(place, 'the function pointer')} ${value === '0x0' ? 'is null' : 'points to no function'}, and is called.${chosenBy ? ` It was chosen by ${subjectWords(chosenBy)}.` : ''}`,
  wrapped: ({ at, exact, held, loaded, ...reach }) =>
    `32-bit arithmetic wrapped at ${stepWords(at)}: ${grouped(exact)} became ${grouped(held)}. ` +
    `That sends ${accessWords(reach)} ${distanceWords(reach)}. ` +
    (exact < 0n && held > 0n
      ? 'The value is unsigned, and fell below zero.'
      : loaded
        ? `Compute the offset in 64 bits, unless ${subjectWords(loaded)} is itself wrong.`
        : 'Compute the offset in 64 bits.'),
  saturated: ({ place, value, at, held, isOwnValue, ...reach }) =>
    `${place ? `${leadWords(place, '')} ${value === null ? '' : `is ${value}, which `}${isOwnValue ? '' : 'gives a float that '}` : 'A float '}` +
    `${isOwnValue ? '' : `is ${held < 0 ? 'infinite, NaN' : 'infinite'} or far too large, and `}became the ${held < 0 ? 'smallest' : 'largest'} integer at ${stepWords(at)}. ` +
    `That index sends ${accessWords(reach)} ${distanceWords(reach)}. Find where the float is made.`,
  pastExtent: ({ coordinate, size, position, bound, ...reach }) =>
    bound
      ? `An index made from ${subjectWords(coordinate)} is ${grouped(position!)}, which is not below ${subjectWords(bound)}. The kernel tests that bound elsewhere, but not before ${accessWords(reach)}, which goes ${distanceWords(reach)}. A mask is missing here.`
      : `${leadWords(coordinate.place, '')} is ${coordinate.value}, the last of ${grouped(size!)}, and nothing tests it before ${accessWords(reach)}, which goes ${distanceWords(reach)}. The grid is too large, or a bounds test is missing.`,
  badProduct: ({ factors, ...reach }) =>
    `The product of ${listed(factors.map(subjectWords))} sends ${accessWords(reach)} ${distanceWords(reach)}. One of them is too large, and the code does not tell which.`,
  overran: ({ limits, isPastMapping, isByLoop, ...reach }) =>
    `${capitalised(accessWords(reach))} ran on to ${distanceWords(reach)}, where ${isPastMapping ? 'its memory has ended' : 'nothing is mapped'}. ` +
    (limits.length > 0
      ? `Either its limit, from ${listed(limits.map(subjectWords))}, is too large`
      : isByLoop
        ? 'Either its loop runs too long'
        : 'Either the launch or a stride is too large') +
    (isByLoop ? ', or its stride is wrong' : '') +
    ', or the buffer is too short or was freed.',
  misaligning: ({ place, value, size, isPointer, ...reach }) =>
    isPointer
      ? `${leadWords(place, 'the pointer')} is ${value}, which is not aligned to the ${size} bytes that are accessed at once.`
      : `${leadWords(place, 'a loaded offset')} is ${valueWords(value!)}. It leaves ${accessWords(reach)} without the ${size}-byte alignment that it needs.`,
  shortShared: ({ given, needed, isPerElement }) =>
    `The launch gave too little dynamic shared memory: ${given === 0 ? 'none' : `at most ${counted(given, 'byte')}`}, where the kernel uses ${counted(needed, 'byte')} or more.` +
    (isPerElement ? ' It may have given a count of elements, where bytes are wanted.' : ''),
  overrunArray: ({ index, limits, direction, space }) =>
    `A ${space} array is overrun: the ${direction === 'atomic' ? 'atomic' : direction} is at index ${grouped(index)}.${limits.length > 0 ? ` It is limited by ${listed(limits.map(subjectWords))}.` : ''}`,
  badTensorMap: (data) =>
    `The tensor map ${data.place ? `in ${placeWords(data.place)}` : `at ${data.map.address}`} ${mapDefectWords(data)}`,
  stackRanOut: ({ pointer }) =>
    `${pointer === null ? "The address is in the function's own frame, so the stack ran out" : `The stack ran out: its pointer, R1, has fallen to ${hex(pointer)}`}. ` +
    'The recursion is too deep, or cudaLimitStackSize too small.',
  looksLike: (look) => say(LOOKS, look),
  tensorCopy: ({ map: { mode, box, dims, elementType, coordinates, touched } }) =>
    `The copy is ${box ? `of a box of ${shape(box)}` : mode} from ${shape(dims)} ${elementType ?? 'elements'}` +
    `${coordinates ? `, at (${coordinates.join(', ')})` : ''}${touched ? `: ${touched[0]} to ${touched[1]}` : ''}.`,
}

export const CONTEXT_OF_CRASH: Phrasebook<ContextFacts> = {
  launchedAt: ({ frame, isAbort }) =>
    `Python was at ${sourcePlace(frame)}, in ${frame.function}, when ${isAbort ? 'the driver aborted it' : 'it met the error'}. That is the launch only if CUDA_LAUNCH_BLOCKING was 1.`,
  otherKernels: ({ kernels }) =>
    `${listed(kernels.map(briefName))} ${kernels.length === 1 ? 'was' : 'were'} running on the same GPU, without a fault.`,
  onDevice: ({ id, pciBus, count }) =>
    `The fault is on GPU ${id}, at PCI bus ${hex(pciBus)}. The dump holds ${count} GPUs.`,
  pythonArguments: ({ argument }) =>
    `Argument ${argument} is counted from 0 among those that the GPU got, and not as in the source: Triton drops each that is constexpr, None or 1, and Numba spreads an array over several.`,
  leastGrid: ({ size }) =>
    `The dump records a grid of one block, as it does for a cooperative launch. The blocks on the GPU show at least ${dim3Text(size)}.`,
  absentMemory: ({ arguments: places }) =>
    `The dump lacks the memory of ${listed(places.map(placeWords))}. That does not make it invalid: the driver leaves out pools, expandable segments and other GPUs' memory.`,
}

const LIMITS: Record<RunLimit['why'], (at: string) => string> = {
  steps: (at) => `running the warp again was given up in the loop at ${at}, which is too long`,
  branch: (at) => `running the warp again was given up at ${at}, where its way depends on what the dump lacks`,
  registers: (at) => `running the warp again did not give the registers that it has at ${at}`,
  rounds: (at) => `the registers at ${at} do not tell the rounds of the loop apart`,
}

const limitWords = (limit: RunLimit | null): string | null => limit && LIMITS[limit.why](listingOffset(limit.at))
const MOST_SUSPECTS = 6

export const CAUSE_UNKNOWNS: Phrasebook<CauseGaps, Unknown> = {
  cause({ why, suspects, limit, wouldHelp }) {
    const named = listed(suspects.slice(0, MOST_SUSPECTS).map(subjectWords))
    const because = {
      noSuspect: `none stands out among those that the address is made from: ${named}`,
      severalValues: `the test is of several: ${named}`,
      noAddress: `the address is lost${named && `. It is made from ${named}`}`,
      lostOrigin: limitWords(limit) ?? 'what went wrong cannot be followed back to an argument',
    }[why]
    return cannotTell('the value to fix', because, wouldHelp ? CAPTURE_IN_FULL : null)
  },
  causePart({ lacks, isAssert, limit, wouldHelp }) {
    const what = lacks.map((each) => (each === 'value' ? 'its value' : 'which element it is')).join(' and ')
    const lost = isAssert ? "the assert's handler has overwritten the registers" : 'the registers no longer tell'
    return cannotTell(
      what,
      limitWords(limit) ?? `the dump does not hold that memory, and ${lost}`,
      wouldHelp ? CAPTURE_IN_FULL : null,
    )
  },
  tensorMap: ({ address, wouldHelp }) =>
    cannotTell(
      'the tensor map',
      address === null ? 'its address is lost' : `it lies at ${hex(address)}, in memory that the dump does not hold`,
      wouldHelp ? CAPTURE_IN_FULL : null,
    ),
}
