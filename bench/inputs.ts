// Times the reading of large inputs.
// Run "npm run build", then "npx tsx bench/inputs.ts [log|mudmp|hostile|triage|listing|archive]…".
import { spawnSync } from 'node:child_process'
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { pack } from 'tar-stream'
import { readInput } from '../analysis/workspace/inputs/read-input'
import { inspect } from '../analysis/tasks/inspect/inspect'
import { Workspace } from '../analysis/workspace/workspace'
import { memorySource } from '../parsers/bytes/byte-source'
import { InputError } from '../parsers/errors'
import { LIMITS } from '../parsers/limits'
import { hostServices } from '../src-main/host-code/host-services'
import { nvdisasmDisassembler } from '../src-main/nvdisasm/nvdisasm'
import { FILLERS, OPENINGS } from '../test/helpers/hostile-lines'
import { costOf, FAULTLINE } from './cost'
import { smallFunctions } from './listings'

const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
const HOSTILE_LINE_LENGTH = 60_000

const fixtureText = (name: string): string => readFileSync(`test/fixtures/${name}`, 'utf8')

/** Runs the built command line, and prints what it cost and the first line of its answer. */
function measure(title: string, ...args: string[]): void {
  console.log(`${title}:`)
  const { wall, cpu, megabytes } = costOf([...FAULTLINE, ...args], { statuses: [0, 1, 2], showsAnswer: true })
  console.log(`  ${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, ${megabytes.toFixed(0)} MiB at most`)
}

function repeated(name: string, block: string, megabytes: number, ending = ''): string {
  const path = join(folder, name)
  const piece = block.repeat(Math.ceil(1e6 / block.length))
  for (let size = 0; size < megabytes * 1e6; size += piece.length) appendFileSync(path, piece)
  appendFileSync(path, ending)
  return path
}

async function inspectText(text: string): Promise<void> {
  const services = {
    disassembler: nvdisasmDisassembler('none'),
    host: hostServices([]),
    demangle: String,
    findSource: () => null,
    progress() {},
  }
  try {
    await inspect(new Workspace([readInput('text', memorySource(Buffer.from(text)))], services))
  } catch (error) {
    if (!(error instanceof InputError)) throw error
  }
}

const BENCHMARKS: Record<string, () => Promise<void> | void> = {
  log() {
    const chatter = [
      '(APIServer pid=7) INFO 03-04 10:15:42 [loggers.py:123] Engine 000: Avg prompt throughput: 812.4 tokens/s, GPU KV cache usage: 3.1%',
      '(APIServer pid=7) INFO:     10.0.0.5:51234 - "POST /v1/chat/completions HTTP/1.1" 200 OK',
      '[rank3]: step 1200 | loss 2.3141 | lr 3.0e-4 | 412 ms in forward',
      'node0:41:77 [3] NCCL INFO Channel 00/0 : 3[3] -> 4[4] via P2P/CUMEM',
      '',
    ].join('\n')
    const report = fixtureText('pastes/san-05-access-to.txt')
    for (const size of [50, 500])
      measure(`a log of ${size} MB`, 'inspect', repeated(`${size}.log`, chatter, size, report))
  },

  mudmp() {
    const [header, ...lines] = fixtureText('mudmp/synthetic-timeout.mudmp').split(/(?<=\n)/)
    const slots = lines.filter((line) => line.includes('Slot['))
    const record = [header, ...lines.slice(0, 3), slots.join('').repeat(150), ...lines.slice(3 + slots.length)].join('')
    measure('a .mudmp of 100 MB', 'inspect', repeated('large.mudmp', record, 100))
  },

  async hostile() {
    const times: { line: string; cpu: number }[] = []
    for (const opening of OPENINGS)
      for (const filler of FILLERS) {
        const line = opening + filler.repeat(HOSTILE_LINE_LENGTH / filler.length)
        const before = process.cpuUsage()
        await inspectText(`${line}x\ny`)
        times.push({
          line: JSON.stringify(opening.slice(-40) + filler.repeat(3)),
          cpu: process.cpuUsage(before).user / 1000,
        })
      }
    console.log(`the slowest of ${times.length} hostile lines of ${HOSTILE_LINE_LENGTH} characters:`)
    for (const { line, cpu } of times.sort((a, b) => b.cpu - a.cpu).slice(0, 5))
      console.log(`  ${Math.round(cpu)} ms of CPU  ${line}…`)
  },

  triage() {
    const dump = join(folder, 'light.nvcudmp')
    writeFileSync(dump, spawnSync('xz', ['-dc', 'test/fixtures/dumps/gather-light.nvcudmp.xz']).stdout)
    for (const count of [20, 200, 2000]) {
      const ranks = join(folder, `ranks-${count}`)
      mkdirSync(ranks)
      for (let rank = 0; rank < count; rank++) copyFileSync(dump, join(ranks, `${rank}.nvcudmp`))
      measure(`triage of ${count} light dumps`, 'triage', ranks)
      rmSync(ranks, { recursive: true })
    }
  },

  listing() {
    const path = join(folder, 'small-functions.sass')
    writeFileSync(path, `.target sm_90\n${smallFunctions(60_000)}`)
    measure('a listing of 60,000 small functions', 'audit', path)
  },

  // A tar file, unlike a zip file, does not say how many members it has, so all of it must be gone through.
  async archive() {
    const count = LIMITS.archiveMembers.most + 1
    const archive = pack()
    const bytes = buffer(archive)
    for (let nth = 0; nth < count; nth++) archive.entry({ name: `${nth}.log` }, 'step 1\n')
    archive.finalize()
    const path = join(folder, 'crowded.tar.gz')
    writeFileSync(path, gzipSync(await bytes))
    measure(`the refusal of an archive of ${count} files`, 'inspect', path)
  },
}

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS))
    await BENCHMARKS[name]!()
} finally {
  rmSync(folder, { recursive: true, force: true })
}
