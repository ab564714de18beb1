import { WARP_SIZE } from '../../analysis/isa/abi'
import { stringAt } from '../../parsers/bytes/cursor'
import { hex } from '../../parsers/bytes/hex'
import type { SassFunction } from '../../parsers/sass/model'
import { runKernel } from './run-kernel'

const NAME_SIZE = 32

export interface Tally {
  name: string
  same: number
  unknown: number
  /** The inputs and both results, for each case in which the machine differs from the GPU. */
  different: string[]
}

/** Compares the machine with what operations.cu recorded, for each of its kernels. */
export function compareWithGpu(kernels: readonly SassFunction[], recorded: Uint8Array): Tally[] {
  const words = new BigUint64Array(Uint8Array.from(recorded).buffer)
  const count = Number(words[0])
  const inputs = words.subarray(1, 1 + 3 * count)
  const tallies: Tally[] = []
  for (let at = 1 + inputs.length; at < words.length; at += NAME_SIZE / 8 + count) {
    const name = stringAt(recorded.subarray(8 * at, 8 * at + NAME_SIZE), 0)
    const tally: Tally = { name, same: 0, unknown: 0, different: [] }
    const sass = kernels.find((each) => each.name === name)!
    for (let first = 0; first < count; first += WARP_SIZE)
      runKernel(sass, first / WARP_SIZE, inputs).forEach((value, lane) => {
        const real = words[at + NAME_SIZE / 8 + first + lane]!
        const given = Array.from(inputs.subarray(3 * (first + lane), 3 * (first + lane + 1)), hex)
        if (value === null) tally.unknown++
        else if (value === real) tally.same++
        else tally.different.push(`${given.join(', ')} gives ${hex(value)}, and ${hex(real)} on the GPU`)
      })
    tallies.push(tally)
  }
  return tallies
}
