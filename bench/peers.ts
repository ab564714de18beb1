// Runs Faultline and NVIDIA's tool in turn on each input, and prints their times and peak memory as ratios.
import { mkdtempSync, rmSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { parseArgs } from 'node:util'
import { readInput } from '../analysis/workspace/inputs/read-input'
import { openInputFile } from '../src-main/files/open-input-file'
import { findProgram } from '../src-main/nvdisasm/locate'
import { type Cost, costOf, FAULTLINE } from './cost'
import { ptxasArguments } from './ptxas'

const USAGE = `npm run bench -- [--runs N] [--arch sm_90] [--verify] [--installed PROGRAM] [FILE…]
A dump is inspected, against cuda-gdb. Anything else is audited, against cuobjdump, or with --verify it is verified,
against ptxas building its PTX. Without files, all three run on fixtures. It needs GNU time.
PROGRAM is a faultline to measure in place of this build, such as the wheel's.`

type Command = 'inspect' | 'audit' | 'verify'

const FIXTURES: [name: string, command: Command][] = [
  ['dumps/gather.nvcudmp.xz', 'inspect'],
  ['dumps/hang.nvcudmp.xz', 'inspect'],
  ['code/dft.sm_90.cubin.xz', 'audit'],
  ['code/attention.sm_90.cubin', 'verify'],
]

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '5' },
    arch: { type: 'string' },
    verify: { type: 'boolean' },
    installed: { type: 'string' },
  },
})
const faultline = values.installed ? [values.installed] : FAULTLINE
const runs = Number(values.runs)
if (!(runs >= 1)) {
  console.error(USAGE)
  process.exit(2)
}
const scratch = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
const archOption = (flag: string): string[] => (values.arch ? [flag, values.arch] : [])

/** For each command, NVIDIA's tool and the arguments of each of its runs on a file. */
const PEERS: Record<Command, { name: string; runsOn(path: string): string[][] }> = {
  inspect: { name: 'cuda-gdb', runsOn: (path) => [['-batch', '-ex', `target cudacore ${path}`, '-ex', 'x/i $pc']] },
  audit: { name: 'cuobjdump', runsOn: (path) => [['-sass', ...archOption('-arch'), path]] },
  verify: { name: 'ptxas', runsOn: (path) => ptxasArguments(path, values.arch, scratch) },
}

function oneAfterAnother(costs: Cost[]): Cost {
  const total = (key: keyof Cost): number => costs.reduce((sum, cost) => sum + cost[key], 0)
  return { wall: total('wall'), cpu: total('cpu'), megabytes: Math.max(...costs.map(({ megabytes }) => megabytes)) }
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

async function compare(file: string, chosen?: Command): Promise<void> {
  // Both programs get the file unpacked.
  const source = await openInputFile(file, file, scratch, () => {})
  const { path } = source
  const command = chosen ?? (readInput(file, source).dump ? 'inspect' : 'audit')
  source.close()
  const peer = PEERS[command]
  const program = findProgram(peer.name)
  const peerCommands = program ? peer.runsOn(path).map((each) => [program, ...each]) : []
  const ownCommand = [...faultline, command, path, ...(command === 'inspect' ? [] : archOption('--arch'))]

  const [ours, theirs]: [Cost[], Cost[]] = [[], []]
  for (let run = 0; run < runs; run++) {
    // `audit` and `verify` end with 1 when they find an error.
    ours.push(costOf(ownCommand, { statuses: command === 'inspect' ? [0] : [0, 1] }))
    if (program) theirs.push(oneAfterAnother(peerCommands.map((each) => costOf(each))))
  }

  console.log(`\n${basename(file)}: the median of ${runs}, at a load of ${loadavg()[0]!.toFixed(1)}`)
  line('', 'wall', 'CPU', 'peak memory')
  const own = median(ours)
  costLine(`faultline ${command}`, own)
  if (!program) return line(`No ratio: ${peer.name} was not found. It comes with the CUDA toolkit; put it on PATH.`)
  const other = median(theirs)
  costLine(peer.name, other)
  line('ratio', ...(['wall', 'cpu', 'megabytes'] as const).map((key) => (own[key] / other[key]).toFixed(2)))
}

try {
  for (const file of positionals) await compare(file, values.verify ? 'verify' : undefined)
  if (positionals.length === 0)
    for (const [name, command] of FIXTURES) await compare(join(import.meta.dirname, '../test/fixtures', name), command)
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
