import { type Definition, type Output, outputs, type Statement, understand } from './statement'

// ptxas divides integers by way of a floating-point reciprocal, and corrects the quotient afterwards. So the quotient
// comes out right even if these steps are off by a bit. Each is known only in the form and the range that a division uses.

const scratch = new DataView(new ArrayBuffer(4))
const toFloat = (bits: number): number => (scratch.setUint32(0, bits), scratch.getFloat32(0))
const toBits = (value: number): number => (scratch.setFloat32(0, value), scratch.getUint32(0))

function step(statement: Statement, modifiers: string[], compute: (input: number) => number | null): Output[] {
  understand(modifiers.every((modifier) => statement.has(modifier)))
  const destination = statement.destination()
  const source = statement.value()
  const result = outputs(destination, 1, (read) => compute(source(read, 0)) ?? read.spoil())
  return result.map((output) => ({ ...output, isApproximate: true }))
}

export function toFloatRoundedUp(statement: Statement): Output[] {
  const end = statement.has('U32') ? 2 ** 32 : 2 ** 31
  return step(statement, ['RP'], (input) => (input < end ? toBits(input) + Number(Math.fround(input) < input) : null))
}

export const reciprocal: Definition = (statement) => step(statement, ['RCP'], (input) => toBits(1 / toFloat(input)))

export const toUnsigned: Definition = (statement) =>
  step(statement, ['FTZ', 'U32', 'TRUNC', 'NTZ'], (input) =>
    toFloat(input) >= 0 ? Math.min(Math.trunc(toFloat(input)), 0xffffffff) : null,
  )
