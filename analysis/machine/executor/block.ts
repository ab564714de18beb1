import { Slab } from '../../../parsers/bytes/slab'
import { LOCAL_TOP, WARP_SIZE } from '../../isa/abi'
import type { AddressSpace } from '../../isa/spaces'
import type { Dim3 } from '../../model/faults'
import { type AddressSpace as GlobalMemory, type Contents, NO_CONTENTS } from '../address-space'
import { type Launch, numberIn } from '../launch'
import { Memory, SURE, UNSURE } from './memory'

const WORD_RANGE = 2 ** 32
/** A double holds every address below this one exactly, and no GPU maps a higher one. */
const ADDRESS_END = 2 ** 53
const LOCAL_SIZE = Number(LOCAL_TOP)
const RANK_SHIFT = 24

/** What a block's shared memory and its threads' local memory hold to begin with. */
export interface OnChipContents {
  /** Without this, the contents count as unsure. */
  isSure?: boolean
  shared(block: Dim3): Contents
  local(block: Dim3, thread: number): Contents
}

/** What all the blocks of one run have in common. */
export class Device {
  readonly usage = { pages: 0 }
  readonly slab = new Slab()
  readonly global: Memory
  readonly stateOnChip: number
  readonly windows: { shared: number; sharedSize: number; local: number }

  constructor(
    readonly launch: Launch,
    readonly space: GlobalMemory,
    readonly onChip: OnChipContents | undefined,
  ) {
    this.global = new Memory(space.contents, space.mayHaveChanged ? UNSURE : SURE, this.usage, this.slab)
    this.stateOnChip = onChip?.isSure ? SURE : UNSURE
    const { shared, sharedSize, local } = launch.windows
    this.windows = { shared: Number(shared), sharedSize: Number(sharedSize), local: Number(local) }
  }
}

/** The memory of one block. `locate` finds what an address leads to. */
export class Block {
  readonly shared: Memory
  /** The offset in its memory of the address that `locate` was last given. */
  address = 0
  /** True if the address that `locate` was last given lies in local memory. */
  isLocal = false
  private readonly locals: Memory[] = []

  constructor(
    readonly device: Device,
    readonly index: Dim3,
    /** The blocks of this block's cluster that take part in the run, by rank. */
    readonly cluster: (Block | undefined)[],
    /** False if only some of the block's warps are run. */
    readonly isWhole: boolean,
  ) {
    this.shared = new Memory(device.onChip?.shared(index) ?? NO_CONTENTS, device.stateOnChip, device.usage)
    cluster[numberIn(device.launch.cluster, index)] = this
  }

  /** Finds the memory that a thread's address leads to, or null if the run has none there. */
  locate(space: AddressSpace, thread: number, low: number, high: number): Memory | null {
    let placed = space
    let address = (high >>> 0) * WORD_RANGE + (low >>> 0)
    if (space === 'generic') {
      const { shared, sharedSize, local } = this.device.windows
      const isLocal = local > 0 && address >= local && address < local + LOCAL_SIZE
      placed = isLocal
        ? 'local'
        : shared > 0 && address >= shared && address < shared + sharedSize
          ? 'shared'
          : 'global'
      address -= placed === 'local' ? local : placed === 'shared' ? shared : 0
    }
    this.isLocal = placed === 'local'
    this.address = placed === 'shared' ? address & ((1 << RANK_SHIFT) - 1) : address
    if (placed === 'global') return address < ADDRESS_END ? this.device.global : null
    if (placed === 'shared') return this.cluster[address >>> RANK_SHIFT]?.shared ?? null
    return address < LOCAL_SIZE ? this.localOf(thread) : null
  }

  /** Notes that some lanes of a warp may have written anywhere in a space. */
  doubt(space: AddressSpace, warp: number, lanes: number): void {
    if (space === 'global' || space === 'generic') this.device.global.doubt()
    if (space === 'shared' || space === 'generic') this.shared.doubt()
    if (space === 'local' || space === 'generic')
      for (let lane = 0; lane < WARP_SIZE; lane++)
        if ((lanes >>> lane) & 1) this.locals[warp * WARP_SIZE + lane]?.doubt()
  }

  private localOf(thread: number): Memory {
    const { onChip, stateOnChip, usage, slab } = this.device
    return (this.locals[thread] ??= new Memory(
      onChip?.local(this.index, thread) ?? NO_CONTENTS,
      stateOnChip,
      usage,
      slab,
    ))
  }
}
