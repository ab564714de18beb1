import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { copySparse } from '../files/copy-sparse'
import { dumpBeside, PRINTED_ERRORS, RECORD_ENDING } from '../files/record-files'
import { describeSystemError } from '../files/system-error'

/** With the flag gzip_compress, the driver adds `.gz` to the name that it was given. */
const DUMP_NAME = /\.nvcudmp(?:\.gz)?$/

/** The files that a run left, by their paths. */
export interface Remains {
  dumps: string[]
  /** Dumps that the driver began and wrote nothing to. */
  emptyDumps: string[]
  records: string[]
}

/** A new folder for each run, so that an earlier run's dump is never taken for this one's. */
export class RunFolder {
  readonly path: string

  constructor(parent: string) {
    try {
      mkdirSync(parent, { recursive: true })
      this.path = mkdtempSync(join(parent, 'gpu-dumps-'))
    } catch (error) {
      throw describeSystemError(error, 'cannot hold dumps', 'give --dump-dir another folder').about(parent)
    }
  }

  /**
   * The value for CUDA_COREDUMP_FILE. The driver fills in the host and the process id, so each rank gets its own dump.
   */
  get dumpTemplate(): string {
    return join(resolve(this.path), 'gpu-%h-%p.nvcudmp')
  }

  collect(): Remains {
    const paths = this.names().map((name) => join(this.path, name))
    const all = paths.filter((path) => DUMP_NAME.test(path))
    const emptyDumps = all.filter((path) => !statSync(path, { throwIfNoEntry: false })?.size)
    return {
      dumps: all.filter((path) => !emptyDumps.includes(path)),
      emptyDumps,
      records: paths.filter((path) => RECORD_ENDING.test(path)),
    }
  }

  /** Keeps what the program printed beside its dumps, and returns the file's path. */
  keepErrors(text: Buffer): string {
    const path = join(this.path, PRINTED_ERRORS)
    try {
      // A program that cleans its working folder may have removed this one.
      mkdirSync(this.path, { recursive: true, mode: 0o700 })
      writeFileSync(path, text)
    } catch (error) {
      throw describeSystemError(error, 'cannot be written', 'give --dump-dir another folder').about(path)
    }
    return path
  }

  /** Whether the process that wrote the record of this name has begun a dump. */
  hasDumpOf(record: string): boolean {
    return dumpBeside(join(this.path, record)) !== null
  }

  keepRecord(source: string): void {
    const path = join(this.path, basename(source))
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 })
      copySparse(source, path)
    } catch (error) {
      rmSync(path, { force: true })
      throw describeSystemError(error, 'cannot be written', 'give --dump-dir another folder').about(path)
    }
  }

  removeIfEmpty(): void {
    try {
      rmdirSync(this.path)
    } catch {
      // The folder is not empty, or has been removed already.
    }
  }

  private names(): string[] {
    return existsSync(this.path) ? readdirSync(this.path).sort() : []
  }
}
