import { hex } from '../../../parsers/bytes/hex'
import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { STACK_POINTER } from '../../isa/abi'
import { effectTableOf } from '../../isa/effect-table'
import { memoryUsesOf } from '../../isa/memory-uses'
import { memoryEffectOf } from '../../isa/opcodes'
import { registerRun } from '../../isa/registers'
import type { Finding } from '../../model/findings'
import { canBeChecked, type Check, flowBlindSpots, instructionsInWords, offsetOf } from '../check'
import { stackAlignment } from './stack-alignment'

const RULE = 'misaligned-stack'

interface StackAccess {
  index: number
  displacement: number
  size: number
}

/** Finds the stack accesses at R1 plus a constant, where that constant is not a multiple of the access's size. */
function oddAccesses(fn: SassFunction): StackAccess[] {
  const { instructions } = fn
  const effects = effectTableOf(fn)
  const candidates = effects
    .where((pattern) => memoryEffectOf(pattern)?.perLane?.[0]?.[0] === 'local')
    .filter((index) => effects.reads(index, STACK_POINTER))
  return candidates.flatMap((index) => {
    const instruction = instructions[index]!
    const address = instruction.operands.find((operand) => operand.kind === 'memory')
    if (address?.registers.length !== 1 || address.symbolic || address.displacement % 16 === 0) return []
    if (registerRun(address.registers[0]!, 1)[0] !== STACK_POINTER) return []
    const [use] = memoryUsesOf(instruction)
    const { displacement } = address
    return use && displacement % use.size !== 0 ? { index, displacement, size: use.size } : []
  })
}

export const misalignedStack: Check = {
  rules: [RULE],
  run(fn, { place }) {
    const blindSpots = flowBlindSpots(fn)
    const accesses = (canBeChecked(fn) ? oddAccesses(fn) : []).filter(({ index, displacement, size }) => {
      const { reachable, blockOf } = flowOf(fn).cfg
      return reachable[blockOf[index]!] && displacement % Math.min(size, stackAlignment(fn, index)) !== 0
    })
    if (accesses.length === 0) return { findings: [], blindSpots }
    const indices = accesses.map(({ index }) => index)
    const { displacement, size } = accesses[0]!
    const finding: Finding = {
      ...place(),
      rule: RULE,
      severity: 'error',
      offsets: indices.map((index) => offsetOf(fn, index)),
      registers: ['R1'],
      related: [],
      message:
        `The stack access by ${instructionsInWords(fn, indices)} is misaligned: ${size} bytes at R1+${hex(displacement)} ` +
        `must lie at a multiple of ${size}. A thread that gets there raises a misaligned address.`,
      advice: [`Look for a local array or struct that is cast to a wider type, and declare it with alignas(${size}).`],
    }
    return { findings: [finding], blindSpots }
  },
}
