import type { Greeting } from '../../src-main/server/launch'
import { useActivity } from '../engine/ask'
import { engine, greeted, useLink } from '../engine/connection'
import { readStored, store } from '../engine/storage'
import { dropOldCopies } from '../engine/upload-copies'
import { useCode } from './code'
import { useFindings } from './findings'
import { useFrame } from './frame'
import { saveLeftNotes, saveNotes } from './notes'
import { open, openAgain } from './opening'
import { type PageRequest, useSession } from './session'
import { useSharing } from './sharing'
import { useThread } from './thread'
import { type Triage, useTriage } from './triage'
import { useVerifying } from './verifying'
import { useViews } from './views'
import { currentWorkplace, NEW_WORKPLACE, type Workplace } from './workplace'

// The session is saved in `sessionStorage`, so that it survives a reload. While the connection is lost it is also saved
// in `localStorage`, for a new tab that opens the next server's URL.

const KEY = 'faultline-session-1'
const PAUSE_MS = 400
const WATCH_MS = 2000

interface Stored {
  run: string
  /** The files that the program was started with. */
  launched: string
  /** The source folders that it was started with. */
  launchedRoots?: string[]
  request: PageRequest
  workplace: Workplace
  triage: Triage
  showsTriage: boolean
}

const launchedWith = ({ request }: Greeting): string => request.files.map(({ path }) => path).join('\n')

/**
 * Replaces the source folders from the old command line with those from the new one. New folders come before those that
 * were chosen in the page.
 */
function withNewRoots(
  request: PageRequest,
  old: string[] = [],
  { sourceRoots: given = [] }: Greeting['request'],
): PageRequest {
  const added = given.filter((root) => !old.includes(root))
  const kept = request.sourceRoots?.filter((root) => given.includes(root) || !old.includes(root)) ?? []
  return { ...request, sourceRoots: [...new Set([...added, ...kept])] }
}

function save(): void {
  const { greeting, isLost } = useLink.getState()
  const { request, isOpening } = useSession.getState()
  // Nothing is saved until the first inputs are open, so that the stored session is not overwritten with an empty one.
  if (!greeting || (isOpening && request.files.length === 0)) return
  const stored: Stored = {
    run: greeting.run,
    launched: launchedWith(greeting),
    launchedRoots: greeting.request.sourceRoots,
    request,
    workplace: currentWorkplace(),
    triage: useTriage.getState(),
    showsTriage: useFrame.getState().showsTriage,
  }
  const views = { ...stored.workplace.views, pasteDraft: '' }
  const smaller = { ...stored, triage: useTriage.getInitialState(), workplace: { ...stored.workplace, views } }
  for (const storage of isLost ? [sessionStorage, localStorage] : [sessionStorage])
    if (!store(storage, KEY, stored)) store(storage, KEY, smaller)
}

function keepSaving(): void {
  let timer = 0
  function saveSoon(): void {
    clearTimeout(timer)
    timer = window.setTimeout(save, PAUSE_MS)
  }
  for (const each of [
    useSession,
    useFrame,
    useCode,
    useThread,
    useFindings,
    useVerifying,
    useViews,
    useSharing,
    useTriage,
  ])
    each.subscribe(saveSoon)
  window.addEventListener('pagehide', save)
}

/**
 * Finds the stored session to resume. If Faultline was restarted with other files, there is none, so those are shown.
 */
function storedFor(greeting: Greeting): Stored | null {
  const fits = (stored: Stored | null): boolean =>
    stored !== null &&
    (stored.run === greeting.run ||
      (stored.request.files.length > 0 && ['', stored.launched].includes(launchedWith(greeting))))
  const stored = [sessionStorage, localStorage].map((storage) => readStored<Stored>(storage, KEY)).find(fits)
  if (stored) localStorage.removeItem(KEY)
  // An earlier release may have stored it, without the parts that have been added since.
  return stored ? { ...stored, workplace: { ...NEW_WORKPLACE, ...stored.workplace } } : null
}

function onLink(
  { greeting, isLost }: ReturnType<typeof useLink.getState>,
  before: ReturnType<typeof useLink.getState>,
): void {
  if (isLost && !before.isLost) save()
  if (!greeting || !before.greeting || greeting === before.greeting) return
  localStorage.removeItem(KEY)
  void saveNotes()
  const { request, report } = useSession.getState()
  if (request.files.length > 0 && !(greeting.isResumed && report))
    void openAgain(withNewRoots(request, before.greeting.request.sourceRoots, greeting.request), currentWorkplace())
}

/** Asks which inputs have changed on the disk. It bypasses `ask`, so that the status bar shows no activity. */
async function lookForChanges(): Promise<void> {
  const { request, changed: known } = useSession.getState()
  if (request.files.length === 0 || document.hidden || useActivity.getState().pending > 0) return
  const changed = await engine()
    .changedFiles()
    .catch(() => known)
  if (useSession.getState().request === request && changed.join() !== known.join()) useSession.setState({ changed })
}

/** Resumes the session that this tab had, or else opens the files that Faultline was started with. */
export async function start(): Promise<void> {
  useLink.subscribe(onLink)
  const greeting = await greeted
  const stored = storedFor(greeting)
  const request = stored ? withNewRoots(stored.request, stored.launchedRoots, greeting.request) : greeting.request
  useSession.setState({ examples: greeting.examples, request: { ...request, files: [] } })
  keepSaving()
  setInterval(() => void lookForChanges(), WATCH_MS)
  await saveLeftNotes()
  if (stored) {
    useTriage.setState(stored.triage)
    useViews.setState({ pasteDraft: stored.workplace.views.pasteDraft })
  }
  if (request.files.length === 0) useSession.setState({ isOpening: false })
  else await (stored ? openAgain(request, stored.workplace) : open(request))
  if (stored?.showsTriage) useFrame.setState({ showsTriage: true })
  void dropOldCopies()
}
