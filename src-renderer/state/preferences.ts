import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { OpenRequest } from '../../src-main/engine/session'
import { desktop } from '../engine/connection'
import type { MemoryFormat, NumberFormat } from '../ui/numbers'

export const SIDE_PANES = ['source', 'ptx', 'both', 'none'] as const

/** What is remembered between runs. */
interface Preferences {
  /** If null, the system's theme is used. */
  theme: 'light' | 'dark' | null
  sidePane: (typeof SIDE_PANES)[number]
  showsControlBits: boolean
  showsEncodings: boolean
  showsNavigator: boolean
  showsInspector: boolean
  registerFormat: NumberFormat
  memoryFormat: MemoryFormat
  closedSections: string[]
  recent: OpenRequest[]
  lastFolder: string
}

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({
      theme: null,
      sidePane: 'source',
      showsControlBits: false,
      showsEncodings: false,
      showsNavigator: true,
      showsInspector: true,
      registerFormat: 'hex',
      memoryFormat: 'hex',
      closedSections: [],
      recent: [],
      lastFolder: '',
    }),
    { name: 'faultline' },
  ),
)

export function toggle(name: keyof Preferences & `shows${string}`): void {
  usePreferences.setState((preferences) => ({ [name]: !preferences[name] }))
}

/** Makes the native file dialogs open in the folder that was used last, even in an earlier run. */
export function followDialogs(): void {
  desktop?.setFolder(usePreferences.getState().lastFolder)
  desktop?.onFolder((lastFolder) => usePreferences.setState({ lastFolder }))
}

const systemIsDark = matchMedia('(prefers-color-scheme: dark)')

export function isDark(): boolean {
  const { theme } = usePreferences.getState()
  return theme === null ? systemIsDark.matches : theme === 'dark'
}

export function toggleTheme(): void {
  const wantsDark = !isDark()
  usePreferences.setState({ theme: wantsDark === systemIsDark.matches ? null : wantsDark ? 'dark' : 'light' })
}

/** Keeps the page in the chosen theme. `listener` is called now and after each change, and can read the page's colours. */
export function followTheme(listener: () => void): void {
  function apply(): void {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light'
    listener()
  }
  apply()
  systemIsDark.addEventListener('change', apply)
  usePreferences.subscribe((now, before) => now.theme !== before.theme && apply())
}
