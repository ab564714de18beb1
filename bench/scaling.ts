// Audits listings of shapes that are hard on the checks, at two sizes. Ten times the input should cost at most twelve times the time.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Cost, costOf, FAULTLINE } from './cost'
import { branches, listing, PROLOGUE, SHUFFLE, smallFunctions, times } from './listings'

const MOST_GROWTH = 12

const SHAPES: Record<string, [size: number, text: (size: number) => string]> = {
  'branches to one BSYNC': [
    10_000,
    (size) => listing('k', [...PROLOGUE, 'BSSY B0, >', ...branches(size), '<BSYNC B0', ...SHUFFLE]),
  ],
  'branches to one WARPSYNC': [
    10_000,
    (size) => listing('k', [...PROLOGUE, ...branches(size), '<WARPSYNC.ALL', ...SHUFFLE]),
  ],
  'branches that never rejoin': [10_000, (size) => listing('k', [...PROLOGUE, ...branches(size), '<NOP', ...SHUFFLE])],
  'branches back to one loop': [
    10_000,
    (size) => listing('k', [...PROLOGUE, '<WARPSYNC.ALL', ...branches(size), 'WARPSYNC.ALL', ...SHUFFLE]),
  ],
  'copies of an unset register': [
    10_000,
    (size) => listing('k', [...PROLOGUE, ...times(size, (nth) => [`MOV R${4 + (nth % 200)}, R3`]), 'EXIT']),
  ],
  'small functions': [6_000, smallFunctions],
}

const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
function cost(text: string): Cost {
  const input = join(folder, 'input.sass')
  writeFileSync(input, `.target sm_90\n${text}`)
  return costOf([...FAULTLINE, 'audit', input])
}

try {
  for (const [name, [size, text]] of Object.entries(SHAPES)) {
    const [small, large] = [cost(text(size)), cost(text(10 * size))]
    const growth = large.cpu / small.cpu
    console.log(
      `${name}: ${small.cpu.toFixed(1)} s of CPU time for ${size}, ${large.cpu.toFixed(1)} s and ${large.megabytes.toFixed(0)} MB for ten times that: ${growth.toFixed(1)} times`,
    )
    if (growth > MOST_GROWTH) process.exitCode = 1
  }
} finally {
  rmSync(folder, { recursive: true, force: true })
}
