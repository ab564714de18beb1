// These exports are the package's public API, which later releases must keep. test/src-main/library.test.ts pins the
// list.

export { type ByteSource, memorySource } from '../../parsers/bytes/byte-source'
export { InputError, type InputErrorCode } from '../../parsers/errors'
export { type OpenFile, openFile } from './files'

export {
  type AuditOptions,
  type CodeEntry,
  type GivenInput,
  type Inputs,
  open,
  type OpenOptions,
  triage,
} from './inputs'
export { renderJson, renderText } from './render'

export * from './dump'
export * from './readers'
export type { Instruction, SassFunction } from './code'
export { decode } from './decode'
export * from './flow'

export type { InspectOptions } from '../../analysis/explain/explanation'
export type { AuditReport } from '../../analysis/tasks/audit/audit-report'
export type { Claim, Confidence, Evidence, Unknown } from '../../analysis/model/claims'
export type { DiffReport } from '../../analysis/model/diff'
export type { Fault, FaultKind } from '../../analysis/model/faults'
export type { Finding, PolicyUse, Severity } from '../../analysis/model/findings'
export type { Frame } from '../../analysis/model/frames'
export type { Report, Verdict } from '../../analysis/model/report'
export type { TriageReport } from '../../analysis/model/triage'
export type { Wait } from '../../analysis/model/waits'
export type { Progress } from '../../analysis/workspace/workspace'
export type { Operand } from '../../parsers/sass/model'
export type { ExportFormat } from '../../reports/render'
export type { Inclusions } from '../../reports/redaction'
