import { execFile, type ExecFileException } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { constants } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type Build, type BuildReport, type Failure, seriousFindings } from '../../analysis/model/builds'
import { counted } from '../../analysis/model/format'
import type { Report } from '../../analysis/model/report'
import { SCHEMA_VERSION } from '../../analysis/model/schema-version'
import type { PtxToBuild } from '../../analysis/tasks/ptx-to-build'
import { EVERYTHING, type Selection } from '../../analysis/workspace/code/selection'
import { InputError } from '../../parsers/errors'
import type { EngineApi } from '../engine/api'
import type { InputFile } from '../engine/session'
import { findPrograms } from '../nvdisasm/locate'
import type { OptionSpec } from './command'
import type { Engines } from './with-engine'

const LEVELS = [0, 1, 2, 3]
/** The buffer is large because ptxas can print a warning for each line of a large kernel. */
const LIMITS = { timeout: 600_000, maxBuffer: 256 << 20 }
/** A shell script that wraps ptxas exits with this plus the number of the signal that ended it. */
const SIGNAL_STATUS = 128
const run = promisify(execFile)

export const PTXAS_OPTION: Record<string, OptionSpec> = {
  ptxas: { value: 'PATH', multiple: true, help: 'A ptxas to build the PTX with; "all" takes those on this machine' },
}

/**
 * Maps each version of ptxas to its path. A ptxas that the user named must run, and one that was only found is skipped
 * if it does not.
 */
export async function findCompilers(named: readonly string[]): Promise<Map<string, string>> {
  const compilers = new Map<string, string>()
  for (const path of named.flatMap((each) => (each === 'all' ? findPrograms('ptxas') : each))) {
    const { stdout } = await run(path, ['--version'], LIMITS).catch(() => ({ stdout: '' }))
    const version = /, V([\d.]+)/.exec(stdout)?.[1]
    if (version && !compilers.has(version)) compilers.set(version, path)
    if (!version && named.includes(path))
      throw new InputError('unreadable', `${path}: it does not run as ptxas; check the path`)
  }
  return new Map([...compilers].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true })))
}

/** ptxas prints warnings before the error, and nothing at all when a signal ends it. */
function failureOf({ stderr = '', code, signal, killed }: ExecFileException): string {
  const because = (failure: Failure, why: string): string => `${failure}: ${why}`
  if (killed) return because('timed out', `it was stopped after ${LIMITS.timeout / 1000} s`)
  const ending = signal ?? Object.entries(constants.signals).find(([, number]) => code === SIGNAL_STATUS + number)?.[0]
  if (ending) return because('crashed', `it was ended by ${ending}`)
  const lines = stderr.split('\n').flatMap((line) => line.trim().replace(/\s+/g, ' ') || [])
  const internal = lines.find((line) => /internal (?:compiler )?error/i.test(line))
  if (internal) return because('crashed', internal)
  const told = lines.find((line) => /\b(?:error|fatal) ?:/.test(line)) ?? lines.at(-1)
  return because('did not build', told ?? `it exited with status ${code}`)
}

/** Gives null if the PTX was built, and otherwise the reason why not. */
export function assemble(
  program: string,
  target: string,
  level: number,
  source: string,
  cubin: string,
): Promise<string | null> {
  return run(program, [`-arch=${target}`, `-O${level}`, source, '-o', cubin], LIMITS).then(
    () => null,
    (error: ExecFileException) => failureOf(error).replaceAll(source, 'the PTX'),
  )
}

/** Verifies what one engine has open. */
export async function verifyOpen(
  engine: EngineApi,
  selection: Selection,
  paths: readonly string[],
  progress: Engines['progress'] = () => {},
): Promise<Report> {
  const { runVerify } = await import('../../analysis/tasks/verify/verify')
  const groups = [{ inputs: [], otherEntries: 0, unrelatedFiles: 0, damage: [] }]
  return (await runVerify({ pool: { size: 1, run: (task) => task(engine) }, groups, selection, paths, progress }))
    .report
}

async function check(engine: EngineApi, cubin: InputFile, ptx: InputFile): Promise<Pick<Build, 'findings' | 'error'>> {
  try {
    await engine.open({ files: [cubin] })
    const { findings, coverage } = await engine.report({ task: 'audit' })
    await engine.open({ files: [cubin, ptx] })
    // PTX that has only device functions has nothing to launch.
    if ((await engine.listKernels('0', EVERYTHING)).kernels.length > 0)
      findings.push(...(await verifyOpen(engine, EVERYTHING, [ptx.path])).findings)
    const { unknownInstructions: unknown, unanalysedFunctions: unanalysed } = coverage
    const gap =
      unknown > 0
        ? `${counted(unknown, 'instruction')} not understood`
        : unanalysed > 0
          ? `${counted(unanalysed, 'function')} not analysed`
          : null
    return {
      // The function ids belong to another engine, so they are blanked.
      findings: findings.map((each) => ({ ...each, functionId: '' })),
      error: seriousFindings({ findings }).length > 0 ? null : gap,
    }
  } catch (error) {
    const { code, message } = error as Error & { code?: unknown }
    if (code === 'cancelled') throw error
    return { findings: [], error: message }
  }
}

/** Builds PTX with each ptxas at each level, and checks each build in an engine of its own. */
export async function buildWithCompilers(
  { label, text, target }: PtxToBuild,
  named: readonly string[],
  engines: Engines,
): Promise<BuildReport> {
  const compilers = await findCompilers(named)
  if (compilers.size === 0)
    throw new InputError(
      'unreadable',
      'no ptxas was found; give one with --ptxas (it needs no GPU; conda-forge has it in cuda-nvcc-tools)',
    )
  const engine = engines.startAnother()
  const source = join(engines.scratchFolder, 'build.ptx')
  writeFileSync(source, text)
  const builds: Build[] = []
  for (const [ptxas, program] of compilers)
    for (const level of LEVELS) {
      engines.progress({
        task: `Building with ptxas ${ptxas} at -O${level}`,
        done: builds.length,
        total: compilers.size * LEVELS.length,
      })
      const path = join(engines.scratchFolder, `build-${builds.length}.cubin`)
      const failure = await assemble(program, target, level, source, path)
      const checked =
        failure === null &&
        (await check(engine, { path, name: `ptxas ${ptxas} -O${level}` }, { path: source, name: 'the PTX' }))
      builds.push({ ptxas, level, ...(checked || { findings: [], error: failure }) })
    }
  return { schemaVersion: SCHEMA_VERSION, input: label, target, builds }
}
