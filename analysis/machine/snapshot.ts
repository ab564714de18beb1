import { readAll } from '../../parsers/bytes/byte-source'
import { viewOf } from '../../parsers/bytes/cursor'
import { readStaticConstant } from '../../parsers/cubin/static-data'
import type { Grid } from '../../parsers/cuda-core/device'
import { MemoryMap } from '../../parsers/cuda-core/memory'
import type { Dim3, Lane, Warp } from '../../parsers/cuda-core/threads'
import { lazy } from '../../parsers/lazy'
import { SHARED_OFFSET_MASK } from '../isa/abi'
import { fileOf, indexInFile } from '../isa/registers'
import { clusterSizeOf, contextOf, gridOf, type OpenedDump } from '../workspace/opened-dump'
import { resolveGeneric } from './addresses'
import { exceptionOf } from './exceptions'
import { launchConstants } from './launch-constants'
import type { Known, LaneSnapshot } from './values'

const AXES = ['X', 'Y', 'Z']

const recorded = (value: number | null | undefined): Known | null =>
  value === null || value === undefined ? null : { value, confidence: 'recorded' }

const wordIn = (bytes: Uint8Array, at = 0): number | null =>
  at >= 0 && at + 4 <= bytes.length ? viewOf(bytes).getUint32(at, true) : null

/** The block's rank in its cluster. */
function clusterRank(warp: Warp, grid: Grid | null): number | null {
  if (!grid) return null
  const [width, height, depth] = clusterSizeOf(warp) ?? [1, 1, 1]
  const [x, y, z] = warp.block.index
  return (x % width) + width * ((y % (height || 1)) + (height || 1) * (z % (depth || 1)))
}

/** The special registers that differ between the threads of a block. */
export function laneSpecial(name: string, lane: number, thread: Dim3): number | undefined {
  const below = 2 ** lane - 1
  const masks = { EQ: below + 1, LT: below, LE: 2 * below + 1, GE: ~below >>> 0, GT: ~(2 * below + 1) >>> 0 }
  if (name.startsWith('SR_TID.')) return thread[AXES.indexOf(name.slice(-1))]
  return name === 'SR_LANEID' ? lane : name.endsWith('MASK') ? masks[name.slice(3, 5) as keyof typeof masks] : undefined
}

export function snapshotOf(dump: OpenedDump, lane: Lane): LaneSnapshot {
  const { warp } = lane
  const grid = gridOf(warp)
  const global = dump.dump.globalMemory()
  const isInDriver = lane.driverFrames > 0 || (lane.exception !== 0 && exceptionOf(lane.exception).kind === 'assert')
  const files = {
    R: lazy(() => lane.registers()),
    P: lazy(() => lane.predicates()),
    UR: lazy(() => warp.uniformRegisters()),
    UP: lazy(() => warp.uniformPredicates()),
  }
  const parameters = lazy(() => (grid?.parameters ? readAll(grid.parameters) : new Uint8Array()))
  const launch = lazy(() => launchConstants(dump, warp))
  const spaces = {
    global: () => global,
    local: lazy(() => new MemoryMap([lane.localMemory()])),
    shared: lazy(() => {
      const contents = warp.block.sharedMemory()
      return new MemoryMap([contents && { address: 0n, contents }])
    }),
  }

  function bankWord(id: number, offset: number): number | null {
    const bank = grid?.constantBanks.find((each) => each.id === id)
    const captured = bank && offset < bank.size ? wordIn(global.read(bank.address + BigInt(offset), 4)) : null
    const origin = dump.kernelOf(grid)?.origin
    return captured ?? (origin && 'cubin' in origin ? readStaticConstant(origin.cubin, id, offset) : null)
  }

  return {
    register(id) {
      const file = fileOf(id)
      const word = files[file]()?.[indexInFile(id)]
      // Inside the driver's code, as after a failed assert, the registers are no longer the program's.
      if (word === undefined || isInDriver) return null
      // The warp has one set of uniform registers, and the lanes that were running may have changed them.
      const isOthers = file.startsWith('U') && !lane.isActive
      return { value: file.endsWith('P') ? Number(word !== 0) : word, confidence: isOthers ? 'suspected' : 'recorded' }
    },
    constant(bank, offset) {
      if (bank !== 0 || !grid) return recorded(bankWord(bank, offset))
      const parameter = wordIn(parameters(), offset - grid.parametersOffset)
      return recorded(parameter ?? bankWord(bank, offset) ?? launch().get(offset))
    },
    special(name) {
      const [register, axis = ''] = name.split('.')

      if (register === 'SR_CTAID') return recorded(warp.block.index[AXES.indexOf(axis)])
      if (register === 'SR_CgaCtaId') return recorded(clusterRank(warp, grid))
      if (register === 'SR_SWINHI') return recorded(Number((contextOf(warp)?.sharedWindow ?? 0n) >> 32n) || null)
      return recorded(laneSpecial(name, lane.id, lane.thread))
    },
    memory(declared, given, length) {
      const { space, address } =
        declared === 'generic' ? resolveGeneric(warp, given) : { space: declared, address: given }
      const isPeers = space === 'shared' && Number(address >> 24n) !== clusterRank(warp, grid)
      if (isPeers) return null
      const bytes = spaces[space]().read(space === 'shared' ? address & SHARED_OFFSET_MASK : address, length)
      return bytes.length === length ? bytes : null
    },
  }
}
