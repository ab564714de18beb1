// Times `verify` on a library against ptxas building the same PTX, and on ten times the kernels of a cache.
// Run "npm run build", then "npx tsx bench/verify.ts [LIBRARY ARCH]", such as "libcurand.so.10 sm_121". It needs GNU time.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { findProgram } from '../src-main/nvdisasm/locate'
import { type Cost, costOf, FAULTLINE } from './cost'
import { ptxasArguments } from './ptxas'

const SOUND = join(import.meta.dirname, '../test/fixtures/miscompiles/count-buckets.sm_90.cubin')
const [MOST_AGAINST_PTXAS, MOST_GROWTH, FEW_KERNELS] = [2, 12, 5]

const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))

type Times = Pick<Cost, 'wall' | 'cpu'>

function report(what: string, ours: Times, other: string, theirs: Times, most: number): void {
  for (const [key, name] of [
    ['wall', 'wall time'],
    ['cpu', 'CPU time'],
  ] as const) {
    const ratio = ours[key] / theirs[key]
    console.log(
      `${what}: ${ours[key].toFixed(1)} s of ${name}, ${ratio.toFixed(1)} times the ${theirs[key].toFixed(1)} s of ${other}`,
    )
    if (ratio > most) process.exitCode = 1
  }
}

function onCopies(count: number): Times {
  const cache = join(folder, `cache-${count}`)
  mkdirSync(cache)
  for (let nth = 0; nth < count; nth++) copyFileSync(SOUND, join(cache, `${nth}.cubin`))
  return costOf([...FAULTLINE, 'verify', cache])
}

function againstPtxas(library: string, arch: string): void {
  const ptxas = findProgram('ptxas')
  if (!ptxas) throw new Error('ptxas was not found')
  const built = ptxasArguments(library, arch, folder)
    .map((each): Times => costOf([ptxas, ...each]))
    .reduce((sum, each) => ({ wall: sum.wall + each.wall, cpu: sum.cpu + each.cpu }))
  // ptxas works on one kernel at a time, so `verify` gets one worker.
  report(
    library,
    costOf([...FAULTLINE, 'verify', library, '--arch', arch, '--jobs', '1']),
    'ptxas',
    built,
    MOST_AGAINST_PTXAS,
  )
}

try {
  const [library, arch] = process.argv.slice(2)
  if (library && arch) againstPtxas(library, arch)
  else
    report(
      `${10 * FEW_KERNELS} kernels`,
      onCopies(10 * FEW_KERNELS),
      `${FEW_KERNELS}`,
      onCopies(FEW_KERNELS),
      MOST_GROWTH,
    )
} finally {
  rmSync(folder, { recursive: true, force: true })
}
