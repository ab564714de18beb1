import { spawnSync } from 'node:child_process'
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { statementOf } from '../../parsers/listing/dialects'
import { parseInstruction, resolveNumericTarget } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE } from '../../parsers/sass/model'
import { range, toCode } from './words'

const NOP = 0x000fc000_00000000_00000000_00007918n
/**
 * nvdisasm rejects this word on every architecture, and prints its address. Putting it between other words shows which
 * of them caused an error that has no address.
 */
const MARKER = 0n
const LARGEST_RUN = 150_000

function run(arch: number, words: readonly bigint[], folder: string): { listing: string; complaints: string } {
  const file = join(folder, `words-${process.pid}.bin`)
  writeFileSync(file, toCode(words))
  const result = spawnSync('nvdisasm', ['-b', `SM${arch}`, file], { maxBuffer: Infinity, encoding: 'latin1' })
  rmSync(file)
  if (result.error) throw result.error
  return { listing: result.status === 0 ? result.stdout : '', complaints: result.stderr }
}

/**
 * Reads nvdisasm's errors. `named` has the indices of the illegal words whose addresses it printed. `stretches` has the
 * index ranges in which it reported an error without an address.
 */
function readComplaints(complaints: string, count: number): { named: number[]; stretches: [number, number][] } {
  const named: number[] = []
  const stretches: [number, number][] = []
  let previous = ''
  for (const line of complaints.split('\n')) {
    const address = /at address (0x[\da-f]+)/.exec(line)?.[1]
    const after = (named.at(-1) ?? -1) + 1
    const open = stretches.at(-1)?.[1] === count ? stretches.at(-1) : undefined
    if (address) {
      named.push(Number(address) / INSTRUCTION_SIZE)
      if (open) open[1] = named.at(-1)!
    } else if (line.includes('error') && !previous.includes('Unrecognized operation') && !open)
      stretches.push([after, count])
    previous = line
  }
  return { named, stretches }
}

/** Gives what nvdisasm prints for each word at its position in the list, or null for an illegal word. */
export function statementsOf(arch: number, words: readonly bigint[], folder: string): (string | null)[] {
  const illegal = new Set<number>()
  for (;;) {
    const masked = words.map((word, index) => (illegal.has(index) ? NOP : word))
    const { listing, complaints } = run(arch, masked, folder)
    if (listing) {
      const statements = words.map((): string | null => null)
      for (const [, address, rest] of listing.matchAll(/^ +\/\*([\da-f]+)\*\/ *(.*)$/gm)) {
        const index = parseInt(address!, 16) / INSTRUCTION_SIZE
        if (!illegal.has(index)) statements[index] = statementOf(rest!)
      }
      return statements
    }
    const known = illegal.size
    const { named, stretches } = readComplaints(complaints, words.length)
    for (const index of named) illegal.add(index)
    const suspects = stretches.flatMap(([start, end]) => range(start, end))
    if (suspects.length > 0) {
      const spaced = suspects.flatMap((index) => [masked[index]!, MARKER])
      for (const [start] of readComplaints(run(arch, spaced, folder).complaints, spaced.length).stretches)
        illegal.add(suspects[start >> 1]!)
    }
    if (illegal.size > known) continue
    // Some word stops nvdisasm without a message.
    if (words.length === 1) return [null]
    throw new Error(`nvdisasm failed on sm_${arch} without naming a word: ${complaints.slice(-300)}`)
  }
}

export function nvdisasmVersion(): string {
  const version = /V(\d[\d.]+)/.exec(spawnSync('nvdisasm', ['--version'], { encoding: 'utf8' }).stdout ?? '')?.[1]
  if (!version) throw new Error('nvdisasm must be on PATH')
  return version
}

/**
 * Disassembles words with nvdisasm. Requests are batched until every concurrent task is waiting, and the results are
 * cached on disk.
 */
export class Oracle {
  /** The number of words that nvdisasm has been given, and in how many batches. */
  readonly asked = { words: 0, batches: 0 }
  private readonly answers = new Map<string, string>()
  private readonly wanted = new Map<string, bigint>()
  private readonly file: string
  private batch: Promise<void> | null = null

  constructor(
    readonly arch: number,
    private readonly folder: string,
  ) {
    mkdirSync(folder, { recursive: true })
    this.file = join(folder, `answers-${nvdisasmVersion()}-sm_${arch}.txt`)
    if (!existsSync(this.file)) return
    for (const line of readFileSync(this.file, 'latin1').split('\n')) {
      const tab = line.indexOf('\t')
      this.answers.set(line.slice(0, tab), line.slice(tab + 1))
    }
  }

  /** Gives each word's text as if it were at address 0, or '' for an illegal word. */
  async ask(words: readonly bigint[]): Promise<string[]> {
    const keys = words.map((word) => word.toString(32))
    keys.forEach((key, index) => this.answers.has(key) || this.wanted.set(key, words[index]!))
    if (keys.some((key) => this.wanted.has(key)))
      await (this.batch ??= new Promise((resolve) => setImmediate(resolve)).then(() => this.flush()))
    return keys.map((key) => this.answers.get(key)!)
  }

  private flush(): void {
    const wanted = [...this.wanted]
    this.wanted.clear()
    this.batch = null
    this.asked.words += wanted.length
    this.asked.batches++
    for (let start = 0; start < wanted.length; start += LARGEST_RUN) {
      const chunk = wanted.slice(start, start + LARGEST_RUN)
      const words = chunk.map(([, word]) => word)
      const lines = statementsOf(this.arch, words, this.folder).map((statement, index) => {
        const instruction = parseInstruction(statement ?? '', 0)
        if (instruction) resolveNumericTarget(instruction, BigInt(index * INSTRUCTION_SIZE))
        const [key] = chunk[index]!
        const line = `${key}\t${instruction?.text ?? ''}\n`
        this.answers.set(key, line.slice(key.length + 1, -1))
        return line
      })
      appendFileSync(this.file, lines.join(''), 'latin1')
    }
  }
}
