import type { Stream, StreamWait } from '../../../parsers/mudmp/stream-tree'
import type { Access } from '../faults'
import type { HostCrash } from '../host'
import type { MmuFault, MudmpRecord, PointerMatch } from '../mudmp'

export interface MudmpFacts {
  mmuFault: { mmu: MmuFault; others: number }
  nearPointer: { matches: (PointerMatch & { type: string | null })[] }
  stuckWaves: { kernels: string[] }
  noWavesOf: { kernel: string }
  unmetWait: { command: string; stream: Stream['id']; wait: StreamWait }
  failedCommand: MudmpRecord
  laterRecords: { count: number }
}

export interface MudmpGaps {
  noArguments: null
  noMudmpPc: null
  stuckKernel: { hasWaves: boolean; hasName: boolean }
  noHeader: null
}

export interface HostFacts {
  hostTrap: null
  divisor: { name: string; address: bigint | null; value: bigint }
  badJump: { isMapped: boolean }
  hostAccess: Pick<Access, 'direction' | 'size'> & { address: bigint }
  needsAlignment: null
  hostNull: { address: bigint }
  pastStack: null
  shortFile: { path: string }
  hostMapping: { permissions: string | null; path: string | null; isRefused: boolean }
  signal: HostCrash
}

export interface HostGaps {
  divisor: { name: string }
  hostAddress: { hasInstruction: boolean }
  sentSignal: null
  noBinary: { file: string | null; hasCode: boolean }
  noDebugInfo: { binary: string; hasSymbol: boolean; hasCode: boolean }
  stillRunning: null
}
