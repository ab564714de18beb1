import { baseName } from '../../analysis/model/format'
import type { Report } from '../../analysis/model/report'
import type { InputFile, OpenRequest } from '../../src-main/engine/session'
import { ask, forgetAnswers, watchInputs } from '../engine/ask'
import { closed, desktop, launch } from '../engine/connection'
import { handOver, uploadedPaths } from '../engine/upload'
import { goTo, useCode } from './code'
import { adoptAudit, useFindings } from './findings'
import { attempt, type FolderPurpose, type Problem, showDialog, useFrame } from './frame'
import { indexFunctions, useFunctions } from './functions'
import { showFault, showFinding, showWait } from './navigation'
import { usePreferences } from './preferences'
import { useSession } from './session'
import { useThread } from './thread'
import { runTriage } from './triage'

/** Whether new files take the place of the open ones, or join them. */
export type OpenMode = 'open' | 'add'

const MOST_RECENT = 8

export async function start(): Promise<void> {
  void closed.then((message) => {
    useSession.setState({ isOpening: false })
    useFrame.setState({ problem: { message, action: { title: 'Reload', run: () => location.reload() } } })
  })
  const { request, examples } = await launch
  useSession.setState({ examples, request: { ...request, files: [] }, isOpening: false })
  if (request.files.length > 0) await open(request)
}

function remember(request: OpenRequest): void {
  const files = request.files.filter(({ path }) => !uploadedPaths.has(path))
  const paths = (each: InputFile[]): string => each.map(({ path }) => path).join('\n')
  if (files.length === 0 || files.some(({ name }) => name === 'standard input')) return
  usePreferences.setState(({ recent }) => ({
    recent: [{ ...request, files }, ...recent.filter((old) => paths(old.files) !== paths(files))].slice(0, MOST_RECENT),
  }))
}

function resetViews(request: OpenRequest): void {
  forgetAnswers()
  useCode.setState(useCode.getInitialState())
  useThread.setState(useThread.getInitialState())
  useFindings.setState(useFindings.getInitialState())
  useFunctions.setState(useFunctions.getInitialState())
  useFrame.setState({ tab: null, cited: null, showsTriage: false, problem: null })
  useSession.setState({ request, report: null, faultIndex: 0, choices: [] })
  document.title = [...request.files.slice(0, 1).map(({ name, path }) => baseName(name ?? path)), 'Faultline'].join(
    ' – ',
  )
}

/** Goes to what the verdict is about. */
async function showAnswer({ faults, waits, findings }: Report): Promise<void> {
  const wait = waits.find(({ state }) => state === 'spinning') ?? waits[0]
  if (faults.length > 0) await showFault(0)
  else if (wait) await showWait(wait)
  else if (findings.length > 0) await showFinding(findings.find(({ severity }) => severity === 'error') ?? findings[0]!)
}

async function explain(): Promise<void> {
  const isCurrent = watchInputs()
  const reportId = { task: 'inspect', options: { choose: useSession.getState().choices } } as const
  const report = await ask('report', reportId)
  if (!isCurrent()) return
  useSession.setState({ report, reportId })
  adoptAudit(report, false)
  await showAnswer(report)
  void indexFunctions((first) => useCode.getState().listing ?? goTo(first.id, 0, { keepsTab: true }))
}

/** Where one of several new files is at fault, the rest can still be opened. */
function wayForward(message: string, request?: OpenRequest): Problem['action'] {
  const rest = request?.files.filter(({ name, path }) => !message.startsWith(`${name ?? path}: `)) ?? []
  const isWorthOpening =
    rest.length !== request?.files.length && rest.some((file) => !useSession.getState().request.files.includes(file))
  return isWorthOpening
    ? { title: 'Open the others', run: () => void open({ ...request, files: rest }) }
    : { title: 'Choose other files', run: () => void chooseFiles('open') }
}

async function whileOpening(work: () => Promise<void>, request?: OpenRequest): Promise<void> {
  useSession.setState({ isOpening: true })
  await attempt(work, (message) => wayForward(message, request))
  useSession.setState({ isOpening: false })
}

export const explainAgain = (): Promise<void> => whileOpening(explain)

export function chooseCandidate(functionId: string): Promise<void> {
  useSession.setState(({ choices }) => ({ choices: [...choices, functionId] }))
  return explainAgain()
}

/** A folder holds many crashes, so it is triaged rather than joined. */
export function open(request: OpenRequest): Promise<void> {
  return whileOpening(async () => {
    const areFolders = await Promise.all(request.files.map(({ path }) => ask('isFolder', path)))
    if (areFolders.includes(true)) return runTriage(request.files).then(() => remember(request))
    await ask('open', request)
    resetViews(request)
    remember(request)
    if (request.files.length > 0) await explain()
  }, request)
}

export function openFiles(files: InputFile[], mode: OpenMode): Promise<void> {
  const { request } = useSession.getState()
  const kept = mode === 'add' ? request.files.filter(({ path }) => !files.some((file) => file.path === path)) : []
  return open({ ...request, files: [...kept, ...files] })
}

export function closeFile(closing: InputFile): Promise<void> {
  const kept = useSession.getState().request.files.filter((file) => file !== closing)
  return openFiles(kept, 'open')
}

export function openLocalFiles(files: File[], mode: OpenMode): Promise<void> {
  return whileOpening(async () => openFiles(await handOver(files), mode))
}

let pastes = 0

export function openText(text: string, mode: OpenMode): Promise<void> {
  return openLocalFiles([new File([text], ++pastes === 1 ? 'pasted text' : `pasted text ${pastes}`)], mode)
}

async function addSourceRoot(folder: string): Promise<void> {
  const { request } = useSession.getState()
  const { listing, index } = useCode.getState()
  await open({ ...request, sourceRoots: [folder, ...(request.sourceRoots ?? []).filter((root) => root !== folder)] })
  if (listing) await goTo(listing.functionId, index)
}

export function triageOpenFiles(): Promise<void> {
  return whileOpening(() => runTriage(useSession.getState().request.files))
}

export function takeFolder(path: string, purpose: FolderPurpose): Promise<void> {
  return purpose === 'sources' ? addSourceRoot(path) : openFiles([{ path }], 'open')
}

export async function chooseFiles(mode: OpenMode): Promise<void> {
  if (!desktop) return showDialog(mode)
  const files = (await desktop.choose('files')).map((path) => ({ path }))
  if (files.length > 0) await openFiles(files, mode)
}

export async function chooseFolder(purpose: FolderPurpose): Promise<void> {
  if (!desktop) return showDialog(purpose)
  const [folder] = await desktop.choose('folder')
  if (folder) await takeFolder(folder, purpose)
}
