// Times `verify` on a library against ptxas building the same PTX, and on ten times the kernels of a cache.
// Run "npm run build", then "npx tsx bench/verify.ts [LIBRARY ARCH]", such as "libcurand.so.10 sm_121". It needs GNU time.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { findProgram } from '../src-main/nvdisasm/locate'
import { costOf, FAULTLINE } from './cost'
import { ptxasArguments } from './ptxas'

const SOUND = join(import.meta.dirname, '../test/fixtures/miscompiles/count-buckets.sm_90.cubin')
const [MOST_AGAINST_PTXAS, MOST_GROWTH, FEW_KERNELS] = [2, 12, 5]

const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))

const cpuTime = (...command: string[]): number => costOf(command).cpu

function report(what: string, ours: number, other: string, theirs: number, most: number): void {
  console.log(
    `${what}: ${ours.toFixed(1)} s of CPU time, ${(ours / theirs).toFixed(1)} times the ${theirs.toFixed(1)} s of ${other}`,
  )
  if (ours > most * theirs) process.exitCode = 1
}

function onCopies(count: number): number {
  const cache = join(folder, `cache-${count}`)
  mkdirSync(cache)
  for (let nth = 0; nth < count; nth++) copyFileSync(SOUND, join(cache, `${nth}.cubin`))
  return cpuTime(...FAULTLINE, 'verify', cache)
}

function againstPtxas(library: string, arch: string): void {
  const ptxas = findProgram('ptxas')
  if (!ptxas) throw new Error('ptxas was not found')
  const built = ptxasArguments(library, arch, folder).reduce((sum, each) => sum + cpuTime(ptxas, ...each), 0)
  report(library, cpuTime(...FAULTLINE, 'verify', library, '--arch', arch), 'ptxas', built, MOST_AGAINST_PTXAS)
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
