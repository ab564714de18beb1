import type { Instruction } from '../../parsers/sass/model'
import { isValueFile, registerId } from '../isa/registers'
import type { Known, LaneValues } from '../machine/values'

const scratch = new DataView(new ArrayBuffer(4))

function toFloat(bits: number): number {
  scratch.setUint32(0, bits)
  return scratch.getFloat32(0)
}

function toBits(value: number): number {
  scratch.setFloat32(0, value)
  return scratch.getUint32(0)
}

const roundedUp = (value: number): number => toBits(value) + (Math.fround(value) < value ? 1 : 0)

/** By mnemonic. Each takes and gives 32 bits; null outside the range that a division uses. */
const STEPS: Partial<Record<string, (input: number) => number | null>> = {
  'I2F.U32.RP': roundedUp,
  'I2F.RP': (input) => (input < 2 ** 31 ? roundedUp(input) : null),
  'MUFU.RCP': (input) => toBits(1 / toFloat(input)),
  'F2I.FTZ.U32.TRUNC.NTZ': (input) => (toFloat(input) >= 0 ? Math.min(Math.trunc(toFloat(input)), 0xffffffff) : null),
}

/**
 * ptxas divides integers by way of a floating-point reciprocal, and corrects the quotient afterwards. So the quotient
 * comes out right even if these steps are off by a bit, but they themselves are only suspected. Null for other instructions.
 */
export function divisionStep({ opcode, modifiers, operands }: Instruction, values: LaneValues): Known | null {
  const step = STEPS[[opcode, ...modifiers].join('.')]
  const source = operands[1]
  if (!step || operands.length !== 2 || !source || !('negated' in source) || source.negated || source.absolute)
    return null
  const input =
    source.kind === 'register'
      ? isValueFile(source.file) && source.index >= 0 && values.register(registerId(source.file, source.index))
      : typeof source.bank === 'number' &&
        source.registers.length === 0 &&
        values.constant(source.bank, source.displacement)
  const value = input ? step(input.value) : null
  return value === null ? null : { value, confidence: 'suspected' }
}
