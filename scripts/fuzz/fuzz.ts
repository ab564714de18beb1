// Coverage-guided fuzzing of every input format, through the whole engine. docs/fuzzing.md has the method.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { parseArgs } from 'node:util'
import { Random } from '../random'
import { type Format, FORMATS, type Seed } from './formats'
import { buildWorker, Target } from './target'

const USAGE = `npm run fuzz -- [--runs N] [--seconds N] [--seed N] [--keep DIR] [FORMAT…]
Each format ends at the first of the two bounds. Formats: ${Object.keys(FORMATS).join(', ')}`

/**
 * Asking V8 for coverage costs more than a trial. So it is asked once a batch, and for each input only if the batch
 * reached new code.
 */
const BATCH = 20
const MOST_CHANGES = 24

/**
 * An input, stored as a seed and the random mutations to apply to it, since hundreds of dumps would not fit in memory.
 */
interface Recipe {
  seed: Seed
  changes: number[]
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '10000' },
    seconds: { type: 'string', default: '900' },
    seed: { type: 'string', default: '1' },
    keep: { type: 'string', default: join(tmpdir(), 'faultline-fuzz-faults') },
  },
})
const names = positionals.length > 0 ? positionals : Object.keys(FORMATS)
if (
  !names.every((name) => name in FORMATS) ||
  ![values.runs, values.seconds, values.seed].every((each) => /^\d+$/.test(each))
) {
  console.error(USAGE)
  process.exit(2)
}

/** Fuzzes one format, and returns true if it found no fault. */
async function fuzz(name: string, format: Format, target: Target): Promise<boolean> {
  const random = new Random(BigInt(values.seed) * 2654435761n)
  const seeds = await format.seeds()
  const make = ({ seed, changes }: Recipe): Buffer =>
    changes.reduce<Buffer>(
      (bytes, change) => format.mutate(bytes, seed, seeds, new Random(BigInt(change))),
      Buffer.from(seed.bytes),
    )
  const faults = new Set<string>()
  const seen = new Set<string>()
  const tally = { runs: 0, answered: 0, faults: 0, slowest: 0 }

  async function run(recipe: Recipe): Promise<'answered' | 'refused' | 'faults'> {
    const { seed, changes } = recipe
    const bytes = make(recipe)
    const start = performance.now()
    const outcome = await target.try({
      bytes,
      beside: seed.beside,
      choice: changes.at(-1) ?? 0,
      wantsRanges: changes.length === 0,
    })
    tally.slowest = Math.max(tally.slowest, performance.now() - start)
    if (changes.length === 0) seed.ranges = outcome.ranges
    if (outcome.fault === null) return outcome.isAnswered ? 'answered' : 'refused'
    const kind = outcome.fault
      .split('\n')
      .slice(0, 2)
      .join()
      .replace(/0x\w+|\d+/g, '')
    if (!faults.has(kind)) {
      const file = join(values.keep, `${name}-${faults.add(kind).size}`)
      mkdirSync(values.keep, { recursive: true })
      writeFileSync(file, bytes)
      console.log(`${[file, ...seed.beside].join(' ')}\n${outcome.fault.split('\n').slice(0, 5).join('\n')}\n`)
    }
    return 'faults'
  }
  const reachedMore = async (): Promise<string[]> => (await target.coverage()).filter((block) => !seen.has(block))

  const kept = seeds.map((seed): Recipe => ({ seed, changes: [] }))
  for (const [nth, recipe] of kept.entries())
    if ((await run(recipe)) === 'refused')
      throw new Error(`Seed ${nth} of ${name} is refused as it is, so it tests nothing`)
  for (const block of await reachedMore()) seen.add(block)

  const start = performance.now()
  while (tally.runs < Number(values.runs) && performance.now() - start < 1000 * Number(values.seconds)) {
    const batch: Recipe[] = []
    for (let nth = 0; nth < BATCH; nth++, tally.runs++) {
      const { seed, changes } = random.pick(kept)
      const more = Array.from({ length: 2 ** random.below(3) }, () => random.below(2 ** 32))
      const recipe = { seed, changes: [...changes, ...more] }
      const result = await run(recipe)
      if (result !== 'refused') tally[result]++
      if (result === 'answered' && recipe.changes.length < MOST_CHANGES) batch.push(recipe)
    }
    const news = new Set(await reachedMore())
    for (const block of news) seen.add(block)
    for (const recipe of batch) {
      if (news.size === 0) break
      await run(recipe)
      if ((await target.coverage()).filter((block) => news.delete(block)).length > 0) kept.push(recipe)
    }
  }
  const { runs, answered, slowest } = tally
  console.log(
    `${name}: ${runs} inputs, ${answered} answered, ${runs - answered - tally.faults} refused, ${tally.faults} faults;`,
    `slowest ${(slowest / 1000).toFixed(2)} s; ${kept.length - seeds.length} kept for reaching new code;`,
    `${Math.round((performance.now() - start) / 1000)} s`,
  )
  return faults.size === 0
}

const workerFile = await buildWorker()
const scratchFolder = mkdtempSync(join(tmpdir(), 'faultline-fuzz-'))
try {
  for (const name of names) {
    const target = new Target(workerFile, scratchFolder)
    if (!(await fuzz(name, FORMATS[name]!, target).finally(() => target.stop()))) process.exitCode = 1
  }
} finally {
  for (const folder of [scratchFolder, dirname(workerFile)]) rmSync(folder, { recursive: true, force: true })
}
