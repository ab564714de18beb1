// Usage: tsx scripts/values/compare.ts LISTING RESULTS
// LISTING is cuobjdump's of operations.cu, and RESULTS what that program wrote on a GPU. Fails if any value differs.
import { readFileSync } from 'node:fs'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { compareWithGpu, type Tally } from './results'

const [listing = '', results = ''] = process.argv.slice(2)
const tallies = compareWithGpu(readNvidiaListing(readFileSync(listing, 'utf8').split('\n')), readFileSync(results))
for (const { name, same, unknown, different } of tallies)
  if (unknown + different.length > 0)
    console.log(
      `${name}: ${same} same, ${unknown} unknown, ${different.length} different. ${different.slice(0, 3).join('; ')}`,
    )
const total = (count: (tally: Tally) => number): number => tallies.reduce((sum, tally) => sum + count(tally), 0)
const wrong = total(({ different }) => different.length)
console.log(
  `${tallies.length} kernels: ${total(({ same }) => same)} same, ${total(({ unknown }) => unknown)} unknown, ${wrong} different`,
)
process.exitCode = wrong > 0 ? 1 : 0
