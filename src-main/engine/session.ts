import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Progress, Workspace } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { dataFolder } from '../cases/machine'
import { NoteStore } from '../cases/note-store'
import { Notebook } from '../cases/notebook'
import { HAS_CHANGED } from '../files/file-source'
import { type InputFile, type OnUnusable, type ReadFile, readInputFiles } from '../files/read-input-files'
import { sourceFinder } from '../files/source-finder'
import { stampOf } from '../files/stamp'
import { describeScratchError } from '../files/system-error'
import { servicesFor } from './services'
import type { WorkerSettings } from './settings'

export type { InputFile }

export interface OpenRequest {
  files: InputFile[]
  /** Each is a folder to look for sources in, or `FROM=TO` to replace a prefix of their paths. */
  sourceRoots?: string[]
  /** Folders that were chosen for other inputs. They are tried last, after the inputs' own. */
  earlierSourceRoots?: string[]
}

/** The open request, as it is stored on disk. `stamps` has each file's stamp from when it was opened, by path. */
interface Opened {
  request: OpenRequest
  stamps: Record<string, string | null>
}

const NOTHING_OPEN: Opened = { request: { files: [] }, stamps: {} }

/** A worker's open inputs. They are noted on disk, so that the worker that replaces this one opens them again. */
export class Session {
  private current: Promise<Workspace> | null = null
  private files: ReadFile[] = []
  private opened: Opened | null = null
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
    const stamps = stampsOf(request.files)
    const workspace = await this.load(request, onUnusable)
    this.current = Promise.resolve(workspace)
    this.note({ request: onUnusable ? { ...request, files: this.openFiles() } : request, stamps })
    return workspace
  }

  /** The files behind the open inputs, as unpacked, so that another worker need not unpack them again. */
  openFiles(): InputFile[] {
    return this.files.map(({ source, input }) => ({ path: source.path, name: input.name }))
  }

  /** Rejects once an input has been overwritten, since what is read from then on would not fit the rest. */
  async workspace(): Promise<Workspace> {
    const workspace = await this.loaded()
    const overwritten = this.files.find(({ source }) => source.isOverwritten())
    if (overwritten) throw new InputError('mismatch', HAS_CHANGED).about(overwritten.input.name)
    return workspace
  }

  /** The names of the files whose paths now hold something else. */
  changedFiles(): string[] {
    const { request, stamps } = this.noted()
    return request.files
      .filter(({ path }) => stamps[path] && ![null, stamps[path]].includes(stampOf(path)))
      .map(({ path, name }) => name ?? path)
  }

  /** Accepts a change to a file that this session has written itself. */
  acceptChange(path: string): void {
    const { request, stamps } = this.noted()
    if (path in stamps) this.note({ request, stamps: { ...stamps, [path]: stampOf(path) } })
  }

  /**
   * Unlike `workspace`, this does not check whether an open input was overwritten, so that notes can still be saved.
   */
  async notebook(): Promise<Notebook> {
    const workspace = await this.loaded()
    const paths = this.files.map(({ source }) => source.path)
    return remember(this.notebooks, workspace, () => new Notebook(workspace, paths, this.notes))
  }

  private loaded(): Promise<Workspace> {
    // A new worker must not reopen a file that has been rebuilt, since the caller's ids would mean other things in it.
    const [changed] = this.current ? [] : this.changedFiles()
    if (changed) return Promise.reject(new InputError('mismatch', HAS_CHANGED).about(changed))
    return (this.current ??= this.load(this.noted().request))
  }

  private noted(): Opened {
    return (this.opened ??= existsSync(this.requestFile)
      ? (JSON.parse(readFileSync(this.requestFile, 'utf8')) as Opened)
      : NOTHING_OPEN)
  }

  private note(opened: Opened): void {
    this.opened = opened
    try {
      writeFileSync(`${this.requestFile}.new`, JSON.stringify(opened))
      renameSync(`${this.requestFile}.new`, this.requestFile)
    } catch (error) {
      throw describeScratchError(error)
    }
  }

  private async load(request: OpenRequest, onUnusable?: OnUnusable): Promise<Workspace> {
    const { files, sourceRoots = [], earlierSourceRoots = [] } = request
    const { settings, progress, signal } = this
    const opened = await readInputFiles(files, settings.scratchFolder, progress, onUnusable)
    for (const { source } of this.files) source.close()
    this.files = opened
    const paths = files.map(({ path }) => path)
    const inputs = opened.map(({ input }) => input)
    const findSource = sourceFinder(sourceRoots, [...paths.map((path) => dirname(path)), ...earlierSourceRoots])
    return new Workspace(inputs, { ...servicesFor(settings, paths), findSource, progress, signal })
  }
}

function stampsOf(files: readonly InputFile[]): Opened['stamps'] {
  return Object.fromEntries(files.map(({ path }) => [path, stampOf(path)]))
}
