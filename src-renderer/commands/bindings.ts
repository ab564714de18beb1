import { desktop } from '../engine/connection'
import { useFrame } from '../state/frame'
import { openLocalFiles, openText } from '../state/opening'
import { usePreferences } from '../state/preferences'
import { commandOf, COMMANDS, recentCommands } from './commands'

const IS_MAC = navigator.userAgent.includes('Mac')

export function keyText(key: string): string {
  const short = key.replace('ArrowLeft', '←').replace('ArrowRight', '→').replace('Escape', 'Esc')
  return IS_MAC ? short.replace('Mod+', '⌘').replace('Shift+', '⇧').replace('Alt+', '⌥') : short.replace('Mod', 'Ctrl')
}

function keyOf(event: KeyboardEvent): string {
  const isCharacter = event.key.length === 1
  // Shift and AltGr are ignored for a symbol or a digit, because the modifiers that it needs depend on the keyboard
  // layout.
  const isSign = isCharacter && !/[a-z]/i.test(event.key)
  const isAltGraph = event.getModifierState('AltGraph')
  return [
    (event.metaKey || event.ctrlKey) && !isAltGraph && 'Mod',
    event.altKey && !(isSign && (isAltGraph || IS_MAC)) && 'Alt',
    event.shiftKey && !isSign && 'Shift',
    isCharacter ? event.key.toUpperCase() : event.key,
  ]
    .filter(Boolean)
    .join('+')
}

/**
 * Whether the event comes from a text field. Monaco's own text areas do not count, because the editors are read-only.
 */
function isTyping({ target }: Event): boolean {
  return (
    target instanceof Element &&
    target.matches('input:not([type=range], [type=checkbox]), select, textarea:not(.inputarea)')
  )
}

function onKeyDown(event: KeyboardEvent): void {
  const key = keyOf(event)
  const command = key === '?' ? commandOf('palette') : COMMANDS.find((each) => each.key === key)
  if (!command?.applies() || useFrame.getState().dialog || (isTyping(event) && !key.startsWith('Mod+'))) return
  // If an editor has the focus, the key is left to that editor's own search.
  if (command.id === 'find' && (event.target as Element).closest('.monaco-editor')) return
  if (command.id !== 'escape') {
    event.preventDefault()
    event.stopPropagation()
  }
  void command.run()
}

function onPaste(event: ClipboardEvent): void {
  if (isTyping(event) || useFrame.getState().dialog || !event.clipboardData) return
  event.preventDefault()
  event.stopPropagation()
  const files = [...event.clipboardData.files]
  const text = event.clipboardData.getData('text/plain')
  if (files.length > 0) void openLocalFiles(files, 'add')
  else if (text.trim()) void openText(text, 'add')
}

export function installKeys(): void {
  window.addEventListener('keydown', onKeyDown, true)
  window.addEventListener('paste', onPaste, true)
}

export function installMenu(): void {
  const all = (): typeof COMMANDS => [...COMMANDS, ...recentCommands()]
  const send = (): void => desktop?.setMenu(all().map(({ id, menu, title, key }) => ({ id, menu, title, key })))
  send()
  usePreferences.subscribe((now, before) => now.recent !== before.recent && send())
  desktop?.onMenu(
    (id) =>
      void all()
        .find((command) => command.id === id && command.applies())
        ?.run(),
  )
}
