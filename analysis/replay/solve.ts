import { evaluateRegister } from '../evaluate/evaluate'
import type { Instruction } from '../../parsers/sass/model'
import { fileOf, indexInFile, type RegisterId } from '../semantics/registers'
import { weakest } from '../report/claims'
import { derive, type Known, type LaneValues } from './values'

/** Instructions whose results are sums of their inputs, so that they can be run backwards. */
const ADDITIVE = /^U?(MOV|IADD3?|VIADD|IMAD|LEA|R2UR|LDCU?)$/

/** The slope is tested far apart too: a carry can pass for one between neighbouring values. */
const PROBES = [1, 0x9e3779b9, 0x7fffffff]

export function canRunBackwards({ opcode }: Instruction): boolean {
  return ADDITIVE.test(opcode)
}

/**
 * The one value of an input that makes an additive instruction leave `result` in a register, if there is just one.
 * `valuesWith` gives the instruction's inputs with a guess in the place of the unknown one.
 */
export function solveForInput(
  instruction: Instruction,
  register: RegisterId,
  result: () => Known | null,
  valuesWith: (guess: Known) => LaneValues,
): Known | null {
  const output = { file: fileOf(register), index: indexInFile(register) }
  const run = (value: number): Known | null =>
    derive(valuesWith({ value, confidence: 'derived' }), (inputs) => evaluateRegister(instruction, output, inputs))
  const atZero = run(0)
  if (!atZero) return null
  const slope = [1, -1].find((sign) =>
    PROBES.every((probe) => run(probe)?.value === (atZero.value + sign * probe) >>> 0),
  )
  const known = slope && result()
  if (!known) return null
  return {
    value: (slope * (known.value - atZero.value)) >>> 0,
    confidence: weakest(known.confidence, atZero.confidence),
  }
}
