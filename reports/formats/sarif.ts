import type { Fault } from '../../analysis/model/faults'
import type { Finding } from '../../analysis/model/findings'
import { baseName } from '../../analysis/model/format'
import { notesOnFinding, statusOf } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { shortHash } from '../../analysis/tasks/triage/signature'
import { faultHeadline } from '../../analysis/wording/verdict'
import type { Hex } from '../../parsers/bytes/hex'
import { plainText, renderJson } from './plain-text'
import { sarifRule } from './sarif-rules'

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json'

/** Makes a SARIF message. Brackets and braces are escaped, since they would make links and placeholders. */
function message(...sentences: string[]): { text: string } {
  return {
    text: plainText(sentences.join(' '))
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  }
}

function uriOf(path: string): string {
  const parts = new TextDecoder().decode(new TextEncoder().encode(path)).split(/[/\\]/)
  const uri = parts.map((part) => encodeURIComponent(part)).join('/')
  return /^[A-Za-z]:[/\\]/.test(path)
    ? `file:///${uri.replace('%3A', ':')}`
    : uri.startsWith('/')
      ? `file://${uri}`
      : uri
}

/** Makes a SARIF location. A binary has no lines, but GitHub's code scanning requires one, so line 1 is the default. */
function location(
  path: string,
  line: number | null,
  name: string | null,
  mangled: string | null,
  offset: Hex | null,
): object {
  return {
    physicalLocation: {
      artifactLocation: { uri: uriOf(path) },
      region: { startLine: Math.max(1, line ?? 1) },
      ...(offset && {
        address: {
          kind: 'instruction',
          offsetFromParent: Number(offset),
          ...(mangled && { fullyQualifiedName: `${mangled}+${offset}` }),
        },
      }),
    },
    ...(name && {
      logicalLocations: [{ kind: 'function', fullyQualifiedName: name, ...(mangled && { decoratedName: mangled }) }],
    }),
  }
}

/** GitHub reads only this fingerprint. Without it, GitHub would hash the text of a line, which a binary lacks. */
const lineHash = (identity: string): object => ({ primaryLocationLineHash: `${shortHash(identity)}:1` })

function findingResult(finding: Finding, { inputs, notes = [] }: Report): object {
  const { rule, severity, functionName, function: mangled, arch, module, offsets, registers, related, advice } = finding
  const input = inputs.find(({ name }) => module === name || module.startsWith(`${name}, `))?.name ?? module
  const at = (offset: Hex | null): object => location(input, null, functionName, mangled, offset)
  const identity = [rule, arch, mangled, ...registers].join(' ')
  const dismissals = notesOnFinding(notes, finding).filter((note) => statusOf(note) === 'dismissed')
  return {
    ruleId: rule,
    level: severity,
    message: message(`In ${functionName ?? 'unnamed code'}${arch ? ` (${arch})` : ''}:`, finding.message, ...advice),
    locations: [at(offsets[0] ?? null)],
    relatedLocations: related.map((item, id) => ({ id, ...at(item.offset), message: message(item.message) })),
    // Offsets shift from build to build, so they are no part of what identifies a finding.
    partialFingerprints: { 'faultlineFinding/v1': identity, ...lineHash(identity) },
    suppressions: [...new Set(dismissals.map(({ text }) => text))].map((justification) => ({
      kind: 'external',
      status: 'accepted',
      justification,
    })),
    properties: { module, arch, offsets, registers, witness: finding.witness },
  }
}

function faultResult(fault: Fault): object {
  const {
    kind,
    kernel,
    input,
    offset,
    claims,
    frames: [frame],
  } = fault
  return {
    ruleId: kind,
    level: fault.source === 'user' ? 'note' : 'error',
    message: message(`${faultHeadline(fault)}.`, ...claims.map(({ text, confidence }) => `${text} (${confidence})`)),
    locations: [
      location(
        frame?.file ?? input,
        frame?.file ? frame.line : null,
        kernel?.name ?? null,
        kernel?.mangled ?? null,
        offset,
      ),
    ],
    partialFingerprints: lineHash(
      [kind, kernel?.mangled ?? kernel?.name, frame?.file && baseName(frame.file), fault.instruction].join(' '),
    ),
    suppressions: [],
  }
}

function hangResults({ faults, waits: [wait], verdict }: Report): object[] {
  if (faults.length > 0 || !wait) return []
  const [frame] = wait.frames
  const place = location(
    frame?.file ?? wait.input,
    frame?.file ? frame.line : null,
    wait.kernel?.name ?? null,
    wait.kernel?.mangled ?? null,
    wait.offset,
  )
  return [
    {
      ruleId: 'hang',
      level: 'warning',
      message: message(`${verdict.headline}.`, ...verdict.claims.map(({ text }) => text)),
      locations: [place],
      partialFingerprints: lineHash(`hang ${wait.kernel?.name}`),
      suppressions: [],
    },
  ]
}

/** SARIF 2.1.0, with a result for each fault and finding. */
export function renderSarif(report: Report, version: string): string {
  const { faults, findings, checks, warnings, coverage } = report
  const hangs = hangResults(report)
  const rules = new Set([
    ...[...checks, ...findings].map(({ rule }) => rule),
    ...faults.map(({ kind }) => kind),
    ...hangs.map(() => 'hang'),
  ])
  const notices = [
    ...warnings.map((warning) => ({ level: 'warning', message: message(warning) })),
    ...checks.flatMap(({ rule, blindSpots }) =>
      blindSpots.map((spot) => ({ level: 'note', message: message(`${rule}: ${spot}`) })),
    ),
  ]
  return renderJson({
    $schema: SCHEMA,
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'Faultline', version, rules: [...rules].map(sarifRule) } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notices }],
        results: [...faults.map(faultResult), ...hangs, ...findings.map((finding) => findingResult(finding, report))],
        properties: { coverage },
      },
    ],
  })
}
