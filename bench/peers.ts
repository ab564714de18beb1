// Runs Faultline and NVIDIA's tool in turn on each input, and prints their times and peak memory as ratios.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { basename, delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { readInput } from '../analysis/workspace/inputs/read-input'
import { openInputFile } from '../src-main/files/open-input-file'
import { findProgram } from '../src-main/nvdisasm/locate'

const USAGE = `npm run bench -- [--runs N] [--arch sm_90] [--installed PROGRAM] [FILE…]
A dump is inspected, against cuda-gdb. Anything else is audited, against cuobjdump. Needs GNU time.
PROGRAM is a faultline to measure in place of this build, such as the wheel's.`

const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url))
const FIXTURES = ['dumps/gather.nvcudmp.xz', 'dumps/hang.nvcudmp.xz', 'code/dft.sm_90.cubin.xz']

interface Cost {
  wall: number
  cpu: number
  megabytes: number
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '5' }, arch: { type: 'string' }, installed: { type: 'string' } },
})
const faultline = values.installed ? [values.installed] : [inProject('out/main/cli.cjs')]
const runs = Number(values.runs)
const gnuTime = findProgram('gtime') ?? findProgram('time')
if (!gnuTime || !(runs >= 1)) {
  console.error(USAGE)
  process.exit(2)
}
const scratch = mkdtempSync(join(tmpdir(), 'faultline-bench-'))

function measure(command: string[]): Cost {
  const report = join(scratch, 'time.txt')
  // cuobjdump and cuda-gdb run the nvdisasm on PATH.
  const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}${dirname(command[0]!)}` }
  const start = performance.now()
  const { status, stderr } = spawnSync(gnuTime!, ['-q', '-f', '%U %S %M', '-o', report, ...command], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
    maxBuffer: Infinity,
  })
  const wall = (performance.now() - start) / 1000
  const foundAnError = status === 1 && command.includes('audit')
  if (status !== 0 && !foundAnError) throw new Error(`${command.join(' ')} failed: ${stderr.toString().slice(-500)}`)
  const [user = 0, system = 0, kilobytes = 0] = readFileSync(report, 'utf8').split(' ').map(Number)
  return { wall, cpu: user + system, megabytes: kilobytes / 1024 }
}

function median(costs: Cost[]): Cost {
  const middle = (key: keyof Cost): number => costs.map((cost) => cost[key]).sort((a, b) => a - b)[costs.length >> 1]!
  return { wall: middle('wall'), cpu: middle('cpu'), megabytes: middle('megabytes') }
}

function line(label: string, ...cells: string[]): void {
  console.log(`  ${label.padEnd(20)}${cells.map((cell) => cell.padStart(12)).join('')}`)
}

function costLine(label: string, { wall, cpu, megabytes }: Cost): void {
  line(label, `${wall.toFixed(3)} s`, `${cpu.toFixed(2)} s`, `${megabytes.toFixed(0)} MB`)
}

async function compare(file: string): Promise<void> {
  // Both get the file unpacked.
  const source = await openInputFile(file, file, scratch, () => {})
  const { path } = source
  const isDump = readInput(file, source).dump !== undefined
  source.close()
  const arch = (flag: string): string[] => (values.arch ? [flag, values.arch] : [])
  const [ours, peer, peerArguments] = isDump
    ? [['inspect', path], 'cuda-gdb', ['-batch', '-ex', `target cudacore ${path}`, '-ex', 'x/i $pc']]
    : [['audit', path, ...arch('--arch')], 'cuobjdump', ['-sass', ...arch('-arch'), path]]
  const program = findProgram(peer)
  const commands = [[...faultline, ...ours], ...(program ? [[program, ...peerArguments]] : [])]
  const rounds = Array.from({ length: runs }, () => commands.map(measure))
  const [own, other] = commands.map((_, index) => median(rounds.map((round) => round[index]!)))

  console.log(`\n${basename(file)}: the median of ${runs}, at a load of ${loadavg()[0]!.toFixed(1)}`)
  line('', 'wall', 'CPU', 'peak memory')
  costLine(`faultline ${ours[0]}`, own!)
  if (!other) return line(`${peer} was not found`)
  costLine(peer, other)
  line('ratio', ...(['wall', 'cpu', 'megabytes'] as const).map((key) => (own![key] / other[key]).toFixed(2)))
}

try {
  const files = positionals.length > 0 ? positionals : FIXTURES.map((name) => inProject(`test/fixtures/${name}`))
  for (const file of files) await compare(file)
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
