import { remember } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import { type MemoryOperand, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { abiOf, WARP_SIZE } from './abi'
import { type Action, NO_ACTION, type Program } from './action'
import { addressBits, addressTerms, type CodePoint, instructionOf } from './address-terms'
import { convergenceRegister, type Parts } from './behaviours/behaviour'
import { neverExecutes } from './conditions'
import { movingMatrices } from './behaviours/memory'
import { transferOf } from './control'
import { effectTableOf } from './effect-table'
import { effectsOf, operandRoles } from './effects'
import { isPadding } from './idioms'
import { type MemoryUse, memoryUsesOf, spacesChangedBy } from './memory-uses'
import { memoryEffectOf, opcodeOf } from './opcodes'
import { isPredicate, isUniformFile, REGISTER_COUNT, type RegisterId } from './registers'
import { undecodedMayJump, undecodedWord } from './undecoded'
import { outputsOf } from './values/evaluate'
import { ifUnderstood, truthOf } from './values/statement'
import { type Access, LANE, number, ONE, register, UNKNOWN, ZERO } from './values/value'
import { carryOf, compared, joined, multiplyAdd, RELATIONS, sum } from './values/words'

const CONVERGENCE_BARRIERS = 16

/** A SASS function as the executor runs it. */
export class SassProgram implements Program {
  private static readonly all = new WeakMap<SassFunction, Map<boolean, SassProgram>>()
  readonly length: number
  readonly registerCount = convergenceRegister(CONVERGENCE_BARRIERS)

  private constructor(
    readonly sass: SassFunction,
    private readonly hasStandIns: boolean,
  ) {
    this.length = sass.instructions.length
  }

  static of(sass: SassFunction, hasStandIns = false): SassProgram {
    const both = remember(SassProgram.all, sass, () => new Map<boolean, SassProgram>())
    return remember(both, hasStandIns, () => new SassProgram(sass, hasStandIns))
  }

  startOf(name: string | null): number | null {
    return name === this.sass.name ? 0 : null
  }

  pointAt(index: number): CodePoint {
    return { sass: this.sass, index }
  }

  action(index: number): Action | null {
    return actionOf(this.pointAt(index), this.hasStandIns)
  }

  keyOf(index: number): string | null {
    const instruction = this.sass.instructions[index]!
    if (instruction.pattern.operands.length === 0 && isPadding(instruction)) return instruction.guard ? null : ''
    return opcodeOf(instruction).value && !this.sass.relocations.has(instruction.offset) ? instruction.text : null
  }

  isUniform(id: RegisterId): boolean {
    return id < REGISTER_COUNT && isUniformFile(id)
  }
}

function accessOf(point: CodePoint, use: MemoryUse): Access {
  const { modifiers, operands } = instructionOf(point)
  const { space, direction, size, lanes } = use
  const { displacement } = operands[use.operand] as MemoryOperand
  const terms = addressTerms(point, use)
  const lows = terms?.map(({ registers, scale }) => multiplyAdd(register(registers[0]!), number(scale), ZERO)) ?? [
    UNKNOWN,
  ]
  const highs = terms?.flatMap(({ registers }) => registers.slice(1).map(register)) ?? [UNKNOWN]
  lows.push(number(displacement))
  return {
    space,
    direction,
    size,
    low: sum(...lows),
    high: addressBits(use) === 64 ? sum(...highs, number(displacement >> 31), carryOf(...lows)) : ZERO,
    enabled: lanes < WARP_SIZE ? compared(RELATIONS.LT, true, LANE, number(lanes)) : ONE,
    isVolatile: direction === 'atomic' || modifiers.includes('STRONG') || modifiers.includes('MMIO'),
  }
}

function partsOf(point: CodePoint, accesses: Access[]): Parts {
  const { sass, index } = point
  const instruction = instructionOf(point)
  const roles = operandRoles(sass, index) ?? []
  const written = roles.flatMap(({ role, registers }) => (role === 'write' ? registers : []))
  return {
    instruction,
    index,
    abi: abiOf(sass.arch),
    target: instruction.targets?.length === 1 ? indexAtOffset(sass, instruction.targets[0]!) : -1,
    accesses,
    registers: roles.map(({ registers }) => registers),
    results: written.filter((id) => !isPredicate(id)),
    predicates: written.filter(isPredicate),
  }
}

/** A software-pipelined loop loads an MMA's operands at most about this many instructions before the MMA. */
const FARTHEST_PRODUCT = 256

/**
 * Says whether the next instruction to read some results is a matrix multiplication. The executor does not compute
 * those, so it can leave their operands unknown too. Loading them would be half the work of running an attention
 * kernel.
 */
function feedsProduct({ sass, index }: CodePoint, [first]: readonly RegisterId[]): boolean {
  const effects = effectTableOf(sass)
  for (let at = index + 1; first !== undefined && at < Math.min(effects.length, index + FARTHEST_PRODUCT); at++) {
    if (effects.reads(at, first)) return opcodeOf(sass.instructions[at]!).standIn !== undefined
    if (effects.writes(at, first)) break
  }
  return false
}

/** Builds the parts of an instruction's `Action`. Null if this form of the instruction is not modelled exactly. */
function exactParts(point: CodePoint, accesses: Access[], hasStandIns: boolean): Partial<Action> | null {
  const { sass, index } = point
  const instruction = instructionOf(point)
  const { behaviour, standIn, value, memory } = opcodeOf(instruction)
  const { known, writes } = effectsOf(sass, index)
  const patch = sass.patches?.get(instruction.offset)
  if (patch !== undefined && /^U?MOV$/.test(instruction.opcode) && writes.length === 1)
    return { outputs: [{ register: writes[0]!, value: number(patch) }] }
  // If the loader patches an immediate, a listing shows the value from before relocation, so the real one is unknown.
  if (!known || (sass.relocations.has(instruction.offset) && !instruction.targets)) return null
  if (value) return outputsOf(instruction) && { outputs: outputsOf(instruction)! }
  const madeUp = hasStandIns && standIn && ifUnderstood(() => standIn(partsOf(point, accesses)))
  if (madeUp) return { ...madeUp, isStandIn: true }
  if (!behaviour) return writes.length === 0 && !memory ? {} : null
  if (accesses.length < (memoryEffectOf(instruction)?.perLane?.length ?? 0)) return null
  if (!hasStandIns && behaviour === movingMatrices && feedsProduct(point, writes)) return {}
  const parts = ifUnderstood(() => behaviour(partsOf(point, accesses)))
  if (!parts?.control || !('condition' in parts.control)) return parts
  const guard = parts.guard ?? truthOf(instruction.guard)
  const control = { ...parts.control, condition: joined('AND', guard, parts.control.condition) }
  const isLoopExit = control.kind === 'call' && transferOf(instruction, sass.instructions[index + 1])?.kind === 'branch'
  return { guard, control: isLoopExit ? { ...control, kind: 'branch' } : control }
}

function actionOf(point: CodePoint, hasStandIns: boolean): Action | null {
  const { sass, index } = point
  const instruction = instructionOf(point)
  if (neverExecutes(instruction)) return NO_ACTION
  if (instruction.opcode === UNDECODED) {
    const word = undecodedWord(sass, instruction)
    if (!word || undecodedMayJump(word)) return null
  }
  const { known, writes, mayWrite } = effectsOf(sass, index)
  const accesses = memoryUsesOf(instruction).map((use) => accessOf(point, use))
  const exact = exactParts(point, accesses, hasStandIns)
  const outputs = exact?.outputs ?? []
  const lost = [...writes, ...mayWrite].filter((id) => !outputs.some((output) => output.register === id))
  return {
    ...NO_ACTION,
    guard: truthOf(instruction.guard),
    accesses,
    ...exact,
    outputs: [...outputs, ...lost.map((id) => ({ register: id, value: UNKNOWN }))],
    isExact: exact !== null,
    disturbsMemory: !exact && (!known || spacesChangedBy(instruction).some((space) => space !== 'global')),
  }
}
