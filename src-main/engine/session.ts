import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Input } from '../../analysis/inputs/input'
import { type Progress, Workspace } from '../../analysis/workspace'
import { InputError } from '../../parsers/errors'
import { isHostBinary } from '../../parsers/fatbin/host-binary'
import type { FileSource } from '../files/file-source'
import { openInputFile } from '../files/open-input-file'
import { readAnyInput } from '../files/read-any-input'
import { describeScratchError } from '../files/system-error'
import { servicesFor } from './services'
import type { WorkerSettings } from './settings'

export interface InputFile {
  path: string
  /** What to call it, if not by its path. */
  name?: string
  /** It was found in a folder, so it is no fault if it holds something else. */
  mayBeUnrelated?: boolean
}

export interface OpenRequest {
  files: InputFile[]
  /** Each is a folder to look for sources in, or `FROM=TO` to replace a prefix of their paths. */
  sourceRoots?: string[]
}

type OnUnusable = (file: InputFile, error: InputError) => void

/** A worker's open inputs. They are noted on disk, so that the worker that replaces this one opens them again. */
export class Session {
  private current: Promise<Workspace> | null = null
  private files: { source: FileSource; name: string }[] = []
  private readonly requestFile: string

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
    return this.files.map(({ source, name }) => ({ path: source.path, name }))
  }

  workspace(): Promise<Workspace> {
    return (this.current ??= this.load(
      existsSync(this.requestFile)
        ? (JSON.parse(readFileSync(this.requestFile, 'utf8')) as OpenRequest)
        : { files: [] },
    ))
  }

  private async load({ files, sourceRoots = [] }: OpenRequest, onUnusable?: OnUnusable): Promise<Workspace> {
    const { settings, progress, signal } = this
    const opened: typeof this.files = []
    const inputs: Input[] = []
    // A program with no GPU code is of use only beside a core, which may come after it.
    const programs: { file: InputFile; source: FileSource; error: InputError }[] = []
    function refuse(file: InputFile, error: unknown): void {
      if (onUnusable && error instanceof InputError) return onUnusable(file, error)
      for (const each of [...opened, ...programs]) each.source.close()
      throw error
    }
    for (const file of files) {
      const { path, name = path } = file
      let source: FileSource | undefined
      try {
        source = await openInputFile(path, name, settings.scratchFolder, progress)
        progress({ task: `Reading ${name}`, done: null, total: null })
        inputs.push(
          await readAnyInput(name, source, (done) => progress({ task: `Reading ${name}`, done, total: source!.size })),
        )
        opened.push({ source, name })
      } catch (error) {
        if (source && error instanceof InputError && error.code === 'unrecognised' && isHostBinary(source)) {
          programs.push({ file, source, error })
          continue
        }
        source?.close()
        refuse(file, error)
      }
    }
    const hasCore = inputs.some(({ hostCore }) => hostCore)
    for (const { file, source, error } of programs) {
      const name = file.name ?? file.path
      if (hasCore) {
        inputs.push({ name, formats: ['host binary'], size: source.size, hostBinary: source })
        opened.push({ source, name })
      } else {
        source.close()
        refuse(file, error)
      }
    }
    for (const { source } of this.files) source.close()
    this.files = opened
    const paths = files.map(({ path }) => path)
    return new Workspace(inputs, { ...servicesFor(settings, paths, sourceRoots), progress, signal })
  }
}
