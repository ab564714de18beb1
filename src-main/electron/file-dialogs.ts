import { mkdtempSync, rmSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { type BrowserWindow, dialog, type DownloadItem, session, type WebContents } from 'electron'
import { saveDownload } from '../files/output/save-download'

/**
 * Gives the bytes of a download. It must be called during the `will-download` event, the only time at which the
 * download's path can be set.
 */
async function downloaded(item: DownloadItem): Promise<Uint8Array> {
  let folder: string | undefined
  try {
    const path = join((folder = mkdtempSync(join(tmpdir(), 'faultline-'))), 'export')
    item.setSavePath(path)
    const state = await new Promise((resolve) => item.once('done', (_event, ending) => resolve(ending)))
    if (state !== 'completed') throw new Error(`${tmpdir()} cannot hold it; set TMPDIR to a folder that can`)
    return await readFile(path)
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true })
    else item.cancel()
  }
}

/** A window's file dialogs. Each opens in the folder that was last used, which the page remembers between runs. */
export class FileDialogs {
  /** The folder in which the next dialog opens. It is empty for the working folder. */
  folder = ''

  constructor(private readonly window: BrowserWindow) {
    const page = window.webContents
    const place = (_event: unknown, item: DownloadItem, from: WebContents): void => {
      if (from !== page) return
      this.saveExport(item).catch(({ message }: Error) => dialog.showErrorBox('The export was not saved', message))
    }
    session.defaultSession.on('will-download', place)
    window.on('closed', () => session.defaultSession.off('will-download', place))
  }

  async choose(wantsFolder: boolean): Promise<string[]> {
    const { filePaths } = await dialog.showOpenDialog(this.window, {
      title: wantsFolder ? 'Choose a folder' : 'Open files',
      defaultPath: resolve(this.folder),
      properties: wantsFolder ? ['openDirectory'] : ['openFile', 'multiSelections'],
    })
    this.moveTo(filePaths[0])
    return filePaths
  }

  async chooseSaved(suggested: string): Promise<string> {
    const { filePath } = await dialog.showSaveDialog(this.window, {
      title: 'Save the case',
      defaultPath: resolve(this.folder, suggested),
      filters: [{ name: 'Faultline case', extensions: ['faultline'] }],
    })
    this.moveTo(filePath)
    return filePath
  }

  /**
   * The page saves an export as a download. Electron would overwrite whatever file the user chooses, so the download
   * goes to a temporary file, and `saveDownload` then writes it.
   */
  private async saveExport(item: DownloadItem): Promise<void> {
    const name = item.getFilename()
    const bytes = await downloaded(item)
    for (;;) {
      const options = { title: 'Save the export', defaultPath: resolve(this.folder, name) }
      const { filePath } = await dialog.showSaveDialog(this.window, options)
      if (!filePath) return
      this.moveTo(filePath)
      try {
        return saveDownload(filePath, bytes)
      } catch (error) {
        await dialog.showMessageBox(this.window, { type: 'error', message: (error as Error).message })
      }
    }
  }

  private moveTo(chosen: string | undefined): void {
    if (!chosen || this.window.isDestroyed()) return
    this.folder = dirname(chosen)
    this.window.webContents.send('folder', this.folder)
  }
}
