import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { strFromU8, unzipSync } from 'fflate'
import { vi } from 'vitest'
import { createEngine } from '../../src-main/engine/api'
import { Session } from '../../src-main/engine/session'
import { temporaryFolder } from './cli'
import { fixturePath } from './fixtures'

export const NOTHING = { names: false, memory: false, source: false }
export const EVERYTHING = { names: true, memory: true, source: true }
export const POLICY = ['dumps/policy.nvcudmp.xz', 'code/policy.sm_90.sass'].map(fixturePath)

/**
 * An engine in this thread, with no disassembler. Two engines with one `data` folder act as two windows of one user.
 */
export async function engineOn(paths, { data = temporaryFolder() } = {}) {
  vi.stubEnv('FAULTLINE_DATA_DIR', data)
  const engine = createEngine(
    new Session(
      { nvdisasm: 'none', scratchFolder: temporaryFolder(), tableFolder: temporaryFolder() },
      () => {},
      new AbortController().signal,
    ),
  )
  await engine.open({ files: paths.map((path) => (typeof path === 'string' ? { path } : path)) })
  const request = { id: { task: 'inspect', options: {} } }
  const report = await engine.report(request.id)
  const { subject } = await engine.openCase()
  const annotated = async () => JSON.parse((await engine.renderReport(request, 'json')).text)
  const faulting = report.faults[0]?.functionId ?? report.findings[0]?.functionId

  async function save(note) {
    await engine.saveNote(note, subject)
    return note
  }
  async function add(anchor, text, rest = {}) {
    const isOnCode = anchor.kind !== 'title' && anchor.kind !== 'summary'
    const functionId = isOnCode ? (rest.functionId ?? faulting) : null
    return save({
      id: randomBytes(8).toString('hex'),
      edit: 1,
      replaces: {},
      anchor: isOnCode ? { ...anchor, ...(await engine.codeIdentity(functionId)) } : anchor,
      text,
      status: null,
      isDeleted: false,
      time: new Date().toISOString(),
      functionId,
      goodFunctionId: null,
      ...rest,
    })
  }
  return {
    engine,
    request,
    report,
    annotated,
    add,
    save,
    /** Changes a note as a window does that did not make it: under a new id. */
    change: (note, changes) =>
      save({
        ...note,
        id: randomBytes(8).toString('hex'),
        edit: 1,
        replaces: { ...note.replaces, [note.id]: note.edit },
        ...changes,
      }),
    texts: async () => ((await annotated()).notes ?? []).map(({ text }) => text).sort(),
    saveCase: async (path, include = NOTHING) => engine.saveCase(request, include, path),
    exported: async (format, include = NOTHING) => (await engine.exportReport(request, format, include)).text,
  }
}

export const entriesOf = (path) => unzipSync(readFileSync(path))
export const allTextOf = (path) =>
  Object.values(entriesOf(path))
    .map((bytes) => strFromU8(bytes, true))
    .join('\n')
