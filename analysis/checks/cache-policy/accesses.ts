import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { abiOf } from '../../isa/abi'
import { neverExecutes } from '../../isa/conditions'
import { effectTableOf } from '../../isa/effect-table'
import { operandRoles } from '../../isa/effects'
import { opcodeOf, OPCODES } from '../../isa/opcodes'
import type { RegisterId } from '../../isa/registers'

/** The longest first, since that is the match that counts. */
const PTX_STARTS = [...OPCODES.values()].flatMap(({ ptx = [] }) => ptx).sort((a, b) => b.length - a.length)

/** An instruction that reads a descriptor. */
export interface DescriptorRead {
  index: number
  /** The descriptor's upper word, which holds the policy. */
  upper: RegisterId
  /** Null in `LDGSTS [Rn+URa], desc[URa+1]`, where the shared base takes its place. */
  lower: RegisterId | null
  /** True if this form is used only when the source has a hint. */
  isHinted: boolean
}

export function findDescriptorReads(fn: SassFunction): DescriptorRead[] {
  const accesses: DescriptorRead[] = []
  for (const index of effectTableOf(fn).where((pattern) => opcodeOf(pattern).ptx !== undefined)) {
    const instruction = fn.instructions[index]!
    const { cfg } = flowOf(fn)
    if (neverExecutes(instruction) || (cfg.complete && !cfg.reachable[cfg.blockOf[index]!])) continue
    operandRoles(fn, index)?.forEach((role, position) => {
      const operand = instruction.pattern.operands[position]!
      const isHandle = operand.kind === 'handle' && operand.space === 'desc'
      const [first, second] = isHandle ? role.registers : role.descriptor
      if (first === undefined) return
      // Before sm_90, a listing prints no descriptor but a hint's.
      const isPrinted = operand.kind === 'memory' && operand.descriptor !== null
      const isHinted = isHandle || second === undefined || (isPrinted && abiOf(fn.arch)?.hidesDescriptors === true)
      accesses.push({ index, upper: second ?? first, lower: second === undefined ? null : first, isHinted })
    })
  }
  return accesses
}

export function isMadeFrom(sassOpcode: string, ptxOpcode: string): boolean {
  const start = PTX_STARTS.find((each) => ptxOpcode.startsWith(`${each}.`))
  return start !== undefined && (opcodeOf({ opcode: sassOpcode }).ptx?.includes(start) ?? false)
}
