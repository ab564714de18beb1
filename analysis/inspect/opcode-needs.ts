import type { Instruction } from '../../parsers/sass/model'
import type { FaultKind } from '../model/faults'

interface Needs {
  opcodes: RegExp
  /** The exceptions that breaking them raises. */
  kinds: FaultKind[]
  text: string
}

const BAD_OPERAND: FaultKind[] = [
  'illegal-instruction',
  'illegal-address',
  'out-of-range-address',
  'misaligned-address',
  'other',
]

const NEEDS: Needs[] = [
  {
    opcodes: /^UTMA/,
    kinds: BAD_OPERAND,
    text:
      'is a tensor copy (TMA). It needs a tensor map that cuTensorMapEncode filled in, aligned to 64 bytes, with as many ' +
      'dimensions as the instruction has, and shared memory aligned to 128 bytes. A bad map or coordinate is reported as ' +
      "an illegal instruction, so this is more often the program's fault than the compiler's.",
  },
  {
    opcodes: /^UBLK/,
    kinds: BAD_OPERAND,
    text: 'is a bulk copy. Both addresses and the size must be multiples of 16 bytes, and the shared range must lie in the block.',
  },
  {
    opcodes: /^(SYNCS|ARRIVES)$/,
    kinds: BAD_OPERAND,
    text:
      'works on an mbarrier, which must be 8 aligned bytes of shared memory, initialised before any thread uses it. ' +
      'More arrivals than it expects in one phase, or a byte count beyond 2^20 - 1, also raise an exception.',
  },
  {
    opcodes: /^(LDSM|STSM)$/,
    kinds: BAD_OPERAND,
    text: 'moves matrices by rows. Each lane gives the shared address of one 16-byte row, aligned to 16 bytes, and the whole warp must execute it together.',
  },
  {
    opcodes: /^LDGSTS$/,
    kinds: ['misaligned-address', 'out-of-range-address'],
    text: 'is cp.async. Its shared and its global address must each be a multiple of the size that it copies.',
  },
  {
    opcodes: /^(LDTM|STTM|UTC)/,
    kinds: BAD_OPERAND,
    text:
      'uses tensor memory. It may touch only columns that tcgen05.alloc gave the block and that are not yet freed, ' +
      'and each warp of a warpgroup may load and store only its own 32 of the 128 lanes.',
  },
  {
    opcodes: /^[HIQB]GMMA$/,
    kinds: BAD_OPERAND,
    text: "is a warpgroup matrix product. All four warps must execute it, and its descriptors must describe tiles inside the block's shared memory.",
  },
  {
    opcodes: /^(STAS|REDAS|UCGABAR_\w+)$/,
    kinds: [...BAD_OPERAND, 'cluster-block-missing'],
    text: 'works across the blocks of a cluster. The kernel must be launched with clusters, and the block that it names must be running.',
  },
  {
    opcodes: /^USETMAXREG$/,
    kinds: BAD_OPERAND,
    text: 'is setmaxnreg. All warps of a warpgroup must execute it alike, and it cannot raise the count when asked to lower it, or the reverse.',
  },
  {
    opcodes: /^BAR$/,
    kinds: ['illegal-instruction', 'other'],
    text: 'is a block barrier. Its thread count must be a multiple of 32, no larger than the block, and the same in all warps that use that barrier.',
  },
  {
    opcodes: /^(WARPSYNC|SHFL|VOTE|MATCH|REDUX)$/,
    kinds: ['illegal-instruction'],
    text: 'works on a set of lanes, and each lane that executes it must be in the mask that it gives.',
  },
]

/** What an opcode demands of the program, where that bears on a fault of this kind. */
export function opcodeNeeds({ opcode }: Instruction, kind: FaultKind): string | null {
  const needs = NEEDS.find(({ opcodes, kinds }) => opcodes.test(opcode) && kinds.includes(kind))
  return needs ? `${opcode} ${needs.text}` : null
}
