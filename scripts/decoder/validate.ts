// Compares the decoder with nvdisasm: on cubins that the generator held out, and on those words with random changes.
import { createHash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { brotliCompressSync } from 'node:zlib'
import { remember } from '../../parsers/lazy'
import type { Decoder } from '../../parsers/sass/decoder/decoder'
import { parseInstruction, resolveNumericTarget } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type Instruction, UNDECODED } from '../../parsers/sass/model'
import { decodersIn } from '../../src-main/engine/decoders'
import { Random } from '../random'
import { compiledCode } from './cubins'
import { mutatedWords } from './mutate'
import { readOptions, tablePath } from './options'
import { Oracle, statementsOf } from './oracle'
import { range, toCode, wordAt } from './words'

const WORDS_PER_RUN = 150_000
const SAMPLE_SIZE = 2000
const MATRIX = /MMA$/
const BULK_COPY = /^(UTMA|UBLK)/

const { archs, cache, inputs, count } = readOptions()

/** Samples whole functions, without duplicates. Functions that use TMA are rare, so they are taken first. */
function heldOutWords(arch: number, decoder: Decoder): { words: bigint[]; cubins: number } {
  const words: bigint[] = []
  const [cubins, drawn] = [new Set<string>(), new Set<string>()]
  const draw = (total: number, perCubin: number, isWanted: (code: Uint8Array) => boolean): void => {
    for (const { path, functions } of compiledCode(inputs, [arch], 'held-out', cache)) {
      if (words.length >= total) return
      const limit = Math.min(total, words.length + perCubin)
      for (const code of functions) {
        if (words.length >= limit || !isWanted(code)) continue
        const identity = createHash('sha1').update(code).digest('hex')
        if (drawn.has(identity)) continue
        drawn.add(identity)
        cubins.add(path)
        for (let at = 0; at < code.length; at += INSTRUCTION_SIZE) words.push(wordAt(code, at))
      }
    }
  }
  if (arch >= 90)
    draw(count / 5, count / 50, (code) => decoder.decode(code).some(({ opcode }) => BULK_COPY.test(opcode)))
  // Large cubins repeat one template many times, so the first passes take only a little from each cubin.
  for (const perCubin of [count / 200, count / 20, count]) draw(count, perCubin, () => true)
  return { words, cubins: cubins.size }
}

/**
 * Whether two instructions are equal. Equal operands are usually the same object, so testing identity first avoids most
 * deep comparisons.
 */
function agree(ours: Instruction, theirs: Instruction | null): boolean {
  if (ours.text !== theirs?.text || ours.operands.length !== theirs.operands.length) return false
  const same = (a: unknown, b: unknown): boolean => a === b || isDeepStrictEqual(a, b)
  return (
    [ours.opcode, ...ours.modifiers].join() === [theirs.opcode, ...theirs.modifiers].join() &&
    same(ours.guard, theirs.guard) &&
    same(ours.targets, theirs.targets) &&
    ours.operands.every((operand, index) => same(operand, theirs.operands[index]))
  )
}

/**
 * Prints a line of statistics, and returns whether every decoded word agrees with nvdisasm in both its text and its
 * parsed operands.
 */
async function compare(label: string, oracle: Oracle, decoder: Decoder, words: bigint[]): Promise<boolean> {
  const tally = { decoded: 0, different: 0, matrix: 0, bulk: 0 }
  const unknown = new Map<string, { times: number; example: string }>()
  for (const run of range(0, Math.ceil(words.length / WORDS_PER_RUN))) {
    const chunk = words.slice(run * WORDS_PER_RUN, (run + 1) * WORDS_PER_RUN)
    const statements = await oracle.ask(chunk)
    decoder.decode(toCode(chunk)).forEach((ours, index) => {
      const theirs = parseInstruction(statements[index]!, ours.offset)
      if (theirs) resolveNumericTarget(theirs, BigInt(-ours.offset))
      if (ours.opcode === UNDECODED) {
        const name = theirs ? [theirs.opcode, ...theirs.modifiers].join('.') : 'illegal'
        remember(unknown, name, () => ({ times: 0, example: `${chunk[index]!.toString(16)} ${theirs?.text}` })).times++
        return
      }
      tally.decoded++
      if (MATRIX.test(ours.opcode)) tally.matrix++
      if (BULK_COPY.test(ours.opcode)) tally.bulk++
      if (!agree(ours, theirs) && tally.different++ < 20)
        console.log(`  ${chunk[index]!.toString(16)} is "${theirs?.text ?? 'illegal'}", not "${ours.text}"`)
    })
  }
  const share = ((100 * tally.decoded) / words.length).toFixed(4)
  console.log(
    `sm_${oracle.arch}, ${label}: ${words.length} words, ${tally.decoded} decoded (${share}%), ${tally.different} different;`,
    `${tally.matrix} tensor-core, ${tally.bulk} TMA`,
  )
  for (const { times, example } of [...unknown.values()].sort((a, b) => b.times - a.times).slice(0, 8))
    console.log(`  unknown: ${times} like ${example}`)
  return tally.different === 0
}

/**
 * Saves a sample for the tests, which have no nvdisasm: each word, and what nvdisasm prints for the words in this
 * order.
 */
function writeSample(arch: number, words: bigint[]): void {
  const statements = statementsOf(arch, words, cache)
  const lines = words.map((word, index) => `${word.toString(16).padStart(32, '0')} ${statements[index]}`)
  const file = new URL(`../../test/fixtures/decoder/sm_${arch}.txt.br`, import.meta.url)
  writeFileSync(file, brotliCompressSync(lines.join('\n')))
}

for (const arch of archs) {
  const decoder = decodersIn(dirname(tablePath(arch)))(arch)!
  const { words, cubins } = heldOutWords(arch, decoder)
  const changed = mutatedWords(decoder, words, Math.ceil(count / 5))
  const oracle = new Oracle(arch, join(cache, 'validation'))
  const agreed = [
    await compare(`${cubins} held-out cubins`, oracle, decoder, words),
    await compare('random changes', oracle, decoder, changed),
  ]
  if (agreed.includes(false)) process.exitCode = 1
  writeSample(arch, new Random(BigInt(arch)).sample(changed, SAMPLE_SIZE))
}
