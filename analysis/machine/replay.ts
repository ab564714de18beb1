import { remember } from '../../parsers/lazy'
import type { Instruction } from '../../parsers/sass/model'
import { lastAtOrBefore } from '../../parsers/sorted'
import { effectsOf } from '../isa/effects'
import { isLoad, memoryUsesOf } from '../isa/memory-uses'
import type { AddressSpace } from '../isa/opcode'
import { opcodeOf } from '../isa/opcodes'
import { isPredicate, type RegisterId } from '../isa/registers'
import { outputFor } from '../isa/values/evaluate'
import { weakest } from '../model/claims'
import { resultOf } from './execute'
import type { History } from './history'
import { atMost, derive, type Known, type LaneSnapshot, type LaneValues, truthOf } from './values'

/** The position of the "writer" of a register that nothing in the history has written yet. */
export const BEFORE_HISTORY = -1

const DEEPEST_SEARCH = 120
const MOST_READERS_TRIED = 12
/** A constant operand covers up to this many bytes. */
const WIDEST_CONSTANT = 16

/** Where a history touches each register and constant. It is the same for all lanes that share the history. */
class HistoryIndex {
  readonly writers = new Map<RegisterId, number[]>()
  /** Only sums and copies, which can be run backwards. */
  readonly readers = new Map<RegisterId, number[]>()
  readonly constantReaders: { bank: number; offset: number; position: number }[] = []
  readonly lastDisturbances = new Map<AddressSpace, number>()

  constructor({ items }: History) {
    items.forEach(({ step, changes, disturbs }, position) => {
      for (const register of changes) remember(this.writers, register, () => []).push(position)
      for (const space of disturbs) this.lastDisturbances.set(space, position)
      const instruction = step?.sass.instructions[step.index]
      if (!step || !instruction || !opcodeOf(instruction).passes || step.sass.relocations.has(instruction.offset))
        return
      for (const register of effectsOf(step.sass, step.index).reads)
        remember(this.readers, register, () => []).push(position)
      for (const operand of instruction.operands)
        if (operand.kind === 'constant' && typeof operand.bank === 'number')
          this.constantReaders.push({ bank: operand.bank, offset: operand.displacement, position })
    })
  }
}

const indices = new WeakMap<History, HistoryIndex>()

/**
 * One lane's values at any point of its history. The dump holds only each register's last value; an earlier one is
 * recomputed from the instruction that wrote it, or worked back from a sum or a copy that has survived.
 */
export class Replay {
  private readonly index: HistoryIndex
  private readonly found = new Map<string, Known>()
  /** Tried within the current question. A failure may be due to a cycle, so it is not kept beyond that. */
  private readonly tried = new Set<string>()
  private depth = 0

  constructor(
    readonly history: History,
    readonly snapshot: LaneSnapshot,
  ) {
    this.index = remember(indices, history, () => new HistoryIndex(history))
  }

  before(position: number): LaneValues {
    return {
      register: (id) => this.version(id, this.writerOf(id, position)),
      constant: (bank, offset) => this.constant(bank, offset),
      special: (name) => this.snapshot.special(name),
    }
  }

  /** The position of what last changed a register before a position. */
  writerOf(register: RegisterId, position: number): number {
    const writers = this.index.writers.get(register) ?? []
    return writers[lastAtOrBefore(writers, position - 1, (writer) => writer)] ?? BEFORE_HISTORY
  }

  /** The position of what first changes a register at or after a position. */
  nextWriterOf(register: RegisterId, position: number): number | null {
    const writers = this.index.writers.get(register) ?? []
    return writers[lastAtOrBefore(writers, position - 1, (writer) => writer) + 1] ?? null
  }

  /** Whether a register is the same each time that the loop around the instruction in focus comes to it. */
  isLoopInvariant(register: RegisterId): boolean {
    const loop = this.history.items.findIndex(({ repeatsFocus }) => repeatsFocus)
    return loop >= 0 && this.writerOf(register, this.history.focus) < loop
  }

  instructionAt(position: number): Instruction | null {
    const step = this.history.items[position]?.step
    return step ? step.sass.instructions[step.index]! : null
  }

  private search(key: string, find: () => Known | null): Known | null {
    const known = this.found.get(key)
    if (known || this.tried.has(key) || this.depth >= DEEPEST_SEARCH) return known ?? null
    const foundBefore = this.found.size
    this.tried.add(key)
    this.depth++
    const result = find()
    if (result) this.found.set(key, result)
    if (--this.depth > 0) return result
    this.tried.clear()
    // What was found on the way may be just what a part that failed earlier was waiting for.
    return result ?? (this.found.size > foundBefore ? this.search(key, find) : null)
  }

  private version(register: RegisterId, writer: number): Known | null {
    const next = this.nextWriterOf(register, writer + 1)
    const recorded = next === null ? this.snapshot.register(register) : null
    if (recorded?.confidence === 'recorded') return recorded
    return this.search(`${register}@${writer}`, () => {
      const computed = this.fromDefinition(register, writer)
      if (computed?.confidence === 'derived') return computed
      const solved = this.fromLaterUses(register, writer, next)
      return solved?.confidence === 'derived' ? solved : (computed ?? solved ?? recorded)
    })
  }

  /** Null for a stretch, and where the guard is unknown. */
  private guardAt(position: number): Known | null {
    const instruction = this.instructionAt(position)
    return instruction && truthOf(instruction.guard, this.before(position))
  }

  private fromDefinition(register: RegisterId, writer: number): Known | null {
    const guard = this.guardAt(writer)
    if (!guard) return null
    const values = this.before(writer)
    if (guard.value === 0) return atMost(weakest('derived', guard.confidence), values.register(register))

    const instruction = this.instructionAt(writer)!

    // From the fault on, loads may have returned anything.
    if (isLoad(instruction) && writer >= this.history.focus) return null
    const result = atMost(
      guard.confidence,
      resultOf(this.history.items[writer]!.step!, register, values, this.snapshot.memory),
    )
    return isLoad(instruction) && this.mayHaveChanged(instruction, writer) ? atMost('suspected', result) : result
  }

  private mayHaveChanged(load: Instruction, position: number): boolean {
    if (load.modifiers.includes('CONSTANT')) return false
    const read = memoryUsesOf(load)[0]?.space
    // Other warps run on too, and shared memory is theirs to change.
    if (read === 'shared' || load.modifiers.includes('STRONG')) return true
    return [...this.index.lastDisturbances].some(
      ([space, last]) => last > position && (space === read || space === 'generic' || read === 'generic'),
    )
  }

  private fromLaterUses(register: RegisterId, writer: number, next: number | null): Known | null {
    const nextGuard = next === null ? null : this.guardAt(next)
    if (nextGuard?.value === 0) return atMost(weakest('derived', nextGuard.confidence), this.version(register, next!))
    if (isPredicate(register)) return null
    const readers = (this.index.readers.get(register) ?? []).filter(
      (position) => position > writer && position <= (next ?? Infinity),
    )
    return this.solveAt(readers, (values, guess) => ({
      ...values,
      register: (id) => (id === register ? guess : values.register(id)),
    }))
  }

  /** A light dump has no constant banks, but a register may still hold what was read from one. */
  private constant(bank: number, offset: number): Known | null {
    return (
      this.snapshot.constant(bank, offset) ??
      this.search(`c${bank}:${offset}`, () => {
        const readers = this.index.constantReaders
          .filter(
            (reader) => reader.bank === bank && offset >= reader.offset && offset < reader.offset + WIDEST_CONSTANT,
          )
          .map(({ position }) => position)
        return this.solveAt(readers, (values, guess) => ({
          ...values,
          constant: (otherBank, otherOffset) =>
            otherBank === bank && otherOffset === offset ? guess : values.constant(otherBank, otherOffset),
        }))
      })
    )
  }

  /** The latest readers come first, since their results are the likeliest to have survived. */
  private solveAt(readers: number[], withGuess: (values: LaneValues, guess: Known) => LaneValues): Known | null {
    for (const position of readers.slice(-MOST_READERS_TRIED).reverse()) {
      const guard = this.guardAt(position)
      if (guard?.value !== 1) continue
      for (const output of this.history.items[position]!.changes) {
        if (isPredicate(output)) continue
        const valuesWith = (guess: Known): LaneValues => withGuess(this.before(position), guess)
        const solved = solveForInput(
          this.instructionAt(position)!,
          output,
          () => this.version(output, position),
          valuesWith,
        )
        if (solved) return atMost(guard.confidence, solved)
      }
    }
    return null
  }
}

/** The slope is tested far apart too: a carry can pass for one between neighbouring values. */
const PROBES = [1, 0x9e3779b9, 0x7fffffff]

/**
 * The one value of an input that makes an additive instruction leave `result` in a register, if there is just one.
 * `valuesWith` gives the instruction's inputs with a guess in the place of the unknown one.
 */
function solveForInput(
  instruction: Instruction,
  register: RegisterId,
  result: () => Known | null,
  valuesWith: (guess: Known) => LaneValues,
): Known | null {
  const output = outputFor(instruction, register)
  const run = (value: number): Known | null =>
    output ? derive(output, valuesWith({ value, confidence: 'derived' })) : null
  const atZero = run(0)
  if (!atZero) return null
  const slope = [1, -1].find((sign) =>
    PROBES.every((probe) => run(probe)?.value === (atZero.value + sign * probe) >>> 0),
  )
  const known = slope && result()
  if (!known) return null
  return {
    value: (slope * (known.value - atZero.value)) >>> 0,
    confidence: weakest(known.confidence, atZero.confidence),
  }
}
