import type { Pattern } from '../../../parsers/sass/model'
import { multiplyingInGroup, multiplyingInWarp } from '../behaviours/matrix'
import { BAD_OPERAND, type Family, type Opcode, plain } from '../opcode'
import { NO_RESULT, numberInModifier, pairWith, type Signature } from '../signature'
import { transposeMatrix } from '../values/lanes'

/** The bits in one register, over all the lanes of a warp. */
const WARP_REGISTER_BITS = 32 * 32
const WARP_SHAPE = /^(16|8)x?8x?(\d+)$/

/** D, A, B and C hold an m×n, an m×k, a k×n and an m×n matrix, spread over the warp. n is always 8. */
function warpMultiply(pattern: Pattern, inputBits: number, accumulatorBits: number): Signature | null {
  const shape = pattern.modifiers.map((modifier) => WARP_SHAPE.exec(modifier)).find((match) => match !== null)
  if (!shape) return null
  const [m, n, k] = [Number(shape[1]), 8, Number(shape[2])]
  const density = pattern.modifiers.includes('SP') ? 0.5 : 1
  const registers = (bits: number): number => Math.ceil(bits / WARP_REGISTER_BITS)
  const accumulator = registers(m * n * accumulatorBits)
  // In an MMA that is both sparse and block-scaled, the sparsity metadata and A's scale factors share one operand.
  const metadata = density < 1 && pattern.modifiers.includes('SF') ? 2 : 1
  return {
    results: 'r',
    resultWidths: [accumulator],
    sourceWidths: [registers(m * k * inputBits * density), registers(k * n * inputBits), accumulator, metadata],
  }
}

/** The accumulator's type is the first one named. */
function accumulatorBits({ modifiers }: Pattern): number {
  return modifiers.find((modifier) => modifier === 'F16' || modifier === 'F32') === 'F16' ? 16 : 32
}

/** Volta splits an 8×8×4 MMA into several steps, and each step's operands are register pairs. */
const VOLTA_STEP: Signature = { results: 'r', resultWidths: [2], sourceWidths: [2, 2, 2] }

/** Four warps share a 64×n accumulator. A is in four registers, or is described by the first half of `gdesc`. */
function warpgroupMultiply(pattern: Pattern): Signature | null {
  const n = numberInModifier(pattern, /^64x(\d+)x\d+$/)
  if (n === null) return null
  const accumulator = (n * accumulatorBits(pattern)) / 64
  const aIsInRegisters = pattern.operands[1]?.kind === 'register'
  return {
    results: 'r',
    resultWidths: [accumulator],
    sourceWidths: aIsInRegisters ? [4, 1, accumulator] : [1, accumulator],
    handleWidths: { gdesc: 4 },
    spare: (_, operandIndex) => (aIsInRegisters && operandIndex === 2 ? [0, 1] : []),
  }
}

/** `16dp256bit.x4` moves 16 rows of 256 bits, four times. With no shape it is 32 rows of 32 bits. */
function tensorMemoryWidth(pattern: Pattern): number {
  const bits = numberInModifier(pattern, /^16dp(\d+)bit/) ?? 32
  return Math.ceil(bits / 64) * (numberInModifier(pattern, /^x(\d+)$/) ?? 1)
}

/** The sixth operand is a pair of scale-factor addresses, a mask of columns, or a mask of lanes for each block. */
function tensorCoreMultiply({ operands, modifiers }: Pattern): Signature {
  const laneMask = modifiers.includes('2CTA') ? 8 : 4
  const sixth = operands[5]?.kind === 'handle' || modifiers.includes('WS') ? 2 : laneMask
  return { results: '', sourceWidths: [1, 1, 1, 1, 1, sixth], handleWidths: { gdesc: 2 } }
}

const byWarp = (signature: Opcode['signature'], standIn?: Opcode['standIn']): Opcode => ({
  about: 'Multiplies two matrix tiles and adds a third. The whole warp takes part.',
  signature,
  standIn,
  operation: 'masks',
  convergence: { needsWarp: true },
})

const onTensorMemory = (about: string, signature: Opcode['signature'], needsWarp = false): Opcode => ({
  about,
  signature,
  convergence: { needsWarp },
  demands: {
    kinds: BAD_OPERAND,
    text:
      'uses tensor memory. It may touch only columns that tcgen05.alloc gave the block and that are not yet freed, ' +
      'and each warp of a warpgroup may load and store only its own 32 of the 128 lanes.',
  },
})

/** With `.STAT`, a minimum or maximum comes before the data. */
const tensorMemoryLoad = ({ modifiers }: Pattern): Signature =>
  modifiers.includes('STAT')
    ? { results: 'rr', resultWidths: [1, tensorMemoryWidth] }
    : { results: 'r', resultWidths: [tensorMemoryWidth] }

export const MATRIX: Family = {
  HMMA: byWarp(
    (pattern) =>
      pattern.modifiers.includes('884')
        ? VOLTA_STEP
        : warpMultiply(pattern, pattern.modifiers.includes('TF32') ? 32 : 16, accumulatorBits(pattern)),
    multiplyingInWarp,
  ),
  IMMA: byWarp(
    (each) => warpMultiply(each, each.modifiers.some((type) => /^[SU]4$/.test(type)) ? 4 : 8, 32),
    multiplyingInWarp,
  ),
  BMMA: byWarp((pattern) => warpMultiply(pattern, 1, 32)),
  DMMA: byWarp((pattern) => warpMultiply(pattern, 64, 64)),
  QMMA: byWarp((pattern) => warpMultiply(pattern, 8, accumulatorBits(pattern)), multiplyingInWarp),
  OMMA: byWarp((pattern) => warpMultiply(pattern, 4, 32)),
  MOVM: {
    about: 'Transposes or repacks a matrix tile that is spread over the lanes.',
    signature: { results: 'r', resultWidths: [pairWith('U4TO8')] },
    value: transposeMatrix,
    convergence: { needsWarp: true },
  },
  'HGMMA IGMMA QGMMA BGMMA': {
    about: 'Starts a matrix multiplication that four warps share (wgmma).',
    signature: warpgroupMultiply,
    standIn: multiplyingInGroup,
    convergence: { needsWarp: true },
    demands: {
      kinds: BAD_OPERAND,
      text: "is a warpgroup matrix product. All four warps must execute it, and its descriptors must describe tiles inside the block's shared memory.",
    },
  },
  'WARPGROUP WARPGROUPSET': plain('Orders or awaits the matrix multiplications of a group of four warps.'),
  LDTM: onTensorMemory('Loads registers from tensor memory.', tensorMemoryLoad, true),
  STTM: onTensorMemory(
    'Stores registers to tensor memory.',
    { results: '', sourceWidths: [1, tensorMemoryWidth] },
    true,
  ),
  'UTCHMMA UTCIMMA UTCQMMA UTCOMMA': onTensorMemory(
    'Starts a matrix multiplication (tcgen05.mma).',
    tensorCoreMultiply,
  ),
  'UTCCP UTCSHIFT': onTensorMemory('Copies into, or shifts, tensor memory.', {
    results: '',
    handleWidths: { gdesc: 2 },
  }),
  UTCBAR: onTensorMemory('Signals a barrier in shared memory once earlier tensor-core work is done.', NO_RESULT),
  UTCATOMSWS: onTensorMemory('Allocates or frees columns of tensor memory.', { results: 'pr' }),
}
