import { WARP_SIZE } from '../../analysis/isa/abi'
import { stringAt } from '../../parsers/bytes/cursor'
import { hex } from '../../parsers/bytes/hex'
import { type KernelRun, type Launcher, runKernel } from './run-kernel'

const NAME_SIZE = 32
/** These must match the constants in kernels.cu. */
const [INPUT_WORDS, OUTPUT_WORDS] = [4096, 1024]

export interface Tally {
  name: string
  /** `same`, `unknown` and `unsure` count 32-bit words of output. */
  same: number
  unknown: number
  /** The words that differ from the GPU's, but that the executor marked as unsure. */
  unsure: number
  /** Both results, for each sure word in which the executor differs from the GPU. */
  different: string[]
}

/** A kernel's launch on a GPU, and what it wrote. */
export interface Recorded extends KernelRun {
  name: string
  outputs: Uint32Array
}

const wordsAt = (bytes: Uint8Array, start: number, count: number): Uint32Array =>
  new Uint32Array(Uint8Array.from(bytes.subarray(start, start + 4 * count)).buffer)

/** Reads what operations.cu wrote. */
export function recordedOperations(bytes: Uint8Array): Recorded[] {
  const count = wordsAt(bytes, 0, 1)[0]!
  const inputs = bytes.subarray(8, 8 + 24 * count)
  const launch = { blocks: count / WARP_SIZE, threads: WARP_SIZE, cluster: 1, inputs, outputWords: 2 * count }
  const all: Recorded[] = []
  for (let at = 8 + inputs.length; at < bytes.length; at += NAME_SIZE + 8 * count)
    all.push({ ...launch, name: stringAt(bytes, at), outputs: wordsAt(bytes, at + NAME_SIZE, 2 * count) })
  return all
}

/** Reads what kernels.cu wrote. */
export function recordedKernels(bytes: Uint8Array): Recorded[] {
  const inputs = bytes.subarray(0, 4 * INPUT_WORDS)
  const all: Recorded[] = []
  for (let at = inputs.length; at < bytes.length; at += NAME_SIZE + 16 + 4 * OUTPUT_WORDS) {
    const [blocks = 0, threads = 0, cluster = 0] = wordsAt(bytes, at + NAME_SIZE, 3)
    const outputs = wordsAt(bytes, at + NAME_SIZE + 16, OUTPUT_WORDS)
    all.push({ name: stringAt(bytes, at), blocks, threads, cluster, inputs, outputWords: OUTPUT_WORDS, outputs })
  }
  return all
}

export function compareWithGpu(launcher: Launcher, recorded: Recorded): Tally {
  const tally: Tally = { name: recorded.name, same: 0, unknown: 0, unsure: 0, different: [] }
  runKernel(launcher, recorded).forEach((result, nth) => {
    const real = recorded.outputs[nth]!
    if (!result) tally.unknown++
    else if (result.word === real) tally.same++
    else if (!result.isSure) tally.unsure++
    else tally.different.push(`word ${nth} is ${hex(result.word)}, and ${hex(real)} on the GPU`)
  })
  return tally
}
