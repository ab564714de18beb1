import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { FORMATS } from '../../scripts/fuzz/formats'
import { trialsIn } from '../../scripts/fuzz/trial'
import { Random } from '../../scripts/random'
import { ROOT, temporaryFolder } from '../helpers/cli'
import { itWith } from '../helpers/programs'

const RUNS = 40

// The fuzzer's own seeds, changes and trials, without its search.
describe('a changed input gets an answer or a clear message', () => {
  for (const [name, format] of Object.entries(FORMATS))
    itWith(...(name === 'compressed' ? ['zstd'] : []))(name, async () => {
      const tryInput = trialsIn(temporaryFolder(), join(ROOT, 'parsers/sass/decoder/tables'))
      const [seeds, random] = [await format.seeds(), new Random(7n)]
      let answered = 0
      for (let choice = 0; choice < RUNS; choice++) {
        const seed = random.pick(seeds)
        let bytes = Buffer.from(seed.bytes)
        for (let changes = choice % 8; changes > 0; changes--) bytes = format.mutate(bytes, seed, seeds, random)
        answered += Number(await tryInput({ bytes, beside: seed.beside, choice }))
      }
      expect(answered).toBeGreaterThanOrEqual(RUNS / 8)
    })
})
