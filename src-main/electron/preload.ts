import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { DesktopBridge } from './bridge'

const bridge: DesktopBridge = {
  send: (frame) => ipcRenderer.send('frame', frame),
  onFrame: (listener) => void ipcRenderer.on('frame', (_event, frame: Uint8Array) => listener(frame)),
  launch: () => ipcRenderer.invoke('launch'),
  choose: (what) => ipcRenderer.invoke('choose', what),
  chooseSaved: (suggested) => ipcRenderer.invoke('choose-saved', suggested),
  setFolder: (folder) => ipcRenderer.send('folder', folder),
  onFolder: (listener) => void ipcRenderer.on('folder', (_event, folder: string) => listener(folder)),
  // Older versions of Electron have no `webUtils`, and give the path as a property of the file.
  pathOf: (file) => webUtils?.getPathForFile(file as never) ?? (file as { path: string }).path,
  setMenu: (entries) => ipcRenderer.send('menu', entries),
  onMenu: (listener) => void ipcRenderer.on('menu', (_event, id: string) => listener(id)),
}

contextBridge.exposeInMainWorld('faultline', bridge)
