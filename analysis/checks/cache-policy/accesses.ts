import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { abiOf } from '../../isa/abi'
import { neverExecutes } from '../../isa/conditions'
import { effectTableOf } from '../../isa/effect-table'
import { opcodeOf, OPCODES } from '../../isa/opcodes'
import type { RegisterRun } from '../../isa/register-layout'
import type { RegisterId } from '../../isa/registers'

/** The prefixes of PTX opcodes, longest first, so that a search finds the most specific match. */
const PTX_STARTS = [...OPCODES.values()].flatMap(({ ptx = [] }) => ptx).sort((a, b) => b.length - a.length)

/** An instruction that reads a descriptor. */
export interface DescriptorRead {
  index: number
  /** The descriptor's upper word, which holds the policy. */
  upper: RegisterId
  /**
   * The descriptor's lower word. Null in `LDGSTS [Rn+URa], desc[URa+1]`, where that register holds the base address in
   * shared memory instead.
   */
  lower: RegisterId | null
  /** True if the compiler uses this form of the instruction only for an access with a cache hint. */
  isHinted: boolean
}

export function findDescriptorReads(fn: SassFunction): DescriptorRead[] {
  const effects = effectTableOf(fn)
  const accesses: DescriptorRead[] = []
  effects
    .where((pattern) => opcodeOf(pattern).ptx !== undefined)
    .forEach((index) => {
      const runs = canRun(fn, index) ? effects.layoutOf(index)?.runs : null
      for (let nth = 0; runs && nth < runs.length; nth++) {
        const access = descriptorIn(fn, index, runs[nth]!)
        if (access) accesses.push(access)
      }
    })
  return accesses
}

function canRun(fn: SassFunction, index: number): boolean {
  const { complete, reachable, blockOf } = flowOf(fn).cfg
  return !neverExecutes(fn.instructions[index]!) && (!complete || reachable[blockOf[index]!]!)
}

function descriptorIn(fn: SassFunction, index: number, run: RegisterRun): DescriptorRead | null {
  const instruction = fn.instructions[index]!
  const operand = instruction.pattern.operands[run.operand]!
  const isHandle = operand.kind === 'handle' && operand.space === 'desc'
  const first = isHandle || run.use === 'descriptor' ? effectTableOf(fn).startOf(instruction, run) : -1
  if (first < 0) return null
  if (run.width < 2 || first + 1 === run.fileEnd) return { index, upper: first, lower: null, isHinted: true }
  // Before sm_90, a listing prints a descriptor only if the access has a cache hint.
  const isHinted = isHandle || (run.source === 'slot' && abiOf(fn.arch)?.hidesDescriptors === true)
  return { index, upper: first + 1, lower: first, isHinted }
}

export function isMadeFrom(sassOpcode: string, ptxOpcode: string): boolean {
  const start = PTX_STARTS.find((each) => ptxOpcode.startsWith(`${each}.`))
  return start !== undefined && (opcodeOf({ opcode: sassOpcode }).ptx?.includes(start) ?? false)
}
