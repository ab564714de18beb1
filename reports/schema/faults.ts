import { z } from 'zod'
import type * as Faults from '../../analysis/model/faults'
import type { Argument, ArgumentField } from '../../analysis/model/arguments'
import { type Cause, CAUSE_KINDS, type TensorMap } from '../../analysis/model/causes'
import type { Claim, Evidence, Unknown } from '../../analysis/model/claims'
import { HOST_DEEDS } from '../../analysis/model/faults'
import type { FunctionPlace } from '../../analysis/model/findings'
import { FAULT_TITLES } from '../../analysis/model/format'
import type { Frame, HostFrame, KernelName } from '../../analysis/model/frames'
import type { BarrierWait, Mbarrier, Poll, Wait } from '../../analysis/model/waits'
import { fields, flag, hex, maybeHex, maybeNumber, maybeText, number, text } from './typed'

const confidence = z.enum(['recorded', 'derived', 'suspected']).meta({ id: 'Confidence' })
const dim3 = z.tuple([number, number, number]).meta({ id: 'Dim3' })

type EvidenceOf<Kind> = Extract<Evidence, { kind: Kind }>
const evidence = z.union([
  fields<EvidenceOf<'instruction'>>()({ kind: z.literal('instruction'), functionId: text, offset: hex }),
  fields<EvidenceOf<'lane'>>()({ kind: z.literal('lane'), warpId: text, lane: number }),
  fields<EvidenceOf<'argument'>>()({ kind: z.literal('argument'), index: number }),
  fields<EvidenceOf<'finding'>>()({ kind: z.literal('finding'), index: number }),
  fields<EvidenceOf<'wait'>>()({ kind: z.literal('wait'), index: number }),
  fields<EvidenceOf<'line'>>()({ kind: z.literal('line'), input: text, line: number }),
])

export const claim = fields<Claim>()({ text, confidence, evidence: z.array(evidence), isDetail: flag.optional() }).meta(
  { id: 'Claim' },
)
export const unknown = fields<Unknown>()({
  what: text,
  because: text,
  remedy: maybeText,
  isDetail: flag.optional(),
}).meta({ id: 'Unknown' })
export const kernel = fields<KernelName>()({ name: text, mangled: maybeText }).meta({ id: 'KernelName' })
export const launch = fields<Faults.Launch>()({ grid: dim3, block: dim3, cluster: dim3.nullable() }).meta({
  id: 'Launch',
})

export const place = {
  function: maybeText,
  functionName: maybeText,
  functionId: text,
  arch: maybeText,
  module: text,
} satisfies Record<keyof FunctionPlace, unknown>

const frame = fields<Frame>()({
  function: maybeText,
  file: maybeText,
  line: maybeNumber,
  text: maybeText,
  inlined: flag.describe('Whether this frame was inlined into the next'),
  functionId: maybeText,
  offset: maybeHex,
}).meta({ id: 'Frame' })

export const argument = fields<Argument>()({
  index: number,
  name: maybeText.default(null),
  type: maybeText,
  size: maybeNumber,
  offset: maybeHex,
  value: maybeHex,
  text: maybeText,
  fields: z
    .array(fields<ArgumentField>()({ name: maybeText, type: maybeText, byte: number, size: number, text }))
    .default([]),
  confidence: confidence.nullable(),
}).meta({ id: 'Argument' })

const hostFrame = fields<HostFrame>()({
  function: maybeText,
  file: maybeText,
  line: maybeNumber,
  text: maybeText.optional(),
  isOwn: flag.optional().describe("In a record, whether this is the user's code and not a library's"),
}).meta({ id: 'HostFrame' })

const buffer = fields<Faults.KernelBuffer>()({
  argument: number,
  byte: maybeNumber,
  address: hex,
  size: number,
  tensor: maybeText,
  allocatedAt: z.array(hostFrame),
  freedAt: z.array(hostFrame).describe('Empty unless the buffer was freed too early'),
}).meta({ id: 'KernelBuffer' })

const cause = fields<Cause>()({
  kind: z.enum(CAUSE_KINDS),
  confidence,
  name: maybeText,
  value: maybeText,
  bound: maybeText,
  argument: maybeNumber,
  byte: maybeNumber,
  element: maybeNumber,
  offset: maybeHex,
  formula: maybeText,
  frames: z.array(hostFrame).default([]),
}).meta({ id: 'Cause' })

const tensorMap = fields<TensorMap>()({
  address: maybeHex,
  argument: maybeNumber,
  byte: maybeNumber,
  mode: z.enum(['tiled', 'im2col']),
  elementType: maybeText,
  base: hex,
  dims: z.array(number),
  strides: z.array(number).describe('In bytes'),
  box: z.array(number).nullable(),
  coordinates: z.array(number).nullable(),
  touched: z.tuple([hex, hex]).nullable().describe('The first and the last byte that the copy touches'),
}).meta({ id: 'TensorMap', description: 'A TMA descriptor and where it lies. Its lists are innermost first.' })

const operand = fields<Faults.OperandValue>()({
  name: text,
  value: maybeHex,
  confidence: confidence.nullable(),
  note: maybeText,
}).meta({ id: 'OperandValue' })

const access = fields<Faults.Access>()({
  address: maybeHex,
  size: maybeNumber,
  space: z
    .enum(['global', 'shared', 'local', 'constant', 'generic', 'tensor'])
    .nullable()
    .describe('generic is an address whose space could not be resolved'),
  direction: z.enum(['read', 'write', 'atomic']).nullable(),
  argument: maybeNumber,
  confidence: confidence.nullable(),
})

const lane = fields<Faults.LaneAccess>()({
  lane: number,
  thread: dim3,
  address: maybeHex,
  addressHigh: maybeHex.describe('The upper 32 bits, where only they survive'),
  status: z.enum(['culprit', 'fine', 'idle', 'unknown']),
})

const poll = fields<Poll>()({
  address: hex,
  argument: maybeNumber,
  element: maybeNumber,
  name: maybeText,
  seen: maybeText,
  awaited: maybeText,
}).meta({ id: 'Poll' })

export const fault = fields<Faults.Fault>()({
  kind: z
    .enum(Object.keys(FAULT_TITLES) as Faults.FaultKind[])
    .describe('out-of-range-address is in shared or local memory'),
  exception: maybeText,
  input: text,
  source: z
    .enum([
      'dump',
      'mudmp',
      'host-core',
      'sanitizer',
      'cuda-gdb',
      'driver',
      'assert',
      'printf',
      'xid',
      'mtgpu',
      'runtime',
      'user',
    ])
    .describe('printf is a line that the kernel printed, and user a place that --pc named'),
  count: number,
  kernel: kernel.nullable(),
  launch: launch.nullable(),
  pc: maybeHex,
  currentPc: maybeHex,
  functionId: maybeText,
  offset: maybeHex,
  currentFunctionId: maybeText,
  currentOffset: maybeHex,
  instruction: maybeText,
  bytes: maybeText,
  frames: z.array(frame),
  excerpt: z.array(fields<Faults.ExcerptLine>()({ offset: hex, text: maybeText, bytes: maybeText })),
  block: dim3.nullable(),
  thread: dim3.nullable(),
  warpId: maybeText,
  lane: maybeNumber,
  divergedLanes: maybeNumber.describe('How many lanes of the warp were not running with the rest'),
  access: access.nullable(),
  lanes: z.array(lane),
  operands: z.array(operand),
  slice: z.array(fields<Faults.SliceStep>()({ offset: hex, text, results: z.array(operand) })),
  arguments: z.array(argument),
  // A case that was saved before a field was added lacks it, and gets its default.
  title: maybeText.default(null),
  machine: confidence.nullable().default(null),
  cause: cause.nullable().default(null),
  tensorMap: tensorMap.nullable().default(null),
  poll: poll.nullable().default(null),
  device: fields<Faults.DeviceName>()({ id: number, pciBus: number }).nullable().default(null),
  hostFrames: z.array(hostFrame).default([]),
  launchedFrom: fields<Faults.LaunchSite>()({
    frame: hostFrame,
    isBackward: flag.describe('If true, frame and hostFrames are of the forward call'),
    confidence,
  })
    .nullable()
    .default(null),
  buffers: z.array(buffer).default([]),
  hostSteps: z
    .array(
      fields<Faults.HostStep>()({ deed: z.enum(HOST_DEEDS), kernel: kernel.nullable(), frames: z.array(hostFrame) }),
    )
    .default([]),
  candidates: z.array(fields<Faults.Candidate>()({ ...place, offset: hex, instruction: maybeText })),
  claims: z.array(claim),
  unknowns: z.array(unknown),
}).meta({ id: 'Fault' })

export const wait = fields<Wait>()({
  input: text,
  kernel: kernel.nullable(),
  pc: maybeHex,
  functionId: maybeText,
  offset: maybeHex,
  threads: maybeNumber,
  warps: maybeNumber,
  blocks: maybeNumber,
  state: z.enum(['blocked', 'spinning', 'running', 'unknown']),
  waitingOn: maybeText,
  waitingOnOffset: maybeHex,
  frames: z.array(frame),
  divergedThreads: maybeNumber.describe('How many of the threads are in a warp that is split'),
  barrier: fields<BarrierWait>()({ id: number, expected: number, arrived: number }).nullable().default(null),
  mbarrier: fields<Mbarrier>()({
    address: hex,
    phase: maybeNumber,
    awaitedParity: maybeNumber,
    expectedArrivals: maybeNumber,
    pendingArrivals: maybeNumber,
    pendingBytes: maybeNumber,
  })
    .nullable()
    .default(null),
  poll: poll.nullable().default(null),
  missingBlocks: z.array(dim3).default([]),
  sample: fields<NonNullable<Wait['sample']>>()({
    block: dim3,
    thread: dim3,
    warpId: maybeText,
    lane: maybeNumber,
  }).nullable(),
}).meta({ id: 'Wait' })
