import { baseName } from '../../analysis/model/format'
import type { InputFile } from '../../src-main/engine/session'
import { ask, forgetAnswers } from '../engine/ask'
import { desktop, useLink } from '../engine/connection'
import { handOver, handOverAgain, type PageFile } from '../engine/upload'
import { dropCopy } from '../engine/upload-copies'
import { useCode } from './code'
import { explain } from './explaining'
import { useFindings } from './findings'
import { attempt, type FolderPurpose, type Problem, showDialog, useFrame } from './frame'
import { useFunctions } from './functions'
import { saveNotes } from './notes'
import { usePreferences } from './preferences'
import { type PageRequest, useSession } from './session'
import { useSharing } from './sharing'
import { useThread } from './thread'
import { runTriage, useTriage } from './triage'
import { useVerifying } from './verifying'
import { useViews } from './views'
import { awaitWorkplace, currentWorkplace, NEW_WORKPLACE, type Workplace } from './workplace'

/** Whether new files take the place of the open ones, or join them. */
export type OpenMode = 'open' | 'add'

const MOST_RECENT = 8
const MOST_EARLIER_ROOTS = 4

function remember(request: PageRequest): void {
  const files = request.files.filter(({ upload }) => !upload)
  const paths = (each: InputFile[]): string => each.map(({ path }) => path).join('\n')
  if (files.length === 0 || files.some(({ name }) => name === 'standard input')) return
  usePreferences.setState(({ recent }) => ({
    recent: [{ ...request, files }, ...recent.filter((old) => paths(old.files) !== paths(files))].slice(0, MOST_RECENT),
  }))
}

function dropClosedUploads(request: PageRequest): void {
  const needed = [...request.files, ...useTriage.getState().files].map(({ upload }) => upload)
  for (const { upload } of useSession.getState().request.files)
    if (upload && !needed.includes(upload)) void dropCopy(upload)
}

function resetViews(request: PageRequest): void {
  forgetAnswers()
  useCode.setState(useCode.getInitialState())
  useThread.setState(useThread.getInitialState())
  useFindings.setState(useFindings.getInitialState())
  useFunctions.setState(useFunctions.getInitialState())
  useVerifying.setState(useVerifying.getInitialState())
  useViews.setState(useViews.getInitialState())
  useSharing.setState(useSharing.getInitialState())
  useFrame.setState({ tab: null, cited: null, showsTriage: false, problem: null })
  const { examples, isOpening } = useSession.getState()
  useSession.setState({ ...useSession.getInitialState(), examples, isOpening, request })
  document.title = [...request.files.slice(0, 1).map(({ name, path }) => baseName(name ?? path)), 'Faultline'].join(
    ' – ',
  )
}

/**
 * Picks the action to offer when opening fails. If only one of several new files is bad, the rest can still be opened.
 */
function wayForward(message: string, request?: PageRequest, workplace?: Workplace): Problem['action'] {
  const rest = request?.files.filter(({ name, path }) => !message.startsWith(`${name ?? path}: `)) ?? []
  const isWorthOpening =
    rest.length !== request?.files.length && rest.some((file) => !useSession.getState().request.files.includes(file))
  return isWorthOpening
    ? { title: 'Open the others', run: () => void open({ ...request, files: rest }, workplace) }
    : { title: 'Choose other files', run: () => void chooseFiles('open') }
}

async function whileOpening(work: () => Promise<void>, request?: PageRequest, workplace?: Workplace): Promise<void> {
  useSession.setState({ isOpening: true })
  await attempt(work, (message) => wayForward(message, request, workplace))
  useSession.setState({ isOpening: false })
}

export const explainAgain = (): Promise<void> => whileOpening(() => explain(currentWorkplace()))

export function chooseCandidate(functionId: string): Promise<void> {
  const workplace = currentWorkplace()
  const choices = [...workplace.choices, { functionId }]
  return whileOpening(() => explain({ ...workplace, choices, tab: null, code: null }))
}

/** Opens inputs. A folder holds many crashes, so it is triaged instead of being opened as one crash. */
export function open(request: PageRequest, workplace = NEW_WORKPLACE): Promise<void> {
  return whileOpening(
    async () => {
      const areFolders = await Promise.all(request.files.map(({ path }) => ask('isFolder', path)))
      if (areFolders.includes(true)) return runTriage(request.files).then(() => remember(request))
      await saveNotes()
      await ask('open', request)
      dropClosedUploads(request)
      awaitWorkplace(request.files.length > 0 ? workplace : null)
      resetViews(request)
      remember(request)
      if (request.files.length > 0) await explain(workplace)
    },
    request,
    workplace,
  )
}

/** Changes the inputs or the source folders, and keeps the user's place. */
export function reopen(change: Partial<PageRequest> = {}): Promise<void> {
  return open({ ...useSession.getState().request, ...change }, currentWorkplace())
}

/** Opens a stored session in an engine that may no longer have its uploads. */
export function openAgain(request: PageRequest, workplace: Workplace): Promise<void> {
  return whileOpening(async () => {
    const files = await Promise.all(request.files.map(handOverAgain))
    await open({ ...request, files: files.filter((file) => file !== null) }, workplace)
    const lost = request.files.filter((_, nth) => !files[nth]).map(({ name }) => name)
    const message = `${lost.join(', ')}: it was uploaded to a Faultline that has stopped, and the browser has no copy.`
    const action = { title: 'Add files', run: () => void chooseFiles('add') }
    if (lost.length > 0) useFrame.setState({ problem: { message, action } })
  })
}

/**
 * Gives the source folders to use when other inputs are opened. Those that the user chose become `earlierSourceRoots`,
 * so that they do not hide the sources beside the new inputs. Those from the command line stay as they are.
 */
function rootsForOtherInputs(): Omit<PageRequest, 'files'> {
  const { sourceRoots = [], earlierSourceRoots = [] } = useSession.getState().request
  const given = useLink.getState().greeting?.request.sourceRoots ?? []
  const earlier = new Set([...sourceRoots.filter((root) => !given.includes(root)), ...earlierSourceRoots])
  return {
    sourceRoots: sourceRoots.filter((root) => given.includes(root)),
    earlierSourceRoots: [...earlier].slice(0, MOST_EARLIER_ROOTS),
  }
}

export function openFiles(files: PageFile[], mode: OpenMode): Promise<void> {
  if (mode === 'open') return open({ ...rootsForOtherInputs(), files })
  const { files: present } = useSession.getState().request
  return reopen({ files: [...present, ...files.filter((file) => !present.some(({ path }) => path === file.path))] })
}

export function closeFile(closing: PageFile): Promise<void> {
  const files = useSession.getState().request.files.filter((file) => file !== closing)
  return files.length > 0 ? reopen({ files }) : openFiles([], 'open')
}

export function openLocalFiles(files: File[], mode: OpenMode): Promise<void> {
  const beside = mode === 'add' ? useSession.getState().request.files : []
  return whileOpening(async () => openFiles(await handOver(files, beside), mode))
}

export function openText(text: string, mode: OpenMode): Promise<void> {
  return openLocalFiles([new File([text], 'pasted text')], mode)
}

/** Opens the pasted text. If it is rejected, it stays in the dialog so that the user can correct it. */
export async function openPasteDraft(): Promise<void> {
  const [{ request }, { pasteDraft }] = [useSession.getState(), useViews.getState()]
  await openText(pasteDraft, 'add')
  const isOpen = useSession.getState().request !== request
  if (isOpen && useViews.getState().pasteDraft === pasteDraft) useViews.setState({ pasteDraft: '' })
}

function rootsWithout(folder: string): Required<Omit<PageRequest, 'files'>> {
  const { sourceRoots = [], earlierSourceRoots = [] } = useSession.getState().request
  const without = (roots: string[]): string[] => roots.filter((root) => root !== folder)
  return { sourceRoots: without(sourceRoots), earlierSourceRoots: without(earlierSourceRoots) }
}

export const removeSourceRoot = (folder: string): Promise<void> => reopen(rootsWithout(folder))

function addSourceRoot(folder: string): Promise<void> {
  const roots = rootsWithout(folder)
  return reopen({ ...roots, sourceRoots: [folder, ...roots.sourceRoots] })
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
