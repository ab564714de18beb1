import { remember } from '../../parsers/lazy'
import type { Instruction } from '../../parsers/sass/model'
import { lastAtOrBefore } from '../../parsers/sorted'
import { accessesOf, type AddressSpace } from '../isa/accesses'
import { effectsOf } from '../isa/effects'
import { fileOf, indexInFile, isPredicate, type RegisterId } from '../isa/registers'
import { evaluateRegister } from '../isa/values/evaluate'
import { weakest } from '../model/claims'
import { isPlainLoad, resultOf, truthOf } from './execute'
import type { Trace } from './history'
import { atMost, derive, type Known, type LaneSnapshot, type LaneValues } from './values'

/** The position of the "writer" of a register that nothing in the trace has written yet. */
export const BEFORE_TRACE = -1

const DEEPEST_SEARCH = 120
const MOST_READERS_TRIED = 12
/** A constant operand covers up to this many bytes. */
const WIDEST_CONSTANT = 16

/** Where a trace touches each register and constant. It is the same for all lanes that share the trace. */
class TraceIndex {
  readonly writers = new Map<RegisterId, number[]>()
  /** Only instructions that can be run backwards. */
  readonly readers = new Map<RegisterId, number[]>()
  readonly constantReaders: { bank: number; offset: number; position: number }[] = []
  readonly lastDisturbances = new Map<AddressSpace, number>()

  constructor({ items }: Trace) {
    items.forEach(({ step, changes, disturbs }, position) => {
      for (const register of changes) remember(this.writers, register, () => []).push(position)
      for (const space of disturbs) this.lastDisturbances.set(space, position)
      const instruction = step?.sass.instructions[step.index]
      if (!step || !instruction || !canRunBackwards(instruction) || step.sass.relocations.has(instruction.offset))
        return
      for (const register of effectsOf(step.sass, step.index).reads)
        remember(this.readers, register, () => []).push(position)
      for (const operand of instruction.operands)
        if (operand.kind === 'constant' && typeof operand.bank === 'number')
          this.constantReaders.push({ bank: operand.bank, offset: operand.displacement, position })
    })
  }
}

const indices = new WeakMap<Trace, TraceIndex>()

/**
 * One lane's values at any point of its trace. The dump holds only each register's last value; an earlier one is
 * recomputed from the instruction that wrote it, or worked back from a sum or a copy that has survived.
 */
export class Replay {
  private readonly index: TraceIndex
  private readonly found = new Map<string, Known>()
  /** Tried within the current question. A failure may be due to a cycle, so it is not kept beyond that. */
  private readonly tried = new Set<string>()
  private depth = 0

  constructor(
    readonly trace: Trace,
    readonly snapshot: LaneSnapshot,
  ) {
    this.index = remember(indices, trace, () => new TraceIndex(trace))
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
    return writers[lastAtOrBefore(writers, position - 1, (writer) => writer)] ?? BEFORE_TRACE
  }

  /** The position of what first changes a register at or after a position. */
  nextWriterOf(register: RegisterId, position: number): number | null {
    const writers = this.index.writers.get(register) ?? []
    return writers[lastAtOrBefore(writers, position - 1, (writer) => writer) + 1] ?? null
  }

  /** Whether a register is the same each time that the loop around the instruction in focus comes to it. */
  isLoopInvariant(register: RegisterId): boolean {
    const loop = this.trace.items.findIndex(({ repeatsFocus }) => repeatsFocus)
    return loop >= 0 && this.writerOf(register, this.trace.focus) < loop
  }

  instructionAt(position: number): Instruction | null {
    const step = this.trace.items[position]?.step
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
    const isLoad = isPlainLoad(instruction)
    // From the fault on, loads may have returned anything.
    if (isLoad && writer >= this.trace.focus) return null
    const result = atMost(
      guard.confidence,
      resultOf(this.trace.items[writer]!.step!, register, values, this.snapshot.memory),
    )
    return isLoad && this.mayHaveChanged(instruction, writer) ? atMost('suspected', result) : result
  }

  private mayHaveChanged(load: Instruction, position: number): boolean {
    if (load.modifiers.includes('CONSTANT')) return false
    const read = accessesOf(load)[0]?.space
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
      for (const output of this.trace.items[position]!.changes) {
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

/** Instructions whose results are sums of their inputs, so that they can be run backwards. */
const ADDITIVE = /^U?(MOV|IADD3?|VIADD|IMAD|LEA|R2UR|LDCU?)$/

/** The slope is tested far apart too: a carry can pass for one between neighbouring values. */
const PROBES = [1, 0x9e3779b9, 0x7fffffff]

export function canRunBackwards({ opcode }: Instruction): boolean {
  return ADDITIVE.test(opcode)
}

/**
 * The one value of an input that makes an additive instruction leave `result` in a register, if there is just one.
 * `valuesWith` gives the instruction's inputs with a guess in the place of the unknown one.
 */
export function solveForInput(
  instruction: Instruction,
  register: RegisterId,
  result: () => Known | null,
  valuesWith: (guess: Known) => LaneValues,
): Known | null {
  const output = { file: fileOf(register), index: indexInFile(register) }
  const run = (value: number): Known | null =>
    derive(valuesWith({ value, confidence: 'derived' }), (inputs) => evaluateRegister(instruction, output, inputs))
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
