import { mkdtempSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { TriageReport } from '../../analysis/model/triage'
import { explainCrash } from '../../analysis/tasks/inspect/inspect'
import { groupOfReport, readSavedReport } from '../../analysis/tasks/triage/signature'
import { type Examined, triage, type TriageOutcome } from '../../analysis/tasks/triage/triage'
import { isSavedReport } from '../../analysis/workspace/inputs/formats'
import { damageIn } from '../../analysis/workspace/inputs/input'
import { Workspace } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { type Opened, openMembers } from '../files/open-members'
import { readAnyInput } from '../files/read-any-input'
import { type ReadFile, readInputFiles } from '../files/read-input-files'
import { dumpBeside, hasErrorsBeside, listingOf, recordsFor } from '../files/record-files'
import { expandFolders } from '../files/walk-folder'
import { servicesFor } from './services'
import type { InputFile, OpenRequest, Session } from './session'

/** Neither call changes which inputs are open. */
export interface TriageEngine {
  /**
   * Triages files, and the files in folders and archives, in this worker alone. The `input` of each group member can be
   * passed to `open` as a path.
   */
  triage(request: OpenRequest): Promise<TriageReport>
  /** Triages one file, for a pool of workers. */
  triageFile(file: InputFile, withNvdisasm: boolean): Promise<TriageOutcome>
}

function refusal(name: string, error: unknown): TriageOutcome {
  const { message } = error as Error
  if (!(error instanceof InputError)) return { reason: `${name}: ${message} (a bug in Faultline)`, isUnrelated: false }
  // Ranks often leave empty logs. An empty dump, though, is one that was never written.
  const isEmptyLog = error.code === 'empty' && !/core|du?mp/i.test(basename(name))
  return { reason: message, isUnrelated: isEmptyLog || error.code === 'unrecognised' }
}

export function triageEngine({ settings, progress }: Session): TriageEngine {
  async function outcomeOf(
    opened: Opened,
    path: string,
    scratchFolder: string,
    withNvdisasm: boolean,
  ): Promise<TriageOutcome> {
    const { name, siblings } = opened
    if ('error' in opened) return refusal(name, opened.error)
    const { source } = opened
    let records: ReadFile[] = []
    try {
      const listing = siblings && listingOf(siblings)
      if (listing && (dumpBeside(name, listing) ?? hasErrorsBeside(name, listing))) return { members: [] }
      if (isSavedReport(source)) return { groups: readSavedReport(name, source) }
      const input = await readAnyInput(name, source)
      const files = listing
        ? recordsFor(name, listing).map((each) => ({ name: each, path: siblings.get(each)! }))
        : recordsFor(path).map((each) => ({ path: each }))
      records = await readInputFiles(
        files,
        scratchFolder,
        () => {},
        () => {},
      )
      const services = servicesFor({ ...settings, nvdisasm: withNvdisasm ? settings.nvdisasm : 'none' }, [path])
      const report = await explainCrash(
        new Workspace([input, ...records.map((each) => each.input)], { ...services, findSource: () => null }),
      )
      // The lost part of a log may have held the fault, so its rank is not cleared.
      const isCutLog = input.log && input.damage?.length
      if (report.faults.length === 0 && (input.incomplete ?? input.dump?.tree.lacksThreads ?? isCutLog))
        return { reason: damageIn(input)[0]!, isUnrelated: false }
      return { groups: [groupOfReport(name, report, false)] }
    } catch (error) {
      return refusal(name, error)
    } finally {
      for (const each of [opened, ...records]) each.source.close()
    }
  }

  async function triageFile(file: InputFile, withNvdisasm: boolean): Promise<TriageOutcome> {
    const { path, name = path } = file
    // The recorder's file is skipped here if it will be read along with another file, so that one crash is not counted
    // twice. That file is its dump or, when a whole folder is triaged, the program's saved stderr.
    if (dumpBeside(path) ?? (file.mayBeUnrelated && hasErrorsBeside(path))) return { members: [] }
    // Unpacked files are removed at once, so that a thousand dumps need the disk space of one.
    const scratchFolder = mkdtempSync(join(settings.scratchFolder, 'triage-'))
    try {
      const members: Examined[] = []
      for await (const opened of openMembers(file, scratchFolder, () => {})) {
        const outcome = await outcomeOf(opened, path, scratchFolder, withNvdisasm)
        if (opened.archive === null && members.length === 0) return outcome
        const member = { path: path + opened.name.slice(name.length), name: opened.name, mayBeUnrelated: true }
        members.push({ file: member, outcome })
      }
      return { members }
    } catch (error) {
      return refusal(name, error)
    } finally {
      rmSync(scratchFolder, { recursive: true, force: true })
    }
  }
  return {
    triageFile,
    triage: ({ files }) => triage(expandFolders(files), { size: 1, examine: triageFile }, progress),
  }
}
