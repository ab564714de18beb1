import { create } from 'zustand'

export type TabId =
  | 'code'
  | 'graph'
  | 'size'
  | 'findings'
  | 'verify'
  | 'policies'
  | 'threads'
  | 'memory'
  | 'history'
  | 'mudmp'
  | 'host'
  | 'log'
  | 'diff'
  | 'report'
export type FolderPurpose = 'sources' | 'triage'
export type DialogId = 'palette' | 'offset' | 'paste' | 'open' | 'add' | FolderPurpose

export interface Problem {
  message: string
  /** The action that is offered to the user, such as trying again. */
  action: { title: string; run(): void }
}

/** The state of the window's frame: the current tab, and any dialog or message. */
interface Frame {
  tab: TabId | null
  /** The line of a text input that the log tab shows. If null, it shows the line that the fault cites. */
  cited: { input: string; line: number } | null
  /** True while the triage is shown in place of the open inputs. */
  showsTriage: boolean
  dialog: DialogId | null
  problem: Problem | null
  /** A temporary message in the status bar. */
  remark: string | null
}

export const useFrame = create<Frame>(() => ({
  tab: null,
  cited: null,
  showsTriage: false,
  dialog: null,
  problem: null,
  remark: null,
}))

export const showTab = (tab: TabId): void => useFrame.setState({ tab, showsTriage: false })
export const showLine = (input: string, line: number): void => useFrame.setState({ tab: 'log', cited: { input, line } })
export const showDialog = (dialog: DialogId | null): void => useFrame.setState({ dialog })

const REMARK_MS = 5000
let remarkTimer = 0

export function remark(text: string): void {
  useFrame.setState({ remark: text })
  clearTimeout(remarkTimer)
  remarkTimer = window.setTimeout(() => useFrame.setState({ remark: null }), REMARK_MS)
}

/**
 * Runs something that the user asked for, and shows any failure with a button to try again. For bad input, `instead`
 * can supply another action.
 */
export async function attempt(
  work: () => Promise<unknown>,
  instead?: (message: string) => Problem['action'],
): Promise<void> {
  try {
    await work()
  } catch (error) {
    const { name, message, code } = error as Error & { code?: string }
    if (code === 'cancelled') return remark('Cancelled.')
    if (code === 'disconnected') return
    const retry = { title: 'Try again', run: () => void attempt(work, instead) }
    useFrame.setState({ problem: { message, action: (name === 'InputError' && instead?.(message)) || retry } })
  }
}
