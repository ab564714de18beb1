import { type Instruction, type SassFunction, UNDECODED } from '../../../parsers/sass/model'
import { type BasicBlock, stepsWithinRoutine } from '../../flow/blocks'
import { flowOf } from '../../flow/flow'
import { type ForwardProblem, solveForward } from '../../flow/forward'
import { reversePostorder } from '../../flow/solver'
import type { ValueEdge } from '../../flow/value-edges'
import { CALLER_MAY_SET, STACK_POINTER } from '../../isa/abi'
import { endsThread } from '../../isa/control'
import { type EffectTable, effectTableOf } from '../../isa/effect-table'
import { effectsOf } from '../../isa/effects'
import { opensWithBarrierReset } from '../../isa/idioms'
import { ALL_REGISTERS, REGISTER_COUNT, type RegisterId, registerRun, RegisterSet } from '../../isa/registers'
import { undecodedMayJump, undecodedWord } from '../../isa/undecoded'
import { type Fate, fateFinder } from './fate'
import type { Read } from './read'

export type Doubt = 'unknown-instruction' | 'unknown-paths' | 'undecoded-jump' | Exclude<Fate, 'decides' | 'dropped'>

export interface UnwrittenRead extends Read {
  /** What keeps the read from being a proved error, if anything does. */
  doubt: Doubt | null
  /** The instruction where the value takes effect, if that is known. */
  effect: number | null
}

/** The reads that no known write reaches, on any path and under any guard. */
export function findUnwrittenReads(fn: SassFunction, kernel: boolean): UnwrittenRead[] {
  const { blocks, reachable, complete } = flowOf(fn).cfg
  const effects = effectTableOf(fn)
  const surely = new Writes(effects, (index) => (effects.isKnown(index) ? effects.mayWrite[index]! : []))
  const possibly = new Writes(effects, (index) =>
    effects.isKnown(index) || fn.instructions[index]!.opcode === UNDECODED
      ? effects.mayWrite[index]!
      : withinReachOf(fn.instructions[index]!),
  )

  const fateOf = fateFinder(fn, kernel && complete)
  const withFate = (read: Read): UnwrittenRead[] => {
    const { fate, effect } = fateOf(read)
    if (fate === 'dropped' || (fate === 'saved' && (!kernel || isInLocalFunction(fn, read.index)))) return []
    return [{ ...read, effect, doubt: fate === 'decides' ? null : fate }]
  }
  const reads = unreached(fn, kernel, surely).flatMap(withFate)
  if (reads.length === 0 && complete) return []
  const keyOf = ({ index, register }: Read): number => index * REGISTER_COUNT + register
  const beyondUnknown = new Set(unreached(fn, kernel, possibly).map(keyOf))
  const writtenAnywhere = possibly.anywhere()
  writtenAnywhere.addAll(setOnEntry(fn, kernel))
  const knownWrites = undecodedWords(fn).length > 0 ? surely.anywhere() : new RegisterSet()

  const found = reads.map((read): UnwrittenRead => {
    if (!beyondUnknown.has(keyOf(read))) return { ...read, doubt: 'unknown-instruction' }
    if (!complete && writtenAnywhere.has(read.register)) return { ...read, doubt: 'unknown-paths' }
    if (knownWrites.has(read.register)) return { ...read, doubt: 'undecoded-jump' }
    return read
  })
  // If the graph is incomplete, its missing edges may lead to the blocks that seem unreachable. In those blocks, a
  // register is certainly undefined only if nothing in the function writes it.
  for (const { first, last } of complete ? [] : blocks.filter(({ id }) => !reachable[id]))
    for (let index = first; index <= last; index++)
      for (const register of effectsOf(fn, index).reads)
        if (!writtenAnywhere.has(register)) found.push(...withFate({ index, register }))
  return found
}

/**
 * Whether an instruction is in a local function. One that is recursive, or whose address is taken, saves registers
 * whether or not its kernel has set them.
 */
function isInLocalFunction(fn: SassFunction, index: number): boolean {
  const { routines, blockOf } = flowOf(fn).cfg
  return [...routines.keys()].some((entry) => entry > 0 && entry <= blockOf[index]!)
}

/** Which registers are written on some path, whatever the guards. */
class Writes implements ForwardProblem {
  constructor(
    private readonly effects: EffectTable,
    /** The registers that count as written by an unknown instruction, or by a call to code outside the function. */
    private readonly vagueWrites: (index: number) => readonly RegisterId[],
  ) {}

  advance({ first, last }: BasicBlock, written: RegisterSet): void {
    for (let index = first; index <= last; index++) this.add(index, written)
  }

  across(edge: ValueEdge, leaving: RegisterSet, arrived: RegisterSet): boolean {
    return arrived.addAll(leaving, edge.registers)
  }

  anywhere(): RegisterSet {
    const written = new RegisterSet()
    for (let index = 0; index < this.effects.length; index++) this.add(index, written)
    return written
  }

  /**
   * Adds to `reads` the block's reads that come before any write. `written` has the registers written before the block.
   */
  findExposed({ first, last }: BasicBlock, written: RegisterSet, reads: Read[]): void {
    const { registers, firstRead, firstWrite } = this.effects
    for (let index = first; index <= last; index++) {
      for (let at = firstRead[index]!; at < firstWrite[index]!; at++)
        if (!written.has(registers[at]!)) reads.push({ index, register: registers[at]! })
      this.add(index, written)
    }
  }

  private add(index: number, written: RegisterSet): void {
    const { effects } = this
    written.addSome(effects.registers, effects.firstWrite[index]!, effects.firstRead[index + 1]!)
    if (effects.mayWrite[index]!.length > 0 || !effects.isKnown(index)) written.addEach(this.vagueWrites(index))
  }
}

function unreached(fn: SassFunction, kernel: boolean, writes: Writes): Read[] {
  const flow = flowOf(fn)
  const { blocks, reachable } = flow.cfg
  const atStart = solveForward(flow.cfg, flow.values(), setOnEntry(fn, kernel), writes)
  const reads: Read[] = []
  for (let id = 0; id < blocks.length; id++) if (reachable[id]) writes.findExposed(blocks[id]!, atStart[id]!, reads)
  return reads
}

/** Finds the undecoded words that could be a branch, a call or a return, which the graph then lacks. */
export function undecodedWords(fn: SassFunction): number[] {
  const { reachable, blockOf } = flowOf(fn).cfg
  return effectTableOf(fn).unknown.filter((index) => {
    const instruction = fn.instructions[index]!
    if (instruction.opcode !== UNDECODED || !reachable[blockOf[index]!]) return false
    const word = undecodedWord(fn, instruction)
    return !word || undecodedMayJump(word)
  })
}

/**
 * Lists the registers that an unknown instruction could write. SASS always prints a result, by the first register of
 * its range, so only the named registers and higher ones can be written. An instruction that names no register, or has
 * an operand that is not understood, could write any.
 */
function withinReachOf({ operands }: Instruction): readonly RegisterId[] {
  const named = operands.flatMap((operand) => (operand.kind === 'register' ? [operand] : []))
  if (named.length === 0 || operands.some(({ kind }) => kind === 'word' || kind === 'symbol')) return ALL_REGISTERS
  return named.flatMap((operand) => registerRun(operand, REGISTER_COUNT))
}

/**
 * Whether a function is a kernel. cuobjdump does not say, so it may have to be inferred: a kernel loads its own stack
 * pointer, and exits instead of returning.
 */
export function isKernel(fn: SassFunction): boolean {
  if (fn.kind !== 'unknown') return fn.kind === 'kernel'
  const { blocks } = flowOf(fn).cfg
  const ends = reversePostorder([0], blocks.map(stepsWithinRoutine)).map((id) => blocks[id]!)
  const effects = effectTableOf(fn)
  const first = fn.instructions.findIndex(
    (_, at) => effects.reads(at, STACK_POINTER) || effects.writes(at, STACK_POINTER),
  )
  if (ends.some(({ transfer }) => transfer?.kind === 'return')) return false
  return first >= 0 ? !effects.reads(first, STACK_POINTER) : ends.some(({ last }) => endsThread(fn.instructions[last]!))
}

export function setOnEntry(fn: SassFunction, kernel: boolean): RegisterSet {
  const setByLaunch = opensWithBarrierReset(fn.instructions) ? effectsOf(fn, 0).reads : []
  return new RegisterSet(kernel ? setByLaunch : CALLER_MAY_SET)
}
