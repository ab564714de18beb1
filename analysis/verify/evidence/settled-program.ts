import { remember } from '../../../parsers/lazy'
import type { Action, Program } from '../../isa/action'
import { isPredicate } from '../../isa/registers'
import { isApproximate } from '../../isa/values/evaluate'
import type { Value } from '../../isa/values/value'

function settled(value: Value, error: number): Value {
  if (value.kind !== 'operation' || !isApproximate(value)) return value
  const { operation } = value
  const inputs = value.inputs.map((input) => settled(input, error))
  if (!operation.isApproximate) return { ...value, inputs }
  function compute(...words: Parameters<typeof operation.compute>): number {
    const word = operation.compute(...words)
    // Zeros, infinities and NaNs come out exactly.
    const isExact = (word & 0x7f800000) === 0 || (word & 0x7f800000) === 0x7f800000
    return isExact ? word : (word + error) | 0
  }
  return { ...value, inputs, operation: { ...operation, compute, isApproximate: false, wordOf: undefined } }
}

/**
 * The same SASS on hardware whose approximations are all off by so many last places, and count as sure. A division is built
 * on one, and comes out the same for any small error.
 */
export function settledProgram(program: Program, error: number): Program {
  const actions = new Map<number, Action | null>()
  function settle(index: number): Action | null {
    const action = program.action(index)
    const outputs = action?.outputs.map(({ register, value }) => ({
      register,
      value: settled(value, isPredicate(register) ? 0 : error),
    }))
    return action && { ...action, outputs: outputs! }
  }
  return {
    length: program.length,
    registerCount: program.registerCount,
    action: (index) => remember(actions, index, settle),
    isUniform: (register) => program.isUniform(register),
  }
}
