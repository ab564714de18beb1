import { abiOf, WARP_SIZE } from '../../analysis/isa/abi'
import { operandRoles } from '../../analysis/isa/effects'
import { memoryUsesOf } from '../../analysis/isa/memory-uses'
import { extended } from '../../analysis/isa/values/bits'
import { Values } from '../../analysis/machine/run/values'
import { type Surrounds, WarpLog } from '../../analysis/machine/run/warp-log'
import { WarpRunner } from '../../analysis/machine/run/warp-runner'
import { joined, type Step, Word } from '../../analysis/machine/run/words'
import { laneSpecial } from '../../analysis/machine/snapshot'
import type { SassFunction } from '../../parsers/sass/model'

const [OUT, IN] = [1n << 40n, 2n << 40n]

/** Runs one block of a kernel of operations.cu on the machine that explains dumps. Returns what each lane stores, or null. */
export function runKernel(sass: SassFunction, block: number, inputs: BigUint64Array): (bigint | null)[] {
  const values = new Values()
  const abi = abiOf(sass.arch)!
  const constants = new Map(
    [OUT, OUT >> 32n, IN, IN >> 32n].map((word, nth) => [
      abi.firstParameter + 4 * nth,
      Number(BigInt.asUintN(32, word)),
    ]),
  )
  constants.set(abi.blockSize, WARP_SIZE)
  const memory = new DataView(inputs.buffer, inputs.byteOffset, inputs.byteLength)
  const surrounds: Surrounds = {
    values,
    constant: (bank, offset) => new Word(() => (bank === 0 ? (constants.get(offset) ?? null) : null)),
    load: ({ step, use, lane, byte, size }) =>
      new Word((valuer) => {
        const address = step.log.address(step, use, lane)(valuer)
        return address === null
          ? null
          : extended(
              memory.getUint32(Number(address - IN) + byte - (Number(address) % 4), true) >>>
                (8 * (Number(address) % 4)),
              8 * size,
              false,
            )
      }),
  }
  const log = new WarpLog(
    surrounds,
    (name, lane) => (name === 'SR_CTAID.X' ? block : (laneSpecial(name, lane, [lane, 0, 0]) ?? null)),
    null,
  )
  const stores: Step[] = []
  function executed(step: Step): void {
    if (memoryUsesOf(sass.instructions[step.index]!)[0]?.direction === 'write') stores.push(step)
  }
  new WarpRunner(log, sass, -1, values, { goalOf: () => null, executed }).run()

  return Array.from({ length: WARP_SIZE }, (_, lane) => {
    const store = stores.find((step) => log.executes(step, lane, values))
    const words = store
      ? operandRoles(sass, store.index)![1]!.registers.map((id) => log.before(store.position, id, lane))
      : []
    return words.length === 2 ? joined(words)(values) : null
  })
}
