import type { Pattern } from '../../../parsers/sass/model'
import type { Family } from '../opcode'
import { accessWidth, type Signature } from '../signature'
import { countBits } from '../values/words'

const GEOMETRY = /^(?:ARRAY_)?(?:([123])D|CUBE)(?:_ARRAY|_BUFFER)?$/

/** Reads a texture's shape from a token such as `2D`, `ARRAY_CUBE` or `1D_ARRAY`. */
function geometryOf(words: readonly string[]): { dimensions: number; coordinates: number } | null {
  const match = words.map((word) => GEOMETRY.exec(word)).find((found) => found !== null)
  if (!match) return null
  const dimensions = Number(match[1] ?? 3)
  return { dimensions, coordinates: dimensions + (match[0].includes('ARRAY') ? 1 : 0) }
}

/**
 * The modifier `B` means that the texture's handle is in a register. A gather (TLD4) names its colour channel first,
 * which can also be `B`, so that modifier is skipped.
 */
function hasHandleInRegister({ opcode, modifiers }: Pattern): boolean {
  return modifiers.filter((modifier) => modifier !== 'SCR').includes('B', opcode === 'TLD4' ? 1 : 0)
}

/**
 * The second result operand receives the first two channels, and the first result operand the rest. The sources are two
 * register ranges, whose widths are in `runs`, and from sm_90 on a handle in uniform registers.
 */
function withResults(pattern: Pattern, runs: readonly number[]): Signature {
  const { operands, modifiers, opcode } = pattern
  const last = operands.at(-1)
  const channels = last?.kind === 'integer' ? countBits(Number(last.value & 0xfn)) : 4
  const registers = modifiers.includes('F16') ? Math.ceil(channels / 2) : channels
  const lower = Math.min(registers, modifiers.includes('F16') ? 1 : 2)
  const sources = operands.filter((operand) => operand.kind !== 'register' || !operand.file.endsWith('P')).slice(2)
  const handle = operands.findIndex((operand) => operand.kind === 'register' && operand.file === 'UR')
  return {
    results: 'prr',
    hasMask: true,
    resultWidths: [registers - lower, lower],
    sourceWidths: sources.map((operand, at) => (operand === operands[handle] ? 2 : (runs[at] ?? 1))),
    // The second half of the handle is the sampler, which TLD and TXQ do not need.
    spare: (_, operandIndex) => (operandIndex === handle && (opcode === 'TLD' || opcode === 'TXQ') ? [1] : []),
  }
}

function sample(pattern: Pattern): Signature | null {
  const { opcode, modifiers, operands } = pattern
  const geometry = geometryOf(operands.flatMap((operand) => (operand.kind === 'word' ? [operand.text] : [])))
  if (!geometry) return null
  const { dimensions, coordinates } = geometry
  const handle = hasHandleInRegister(pattern) ? 1 : 0
  const count = (...names: string[]): number => modifiers.filter((modifier) => names.includes(modifier)).length
  if (opcode === 'TXD') {
    // An array layer and a texel offset share one register.
    const located = Math.max(coordinates, dimensions + count('AOFFI'))
    return withResults(pattern, [handle + located, 2 * dimensions])
  }
  const options = handle + count('LL', 'LB', 'AOFFI', 'DC', 'MS')
  // The scalar form (`.SCR`) splits up to four values evenly between the two register ranges.
  const total = coordinates + options
  return withResults(pattern, count('SCR') ? [Math.ceil(total / 2), total >> 1] : [coordinates, options])
}

function surface(results: string): (pattern: Pattern) => Signature | null {
  return (pattern) => {
    const { modifiers } = pattern
    const geometry = geometryOf(modifiers)
    if (!geometry) return null
    const channels = modifiers.find((modifier) => /^(R|RG|RGB|RGBA)$/.test(modifier))?.length ?? 4
    const data = modifiers[0] === 'P' ? channels : accessWidth(pattern)
    const stored = pattern.opcode === 'SULD' ? [] : [data]
    return { results, resultWidths: [data], sourceWidths: [geometry.coordinates, ...stored] }
  }
}

export const TEXTURE: Family = {
  'TEX TLD TLD4 TXD': { about: 'Reads from a texture.', signature: sample, memory: {} },
  TXQ: {
    about: "Reads a texture's size or format.",
    signature: (pattern) => withResults(pattern, [hasHandleInRegister(pattern) ? 2 : 1]),
  },
  SULD: { about: 'Loads from a surface.', signature: surface('pr'), memory: {} },
  'SUST SURED': { about: 'Stores to, or updates, a surface.', signature: surface(''), memory: { changes: ['global'] } },
}
