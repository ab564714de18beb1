// Usage: tsx scripts/values/compare.ts operations|kernels CUBIN RESULTS [ptx]
// CUBIN is built from the .cu file of that name, and RESULTS is what its program wrote on a GPU. Fails if a sure word
// differs.
import { readFileSync } from 'node:fs'
import { kernelsIn } from './cubin-kernels'
import { compareWithGpu, recordedKernels, recordedOperations, type Tally } from './results'

const [program = '', cubin = '', results = '', frontEnd] = process.argv.slice(2)
const kernels = kernelsIn(readFileSync(cubin), frontEnd === 'ptx' ? 'ptx' : 'sass')
const recorded = (program === 'kernels' ? recordedKernels : recordedOperations)(readFileSync(results))
const tallies = recorded.map((each) => compareWithGpu(kernels.get(each.name)!, each))
for (const { name, same, unknown, unsure, different } of tallies)
  if (unknown + unsure + different.length > 0)
    console.log(
      `${name}: ${same} same, ${unknown} unknown, ${unsure} unsure, ${different.length} different. ${different.slice(0, 3).join('; ')}`,
    )
const total = (count: (tally: Tally) => number): number => tallies.reduce((sum, tally) => sum + count(tally), 0)
const wrong = total(({ different }) => different.length)
console.log(
  `${tallies.length} kernels: ${total(({ same }) => same)} same, ${total(({ unknown }) => unknown)} unknown, ${total(({ unsure }) => unsure)} unsure, ${wrong} different`,
)
process.exitCode = wrong > 0 ? 1 : 0
