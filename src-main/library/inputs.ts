import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { InspectOptions } from '../../analysis/explain/explanation'
import type { DiffReport } from '../../analysis/model/diff'
import type { InputSummary, Report } from '../../analysis/model/report'
import type { TriageReport } from '../../analysis/model/triage'
import { type AuditReport, auditWorkspace } from '../../analysis/tasks/audit/audit-report'
import { inspect } from '../../analysis/tasks/inspect/inspect'
import type { Progress } from '../../analysis/workspace/workspace'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { InputError } from '../../parsers/errors'
import type { ExportFormat } from '../../reports/render'
import type { Inclusions } from '../../reports/redaction'
import { createEngine, type EngineApi } from '../engine/api'
import { type InputFile, Session } from '../engine/session'
import { spool } from '../files/spool'
import { writeReproducer } from '../files/write-reproducer'
import { locateNvdisasm } from '../nvdisasm/locate'
import { plainFunction, type SassFunction } from './code'
import { TABLE_FOLDER } from './decode'

const NOTHING: Inclusions = { names: false, memory: false, source: false }
const PIECE_SIZE = 1 << 20

/** A path, or bytes with a name to call them by. Either may be compressed. */
export type GivenInput = string | { name: string; source: ByteSource }

export interface OpenOptions {
  /** The path of nvdisasm, or `none` to forbid it. By default it is looked for as on the command line. */
  nvdisasm?: string
  /** Each is a folder to look for sources in, or `FROM=TO` to replace a prefix of their paths. */
  sourceRoots?: string[]
  onProgress?: (update: Progress) => void
}

/** Selects the code to check. An option that is left out selects everything. */
export interface AuditOptions {
  /** 90 for sm_90. */
  archs?: number[]
  /** Parts of a name, mangled or demangled. */
  kernels?: string[]
}

export interface CodeEntry {
  /** The id that reports call `functionId`. */
  id: string
  /** Demangled. Both names are null for a fragment that has none. */
  name: string | null
  mangled: string | null
  arch: number | null
  /** The input, and the cubin within it. */
  module: string
}

/** Inputs that were opened together, and are analysed as one set. */
export interface Inputs {
  readonly summaries: readonly InputSummary[]
  inspect(options?: InspectOptions): Promise<Report>
  /** Rejects if no function could be checked. */
  audit(options?: AuditOptions): Promise<AuditReport>
  /** Compares the functions of the first input, the good build, with those of the last. */
  diff(options?: AuditOptions): Promise<DiffReport>
  /** Lists the functions, reading one module at a time. It throws when it reaches a damaged module. */
  functions(): Iterable<CodeEntry>
  disassemble(functionId: string): Promise<SassFunction>
  /** Redacts a report of these inputs for sharing. `contents` says what went in, a sentence each. */
  export(
    report: Report,
    format: ExportFormat,
    include?: Partial<Inclusions>,
  ): Promise<{ text: string; contents: string[] }>
  /** Writes repro.py and what it needs into a folder, for the first dump. It runs nothing. */
  reproduce(folder: string, include?: Partial<Inclusions>): Promise<{ paths: string[]; contents: string[] }>
  /** Closes the files, and removes the temporary ones. */
  close(): Promise<void>
}

interface Running {
  engine: EngineApi
  session: Session
  stop: () => Promise<void>
}

/** Starts the same engine that the command line and the window use, but in the caller's thread. */
function startEngine({ nvdisasm, onProgress = () => {} }: OpenOptions): Running {
  const settings = {
    nvdisasm: locateNvdisasm(nvdisasm),
    tableFolder: TABLE_FOLDER,
    scratchFolder: mkdtempSync(join(tmpdir(), 'faultline-')),
  }
  const stopping = new AbortController()
  const session = new Session(settings, onProgress, stopping.signal)
  async function stop(): Promise<void> {
    if (stopping.signal.aborted) return
    stopping.abort()
    try {
      await session.open({ files: [] })
    } finally {
      rmSync(settings.scratchFolder, { recursive: true, force: true })
    }
  }
  return { engine: createEngine(session), session, stop }
}

async function* piecesOf(source: ByteSource): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < source.size; at += PIECE_SIZE) yield source.read(at, Math.min(PIECE_SIZE, source.size - at))
}

/** The engine reads only files, so an input that is given as bytes is first copied to a temporary file. */
async function filesOf(given: readonly GivenInput[], { settings }: Session): Promise<InputFile[]> {
  const files: InputFile[] = []
  for (const input of given) {
    const path = typeof input === 'string' ? input : join(settings.scratchFolder, `given-${files.length}`)
    if (typeof input !== 'string') await spool(piecesOf(input.source), path)
    files.push(typeof input === 'string' ? { path } : { path, name: input.name })
  }
  return files
}

/** Recognises each input by its content. It rejects with an `InputError` if one cannot be used. */
export async function open(given: readonly GivenInput[], options: OpenOptions = {}): Promise<Inputs> {
  const { engine, session, stop } = startEngine(options)
  let summaries: InputSummary[]
  try {
    summaries = await engine.open({ files: await filesOf(given, session), sourceRoots: options.sourceRoots })
  } catch (error) {
    await stop()
    throw error
  }
  const workspace = await session.workspace()
  let isOpen = true
  // A closed engine has no inputs, and would report no problems instead of failing, so use after `close` throws.
  function whileOpen<T>(value: T): T {
    if (!isOpen) throw new InputError('unreadable', 'the inputs are no longer open')
    return value
  }
  return {
    summaries,
    inspect: async (choices) => inspect(whileOpen(workspace), choices),
    audit: async ({ archs = [], kernels = [] } = {}) =>
      auditWorkspace(workspace, whileOpen(engine), { archs, kernels }),
    diff: async ({ archs = [], kernels = [] } = {}) => whileOpen(engine).diffInputs({ archs, kernels }),
    *functions() {
      for (const module of whileOpen(workspace).catalog.modules)
        for (const { id, name, arch } of module.readFunctions())
          yield { id, name: name && workspace.services.demangle(name), mangled: name, arch, module: module.label }
    },
    disassemble: async (id) =>
      plainFunction((await workspace.loader.load(whileOpen(workspace).catalog.function(id))).sass),
    reproduce: async (folder, include) => writeReproducer(whileOpen(engine), folder, { ...NOTHING, ...include }),
    async export(report, format, include) {
      const { exportReport } = await import('../cases/sharing')
      const { text, contents } = await exportReport(whileOpen(workspace), report, format, { ...NOTHING, ...include })
      return { text, contents }
    },
    close() {
      isOpen = false
      return stop()
    },
  }
}

/**
 * Groups the inputs that show the same crash, and separates the ranks that faulted from those that only waited for
 * them. A path can be a folder.
 */
export async function triage(
  given: readonly GivenInput[],
  options: Omit<OpenOptions, 'sourceRoots'> = {},
): Promise<TriageReport> {
  const { engine, session, stop } = startEngine(options)
  try {
    return await engine.triage({ files: await filesOf(given, session) })
  } finally {
    await stop()
  }
}
