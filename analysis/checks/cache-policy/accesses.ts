import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { neverExecutes, operandRoles } from '../../isa/effects'
import type { RegisterId } from '../../isa/registers'

/** By SASS opcode, how the PTX instructions start that it is made from. The longest match counts. */
const FAMILIES: Record<string, string[]> = {
  LDGSTS: ['cp.async'],
  LDG: ['ld'],
  LD: ['ld'],
  STG: ['st'],
  ST: ['st'],
  ATOMG: ['atom', 'red'],
  ATOM: ['atom', 'red'],
  REDG: ['atom', 'red'],
  RED: ['atom', 'red'],
  UBLKCP: ['cp.async.bulk'],
  UBLKPF: ['cp.async.bulk.prefetch'],
  UBLKRED: ['cp.reduce.async.bulk'],
  UTMALDG: ['cp.async.bulk.tensor'],
  UTMASTG: ['cp.async.bulk.tensor'],
  UTMAPF: ['cp.async.bulk.prefetch.tensor'],
  UTMAREDG: ['cp.reduce.async.bulk.tensor'],
}
const PTX_STARTS = [...new Set(Object.values(FAMILIES).flat())].sort((a, b) => b.length - a.length)

/** An instruction that reads a descriptor. */
export interface Access {
  index: number
  /** The descriptor's upper word, which holds the policy. */
  upper: RegisterId
  /** Null in `LDGSTS [Rn+URa], desc[URa+1]`, where the shared base takes its place. */
  lower: RegisterId | null
  /** True if this form is used only when the source has a hint. */
  isHinted: boolean
}

export function findAccesses(fn: SassFunction): Access[] {
  const accesses: Access[] = []
  fn.instructions.forEach((instruction, index) => {
    if (!Object.hasOwn(FAMILIES, instruction.opcode) || neverExecutes(instruction)) return
    const { cfg } = flowOf(fn)
    if (cfg.complete && !cfg.reachable[cfg.blockOf[index]!]) return
    operandRoles(fn, index)?.forEach((role, position) => {
      const operand = instruction.operands[position]!
      const isHandle = operand.kind === 'handle' && operand.space === 'desc'
      const [first, second] = isHandle ? role.registers : role.descriptor
      if (first === undefined) return
      // Before sm_90, a listing prints no descriptor but a hint's.
      const isPrinted = operand.kind === 'memory' && operand.descriptor !== null
      const isHinted = isHandle || second === undefined || (isPrinted && fn.arch !== null && fn.arch < 90)
      accesses.push({ index, upper: second ?? first, lower: second === undefined ? null : first, isHinted })
    })
  })
  return accesses
}

export function isMadeFrom(sassOpcode: string, ptxOpcode: string): boolean {
  const start = PTX_STARTS.find((each) => ptxOpcode.startsWith(`${each}.`))
  return start !== undefined && (FAMILIES[sassOpcode]?.includes(start) ?? false)
}
