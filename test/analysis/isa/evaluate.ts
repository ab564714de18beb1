import { registerLabel } from '../../../analysis/isa/registers'
import { evaluate, outputsOf } from '../../../analysis/isa/values/evaluate'

/** Inputs from an object whose keys are like `R4`, `c0:528` and `SR_TID.X`. */
export function inputsOf(values, asked = []) {
  const get = (name) => (asked.push(name), values[name] ?? null)
  return {
    register: (id) => get(registerLabel(id)),
    constant: (bank, offset) => get(`c${bank}:${offset}`),
    special: get,
  }
}

/** By register, what an instruction writes. Null if it is not understood. */
export function resultsOf(instruction, values) {
  const results = outputsOf(instruction)?.map((output) => [
    registerLabel(output.register),
    evaluate(output, inputsOf(values)),
  ])
  return results ? Object.fromEntries(results) : null
}
