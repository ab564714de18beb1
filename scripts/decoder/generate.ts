// Learns the decoder's tables from what nvdisasm prints. docs/decoder-tables.md explains the method.
import { createHash } from 'node:crypto'
import { createReadStream, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { brotliCompressSync, constants } from 'node:zlib'
import { INSTRUCTION_SIZE } from '../../parsers/sass/model'
import { compiledCode, FAMILIES } from './cubins'
import { TableLearner } from './learn-table'
import { readOptions, tablePath } from './options'
import { nvdisasmVersion, Oracle } from './oracle'
import { compiledSeeds } from './seeds'
import { range, toCode, wordAt } from './words'

const { archs, cache, inputs } = readOptions()

async function sha256Of(input: string): Promise<string> {
  const hash = createHash('sha256')
  const files = statSync(input).isDirectory()
    ? readdirSync(input)
        .sort()
        .map((name) => join(input, name))
    : [input]
  for (const file of files) for await (const piece of createReadStream(file)) hash.update(piece as Buffer)
  return hash.digest('hex')
}

const learntFrom: Record<string, string> = {}
for (const input of inputs) learntFrom[basename(input)] = await sha256Of(input)

function seedsOf(family: number[]): bigint[] {
  const file = join(
    cache,
    `seeds-${createHash('sha1')
      .update([...family, ...inputs].join())
      .digest('hex')}.bin`,
  )
  if (!existsSync(file)) writeFileSync(file, toCode(compiledSeeds(compiledCode(inputs, family, 'learning', cache))))
  const code = readFileSync(file)
  return range(0, code.length / INSTRUCTION_SIZE).map((index) => wordAt(code, index * INSTRUCTION_SIZE))
}

for (const arch of archs) {
  const seeds = seedsOf(FAMILIES.find((family) => family.includes(arch))!)
  console.log(`sm_${arch}: ${seeds.length} compiled seeds`)
  const oracle = new Oracle(arch, cache)
  const learner = new TableLearner(oracle, (message) => console.log(`  ${message}`))
  await learner.learn(seeds)
  const text = learner.serialise({ nvdisasm: nvdisasmVersion(), learntFrom })
  const packed = brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } })
  writeFileSync(tablePath(arch), packed)
  console.log(
    `sm_${arch}: ${learner.formCount()} forms in ${text.length} bytes, ${packed.length} packed;`,
    `nvdisasm was asked about ${oracle.asked.words} new words in ${oracle.asked.batches} batches`,
  )
}
