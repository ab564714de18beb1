import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Input } from '../../analysis/inputs/input'
import { readInput } from '../../analysis/inputs/read-input'
import { type Progress, Workspace } from '../../analysis/workspace'
import { InputError } from '../../parsers/errors'
import type { FileSource } from '../files/file-source'
import { openInputFile } from '../files/open-input-file'
import { sourceFinder } from '../files/source-finder'
import { nvdisasmDisassembler } from '../nvdisasm/nvdisasm'
import { demangle } from './demangler'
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
    writeFileSync(
      `${this.requestFile}.new`,
      JSON.stringify(onUnusable ? { ...request, files: this.openFiles() } : request),
    )
    renameSync(`${this.requestFile}.new`, this.requestFile)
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
    for (const file of files) {
      const { path, name = path } = file
      let source: FileSource | undefined
      try {
        source = await openInputFile(path, name, settings.scratchFolder, progress)
        progress({ task: `Reading ${name}`, done: null, total: null })
        inputs.push(readInput(name, source, (done) => progress({ task: `Reading ${name}`, done, total: source!.size })))
        opened.push({ source, name })
      } catch (error) {
        source?.close()
        if (onUnusable && error instanceof InputError) {
          onUnusable(file, error)
          continue
        }
        for (const each of opened) each.source.close()
        throw error
      }
    }
    for (const { source } of this.files) source.close()
    this.files = opened
    return new Workspace(inputs, {
      disassembler: nvdisasmDisassembler(settings.nvdisasm, settings.scratchFolder),
      demangle,
      findSource: sourceFinder(
        sourceRoots,
        files.map(({ path }) => dirname(path)),
      ),
      progress,
      signal,
    })
  }
}
