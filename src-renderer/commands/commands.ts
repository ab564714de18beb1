import { baseName } from '../../analysis/model/format'
import { cancel, desktop } from '../engine/connection'
import { listingEditor } from '../panels/code/listing-editor'
import { stepDifference } from '../panels/diff/diff-editor'
import { saveCaseAgain } from '../panels/export/sharing'
import { addNote } from '../panels/notes/add-note'
import { followBranch, goBack, goForward, useCode } from '../state/code'
import { checkEverything, useFindings } from '../state/findings'
import { showDialog, showTab, type TabId, useFrame } from '../state/frame'
import { useFunctions } from '../state/functions'
import { showFault, showStop, stepFinding, switchFault } from '../state/navigation'
import {
  chooseFiles,
  chooseFolder,
  open,
  openFiles,
  openLocalFiles,
  type OpenMode,
  reopen,
  triageOpenFiles,
} from '../state/opening'
import { SIDE_PANES, toggle, toggleTheme, usePreferences } from '../state/preferences'
import { leaveRun, stepRun } from '../state/run'
import { faultOf, useSession } from '../state/session'
import { TABS } from '../state/tabs'
import { stepLane, useThread } from '../state/thread'
import { clearTrace, stepThrough, traceNextRegister, traceSlice } from '../state/tracing'
import { toggleTriage, useTriage } from '../state/triage'
import { verifyAll, verifyShown } from '../state/verifying'
import { shownKernel, stepWitness } from '../state/witness'
import { MEMORY_FORMATS, NUMBER_FORMATS } from '../ui/numbers'

/** An action. The keyboard, the palette, the native menu and the buttons all run these. */
export interface Command {
  id: string
  menu: 'File' | 'Recent' | 'View' | 'Go' | 'Trace' | 'Help'
  title: string
  /** `Mod` is ⌘ on a Mac, and Ctrl elsewhere. */
  key: string | null
  run(): unknown
  applies(): boolean
}

const PATIENCE_MS = 2000

type Row = [id: string, title: string, key: string | null, run: () => unknown, applies?: () => boolean]

const menu = (name: Command['menu'], rows: Row[]): Command[] =>
  rows.map(([id, title, key, run, applies = () => true]) => ({ id, menu: name, title, key, run, applies }))

const isOpen = (): boolean => useSession.getState().request.files.length > 0
const hasListing = (): boolean => useCode.getState().listing !== null
const hasEncodings = (): boolean => useCode.getState().listing?.hasEncodings ?? false
const hasThread = (): boolean => useThread.getState().warp !== null
const hasFindings = (): boolean => useFindings.getState().findings.length > 0
const hasModules = (): boolean => useFunctions.getState().modules.length > 0
const isDiffShown = (): boolean => useFrame.getState().tab === 'diff'
const faultCount = (): number => useSession.getState().report?.faults.length ?? 0

function after<T>(values: readonly T[], value: T): T {
  return values[(values.indexOf(value) + 1) % values.length]!
}

export function chooseUploads(mode: OpenMode): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true })
  input.addEventListener('change', () => void openLocalFiles([...(input.files ?? [])], mode))
  input.click()
}

function inListing(action: (editor: ReturnType<typeof listingEditor>['kept']['editor']) => unknown): void {
  showTab('code')
  requestAnimationFrame(() => {
    const { editor } = listingEditor().kept
    editor.focus()
    action(editor)
  })
}

/** Shows a tab and puts the focus into it, so that the arrow keys work there at once. */
function enterTab(id: TabId): void {
  showTab(id)
  const giveUp = performance.now() + PATIENCE_MS
  const focused = document.activeElement
  requestAnimationFrame(function focus() {
    const target = document.querySelector<HTMLElement>(
      `[role=tabpanel][aria-label=${id}] :is(.inputarea, .list[tabindex], .scroll[tabindex], .sm[tabindex='0'])`,
    )
    if (target) target.focus({ preventScroll: true })
    else if (performance.now() < giveUp && [focused, document.body].includes(document.activeElement))
      requestAnimationFrame(focus)
  })
}

function focusFilter(): void {
  usePreferences.setState({ showsNavigator: true })
  requestAnimationFrame(() => document.querySelector<HTMLInputElement>('#function-filter')?.select())
}

function escape(): void {
  if (useFrame.getState().problem) useFrame.setState({ problem: null })
  else if (useThread.getState().step && !useCode.getState().trace) leaveRun()
  else clearTrace()
}

/**
 * Checks every function. The Findings tab is shown before the check and not after it, because by then the user may be
 * working in another tab.
 */
function checkAll(): Promise<void> {
  showTab('findings')
  return checkEverything()
}

const isWitnessShown = (): boolean => useFrame.getState().tab === 'verify' && shownKernel()?.outcome === 'differs'
const canStep = (): boolean => isWitnessShown() || hasThread()
const step = (by: number): Promise<void> => (isWitnessShown() ? stepWitness(by) : stepRun(by))

function nextNumberFormat(): void {
  usePreferences.setState(({ memoryFormat, registerFormat }) =>
    useFrame.getState().tab === 'memory'
      ? { memoryFormat: after(MEMORY_FORMATS, memoryFormat) }
      : { registerFormat: after(NUMBER_FORMATS, registerFormat) },
  )
}

const uploads: Row[] = desktop ? [] : [['upload', 'Upload files…', 'Mod+U', () => chooseUploads('add')]]

export const COMMANDS: Command[] = [
  ...menu('File', [
    ['open', 'Open files…', 'Mod+O', () => chooseFiles('open')],
    ['add', 'Add files…', 'Mod+Shift+O', () => chooseFiles('add'), isOpen],
    ...uploads,
    ['paste', 'Paste text…', 'V', () => showDialog('paste')],
    ['sources', 'Locate the sources…', 'Shift+L', () => chooseFolder('sources'), isOpen],
    ['triage', 'Triage a folder…', 'Shift+T', () => chooseFolder('triage')],
    [
      'triage-inputs',
      'Triage the open inputs, each on its own',
      'Shift+I',
      triageOpenFiles,
      () => useSession.getState().request.files.length > 1,
    ],
    ['audit', 'Check every function', 'Shift+A', checkAll, hasModules],
    ['verify', 'Verify this function against its PTX', 'Y', verifyShown, hasListing],
    ['verify-all', 'Verify every kernel against its PTX', 'Shift+Y', verifyAll, hasModules],
    ['note', 'Add a note on the selected instructions', 'A', () => addNote('selection'), hasListing],
    ['register-note', 'Add a note on the register', 'Shift+R', () => addNote('register'), hasListing],
    ['save-case', 'Save the case…', 'Mod+S', saveCaseAgain, () => useSession.getState().report !== null],
    ['reopen', 'Open the inputs again', null, () => reopen(), isOpen],
    ['cancel', 'Cancel the running task', 'Mod+.', cancel],
    ['close', 'Close the inputs', 'Shift+W', () => openFiles([], 'open'), isOpen],
  ]),
  ...menu('View', [
    ...TABS.map((tab): Row => [
      `tab-${tab.id}`,
      `Show the ${tab.title} tab`,
      tab.key,
      () => enterTab(tab.id),
      () => tab.applies(),
    ]),
    [
      'side-pane',
      'Show source, PTX, both or neither',
      'P',
      () => usePreferences.setState(({ sidePane }) => ({ sidePane: after(SIDE_PANES, sidePane) })),
      hasListing,
    ],
    ['show-triage', 'Show or leave the triage', '9', toggleTriage, () => useTriage.getState().report !== null],
    ['control-bits', 'Show or hide control bits', 'C', () => toggle('showsControlBits'), hasEncodings],
    ['encodings', 'Show or hide encodings', 'E', () => toggle('showsEncodings'), hasEncodings],
    ['number-format', 'Show values in the next number format', 'X', nextNumberFormat, hasThread],
    ['navigator', 'Show or hide the left pane', 'Mod+B', () => toggle('showsNavigator'), isOpen],
    ['inspector', 'Show or hide the right pane', 'Mod+I', () => toggle('showsInspector'), isOpen],
    ['theme', 'Switch between light and dark', 'T', toggleTheme],
  ]),
  ...menu('Go', [
    ['fault', 'Go to the fault', 'F', () => showFault(), () => faultCount() > 0],
    [
      'next-fault',
      'Go to the next fault',
      'Shift+F',
      () => switchFault((useSession.getState().faultIndex + 1) % faultCount()),
      () => faultCount() > 1,
    ],
    [
      'stop',
      'Go to where the lane stopped',
      'W',
      () => showStop(),
      () => hasThread() || Boolean(faultOf()?.currentOffset),
    ],
    ['offset', 'Go to an offset or a PC…', 'G', () => showDialog('offset'), hasListing],
    ['function', 'Go to a function…', '/', focusFilter, hasModules],
    ['listing', 'Go to the listing', 'L', () => inListing(() => {}), hasListing],
    [
      'find',
      'Find in the listing…',
      'Mod+F',
      () => inListing((editor) => editor.getAction('actions.find')?.run()),
      hasListing,
    ],
    ['follow', 'Follow the branch', 'B', followBranch, hasListing],
    ['back', 'Go back', 'Alt+ArrowLeft', goBack, hasListing],
    ['forward', 'Go forward', 'Alt+ArrowRight', goForward, hasListing],
    ['next-finding', 'Go to the next finding', 'N', () => stepFinding(1), hasFindings],
    ['previous-finding', 'Go to the previous finding', 'Shift+N', () => stepFinding(-1), hasFindings],
    ['next-difference', 'Go to the next difference', 'J', () => stepDifference('next'), isDiffShown],
    ['previous-difference', 'Go to the previous difference', 'K', () => stepDifference('previous'), isDiffShown],
    ['next-lane', 'Choose the next lane', ']', () => stepLane(1), hasThread],
    ['previous-lane', 'Choose the previous lane', '[', () => stepLane(-1), hasThread],
  ]),
  ...menu('Trace', [
    ['trace', 'Trace the next register', 'R', traceNextRegister, hasListing],
    ['definition', 'Step to a reaching definition', 'D', () => stepThrough('definitions'), hasListing],
    ['use', 'Step to the next use', 'U', () => stepThrough('uses'), hasListing],
    ['slice', 'Show the backward slice', 'S', traceSlice, hasListing],
    ['step-back', 'Step back through the lane’s run, or the witness', ',', () => step(-1), canStep],
    ['step-on', 'Step forward through the lane’s run, or the witness', '.', () => step(1), canStep],
    ['escape', 'Clear the message, the trace or the step', 'Escape', escape],
  ]),
  ...menu('Help', [['palette', 'Commands and keys…', 'Mod+K', () => showDialog('palette')]]),
]

export function commandOf(id: string): Command {
  return COMMANDS.find((command) => command.id === id)!
}

export function recentCommands(): Command[] {
  return menu(
    'Recent',
    usePreferences.getState().recent.map((request, index): Row => {
      const names = request.files.map(({ path }) => baseName(path)).join(', ')
      return [`recent-${index}`, names, null, () => open(request)]
    }),
  )
}
