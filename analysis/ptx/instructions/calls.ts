import type { PtxInstruction, PtxOperand, PtxVariable } from '../../../parsers/ptx/model'
import type { Output } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import { understand } from '../../isa/values/statement'
import { accessAt } from '../../isa/values/transfers'
import { type Access, apply, load, number, ONE, register, store, UNKNOWN, type Value } from '../../isa/values/value'
import { sum } from '../../isa/values/words'
import { CALLER_FRAME } from '../registers'
import type { Routine } from '../routine'
import { FUNCTION_MARK, type Linked, type Meaning, type PtxStatement } from '../statement'
import { typeNamed, U64 } from '../types'
import { ending } from './control'

// The calling convention of this model: a call passes the address of each `.param` and the 32-bit words of each
// register, results first. Every function has its own registers, so a caller saves them only if the call may be
// recursive.

interface Call {
  results: PtxOperand[]
  parameters: PtxOperand[]
  /** Undefined for a call through a register. */
  callee: Routine | undefined
  target: Value
}

function callOf(statement: PtxStatement): Call {
  const { operands } = statement.instruction
  const at = operands[0]?.kind === 'list' ? 1 : 0
  const itemsOf = (operand?: PtxOperand): PtxOperand[] => (operand?.kind === 'list' ? operand.items : [])
  const named = operands[at]
  understand(named?.kind === 'name')
  const callee = statement.program.routines.get(named.name)
  understand(callee ? callee.fn.kind === 'function' : statement.variable(named.name)?.space === 'reg')
  const target = callee
    ? number(callee.entry)
    : apply((entry, mark) => (mark === FUNCTION_MARK ? entry : -1), ...statement.read(named, U64))
  return { results: itemsOf(operands[at - 1]), parameters: itemsOf(operands[at + 1]), callee, target }
}

/**
 * Gives the words that pass one argument. The caller and the callee must agree on whether it is a `.reg` or a `.param`.
 */
function wordsPassed(statement: PtxStatement, operand: PtxOperand, formal: PtxVariable | undefined): Value[] {
  const actual = operand.kind === 'name' ? statement.variable(operand.name) : undefined
  if (actual?.space === 'param') {
    understand(formal?.space !== 'reg' && !statement.program.kernel.parameters.includes(actual))
    return statement.named(actual.name).slice(0, 1)
  }
  const type = formal?.space === 'reg' && typeNamed(formal.type)
  understand(!!type)
  return statement.read(operand, type)
}

function mayReenter({ routine, program }: PtxStatement, { callee }: Call): boolean {
  if (routine.fn.kind === 'kernel') return false
  const reached = new Set([callee])
  for (const each of reached) {
    if (!each || each === routine || each.callsIndirectly) return true
    for (const { name } of each.callees) reached.add(program.routines.get(name))
  }
  return false
}

const savedRegisters = (statement: PtxStatement, call: Call): RegisterId[] =>
  mayReenter(statement, call) ? statement.routine.ownRegisters() : []

/** Where a recursive call saves the caller's `nth` register: in local memory, just below the frame. */
const savedAt = (frame: Value, nth: number, direction: 'read' | 'write'): Access =>
  accessAt('local', direction, 4, [sum(frame, number(-4 * (nth + 1)))])

const passing = ({ registers }: Linked, words: readonly Value[]): Output[] =>
  words.map((value, nth) => ({ register: registers.passed(nth), value }))

const receiving = ({ registers }: Linked, ids: readonly RegisterId[]): Output[] =>
  ids.map((id, nth) => ({ register: id, value: register(registers.passed(nth)) }))

/** The driver's function that a failed `assert` calls. It never returns. */
export const ASSERT_FAILED = '__assertfail'

export const calleeOf = ({ operands }: PtxInstruction): string | undefined =>
  operands.find((operand) => operand.kind === 'name')?.name

export const calling: Meaning = (statement) => {
  if (calleeOf(statement.instruction) === ASSERT_FAILED) return ending('trap')(statement)
  const { routine, program } = statement
  const [call, guard] = [callOf(statement), statement.guard()]
  const formals = call.callee && [...call.callee.fn.results, ...call.callee.fn.parameters]
  const actuals = [...call.results, ...call.parameters]
  understand(!formals || formals.length === actuals.length)
  const words = actuals.flatMap((operand, nth) => wordsPassed(statement, operand, formals?.[nth]))
  const saved = savedRegisters(statement, call)
  return {
    guard,
    effects: saved.map((id, nth) => store(savedAt(routine.frame, nth, 'write'), 0, register(id))),
    outputs: [
      ...passing(program, words),
      { register: CALLER_FRAME, value: sum(routine.frame, number(-4 * saved.length)) },
    ],
    control: { kind: 'call', condition: guard, target: call.target },
  }
}

/**
 * The second action of a call, to which the callee returns. A predicated call that may be recursive is not supported,
 * because the callee may have overwritten the predicate.
 */
export const afterCall: Meaning = (statement) => {
  if (calleeOf(statement.instruction) === ASSERT_FAILED) return {}
  const { routine, program } = statement
  const call = callOf(statement)
  const saved = savedRegisters(statement, call)
  understand(saved.length === 0 || !statement.instruction.guard)
  const frame = sum(register(CALLER_FRAME), number(4 * saved.length))
  const restored = saved.map((id, nth) => ({ register: id, value: load(savedAt(frame, nth, 'read'), 0) }))
  const results = call.results.flatMap((operand) => {
    const variable = operand.kind === 'name' ? statement.variable(operand.name) : undefined
    understand(variable !== undefined)
    return variable.space === 'reg' ? program.registers.of(variable) : [-1]
  })
  const returned = receiving(program, results).filter((output) => output.register >= 0)
  const ownFrame = saved.length > 0 ? [{ register: routine.frameRegister, value: frame }] : []
  return { outputs: [...restored, ...ownFrame, ...returned] }
}

export const enteringFunction: Meaning = ({ routine, program }) => {
  const { fn, frameSize, frameAlignment } = routine
  const outer = register(CALLER_FRAME)
  const formals = [...fn.results, ...fn.parameters].flatMap((variable) => program.registers.of(variable))
  const outputs = [
    ...receiving(program, formals),
    { register: routine.outerFrameRegister, value: outer },
    { register: routine.frameRegister, value: apply((top) => (top - frameSize) & -frameAlignment, outer) },
  ]
  return { guard: ONE, outputs }
}

export const returning: Meaning = (statement) => {
  const { routine, program } = statement
  statement.has('uni')
  if (routine.fn.kind === 'kernel') return ending('exit')(statement)
  const guard = statement.guard()
  const results = routine.fn.results.flatMap((variable) => program.registers.of(variable)).map(register)
  return {
    guard,
    outputs: [...passing(program, results), { register: CALLER_FRAME, value: register(routine.outerFrameRegister) }],
    control: { kind: 'return', condition: guard, target: UNKNOWN },
  }
}
