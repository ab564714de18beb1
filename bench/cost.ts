import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { findProgram } from '../src-main/nvdisasm/locate'

/** The built command line. */
export const FAULTLINE = [process.execPath, join(import.meta.dirname, '../out/main/cli.cjs')]

/** Times are in seconds, and the CPU time is that of all threads. */
export interface Cost {
  wall: number
  cpu: number
  megabytes: number
}

interface Options {
  /** Any other exit status is a failure. */
  statuses?: readonly number[]
  /** Prints the first line of the command's answer, or of its error. */
  showsAnswer?: boolean
}

/** Runs a command under GNU time. A child's own count of its peak memory would start from that of this process. */
export function costOf(command: readonly string[], { statuses = [0], showsAnswer = false }: Options = {}): Cost {
  const gnuTime = findProgram('gtime') ?? findProgram('time')
  if (!gnuTime) throw new Error('GNU time was not found on PATH. Its package is "time", or "gnu-time" in Homebrew.')
  const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
  try {
    const report = join(folder, 'time.txt')
    // cuobjdump and cuda-gdb run the nvdisasm on PATH.
    const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}${dirname(command[0]!)}` }
    const start = performance.now()
    const { status, stdout, stderr } = spawnSync(gnuTime, ['-q', '-f', '%U %S %M', '-o', report, ...command], {
      env,
      stdio: ['ignore', showsAnswer ? 'pipe' : 'ignore', 'pipe'],
      maxBuffer: Infinity,
    })
    const wall = (performance.now() - start) / 1000
    if (!statuses.includes(status ?? -1)) throw new Error(`${command.join(' ')} failed: ${String(stderr).slice(-500)}`)
    if (showsAnswer) console.log(`  ${String(stdout.length > 0 ? stdout : stderr).split('\n')[0]}`)
    const [user = 0, system = 0, kilobytes = 0] = readFileSync(report, 'utf8').split(' ').map(Number)
    return { wall, cpu: user + system, megabytes: kilobytes / 1024 }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
