import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { effectsOf } from '../../isa/effects'
import { fileOf, indexInFile, isValueFile, REGISTER_COUNT, type RegisterId, registerId } from '../../isa/registers'
import { evaluateRegister } from '../../isa/values/evaluate'
import { copiedFrom, type Place } from './copies'
import { ALL_BITS, type PartialWord } from './policy-bits'

/** Where the driver puts the descriptor for accesses without a hint, and the kernel's first argument, in bank 0. */
const BANK_LAYOUTS = [
  { from: 100, defaultDescriptor: 0x358, firstParameter: 0x380 },
  { from: 90, defaultDescriptor: 0x208, firstParameter: 0x210 },
  { from: 80, defaultDescriptor: 0x118, firstParameter: 0x160 },
]
/** ptxas builds a policy in fewer steps. */
const DEEPEST_FOLD = 32
const NOTHING_KNOWN: PartialWord = { value: 0, mask: 0 }

/** What made a word. `index` is the instruction that it first appears at. */
export type Origin = { index: number } & (
  { kind: 'default' } | { kind: 'parameter'; argument: number | null } | { kind: 'built'; bits: PartialWord }
)

export interface Trace {
  origins: Origin[]
  /** It may come from before the function, or the fragment, starts. */
  fromEntry: boolean
  /** An unknown instruction may have written it. */
  unsure: boolean
}

const UNTRACED: Trace = { origins: [], fromEntry: false, unsure: true }

/** Follows words back through copies, and folds the arithmetic that made them. */
export class Tracer {
  private readonly traces = new Map<string, Trace>()
  private depth = 0

  constructor(private readonly fn: SassFunction) {}

  /** A register, just before an instruction. */
  trace(index: number, register: RegisterId): Trace {
    const { indices, fromEntry } = flowOf(this.fn).definitionsOf(index, register)
    const key = `${register} ${fromEntry} ${indices.join()}`
    const known = this.traces.get(key)
    if (known || this.depth >= DEEPEST_FOLD) return known ?? UNTRACED
    // A value that depends on itself, in a loop, meets this.
    this.traces.set(key, UNTRACED)
    const trace: Trace = { origins: [], fromEntry, unsure: false }
    const writes = new Set(indices.map((writer) => writer * REGISTER_COUNT + register))
    this.depth++
    for (const write of writes) this.follow(write, trace, writes)
    this.depth--
    trace.origins.sort((a, b) => a.index - b.index)
    this.traces.set(key, trace)
    return trace
  }

  /** The bits of a register that are the same on every path. */
  bits(index: number, register: RegisterId): PartialWord {
    const { origins, fromEntry, unsure } = this.trace(index, register)
    if (fromEntry || unsure) return NOTHING_KNOWN
    return agreed(origins.map((origin) => (origin.kind === 'built' ? origin.bits : NOTHING_KNOWN)))
  }

  /** A write is an instruction and a register, as one number. Those that it copies are added to `writes`. */
  private follow(write: number, trace: Trace, writes: Set<number>): void {
    const index = Math.floor(write / REGISTER_COUNT)
    const register = write % REGISTER_COUNT
    const effects = effectsOf(this.fn, index)
    if (!effects.writes.includes(register)) {
      // No call returns a descriptor: one that is used after a call was kept across it.
      trace.unsure ||= !effects.known
      if (effects.known && fileOf(register) !== 'UR') trace.origins.push({ index, kind: 'built', bits: NOTHING_KNOWN })
      return
    }
    const instruction = this.fn.instructions[index]!
    const isPatched = this.fn.relocations.has(instruction.offset)
    const places = isPatched ? null : copiedFrom(instruction, register)
    if (!places)
      trace.origins.push({ index, kind: 'built', bits: isPatched ? NOTHING_KNOWN : this.fold(index, register) })
    for (const place of places ?? []) {
      if (!('register' in place)) {
        trace.origins.push(this.originAt(place, index))
        continue
      }
      const { indices, fromEntry } = flowOf(this.fn).definitionsOf(index, place.register)
      // A function's argument is a value like any other; only the descriptor itself can be undefined.
      if (fromEntry && indices.length === 0) trace.origins.push({ index, kind: 'built', bits: NOTHING_KNOWN })
      else trace.fromEntry ||= fromEntry
      for (const writer of indices) writes.add(writer * REGISTER_COUNT + place.register)
    }
  }

  private originAt(place: Exclude<Place, { register: RegisterId }>, index: number): Origin {
    if ('value' in place) return { index, kind: 'built', bits: { value: place.value, mask: ALL_BITS } }
    const { arch, parameters } = this.fn
    const layouts = arch === null ? BANK_LAYOUTS : BANK_LAYOUTS.filter(({ from }) => arch >= from).slice(0, 1)
    // Unoptimised code indexes the bank with a register that holds a constant.
    const terms = place.plus.map((register) => this.bits(index, register))
    const bank = terms.every(({ mask }) => mask === ALL_BITS) ? place.bank : null
    const offset = terms.reduce((sum, { value }) => sum + value, place.offset)
    if (bank === 0 && layouts.some(({ defaultDescriptor }) => (offset & ~4) === defaultDescriptor))
      return { index, kind: 'default' }
    if (bank !== 0 || !layouts.some(({ firstParameter }) => offset >= firstParameter))
      return { index, kind: 'built', bits: NOTHING_KNOWN }
    const argument = parameters?.findIndex((each) => offset >= each.offset && offset < each.offset + each.size) ?? -1
    return { index, kind: 'parameter', argument: argument < 0 ? null : argument }
  }

  /**
   * In logic and in a shift by a fixed count, each bit of the result depends on one bit of each source at most.
   * So trying each source's unknown bits as all 0 and as all 1 shows exactly which bits of the result are fixed.
   */
  private fold(index: number, register: RegisterId): PartialWord {
    const instruction = this.fn.instructions[index]!
    const { opcode, operands } = instruction
    const isShift = /^U?SHF$/.test(opcode) && operands[2]?.kind === 'integer'
    const isBitwise = (isShift || /^U?LOP3$/.test(opcode)) && fileOf(register).endsWith('R')
    const sources = isBitwise ? effectsOf(this.fn, index).reads : []
    const outcomes = Array.from({ length: 2 ** sources.length }, (_, ones) => {
      const value = evaluateRegister(
        instruction,
        { file: fileOf(register), index: indexInFile(register) },
        {
          register: (file, at) => {
            if (!isValueFile(file)) return null
            const { value, mask } = this.bits(index, registerId(file, at))
            if (!isBitwise) return mask === ALL_BITS ? value : null
            return (ones >> sources.indexOf(registerId(file, at))) & 1 ? value | ~mask : value
          },
          constant: () => null,
          special: () => null,
        },
      )
      return value === null ? NOTHING_KNOWN : { value, mask: ALL_BITS }
    })
    return agreed(outcomes)
  }
}

function agreed(words: PartialWord[]): PartialWord {
  const [first = NOTHING_KNOWN] = words
  const mask = words.reduce((same, word) => same & word.mask & ~(word.value ^ first.value), first.mask)
  return { value: (first.value & mask) >>> 0, mask: mask >>> 0 }
}
