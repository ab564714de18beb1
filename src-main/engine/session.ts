import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Input } from '../../analysis/inputs/input'
import { readInput } from '../../analysis/inputs/read-input'
import { type Progress, Workspace } from '../../analysis/workspace'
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
}

export interface OpenRequest {
  files: InputFile[]
  /** Each is a folder to look for sources in, or `FROM=TO` to replace a prefix of their paths. */
  sourceRoots?: string[]
}

/** A worker's open inputs. They are noted on disk, so that the worker that replaces this one opens them again. */
export class Session {
  private current: Promise<Workspace> | null = null
  private files: FileSource[] = []
  private readonly requestFile: string

  constructor(
    readonly settings: WorkerSettings,
    readonly progress: (update: Progress) => void,
    private readonly signal: AbortSignal,
  ) {
    this.requestFile = join(settings.scratchFolder, 'open.json')
  }

  async open(request: OpenRequest): Promise<Workspace> {
    const workspace = await this.load(request)
    this.current = Promise.resolve(workspace)
    writeFileSync(`${this.requestFile}.new`, JSON.stringify(request))
    renameSync(`${this.requestFile}.new`, this.requestFile)
    return workspace
  }

  workspace(): Promise<Workspace> {
    return (this.current ??= this.load(
      existsSync(this.requestFile)
        ? (JSON.parse(readFileSync(this.requestFile, 'utf8')) as OpenRequest)
        : { files: [] },
    ))
  }

  private async load({ files, sourceRoots = [] }: OpenRequest): Promise<Workspace> {
    const { settings, progress, signal } = this
    const opened: FileSource[] = []
    const inputs: Input[] = []
    try {
      for (const { path, name = path } of files) {
        const source = await openInputFile(path, name, settings.scratchFolder, progress)
        opened.push(source)
        progress({ task: `Reading ${name}`, done: null, total: null })
        inputs.push(readInput(name, source))
      }
    } catch (error) {
      for (const source of opened) source.close()
      throw error
    }
    for (const source of this.files) source.close()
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
