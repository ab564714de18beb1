import { z } from 'zod'
import type * as Findings from '../../analysis/model/findings'
import type { Build, BuildReport } from '../../analysis/model/builds'
import type { DiffLine, DiffReport, DiffRow, DiffSide, FunctionDiff } from '../../analysis/model/diff'
import type { Environment, InputSummary, Report, Verdict } from '../../analysis/model/report'
import { SCHEMA_VERSION } from '../../analysis/model/schema-version'
import type { AuditScope } from '../../analysis/tasks/audit/audit-report'
import { claim, fault, place, unknown, wait } from './faults'
import { placedNote, sha256 } from './notes'
import { hostCrash, mudmpRecord } from './other-dumps'
import { fields, flag, hex, maybeHex, maybeNumber, maybeText, number, text } from './typed'

const dim3 = z.tuple([number, number, number])

const witness = fields<Findings.Witness>()({
  grid: dim3,
  block: dim3,
  cluster: dim3.nullable(),
  arguments: z.array(text),
  thread: dim3,
  blockIndex: dim3,
  reads: z.array(z.looseObject({ name: text, value: hex })).describe('Memory that the thread read'),
  ptxLine: maybeNumber,
  source: z.looseObject({ file: maybeText, line: number }).nullable(),
  kind: z.enum(['value', 'address', 'trap']),
  expected: maybeHex,
  got: maybeHex,
}).meta({ id: 'Witness' })

const verified = fields<Findings.Verified>()({
  ...place,
  outcome: z.enum(['same', 'differs', 'unchecked']),
  reason: maybeText,
  instructions: number,
  covered: number,
  launches: number,
}).meta({ id: 'Verified' })

const finding = fields<Findings.Finding>()({
  ...place,
  rule: text,
  severity: z.enum(['error', 'warning', 'note']),
  offsets: z.array(hex),
  registers: z.array(text),
  related: z.array(z.looseObject({ offset: hex, message: text })),
  message: text,
  advice: z.array(text),
  witness: witness.optional(),
}).meta({ id: 'Finding' })

const policy = fields<Findings.PolicyUse>()({
  ...place,
  offset: hex,
  instruction: text,
  policy: maybeText,
  status: z.enum(['paired', 'broken', 'unknown']),
  fraction: maybeNumber.describe(
    'The share of accesses that get the policy. ptxas rounds up to sixteenths, so 0.3 shows as 0.3125.',
  ),
  secondary: maybeText.describe('evict_first, if the other accesses get that'),
  isRange: flag.nullable().describe('Whether the policy is from createpolicy.range'),
  value: maybeHex.describe('The 64-bit descriptor, if it is a constant'),
  origin: z.enum(['constant', 'parameter', 'computed']).nullable(),
  argument: maybeNumber.describe('The index of the parameter that is the policy. A listing does not record it.'),
  builtAt: z.array(hex).describe('The instructions that give the descriptor its value'),
  ptx: fields<Findings.PolicyInPtx>()({
    module: text,
    createdAt: z.array(number).describe('The PTX lines that may create the policy'),
    usedAt: z.array(number).describe('The PTX lines that may be this access'),
    source: z.looseObject({ file: maybeText, line: number }).nullable(),
  }).nullable(),
}).meta({
  id: 'PolicyUse',
  description: 'An access with a cache policy. A broken one describes the policy that was meant.',
})

const diffLine = fields<DiffLine>()({ offset: hex, text }).meta({ id: 'DiffLine' })
const diffSide = fields<DiffSide>()({
  ...place,
  ptxas: maybeText,
  codeHash: sha256,
  instructions: number,
  ownFindings: z.array(finding),
}).meta({ id: 'DiffSide' })

const functionDiff = fields<FunctionDiff>()({
  good: diffSide,
  bad: diffSide,
  headline: text,
  rows: z.array(
    fields<DiffRow>()({
      status: z.enum(['same', 'moved', 'changed', 'removed', 'added']),
      good: diffLine.nullable(),
      bad: diffLine.nullable(),
      reason: maybeText,
    }),
  ),
}).meta({ id: 'FunctionDiff' })

export const reportSchema = fields<Report & { scope?: AuditScope }>()({
  schemaVersion: z.literal(SCHEMA_VERSION),
  inputs: z.array(
    fields<InputSummary>()({
      name: text,
      formats: z.array(text),
      size: number,
      incomplete: text.optional(),
      unread: z.array(text).optional(),
    }),
  ),
  environment: fields<Environment>()({
    gpu: maybeText,
    arch: maybeText,
    driver: maybeText,
    cuda: maybeText,
    ptxas: maybeText,
    time: maybeText,
  }),
  verdict: fields<Verdict>()({ headline: text, claims: z.array(claim), unknowns: z.array(unknown) }),
  faults: z.array(fault),
  waits: z.array(wait),
  mudmp: z.array(mudmpRecord).optional(),
  hostCrashes: z.array(hostCrash).optional(),
  hostSignal: text.optional().describe('With no fault, the signal that a log says the host process got'),
  findings: z.array(finding),
  policies: z.array(policy),
  coverage: fields<Findings.Coverage>()({
    functions: number,
    instructions: number,
    unknownInstructions: number,
    unanalysedFunctions: number
      .default(0)
      .describe('Fragments, code before sm_70, and code that is mostly not decoded'),
  }),
  checks: z.array(fields<Findings.CheckRun>()({ rule: text, blindSpots: z.array(text) })),
  scope: fields<AuditScope>()({
    modules: number.describe('Cubins and listings with selected functions'),
    identicalFunctions: number.describe('Functions with the code of an earlier one; coverage includes them'),
    uncheckedFunctions: number.describe('Functions that could not be disassembled; warnings says why'),
    otherEntries: number.describe('Fatbin entries that are neither cubin nor PTX, such as LTO IR'),
    unrelatedFiles: number.describe('Files without GPU code'),
  }).optional(),
  notes: z.array(placedNote).optional(),
  diffs: z.array(functionDiff).optional(),
  compilers: fields<BuildReport>()({
    schemaVersion: z.literal(SCHEMA_VERSION),
    input: text,
    target: text,
    builds: z
      .array(fields<Build>()({ ptxas: text, level: number, findings: z.array(finding), error: maybeText }))
      .min(1),
  }).optional(),
  verified: z.array(verified).optional(),
  warnings: z.array(text),
}).meta({ title: 'The report of faultline inspect, capture, audit and verify' })

const functionPlace = fields<Findings.FunctionPlace>()(place).meta({ id: 'FunctionPlace' })

export const diffReportSchema = fields<DiffReport>()({
  schemaVersion: z.literal(SCHEMA_VERSION),
  headline: text,
  diffs: z.array(functionDiff),
  identical: number,
  omitted: number,
  onlyInGood: z.array(functionPlace),
  onlyInBad: z.array(functionPlace),
}).meta({ title: 'The report of faultline diff' })
