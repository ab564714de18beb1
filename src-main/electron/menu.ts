import { BrowserWindow, Menu, type MenuItemConstructorOptions } from 'electron'
import type { MenuEntry } from './bridge'

const IS_MAC = process.platform === 'darwin'

function itemFor({ id, title, key }: MenuEntry): MenuItemConstructorOptions {
  // The page handles all shortcuts itself, and the menu only displays them. macOS cannot display a shortcut without
  // also capturing it, so plain keys are left out there: their letters could otherwise not be typed.
  const showsKey = key !== null && (!IS_MAC || key.includes('Mod+'))
  return {
    label: title.replaceAll('&', '&&'),
    ...(showsKey && { accelerator: key.replace('Mod', 'CmdOrCtrl').replace('Arrow', ''), registerAccelerator: false }),
    click: () => BrowserWindow.getFocusedWindow()?.webContents.send('menu', id),
  }
}

/** The page's commands, with the system's own items around them. */
export function installMenu(entries: MenuEntry[]): void {
  const itemsOf = (menu: string): MenuItemConstructorOptions[] =>
    entries.filter((entry) => entry.menu === menu).map(itemFor)
  const separator = { type: 'separator' } as const
  const recent = itemsOf('Recent')
  const template: MenuItemConstructorOptions[] = [
    ...(IS_MAC ? [{ role: 'appMenu' as const }] : []),
    {
      label: 'File',
      submenu: [
        ...itemsOf('File'),
        separator,
        { label: 'Open recent', enabled: recent.length > 0, submenu: recent },
        separator,
        { role: IS_MAC ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: 'View',
      submenu: [
        ...itemsOf('View'),
        separator,
        { role: 'reload' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'resetZoom' },
      ],
    },
    ...['Go', 'Trace', 'Help'].map((label) => ({ label, submenu: itemsOf(label) })),
  ]
  Menu.setApplicationMenu(Menu.buildFromTemplate(template))
}
