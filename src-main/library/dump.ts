import type { ByteSource } from '../../parsers/bytes/byte-source'
import { CudaDump, isCudaDump } from '../../parsers/cuda-core/dump'
import { InputError } from '../../parsers/errors'

// The reader's classes have more members than these interfaces. Only those declared here are part of the public API.

type Dim3 = [x: number, y: number, z: number]

export interface Dump {
  readonly devices: readonly DumpDevice[]
  /** Null before driver 565. */
  metadata(): { driver: string | null; cuda: string; time: Date } | null
  /** The warps of all devices. */
  warps(): Iterable<DumpWarp>
  /** `read` gives as many of the bytes as were captured without a gap, which may be none. */
  globalMemory(): { read(address: bigint, length: number): Uint8Array }
}

export interface DumpDevice {
  readonly name: string | null
  /** 90 for sm_90. */
  readonly arch: number
  /** The kernel launches. */
  grids(): { id: bigint; entry: bigint; gridSize: Dim3; blockSize: Dim3; parameters: ByteSource | null }[]
  /** A relocated image is a cubin as it was loaded. */
  contexts(): { modules: { handle: bigint; relocatedImage: ByteSource | null }[] }[]
}

export interface DumpWarp {
  readonly device: DumpDevice
  readonly block: {
    readonly gridId: bigint
    readonly index: Dim3
    readonly sm: { readonly id: number }
    sharedMemory(): ByteSource | null
  }
  /** The warp's slot in its SM. */
  readonly id: number
  readonly errorPc: bigint | null
  uniformRegisters(): number[] | null
  lanes(): DumpLane[]
}

export interface DumpLane {
  readonly id: number
  readonly thread: Dim3
  /** The lane's PC when the dump was taken, which is not the PC of the faulting instruction. */
  readonly pc: bigint
  /**
   * NVIDIA's exception code, or 0. It is set on every lane of a faulting warp, not only on those that caused the fault.
   */
  readonly exception: number
  readonly isActive: boolean
  registers(): number[] | null
  predicates(): number[] | null
  /** Innermost first. */
  returnAddresses(): bigint[]
}

/** Reads a CUDA core dump's tables as they are asked for, so the source must stay open. */
export function readDump(source: ByteSource): Dump {
  if (!isCudaDump(source)) throw new InputError('unrecognised', 'it is not a CUDA core dump')
  return new CudaDump(source)
}
