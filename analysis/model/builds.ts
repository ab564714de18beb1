import type { Finding } from './findings'
import type { SCHEMA_VERSION } from './schema-version'

/** The ways in which ptxas can fail to produce a cubin. */
export const FAILURES = ['crashed', 'timed out', 'did not build'] as const
export type Failure = (typeof FAILURES)[number]

/** The result of compiling one PTX text with one version of ptxas at one optimisation level. */
export interface Build {
  /** The version of ptxas, such as `13.0.88`. */
  ptxas: string
  /** The optimisation level, such as 3 for `-O3`. */
  level: number
  findings: Finding[]
  /**
   * Why the PTX was not built, or why the build was not checked. If this is set, `findings` is meaningless. If the PTX
   * was not built, the text starts with one of `FAILURES`.
   */
  error: string | null
}

/** The result of the `compilers` command, as it is printed in JSON. Fields may be added, and are never renamed. */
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
