// Removes the only definition of a used register from each healthy function, and counts how often that is an error.
import fc from 'fast-check'
import { hex } from '../parsers/bytes/hex'
import { removalIsCaught, soleDefinitions } from './sass-sample/mutation'
import { placeOf, sampleFromCommandLine } from './sass-sample/sample'

const SEED = 1
const MUTANTS_PER_FUNCTION = 2
const LEAST_CAUGHT = 0.99

let mutants = 0
let missed = 0
for (const { name, functions } of sampleFromCommandLine())
  functions.forEach((fn, position) => {
    const candidates = soleDefinitions(fn)
    const count = Math.min(MUTANTS_PER_FUNCTION, candidates.length)
    const choice = fc.shuffledSubarray(candidates, { minLength: count, maxLength: count })
    for (const definition of fc.sample(choice, { seed: SEED + mutants, numRuns: 1, unbiased: true })[0]!) {
      mutants++
      if (removalIsCaught(fn, definition, placeOf(fn, name))) continue
      missed++
      const { offset, text } = fn.instructions[definition.index]!
      console.log(`missed ${name} #${position} ${hex(offset)} ${text}`)
    }
  })

const caught = 1 - missed / mutants
console.log(`${mutants - missed} of ${mutants} mutants caught: ${(caught * 100).toFixed(2)}%`)
process.exitCode = caught >= LEAST_CAUGHT ? 0 : 1
