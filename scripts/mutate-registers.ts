// Removes the only definition of a used register from each healthy function, and counts how often the checks report
// that.
import fc from 'fast-check'
import { hex } from '../parsers/bytes/hex'
import { firstDefinitions, removalIsCaught, soleDefinitions } from './sass-sample/mutation'
import { placeOf, sampleFromCommandLine } from './sass-sample/sample'

const SEED = 1
const LEAST_CAUGHT = 0.99

const kinds = [
  { title: 'the only write in the function', candidatesOf: soleDefinitions, mutants: 0, caught: 0 },
  { title: 'the only write before a read', candidatesOf: firstDefinitions, mutants: 0, caught: 0 },
]

for (const { name, functions } of sampleFromCommandLine())
  for (const [position, fn] of functions.entries())
    for (const kind of kinds) {
      const candidates = kind.candidatesOf(fn)
      if (candidates.length === 0) continue
      const seed = SEED + kind.mutants++
      const definition = candidates[fc.sample(fc.nat(candidates.length - 1), { seed, numRuns: 1, unbiased: true })[0]!]!
      const { offset, text } = fn.instructions[definition.index]!
      if (removalIsCaught(fn, definition, placeOf(fn, name))) kind.caught++
      else console.log(`missed ${name} #${position} ${hex(offset)} ${text}`)
    }

for (const { title, mutants, caught } of kinds)
  console.log(`Without ${title}: ${caught} of ${mutants} caught, ${((100 * caught) / mutants).toFixed(2)}%`)
process.exitCode = kinds.every(({ mutants, caught }) => caught / mutants >= LEAST_CAUGHT) ? 0 : 1
