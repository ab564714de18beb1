import { existsSync, readFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import type { InputFile, OpenRequest } from '../engine/session'

export interface Example {
  name: string
  summary: string
  files: InputFile[]
}

/** What a page is told when it starts, in a browser and in the desktop window alike. */
export interface Launch {
  /** With no files, the page starts empty. */
  request: OpenRequest
  examples: Example[]
}

export interface Greeting extends Launch {
  /**
   * A random id for this run of the program, which a page checks when it reconnects. Unlike the token, the page never
   * sends it back, so another process that takes over the port later cannot learn it.
   */
  run: string
  /** True if the page has reconnected to its earlier engine, which still has its uploads and open inputs. */
  isResumed: boolean
}

/** `programFolder` is the folder of the built program. */
export function readExamples(programFolder: string): Example[] {
  const folder = resolve(programFolder, '../../examples')
  const index = join(folder, 'examples.json')
  if (!existsSync(index)) return []
  const listed = JSON.parse(readFileSync(index, 'utf8')) as (Omit<Example, 'files'> & { files: string[] })[]
  return listed.map(({ name, summary, files }) => ({
    name,
    summary,
    files: files.map((file) => ({ path: join(folder, name, file), name: basename(file) })),
  }))
}
