import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Progress, Workspace } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import { dataFolder } from '../cases/machine'
import { NoteStore } from '../cases/note-store'
import { Notebook } from '../cases/notebook'
import { type InputFile, type OnUnusable, type ReadFile, readInputFiles } from '../files/read-input-files'
import { describeScratchError } from '../files/system-error'
import { servicesFor } from './services'
import type { WorkerSettings } from './settings'

export type { InputFile }

export interface OpenRequest {
  files: InputFile[]
  /** Each is a folder to look for sources in, or `FROM=TO` to replace a prefix of their paths. */
  sourceRoots?: string[]
}

/** A worker's open inputs. They are noted on disk, so that the worker that replaces this one opens them again. */
export class Session {
  private current: Promise<Workspace> | null = null
  private files: ReadFile[] = []
  private readonly requestFile: string
  private readonly notebooks = new WeakMap<Workspace, Notebook>()
  private readonly notes = new NoteStore(join(dataFolder(), 'notes'))

  constructor(
    readonly settings: WorkerSettings,
    readonly progress: (update: Progress) => void,
    private readonly signal: AbortSignal,
  ) {
    this.requestFile = join(settings.scratchFolder, 'open.json')
  }

  /** With `onUnusable`, a file that cannot be used is left out, and the others are opened. */
  async open(request: OpenRequest, onUnusable?: OnUnusable): Promise<Workspace> {
    const workspace = await this.load(request, onUnusable)
    this.current = Promise.resolve(workspace)
    try {
      writeFileSync(
        `${this.requestFile}.new`,
        JSON.stringify(onUnusable ? { ...request, files: this.openFiles() } : request),
      )
      renameSync(`${this.requestFile}.new`, this.requestFile)
    } catch (error) {
      throw describeScratchError(error)
    }
    return workspace
  }

  /** The files behind the open inputs, as unpacked, so that another worker need not unpack them again. */
  openFiles(): InputFile[] {
    return this.files.map(({ source, input }) => ({ path: source.path, name: input.name }))
  }

  workspace(): Promise<Workspace> {
    return (this.current ??= this.load(
      existsSync(this.requestFile)
        ? (JSON.parse(readFileSync(this.requestFile, 'utf8')) as OpenRequest)
        : { files: [] },
    ))
  }

  async notebook(): Promise<Notebook> {
    const workspace = await this.workspace()
    const paths = this.files.map(({ source }) => source.path)
    return remember(this.notebooks, workspace, () => new Notebook(workspace, paths, this.notes))
  }

  private async load({ files, sourceRoots = [] }: OpenRequest, onUnusable?: OnUnusable): Promise<Workspace> {
    const { settings, progress, signal } = this
    const opened = await readInputFiles(files, settings.scratchFolder, progress, onUnusable)
    for (const { source } of this.files) source.close()
    this.files = opened
    const paths = files.map(({ path }) => path)
    const inputs = opened.map(({ input }) => input)
    return new Workspace(inputs, { ...servicesFor(settings, paths, sourceRoots), progress, signal })
  }
}
