import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { RECORDER_FILE } from '../src-main/capture/recorder/recorder-file'

const CACHE = 'node_modules/.cache/faultline'
const COMPILER = process.env.CC || 'cc'

/** The recorder's sources and headers, by their paths from the root of the project. */
export const recorderFiles = (): string[] =>
  readdirSync('recorder', { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.[ch]$/.test(name))
    .map((name) => join('recorder', name))
    .sort()

export const recorderSources = (): string[] => recorderFiles().filter((path) => path.endsWith('.c'))

export const LANGUAGE_FLAGS = ['-std=gnu11', '-D_GNU_SOURCE=1', '-include', 'recorder/glibc.h']
export const WARNING_FLAGS = ['-Wall', '-Wextra', '-Wno-unused-parameter']

/**
 * All of the compiler's arguments but the sources and the output. Before glibc 2.34, the two libraries hold functions
 * that the recorder calls.
 */
export const LIBRARY_FLAGS = [
  ...LANGUAGE_FLAGS,
  ...'-shared -fPIC -fvisibility=hidden -ftls-model=initial-exec -Wl,--no-as-needed'.split(' '),
  '-l:libdl.so.2',
  '-l:libpthread.so.0',
]

/**
 * `--sort-section` places the recorder's small variables together, so that recording an event touches fewer cache
 * lines.
 */
const SPEED_FLAGS = ['-O2', '-fno-plt', '-fdata-sections', '-Wl,--sort-section=alignment']

/**
 * Puts the recorder in a folder, if this machine can build it. Without it everything else works, and `capture` says
 * what is missing, so a failure is only printed.
 */
export function buildRecorder(folder: string): void {
  if (process.platform !== 'linux' || process.arch !== 'x64') return
  const args = [...SPEED_FLAGS, '-Wl,--strip-debug', ...LIBRARY_FLAGS, ...recorderSources()]
  const hash = createHash('sha256').update(JSON.stringify([COMPILER, args]))
  for (const path of recorderFiles()) hash.update(readFileSync(path))
  // The result is cached, since compiling the recorder takes as long as all the rest of the build.
  const cached = join(CACHE, `recorder-${hash.digest('hex').slice(0, 16)}.so`)
  if (!existsSync(cached)) {
    mkdirSync(CACHE, { recursive: true })
    const unfinished = `${cached}.${process.pid}`
    const { status, error, stderr } = spawnSync(COMPILER, [...args, '-o', unfinished], { encoding: 'utf8' })
    if (status !== 0) {
      const reason = error ? `there is no C compiler named ${COMPILER}` : `${COMPILER} failed:\n${stderr}`
      console.warn(`The recorder was not built, so capture will run without it: ${reason}`)
      return
    }
    renameSync(unfinished, cached)
  }
  copyFileSync(cached, join(folder, RECORDER_FILE))
}
