import type { FunctionId } from '../../../analysis/model/claims'
import { baseName, counted } from '../../../analysis/model/format'
import { editsOf } from '../../../analysis/model/notes'
import type { Report } from '../../../analysis/model/report'
import type { Inclusions } from '../../../reports/redaction'
import type { Exported } from '../../../src-main/cases/sharing'
import type { ReportRequest } from '../../../src-main/engine/report-api'
import { ask } from '../../engine/ask'
import { desktop } from '../../engine/connection'
import type { PageFile } from '../../engine/upload'
import { attempt, type Problem, remark, showTab, useFrame } from '../../state/frame'
import { saveNotes, useNotes, useSaving } from '../../state/notes'
import { useSession } from '../../state/session'
import { hidingIn, type SharedFormat, useSharing } from '../../state/sharing'
import { shownKernel } from '../../state/witness'
import { sizeText } from '../../ui/words'

const EXTENSIONS: Record<SharedFormat, string> = {
  markdown: 'md',
  html: 'html',
  json: 'json',
  sarif: 'sarif',
  case: 'faultline',
  reproducer: 'repro.zip',
}

const NOTHING = { names: false, memory: false, source: false }

/**
 * Works out what to include in the chosen format. An open case defaults to what it was saved with, but its folders and
 * hosts go into another format only if the user asks. A new case starts by hiding what the exports hide.
 */
export function inclusionsOf(
  { chosen, chosenForCase, format } = useSharing.getState(),
  { openCase } = useNotes.getState(),
): Inclusions {
  const own = openCase?.file?.includes
  return format === 'case'
    ? { ...(own ?? { ...NOTHING, ...hidingIn(chosen) }), ...chosenForCase }
    : { ...(own ?? NOTHING), names: false, ...hidingIn({ ...chosenForCase }), ...chosen }
}

function fileName(format: SharedFormat, include = inclusionsOf({ ...useSharing.getState(), format })): string {
  const [first] = useSession.getState().request.files
  const stem = baseName(first?.name ?? first?.path ?? '').replace(/(\.\w+)?(\.(xz|gz|zst))?$/, '')
  // The input's name is not reused if it may be private. The driver and `capture` name a dump after its host, and
  // people name one after its kernel or their project.
  const isPrivate = /^(?:core_\d+_|gpu-.*-\d+$)/.test(stem) || include.hidesKernels || include.hiddenWords?.length
  return `${isPrivate ? 'crash' : stem || 'report'}.${EXTENSIONS[format]}`
}

function openCaseFile(): PageFile | undefined {
  const name = useNotes.getState().openCase?.file?.name
  return useSession.getState().request.files.find((each) => (each.name ?? each.path) === name)
}

export function casePathOf({ casePath } = useSharing.getState()): string {
  const file = openCaseFile()
  return casePath ?? (file && !file.upload ? file.path : fileName('case'))
}

async function reportRequest(): Promise<ReportRequest> {
  await saveNotes()
  const { failure } = useSaving.getState()
  if (failure) throw new Error(`A note is not saved, and would be missing. ${failure}.`)
  return { id: useSession.getState().reportId, functionIds: useNotes.getState().visited }
}

const hasLaunch = ({ faults, waits }: Report): boolean =>
  faults.some(({ warpId }) => warpId) || waits.some(({ sample }) => sample?.warpId)

/**
 * If no dump has a launch, picks a kernel whose SASS differs from its PTX, to reproduce its witness. The kernel that is
 * chosen in the Verify tab is preferred.
 */
function kernelToReproduce(report = useSession.getState().report!): FunctionId | undefined {
  const differing = hasLaunch(report) ? [] : report.findings.filter(({ witness }) => witness)
  return (differing.find(({ functionId }) => functionId === shownKernel()?.functionId) ?? differing[0])?.functionId
}

export const canReproduce = (report: Report): boolean => hasLaunch(report) || kernelToReproduce(report) !== undefined

export type Prepared = Exported & { zip?: Uint8Array }

export async function prepare(format: SharedFormat, include: Inclusions): Promise<Prepared> {
  if (format === 'reproducer')
    return { text: '', localReads: [], ...(await ask('zippedReproducer', include, kernelToReproduce())) }
  const report = await reportRequest()
  return format === 'case'
    ? { text: '', localReads: [], contents: await ask('describeCase', report, include) }
    : ask('exportReport', report, format, include)
}

export function copy(text: string): Promise<void> {
  return attempt(async () => {
    await navigator.clipboard.writeText(text)
    remark('Copied.')
  })
}

export function download(contents: string | Uint8Array, format: SharedFormat, include?: Inclusions): void {
  const href = URL.createObjectURL(new Blob([contents as BlobPart]))
  Object.assign(document.createElement('a'), { href, download: fileName(format, include) }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

const caseInclusions = (): Inclusions => inclusionsOf({ ...useSharing.getState(), format: 'case' })

async function writeCase(wanted: string, include: Inclusions): Promise<void> {
  const savedEdits = editsOf(useNotes.getState().notes)
  const { path, size, mergedNotes } = await ask('saveCase', await reportRequest(), include, wanted)
  const merged =
    mergedNotes > 0
      ? ` It also keeps ${counted(mergedNotes, 'note')} that another window saved there; open it to see all.`
      : ''
  const saved = `Saved ${path}, ${sizeText(size)}.${merged}`
  useSharing.setState({ casePath: path, lastSave: { path, include }, saved, savedEdits })
  remark(saved)
}

const elsewhere = (): Problem['action'] => ({ title: 'Choose another name', run: () => showSharing('case') })

/** Saves the case with the path and the settings that the Case pane shows. */
export async function saveCase(asksWhere: boolean): Promise<void> {
  const dialogs = asksWhere ? desktop : null
  const wanted = dialogs ? await dialogs.chooseSaved(casePathOf()) : casePathOf()
  if (!wanted) return
  useSharing.setState({ saved: null })
  await attempt(() => writeCase(wanted, caseInclusions()), elsewhere)
}

export function downloadCase(include = caseInclusions()): Promise<void> {
  return attempt(async () => {
    const savedEdits = editsOf(useNotes.getState().notes)
    download(await ask('packCase', await reportRequest(), include), 'case', include)
    if (openCaseFile()?.upload) useSharing.setState({ savedEdits })
  })
}

function showSharing(format: SharedFormat): void {
  useSharing.setState({ format })
  showTab('report')
}

/**
 * Saves the case again, with its earlier path and settings. Changed settings apply only while the Case pane is visible.
 * For a case that was never saved, this opens that pane instead, to show what would be included.
 */
export function saveCaseAgain(): Promise<void> | void {
  const { lastSave, format } = useSharing.getState()
  const file = useSession.getState().request.files.length === 1 ? openCaseFile() : undefined
  const own = useNotes.getState().openCase?.file?.includes
  const target = lastSave ?? (file && own ? { path: file.upload ? null : file.path, include: own } : null)
  if (!target) return showSharing('case')
  const isInSight = format === 'case' && useFrame.getState().tab === 'report'
  const { path, include } = target
  if (path === null) return downloadCase(isInSight ? caseInclusions() : include)
  return isInSight ? saveCase(false) : attempt(() => writeCase(path, include), elsewhere)
}
