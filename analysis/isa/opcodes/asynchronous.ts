import type { Pattern } from '../../../parsers/sass/model'
import {
  arrivingAfterCopies,
  copyingBulk,
  loadingStandInBox,
  loadingTensor,
  storingStandInBox,
  onMbarrier,
} from '../behaviours/asynchronous'
import { BAD_OPERAND, type Family, type Opcode, plain } from '../opcode'
import { numberInModifier } from '../signature'
import type { AddressSpace } from '../spaces'

const ON_TENSOR_MAP: Opcode['demands'] = {
  kinds: BAD_OPERAND,
  text:
    'is a tensor copy (TMA). It needs a tensor map that cuTensorMapEncode filled in, aligned to 64 bytes, with as many ' +
    'dimensions as the instruction has, and shared memory aligned to 128 bytes.',
}

const ON_MBARRIER: Opcode['demands'] = {
  kinds: BAD_OPERAND,
  text:
    'works on an mbarrier, which must be 8 aligned bytes of shared memory, initialised before any thread uses it. ' +
    'More arrivals than it expects in one phase, or a byte count beyond 2^20 - 1, also raise an exception.',
}

/** A tensor copy has a coordinate for each dimension. A gather or a scatter has one column and four rows instead. */
function coordinates(pattern: Pattern): { count: number; isPlain: boolean } {
  if (pattern.modifiers.some((modifier) => modifier === 'GATHER4' || modifier === 'SCATTER4'))
    return { count: 5, isPlain: false }
  return { count: numberInModifier(pattern, /^(\d)D$/) ?? 1, isPlain: true }
}

/** The first operand is a block of uniform registers: `leading` addresses, then the coordinates. */
function tensorCopy(leading: number, ptx: string, changes: AddressSpace[]): Opcode {
  return {
    about: 'Starts a copy of a tensor tile between global and shared memory, as a tensor map describes it.',
    signature: {
      results: '',
      sourceWidths: [(copy) => leading + coordinates(copy).count, 2],
      handleWidths: { desc: 2 },
    },
    memory: (copy) => ({ kind: 'tensor-copy', changes, coordinates: coordinates(copy) }),
    ptx: [ptx],
    demands: ON_TENSOR_MAP,
  }
}

function bulkCopy(ptx: string): Opcode {
  return {
    about: 'Starts a bulk copy between global and shared memory.',
    // The source is a 64-bit global address or a 32-bit shared one. Any mbarrier address is part of the first operand.
    signature: ({ modifiers }) => ({
      results: '',
      sourceWidths: [2, modifiers[1] === 'G' ? 2 : 1],
      handleWidths: { desc: 2 },
    }),
    memory: ({ modifiers }) => ({ changes: [modifiers[0] === 'G' ? 'global' : 'shared'] }),
    ptx: [ptx],
    demands: {
      kinds: BAD_OPERAND,
      text: 'is a bulk copy. Both addresses and the size must be multiples of 16 bytes, and the shared range must lie in the block.',
    },
  }
}

export const ASYNCHRONOUS: Family = {
  UTMALDG: {
    ...tensorCopy(2, 'cp.async.bulk.tensor', ['shared']),
    behaviour: loadingTensor,
    standIn: loadingStandInBox,
  },
  UTMASTG: { ...tensorCopy(1, 'cp.async.bulk.tensor', ['global']), standIn: storingStandInBox },
  UTMAREDG: tensorCopy(1, 'cp.reduce.async.bulk.tensor', ['global']),
  UTMAPF: { ...tensorCopy(0, 'cp.async.bulk.prefetch.tensor', []), about: 'Prefetches a tensor tile.' },
  UTMACCTL: {
    about: 'Prefetches or invalidates a tensor map.',
    signature: { results: '', sourceWidths: [2] },
    demands: ON_TENSOR_MAP,
  },
  UTMACMDFLUSH: plain('Closes a group of bulk copies.'),
  UBLKCP: { ...bulkCopy('cp.async.bulk'), behaviour: copyingBulk },
  UBLKRED: bulkCopy('cp.reduce.async.bulk'),
  UBLKPF: {
    ...bulkCopy('cp.async.bulk.prefetch'),
    about: 'Prefetches a range of global memory.',
    signature: { results: '', sourceWidths: [2], handleWidths: { desc: 2 } },
    memory: {},
  },
  UMEMSETS: { ...plain('Fills a range of shared memory with zeros.'), memory: { changes: ['shared'] } },
  SYNCS: {
    about: 'Sets up, arrives at or tests a barrier in shared memory (mbarrier).',
    signature: ({ modifiers }) => {
      if (modifiers.includes('PHASECHK')) return { results: 'p' }
      return { results: 'r', resultWidths: [2], sourceWidths: modifiers.includes('EXCH') ? [1, 2] : [] }
    },
    memory: { perLane: [['shared', 'atomic']], size: 8, kind: 'mbarrier', changes: ['generic'] },
    behaviour: onMbarrier,
    // It is assumed that all lanes of a warp test the same mbarrier.
    convergence: { result: 'warp-wide' },
    demands: ON_MBARRIER,
  },
  ARRIVES: {
    ...plain('Arrives at an mbarrier once earlier asynchronous copies are done.'),
    behaviour: arrivingAfterCopies,
    demands: ON_MBARRIER,
  },
}
