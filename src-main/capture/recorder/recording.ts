import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { ProcessRecord } from '../../../parsers/record/record'
import { FileSource } from '../../files/file-source'
import { describeScratchError } from '../../files/system-error'
import { tellIfRead } from '../own-output'
import { stateOf } from '../processes'
import type { RunFolder } from '../run-folder'
import { makeRecordFolder } from './record-folder'
import { RECORDER_FILE } from './recorder-file'

const SWEEP_MS = 2000
const RECORD_NAME = /-(\d+)\.flrec$/

function sawFault(path: string): boolean {
  const source = new FileSource(path)
  try {
    return new ProcessRecord(source).firstError !== null
  } finally {
    source.close()
  }
}

/**
 * The records of one run. They are written in a temporary folder, and only those that bear on a fault are moved to the
 * dumps' folder.
 */
export class Recording {
  private readonly timer = setInterval(() => this.sweep(), SWEEP_MS).unref()

  private constructor(
    private readonly library: string,
    private readonly path: string,
    private readonly dumps: RunFolder,
  ) {}

  /** If the recorder is not available, this tells the user why and gives null. */
  static start(programFolder: string, dumps: RunFolder): Recording | null {
    const library = join(programFolder, RECORDER_FILE)
    const isSupported = process.platform === 'linux' && process.arch === 'x64'
    if (!isSupported || !existsSync(library)) {
      const reason = isSupported
        ? 'it was not built; install a C compiler, then Faultline again'
        : 'it needs Linux on x86-64'
      tellIfRead(`the answer will not name your program's lines, which takes the recorder: ${reason}`)
      return null
    }
    try {
      return new Recording(library, makeRecordFolder(), dumps)
    } catch (error) {
      throw describeScratchError(error)
    }
  }

  /** Gives the environment variables that load the recorder into a program. `inherited` is its original environment. */
  variables(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    // LD_PRELOAD is split at spaces and colons, and has no way to quote them.
    const library = /[ :]/.test(this.library) ? join(this.path, RECORDER_FILE) : this.library
    if (library !== this.library) symlinkSync(this.library, library)
    const list = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(':')
    return {
      LD_PRELOAD: list(inherited.LD_PRELOAD, library),
      // Otherwise a program that is built with AddressSanitizer refuses to start beside any preloaded library.
      ASAN_OPTIONS: list('verify_asan_link_order=0', inherited.ASAN_OPTIONS),
      FAULTLINE_RECORD_FOLDER: this.path,
    }
  }

  /** Stops the periodic clean-up, so that `keep` can still save the record of a process that ends without a fault. */
  stopSweeping(): void {
    clearInterval(this.timer)
  }

  /** Moves records beside the dumps: `all` of them, or those of processes that left a dump or were told of a fault. */
  keep(which: 'all' | 'telling'): void {
    for (const name of this.names()) if (which === 'all' || this.isTelling(name)) this.move(name)
  }

  /** A process that still runs keeps its deleted record mapped, and the space is freed when that process ends. */
  remove(): void {
    this.stopSweeping()
    rmSync(this.path, { recursive: true, force: true })
  }

  /**
   * Clears away the records of processes that have ended. A job may start any number of them, and each record takes
   * space.
   */
  private sweep(): void {
    for (const name of this.names()) {
      if (stateOf(Number(RECORD_NAME.exec(name)![1]))) continue
      if (this.isTelling(name)) this.move(name)
      else rmSync(join(this.path, name), { force: true })
    }
  }

  private isTelling(name: string): boolean {
    try {
      return this.dumps.hasDumpOf(name) || sawFault(join(this.path, name))
    } catch {
      // The program has removed the record, or was killed while the record was being created.
      return false
    }
  }

  private move(name: string): void {
    try {
      this.dumps.keepRecord(join(this.path, name))
    } catch (error) {
      tellIfRead((error as Error).message)
    }
    rmSync(join(this.path, name), { force: true })
  }

  private names(): string[] {
    return existsSync(this.path) ? readdirSync(this.path).filter((name) => RECORD_NAME.test(name)) : []
  }
}
