import type { Instruction } from '../../../parsers/sass/model'
import { type Family, NO_RESULT, numberInModifier, type Signature } from '../opcode'

/** One register in each lane of a warp. */
const WARP_REGISTER_BITS = 32 * 32
const WARP_SHAPE = /^(16|8)x?8x?(\d+)$/

/** D, A, B and C hold an m×n, an m×k, a k×n and an m×n matrix, spread over the warp. n is always 8. */
function warpMultiply(instruction: Instruction, inputBits: number, accumulatorBits: number): Signature | null {
  const shape = instruction.modifiers.map((modifier) => WARP_SHAPE.exec(modifier)).find((match) => match !== null)
  if (!shape) return null
  const [m, n, k] = [Number(shape[1]), 8, Number(shape[2])]
  const density = instruction.modifiers.includes('SP') ? 0.5 : 1
  const registers = (bits: number): number => Math.ceil(bits / WARP_REGISTER_BITS)
  const accumulator = registers(m * n * accumulatorBits)
  // Where there are both, the sparsity pattern and A's scale factors share one operand.
  const metadata = density < 1 && instruction.modifiers.includes('SF') ? 2 : 1
  return {
    results: 'r',
    resultWidths: [accumulator],
    sourceWidths: [registers(m * k * inputBits * density), registers(k * n * inputBits), accumulator, metadata],
  }
}

/** The accumulator's type is the first one named. */
function accumulatorBits({ modifiers }: Instruction): number {
  return modifiers.find((modifier) => modifier === 'F16' || modifier === 'F32') === 'F16' ? 16 : 32
}

/** Volta multiplies 8×8×4 in steps, each on pairs. */
const VOLTA_STEP: Signature = { results: 'r', resultWidths: [2], sourceWidths: [2, 2, 2] }

/** Four warps share a 64×n accumulator. A is in four registers, or is described by the first half of `gdesc`. */
function warpgroupMultiply(instruction: Instruction): Signature | null {
  const n = numberInModifier(instruction, /^64x(\d+)x\d+$/)
  if (n === null) return null
  const accumulator = (n * accumulatorBits(instruction)) / 64
  const aIsInRegisters = instruction.operands[1]?.kind === 'register'
  return {
    results: 'r',
    resultWidths: [accumulator],
    sourceWidths: aIsInRegisters ? [4, 1, accumulator] : [1, accumulator],
    handleWidths: { gdesc: 4 },
    spare: (_, operandIndex) => (aIsInRegisters && operandIndex === 2 ? [0, 1] : []),
  }
}

/** `16dp256bit.x4` moves 16 rows of 256 bits, four times. With no shape it is 32 rows of 32 bits. */
function tensorMemoryWidth(instruction: Instruction): number {
  const bits = numberInModifier(instruction, /^16dp(\d+)bit/) ?? 32
  return Math.ceil(bits / 64) * (numberInModifier(instruction, /^x(\d+)$/) ?? 1)
}

/** The sixth operand is a pair of scale-factor addresses, a mask of columns, or a mask of lanes for each block. */
function tensorCoreMultiply({ operands, modifiers }: Instruction): Signature {
  const laneMask = modifiers.includes('2CTA') ? 8 : 4
  const sixth = operands[5]?.kind === 'handle' || modifiers.includes('WS') ? 2 : laneMask
  return { results: '', sourceWidths: [1, 1, 1, 1, 1, sixth], handleWidths: { gdesc: 2 } }
}

export const MATRIX: Family = {
  HMMA: (instruction) =>
    instruction.modifiers.includes('884')
      ? VOLTA_STEP
      : warpMultiply(instruction, instruction.modifiers.includes('TF32') ? 32 : 16, accumulatorBits(instruction)),
  IMMA: (instruction) =>
    warpMultiply(instruction, instruction.modifiers.some((type) => /^[SU]4$/.test(type)) ? 4 : 8, 32),
  BMMA: (instruction) => warpMultiply(instruction, 1, 32),
  DMMA: (instruction) => warpMultiply(instruction, 64, 64),
  QMMA: (instruction) => warpMultiply(instruction, 8, accumulatorBits(instruction)),
  OMMA: (instruction) => warpMultiply(instruction, 4, 32),
  'HGMMA IGMMA QGMMA BGMMA': warpgroupMultiply,
  'WARPGROUP WARPGROUPSET': NO_RESULT,
}

export const TENSOR_MEMORY: Family = {
  // With `.STAT`, a minimum or maximum comes before the data.
  LDTM: ({ modifiers }) =>
    modifiers.includes('STAT')
      ? { results: 'rr', resultWidths: [1, tensorMemoryWidth] }
      : { results: 'r', resultWidths: [tensorMemoryWidth] },
  STTM: { results: '', sourceWidths: [1, tensorMemoryWidth] },
  'UTCHMMA UTCIMMA UTCQMMA UTCOMMA': tensorCoreMultiply,
  'UTCCP UTCSHIFT': { results: '', handleWidths: { gdesc: 2 } },
  UTCBAR: NO_RESULT,
  UTCATOMSWS: { results: 'pr' },
}
