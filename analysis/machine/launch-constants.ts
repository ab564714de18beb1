import type { Dim3, Warp } from '../../parsers/cuda-core/threads'
import { abiOf } from '../isa/abi'
import { clusterSizeOf, contextOf, gridOf, type OpenedDump } from '../workspace/opened-dump'

/** The words of constant bank 0 that follow from the rest of a dump, by offset. A light dump lacks the bank itself. */
export function launchConstants(dump: OpenedDump, warp: Warp): Map<number, number> {
  const words = new Map<number, number>()
  const [abi, grid, context] = [abiOf(warp.device.arch), gridOf(warp), contextOf(warp)]
  if (!abi || !grid) return words
  const put = (offset: number | null, values: readonly number[] | null | undefined): void =>
    values?.forEach((value, nth) => offset !== null && words.set(offset + 4 * nth, value))
  const halves = (address: bigint | undefined): number[] | null =>
    address ? [Number(BigInt.asUintN(32, address)), Number(address >> 32n)] : null

  const bank = grid.constantBanks.find(({ id }) => id === 0)?.address
  const gridSize = dump.gridBeyondRecord(warp) ? null : grid.gridSize
  const cluster: Dim3 = clusterSizeOf(warp) ?? [1, 1, 1]
  put(abi.blockSize, grid.blockSize)
  put(abi.gridSize, gridSize)
  put(abi.windows, halves(context?.sharedWindow)?.concat(halves(context?.localWindow) ?? []))
  put(abi.bankAddress, halves(bank))
  put(abi.parametersAddress, halves(bank && bank + BigInt(abi.firstParameter)))
  put(abi.clusterSize, cluster)
  put(
    abi.clusterCount,
    gridSize?.map((size, axis) => Math.floor(size / (cluster[axis] || 1))),
  )
  return words
}
