import { SassProgram } from '../../analysis/isa/sass-program'
import { type AddressSpace, buffersSpace } from '../../analysis/machine/address-space'
import { SURE, UNKNOWN } from '../../analysis/machine/executor/memory'
import { Run, type RunOptions } from '../../analysis/machine/executor/run'
import { Vector } from '../../analysis/machine/executor/vector'
import { type Launch, type LaunchShape, USUAL_STACK_TOP } from '../../analysis/machine/launch'

const [OUT, IN] = [1n << 40n, 2n << 40n]
/**
 * The initial value of every SASS register. Compiled code carries uninitialised bits along beside a narrow value, but
 * no result depends on them.
 */
const UNSET = 0x5eedf00d
const MOST_STEPS = 300_000

export interface KernelRun {
  blocks: number
  threads: number
  cluster: number
  inputs: Uint8Array
  outputWords: number
}

export type Launcher = (shape: LaunchShape) => Launch

/**
 * Runs a kernel that takes `(out, in)` on the executor. `isWhole` is false if the executor could not follow some lane
 * to its end.
 */
export function runToEnd(launcher: Launcher, given: KernelRun, options?: RunOptions): { run: Run; isWhole: boolean } {
  const { blocks, threads, cluster, inputs, outputWords } = given
  const plain = launcher({
    grid: [blocks, 1, 1],
    block: [threads, 1, 1],
    cluster: [cluster, 1, 1],
    parameters: new Uint8Array(BigUint64Array.of(OUT, IN).buffer),
  })
  const isStackTop = (bank: number, offset: number): boolean => plain.standIn?.(bank, offset) === USUAL_STACK_TOP
  const launch = {
    ...plain,
    constant: (bank: number, offset: number) =>
      isStackTop(bank, offset) ? USUAL_STACK_TOP : plain.constant(bank, offset),
  }
  const space: AddressSpace = buffersSpace([
    { start: OUT, size: 4 * outputWords, bytes: new Uint8Array(4 * outputWords) },
    { start: IN, size: inputs.length, bytes: inputs },
  ])
  const run = new Run(launch, space, options)
  let isWhole = true
  for (let block = 0; block < blocks; block += cluster) {
    const warps = run.startBlock([block, 0, 0])
    if (launch.program instanceof SassProgram) for (const { warp } of warps) warp.initial = () => Vector.of(UNSET)
    const ending = run.finish(MOST_STEPS)
    if (ending !== 'ended') throw new Error(`the kernel did not end: ${ending}`)
    isWhole &&= warps.every(({ lostAt }) => lostAt === null)
  }
  return { run, isWhole }
}

/** The words of `out` after a kernel has run, null where one is unknown. */
export function runKernel(
  launcher: Launcher,
  given: KernelRun,
  options?: RunOptions,
): ({ word: number; isSure: boolean } | null)[] {
  const { run, isWhole } = runToEnd(launcher, given, options)
  const { global } = run.device
  return Array.from({ length: given.outputWords }, (_, nth) => {
    const word = global.read(Number(OUT) + 4 * nth, 4) >>> 0
    // If the executor lost track of a lane, a zero may be a word that the lane never got to write, so it counts as
    // unknown.
    return global.state === UNKNOWN || (!isWhole && word === 0) ? null : { word, isSure: global.state === SURE }
  })
}
