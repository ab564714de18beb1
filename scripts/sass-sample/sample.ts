import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { gunzipSync, gzipSync } from 'node:zlib'
import type { FunctionPlace } from '../../analysis/model/findings'
import { memorySource } from '../../parsers/bytes/byte-source'
import { Cubin } from '../../parsers/cubin/cubin'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { INSTRUCTION_SIZE, type SassFunction } from '../../parsers/sass/model'

const USAGE = `Arguments: [--cache DIR] [--instructions N] INPUT…
An input is a cubin, or a library from which about N instructions (default 150000) are drawn for each architecture.
nvdisasm and cuobjdump must be on PATH. Their output is kept in DIR.`

const ARCHITECTURES = [75, 80, 90, 100, 120]
/** Large cubins repeat one template, so many small ones make a better sample. */
const LARGEST_CUBIN = 40_000

export interface SampledCubin {
  name: string
  arch: number
  /** What `nvdisasm -plr` prints, by line. */
  listing: string[]
  functions: SassFunction[]
}

/** The code that a script's command line names. The same libraries always give the same sample. */
export function* sampleFromCommandLine(): Generator<SampledCubin> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      cache: { type: 'string', default: join(tmpdir(), 'faultline-sample') },
      instructions: { type: 'string', default: '150000' },
    },
  })
  const budget = Number(values.instructions)
  if (positionals.length === 0 || !(budget > 0)) {
    console.error(USAGE)
    process.exit(2)
  }
  mkdirSync(join(values.cache, 'listings'), { recursive: true })
  for (const input of positionals)
    for (const path of input.endsWith('.cubin') ? [input] : drawCubins(extract(input, values.cache), budget))
      yield load(path, values.cache)
}

function digest(data: string | Uint8Array): string {
  return createHash('sha1').update(data).digest('hex')
}

function extract(library: string, cache: string): string {
  const folder = join(cache, basename(library))
  if (!existsSync(folder)) {
    mkdirSync(`${folder}.partial`, { recursive: true })
    execFileSync('cuobjdump', ['-xelf', 'all', resolve(library)], { cwd: `${folder}.partial`, stdio: 'ignore' })
    renameSync(`${folder}.partial`, folder)
  }
  return folder
}

function* drawCubins(folder: string, budget: number): Generator<string> {
  const shuffled = readdirSync(folder)
    .map((name) => `${digest(name)} ${name}`)
    .sort()
    .map((entry) => join(folder, entry.slice(entry.indexOf(' ') + 1)))
  for (const arch of ARCHITECTURES) {
    let drawn = 0
    for (const path of shuffled.filter((name) => new RegExp(`sm_${arch}[af]?\\.cubin$`).test(name))) {
      if (drawn >= budget) break
      if (statSync(path).size > LARGEST_CUBIN * INSTRUCTION_SIZE * 4) continue
      const functions = new Cubin(memorySource(readFileSync(path))).functions()
      const size = functions.reduce((sum, fn) => sum + fn.section.size / INSTRUCTION_SIZE, 0)
      if (size === 0 || size > LARGEST_CUBIN) continue
      drawn += size
      yield path
    }
  }
}

function load(path: string, cache: string): SampledCubin {
  const bytes = readFileSync(path)
  const kept = join(cache, 'listings', `${digest(bytes)}.gz`)
  if (!existsSync(kept)) {
    writeFileSync(`${kept}.${process.pid}`, gzipSync(disassemble(path), { level: 1 }))
    renameSync(`${kept}.${process.pid}`, kept)
  }
  const listing = gunzipSync(readFileSync(kept)).toString('latin1').split('\n')
  const cubin = new Cubin(memorySource(bytes))
  const byName = new Map(cubin.functions().map((fn) => [fn.name, fn]))
  const functions = readNvidiaListing(listing).map((fn) => cubin.describe(byName.get(fn.name!)!, fn.instructions))
  return { name: basename(path), arch: cubin.arch, listing, functions }
}

/** nvdisasm refuses to draw life ranges for some cubins. Their code is still of use. */
function disassemble(path: string): Buffer {
  const run = (...flags: string[]): Buffer =>
    execFileSync('nvdisasm', ['-c', ...flags, path], { maxBuffer: Infinity, stdio: 'pipe' })
  try {
    return run('-plr', '-lrm', 'narrow')
  } catch {
    return run()
  }
}

export function placeOf(fn: SassFunction, module: string): FunctionPlace {
  return { function: fn.name, functionName: fn.name, functionId: module, arch: `sm_${fn.arch}`, module }
}
