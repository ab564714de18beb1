import type { Finding } from './findings'
import type { SCHEMA_VERSION } from './schema-version'

/** The ways in which ptxas gives no cubin. */
export const FAILURES = ['crashed', 'timed out', 'did not build'] as const
export type Failure = (typeof FAILURES)[number]

/** One PTX text, built by one ptxas at one level. */
export interface Build {
  /** The version of ptxas, such as `13.0.88`. */
  ptxas: string
  /** 3 for `-O3`. */
  level: number
  findings: Finding[]
  /**
   * Why the PTX was not built, or the build not checked. `findings` then mean nothing. If it was not built, this starts
   * with the `Failure`.
   */
  error: string | null
}

/** What `compilers` answers, and prints as JSON. Fields may be added, and are never renamed. */
export interface BuildReport {
  schemaVersion: typeof SCHEMA_VERSION
  /** Where the PTX is from. */
  input: string
  /** Such as `sm_90a`. */
  target: string
  builds: Build[]
}

export const seriousFindings = ({ findings }: Pick<Build, 'findings'>): Finding[] =>
  findings.filter(({ severity }) => severity !== 'note')

export function outcomeOf(build: Build): 'finding' | 'no finding' | 'not checked' | Failure {
  const { error } = build
  if (seriousFindings(build).length > 0) return 'finding'
  return error === null ? 'no finding' : (FAILURES.find((failure) => error.startsWith(failure)) ?? 'not checked')
}
