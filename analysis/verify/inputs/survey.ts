import { remember } from '../../../parsers/lazy'
import type { Action, Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import { numberIn, type Value } from '../../isa/values/value'
import type { KernelPair } from '../kernel-pair'
import { pointerRoots } from './pointers'

export const FLOAT_TYPES = ['f16', 'bf16', 'f32', 'f64'] as const
export type FloatType = (typeof FLOAT_TYPES)[number]

/** What a kernel's PTX tells of the inputs that it wants, without being run. A wrong guess costs only coverage. */
export interface Survey {
  /** The offsets among the parameters of the 8 bytes that hold a pointer. */
  pointers: Set<number>
  /** By instruction, its loads of a pointer's upper word. */
  pointerLoads: Map<number, Value[]>
  /** The instructions that are atomics or volatile loads. */
  volatileAccesses: Set<number>
  /** The numbers in its code. */
  constants: number[]
  /** The special registers that it reads. */
  specials: Set<string>
  floatTypes: Set<FloatType>
  /** True if it has a barrier of the whole cluster. */
  usesClusters: boolean
  /** True if it has a volatile load or an exchange, as a wait for an mbarrier, a flag or a lock does. */
  polls: boolean
}

function actionsOf(program: Program): (Action | null)[] {
  return Array.from({ length: program.length }, (_, index) => program.action(index))
}

export function surveyOf(pair: KernelPair): Survey {
  const { ptxProgram, parameters, parametersOffset } = pair
  const survey: Survey = {
    pointers: new Set(parameters.filter(({ isPointer }) => isPointer).map(({ offset }) => offset)),
    pointerLoads: new Map(),
    volatileAccesses: new Set(),
    constants: [],
    specials: new Set(),
    floatTypes: new Set(),
    usesClusters: false,
    polls: false,
  }
  const definitions = new Map<RegisterId, Value[]>()
  const owners = new Map<Value, number>()
  const uppers: Value[] = []
  const constants = new Set([0])
  const opcodes = new Set<string>()
  actionsOf(ptxProgram).forEach((action, index) => {
    if (!action) return
    opcodes.add(pair.instructionAt(index).opcode)
    survey.usesClusters ||= action.control?.kind === 'barrier' && action.control.scope === 'cluster'
    for (const { register, value } of action.outputs) remember(definitions, register, () => []).push(value)
    for (const { space, high } of action.accesses) if (space === 'global' || space === 'generic') uppers.push(high)
    if (action.accesses.some(({ isVolatile, direction }) => isVolatile && direction !== 'write'))
      survey.volatileAccesses.add(index)
    const values = new Set<Value>()
    for (const { value } of action.outputs) values.add(value)
    for (const effect of action.effects) values.add(effect)
    for (const value of values) {
      survey.polls ||= value.kind === 'load' && value.access.isVolatile === true
      if (value.kind === 'copy') uppers.push(value.inputs[1]!, value.inputs[5]!)
      if (value.kind === 'number') constants.add(value.value)
      else if (value.kind === 'special') survey.specials.add(value.name)
      else if (value.kind === 'load') owners.set(value, index)
      if (value.kind !== 'constant') for (const input of value.inputs) values.add(input)
    }
  })
  survey.constants = [...constants]
  for (const opcode of opcodes) {
    survey.polls ||= /^atom\..*\b(?:cas|exch)\b/.test(opcode)
    for (const type of FLOAT_TYPES) if (opcode.includes(`.${type}`)) survey.floatTypes.add(type)
  }

  const slotOf = (value: Value): number | null => {
    const offset = value.kind === 'constant' && value.bank === 0 ? numberIn(value.inputs[0]!) : null
    return offset !== null && offset >= parametersOffset && offset % 8 === 4 ? offset - parametersOffset - 4 : null
  }
  const isRoot = (value: Value): boolean =>
    slotOf(value) !== null || (value.kind === 'load' && ['global', 'generic'].includes(value.access.space))
  for (const root of pointerRoots(uppers, definitions, isRoot, (each) => slotOf(each) ?? each, survey.pointers))
    if (slotOf(root) !== null) survey.pointers.add(slotOf(root)!)
    else remember(survey.pointerLoads, owners.get(root)!, () => []).push(root)
  return survey
}
