import { hex } from '../../../parsers/bytes/hex'
import { inChunks } from '../../../parsers/lazy'
import { CONSTANT_REGISTER, type ConstantOperand } from '../../../parsers/sass/model'
import { constantWidth } from '../../isa/constant-width'
import { effectsOf, operandRoles } from '../../isa/effects'
import { controlOf } from '../../isa/opcodes'
import { isPredicate, type RegisterId, registerLabel, registerRun } from '../../isa/registers'
import type { Replay } from '../../machine/dump/replay'
import { joinWords, truthOf } from '../../machine/dump/lane-values'
import type { ExplainedOperand } from '../../model/facts'
import type { SliceStep } from '../../model/faults'

const MOST_SLICE_STEPS = 12
/** At most this many registers of an operand are shown. A matrix operand has dozens, which are no help in a fault. */
const WIDEST_SHOWN = 4

function overwriteNote(
  replay: Replay,
  position: number,
  registers: readonly RegisterId[],
  isKnown: boolean,
): ExplainedOperand['note'] {
  const writes = registers.flatMap((id) => {
    const writer = replay.nextWriterOf(id, position)
    if (writer === null) return []
    return {
      register: registerLabel(id),
      at: writer === position ? ('here' as const) : (replay.instructionAt(writer)?.offset ?? null),
    }
  })
  if (writes.length > 0) return { kind: 'overwritten', data: { writes, isKnown } }
  return isKnown ? null : { kind: 'notDumped', data: null }
}

/** Gives the value of one register or a pair, just before a position. */
function registerValue(replay: Replay, position: number, registers: readonly RegisterId[]): ExplainedOperand {
  const values = replay.before(position)
  const joined = joinWords(registers.map((id) => values.register(id)))
  return {
    name: registers.map(registerLabel).join(':'),
    value: joined && hex(joined.value),
    confidence: joined?.confidence ?? null,
    note: overwriteNote(replay, position, registers, joined !== null),
  }
}

/** Gives the values of an operand's registers. A pair is one value, unless only half of it is known. */
function registerValues(replay: Replay, position: number, registers: readonly RegisterId[]): ExplainedOperand[] {
  const singles = registers.slice(0, WIDEST_SHOWN).map((id) => registerValue(replay, position, [id]))
  const isPair = registers.length === 2 && registers[1] === registers[0]! + 1 && !isPredicate(registers[0]!)
  const isHalfKnown = singles.filter(({ value }) => value === null).length === 1
  return isPair && !isHalfKnown ? [registerValue(replay, position, registers)] : singles
}

/** Gives the values of a constant operand. Two words are one value, unless only one of them is known. */
function constantValues(
  replay: Replay,
  position: number,
  { bank, displacement, registers }: ConstantOperand,
  width: number,
): ExplainedOperand[] {
  if (typeof bank !== 'number' || registers.some(({ index }) => index !== CONSTANT_REGISTER) || displacement % 4 !== 0)
    return []
  const values = replay.before(position)
  const valueAt = (offsets: number[], suffix: string): ExplainedOperand => {
    const known = joinWords(offsets.map((offset) => values.constant(bank, offset)))
    return {
      name: `c[${hex(bank)}][${hex(offsets[0]!)}]${suffix}`,
      value: known && hex(known.value),
      confidence: known?.confidence ?? null,
      note: known ? null : { kind: 'noConstants', data: null },
    }
  }
  const offsets = Array.from({ length: width }, (_, word) => displacement + 4 * word)
  return inChunks(offsets, 2).flatMap((pair) => {
    const halves = pair.map((offset) => valueAt([offset], pair.length > 1 ? '.32' : ''))
    return halves.filter(({ value }) => value === null).length === 1 ? halves : [valueAt(pair, '')]
  })
}

/** What the instruction in focus read. If it may have run again since, values that a loop changes are marked so. */
export function operandValues(replay: Replay, mayHaveRepeated: boolean): ExplainedOperand[] {
  const caveat = { confidence: 'suspected', note: { kind: 'lastPass', data: null } } as const
  function valuesOf(registers: readonly RegisterId[]): ExplainedOperand[] {
    const isDoubtful = mayHaveRepeated && !registers.every((id) => replay.isLoopInvariant(id))
    return registerValues(replay, focus, registers).map((each) =>
      isDoubtful && each.value !== null ? { ...each, ...caveat } : each,
    )
  }

  const { focus, items } = replay.history
  const { sass, index } = items[focus]!.step!
  const { guard, operands } = sass.instructions[index]!
  const read = (operandRoles(sass, index) ?? []).flatMap(({ role, registers, descriptor }, at) => {
    const operand = operands[at]!
    return [
      ...(role === 'read' ? valuesOf(registers) : []),
      ...valuesOf(descriptor),
      ...(operand.kind === 'constant' ? constantValues(replay, focus, operand, constantWidth(sass, index, at)) : []),
    ]
  })
  const all = [...(guard ? valuesOf(registerRun(guard, 1)) : []), ...read]
  return all.filter(({ name }, at) => all.findIndex((other) => other.name === name) === at)
}

/** The registers that an instruction computes its result from: not its guard, and not a descriptor. */
function dataInputs(replay: Replay, position: number): RegisterId[] {
  const { sass, index } = replay.history.items[position]!.step!
  return (operandRoles(sass, index) ?? []).flatMap(({ role, registers }) => (role === 'read' ? registers : []))
}

/** The positions of the instructions that built some registers for the one in focus: the nearest few, in order. */
export function slicePositions(replay: Replay, registers: readonly RegisterId[]): number[] {
  const positions = new Set<number>()
  const pending = registers.map((id): [RegisterId, number] => [id, replay.history.focus])
  for (const [id, reader] of pending) {
    const writer = replay.writerOf(id, reader)
    const instruction = writer === null ? null : replay.instructionAt(writer)
    if (writer === null || !instruction || positions.size >= MOST_SLICE_STEPS) continue
    const guard = truthOf(instruction.guard, replay.before(writer))
    if (guard?.value !== 1) pending.push([id, writer])
    if (guard?.value === 0 || positions.has(writer)) continue
    positions.add(writer)
    if (!controlOf(instruction)) for (const input of dataInputs(replay, writer)) pending.push([input, writer])
  }
  return [...positions].sort((a, b) => a - b)
}

export function sliceStep(replay: Replay, position: number): SliceStep {
  const { sass, index } = replay.history.items[position]!.step!
  const { offset, text } = sass.instructions[index]!
  const { writes } = effectsOf(sass, index)
  const data = writes.filter((id) => !isPredicate(id))
  const results = registerValues(replay, position + 1, data.length > 0 ? data : writes)
  return { offset: hex(offset), text, results: results.map((result) => ({ ...result, note: null })) }
}
