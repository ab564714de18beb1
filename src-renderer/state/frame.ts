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
  /** The way forward. */
  action: { title: string; run(): void }
}

/** What is in front: the tab, a dialog, a message. */
interface Frame {
  tab: TabId | null
  /** The line of a text input that the log tab shows. Null follows the fault. */
  cited: { input: string; line: number } | null
  /** True while the triage is shown in place of the open inputs. */
  showsTriage: boolean
  dialog: DialogId | null
  problem: Problem | null
  /** A passing remark in the status bar. */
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

/** Runs something that the user asked for. A failure is shown, with a way to try again or, for bad input, `instead`. */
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
