import { undefinedRegisters } from '../../analysis/checks/undefined-register'
import { flowOf } from '../../analysis/flow/flow'
import type { FunctionPlace } from '../../analysis/model/findings'
import { effectsOf } from '../../analysis/isa/effects'
import { type RegisterId, registerLabel } from '../../analysis/isa/registers'
import { remember } from '../../parsers/lazy'
import { parseInstruction } from '../../parsers/sass/instruction'
import type { SassFunction } from '../../parsers/sass/model'

/** An instruction, and the registers of which it is the only definition. */
export interface SoleDefinition {
  index: number
  registers: RegisterId[]
}

/** Finds the definitions of registers that are read, and that nothing else in the function writes. */
export function soleDefinitions(fn: SassFunction): SoleDefinition[] {
  const writers = new Map<RegisterId, number[]>()
  const read = new Set<RegisterId>()
  fn.instructions.forEach((_, index) => {
    const { reads, writes } = effectsOf(fn, index)
    for (const register of writes) remember(writers, register, () => []).push(index)
    for (const register of reads) if (!writes.includes(register)) read.add(register)
  })
  const byIndex = new Map<number, RegisterId[]>()
  for (const [register, indices] of writers)
    if (indices.length === 1 && read.has(register)) remember(byIndex, indices[0]!, () => []).push(register)
  return [...byIndex].map(([index, registers]) => ({ index, registers }))
}

/**
 * Finds each register's first write, where it alone reaches some read. Registers are reused, so there are more of these
 * than sole definitions.
 */
export function firstDefinitions(fn: SassFunction): SoleDefinition[] {
  const flow = flowOf(fn)
  const seen = new Set<RegisterId>()
  return fn.instructions.flatMap((_, index) => {
    const registers = effectsOf(fn, index).writes.filter((register) => {
      if (seen.has(register)) return false
      seen.add(register)
      const isOnlyOneAt = (use: number): boolean =>
        effectsOf(fn, use).reads.includes(register) && flow.definitionsInAllLanes(use, register).indices.length === 1
      return (
        flow.definitionsInAllLanes(index, register).indices.length === 0 &&
        flow.usesOf(index, register).some(isOnlyOneAt)
      )
    })
    return registers.length > 0 ? [{ index, registers }] : []
  })
}

/** Replaces the definition with a NOP, and says whether an error then names one of its registers. */
export function removalIsCaught(fn: SassFunction, { index, registers }: SoleDefinition, place: FunctionPlace): boolean {
  const instructions = [...fn.instructions]
  instructions[index] = parseInstruction('NOP', instructions[index]!.offset)!
  const { findings } = undefinedRegisters.run({ ...fn, instructions }, { place: () => place, ptx: [] })
  const named = findings.flatMap((finding) => (finding.severity === 'error' ? finding.registers : []))
  return registers.some((register) => named.includes(registerLabel(register)))
}
