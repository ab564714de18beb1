import type { Pattern } from '../../../parsers/sass/model'
import { storingToPeer } from '../behaviours/asynchronous'
import { copying, loading, movingMatrices, storing, testingSpace, updating } from '../behaviours/memory'
import { BAD_OPERAND, type Family, type Opcode, plain } from '../opcode'
import { accessWidth, numberInModifier, type Signature } from '../signature'
import type { AddressSpace, Direction } from '../spaces'
import { loadConstant } from '../values/moves'
import { countBits } from '../values/words'
import { copies } from './integer'
import { ACROSS_CLUSTER } from './warp'

const LOAD: Signature = { results: 'pr', resultWidths: [accessWidth] }
const STORE: Signature = { results: '', sourceWidths: [1, accessWidth] }
const GLOBAL_LOAD: Signature = { ...LOAD, global: true, hiddenDescriptorBit: 32 }
const GLOBAL_STORE: Signature = { ...STORE, global: true, hiddenDescriptorBit: 64 }
const ATOMIC: Signature = { results: 'pr', resultWidths: [accessWidth], sourceWidths: [1, accessWidth, accessWidth] }

/** A 256-bit access has two register ranges of up to four words each. An immediate mask picks which words it moves. */
const lowHalf = (pattern: Pattern): number => countBits(wordMask(pattern) & 0x0f)
const highHalf = (pattern: Pattern): number => countBits(wordMask(pattern) & 0xf0)
const LOAD_256: Signature = { results: 'prr', resultWidths: [highHalf, lowHalf], global: true, hasMask: true }
const STORE_256: Signature = { results: '', sourceWidths: [1, lowHalf, highHalf], global: true, hasMask: true }

function wordMask({ operands }: Pattern): number {
  const mask = operands.find((operand) => operand.kind === 'integer')
  return mask ? Number(mask.value & 0xffn) : 0xff
}

const matrices = (pattern: Pattern): number => numberInModifier(pattern, /^([24])$/) ?? 1

/** A matrix takes one register, or two if it is 16×16. */
const matrixWidth = (pattern: Pattern): number => matrices(pattern) * (pattern.modifiers.includes('MT1616') ? 2 : 1)

/** Eight lanes for each matrix give the address of one 16-byte row each. */
const byRows = (direction: Direction): Pick<Opcode, 'memory' | 'behaviour' | 'demands'> => ({
  behaviour: movingMatrices,
  memory: (pattern) => ({ perLane: [['shared', direction]], size: 16, lanes: 8 * matrices(pattern) }),
  demands: {
    kinds: BAD_OPERAND,
    text: 'moves matrices by rows. Each lane gives the shared address of one 16-byte row, aligned to 16 bytes, and the whole warp must execute it together.',
  },
})

const isWide = (space: AddressSpace): boolean => space === 'global' || space === 'generic'
const wideOr = (narrow: Signature, wide: Signature) => (pattern: Pattern) =>
  pattern.modifiers.includes('256') ? wide : narrow

const WHERE: Record<AddressSpace, string> = {
  global: 'global memory',
  shared: "the block's shared memory",
  local: "the thread's local memory, which holds its stack and spilled registers",
  generic: 'a generic address, which may lead to global, shared or local memory',
}

const load = (space: AddressSpace): Opcode => ({
  about: `Loads from ${WHERE[space]}.`,
  signature: isWide(space) ? wideOr(GLOBAL_LOAD, LOAD_256) : LOAD,
  memory: { perLane: [[space, 'read']], kind: 'load' },
  behaviour: loading,
  ptx: isWide(space) ? ['ld'] : undefined,
})

const store = (space: AddressSpace): Opcode => ({
  about: `Stores to ${WHERE[space]}.`,
  signature: isWide(space) ? wideOr(GLOBAL_STORE, STORE_256) : STORE,
  memory: { perLane: [[space, 'write']] },
  behaviour: storing,
  ptx: isWide(space) ? ['st'] : undefined,
})

const reduction = (space: AddressSpace): Opcode => ({
  ...store(space),
  about: `Atomically updates ${WHERE[space]}.`,
  memory: { perLane: [[space, 'atomic']] },
  behaviour: updating,
  ptx: isWide(space) ? ['atom', 'red'] : undefined,
})

const atomic = (space: AddressSpace): Opcode => ({
  ...reduction(space),
  about: `${reduction(space).about} It returns the old value.`,
  signature: isWide(space) ? { ...ATOMIC, global: true, hiddenDescriptorBit: 64 } : ATOMIC,
  convergence: { result: 'per-lane' },
})

export const MEMORY: Family = {
  'LDC ULDC LDCU': {
    about: 'Loads from a constant bank. Bank 0 holds the kernel arguments.',
    signature: LOAD,
    value: loadConstant,
    passes: copies,
    memory: {},
  },
  LDG: load('global'),
  LD: load('generic'),
  LDS: load('shared'),
  LDL: load('local'),
  STG: store('global'),
  ST: store('generic'),
  STS: store('shared'),
  STL: store('local'),
  REDG: reduction('global'),
  RED: reduction('generic'),
  ATOMG: atomic('global'),
  ATOM: atomic('generic'),
  ATOMS: atomic('shared'),
  'USTGR UREDGR': {
    about: 'Stores to or updates global memory, once for the warp.',
    signature: { results: '', sourceWidths: [2, accessWidth] },
    memory: { changes: ['global'] },
  },
  LDGMC: { about: "Loads and combines several GPUs' copies of a value.", signature: { ...LOAD, global: true } },
  LDGSTS: {
    about: 'Starts a copy from global to shared memory (cp.async). Its descriptor carries the cache policy.',
    // The size is that of the copy, and only the second address is global.
    signature: { results: '', global: true, hiddenDescriptorBit: 64 },
    memory: {
      perLane: [
        ['shared', 'write'],
        ['global', 'read'],
      ],
    },
    behaviour: copying,
    ptx: ['cp.async'],
    demands: {
      kinds: ['misaligned-address', 'out-of-range-address'],
      text: 'is cp.async. Its shared and its global address must each be a multiple of the size that it copies.',
    },
  },
  'STAS REDAS': {
    about: "Stores to or updates the shared memory of one of the cluster's blocks, and signals an mbarrier.",
    signature: STORE,
    memory: { changes: ['shared'] },
    behaviour: storingToPeer,
    demands: ACROSS_CLUSTER,
  },
  LDSM: {
    about: 'Loads matrix tiles from shared memory, spread over the lanes as the tensor cores want them.',
    signature: { results: 'r', resultWidths: [matrixWidth] },
    convergence: { needsWarp: true, result: 'per-lane' },
    ...byRows('read'),
  },
  STSM: {
    about: 'Stores matrix tiles that are spread over the lanes to shared memory.',
    signature: { results: '', sourceWidths: [1, matrixWidth] },
    convergence: { needsWarp: true },
    ...byRows('write'),
  },
  QSPC: {
    about: 'Tests which kind of memory a generic address leads to.',
    signature: { results: 'pr', global: true },
    behaviour: testingSpace,
  },
  'CCTL CCTLL': {
    about: 'Prefetches, writes back or invalidates cache lines.',
    signature: { results: '', global: true },
  },
  'MEMBAR FENCE': plain('Orders memory accesses before it against those after it.'),
  'ERRBAR CGAERRBAR': plain('Waits until earlier accesses have reported any error.'),
  LDGDEPBAR: plain('Closes a group of asynchronous copies (cp.async.commit_group).'),
}
