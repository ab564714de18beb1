import type { Field, FieldStyle } from '../../parsers/sass/decoder/table'
import { fieldText, readBits } from './parts'
import { MNEMONIC, numbersIn, withoutNumbers } from './spelling'
import { bit, range, toBits } from './words'

/** The parts of a word's text after one of its bits is inverted. */
export interface Flip {
  position: number
  parts: string[]
}

interface Change {
  position: number
  number: string
}

/**
 * Finds the bit field that encodes each number in one operand. A number that fits no field stays as literal text in the
 * part's table.
 */
export function findFields(base: bigint, parts: string[], slot: number, flips: Flip[], arch: number): Field[] {
  const shape = withoutNumbers(parts[slot]!)
  const alike = flips.filter(
    (flip) =>
      flip.parts[slot] !== parts[slot] &&
      flip.parts[MNEMONIC] === parts[MNEMONIC] &&
      withoutNumbers(flip.parts[slot]!) === shape,
  )
  return numbersIn(parts[slot]!).flatMap((number, index) => {
    const changes = alike
      .map((flip) => ({ position: flip.position, number: numbersIn(flip.parts[slot]!)[index]! }))
      .filter((change) => change.number !== number)
    const style = styleOf(number)
    const candidates = style ? linearField(base, number, style, changes, arch) : floatFields(changes)
    const fits = (field: Field): boolean =>
      fieldText(base, field) === number &&
      changes.every(
        ({ position, number: changed }) =>
          readBits(bit(position), field.bits) === 0n || fieldText(base ^ bit(position), field) === changed,
      )
    return candidates.find(fits) ?? []
  })
}

/** Null for a float. */
function styleOf(number: string): FieldStyle | null {
  return number.includes('0x') ? 'hex' : ((/^(U?[RP]|S?B)/.exec(number)?.[1] as FieldStyle | undefined) ?? null)
}

function valueOf(number: string, arch: number): bigint {
  if (number.includes('0x')) return number.startsWith('-') ? -BigInt(number.slice(1)) : BigInt(number)
  if (number.endsWith('T')) return 7n
  if (number.endsWith('Z')) return number === 'URZ' && arch < 100 ? 63n : 255n
  return BigInt(number.replace(/\D/g, ''))
}

/**
 * Recognises a field that is a binary number: sorted by their effect on the value, each bit adds twice as much as the
 * one before, wherever it lies in the word. A sign bit subtracts instead.
 */
function linearField(base: bigint, number: string, style: FieldStyle, changes: Change[], arch: number): Field[] {
  const value = valueOf(number, arch)
  const size = (weight: bigint): bigint => (weight < 0n ? -weight : weight)
  const weights = changes
    .filter((change) => styleOf(change.number) === style)
    .map(({ position, number: changed }) => ({
      position,
      weight: (valueOf(changed, arch) - value) * (base & bit(position) ? -1n : 1n),
    }))
    .sort((a, b) => Number(size(a.weight) - size(b.weight)))
  const scale = weights[0]?.weight ?? 0n
  const broken = weights.findIndex(({ weight }, index) => weight !== scale << BigInt(index))
  const signed = broken >= 0 && weights[broken]!.weight === -scale << BigInt(broken)
  const used = broken < 0 ? weights : weights.slice(0, broken + Number(signed))
  if (used.length < 3) return []
  const bias = used.reduce((rest, { position, weight }) => (base & bit(position) ? rest - weight : rest), value)
  const bits = toBits(used.map(({ position }) => position))
  return [{ bits, style, signed, scale: Number(scale), bias: Number(bias) }]
}

function floatFields(changes: Change[]): Field[] {
  const start = changes[0]?.position ?? 0
  const changed = new Set(changes.map(({ position }) => position))
  return (['f32', 'f64', 'f16', 'bf16'] as const).flatMap((style) => {
    const positions = range(start, start + (style.endsWith('16') ? 16 : 32))
    if (!positions.every((position) => changed.has(position))) return []
    return [{ bits: toBits(positions), style, signed: false, scale: 1, bias: 0 }]
  })
}
