import type { SassFunction } from '../../../parsers/sass/model'
import { copiesOf, type Expression, expressionsOf, type Term, walkBack } from '../../flow/expressions'
import { flowOf } from '../../flow/flow'
import { abiOf, ABIS } from '../../isa/abi'
import { effectsOf } from '../../isa/effects'
import { forForm } from '../../isa/opcode'
import { opcodeOf } from '../../isa/opcodes'
import { fileOf, isPredicate, type RegisterId } from '../../isa/registers'
import { evaluate, isApproximate, outputFor } from '../../isa/values/evaluate'
import { ALL_BITS, type Origin, type PartialWord } from './policy-bits'

/** The depth limit of constant folding. ptxas builds a policy in fewer steps than this. */
const DEEPEST_FOLD = 32
const NOTHING_KNOWN: PartialWord = { value: 0, mask: 0 }

export interface Origins {
  origins: Origin[]
  /** True if the word may come from before the start of the function, or of the fragment. */
  fromEntry: boolean
  /** True if an unknown instruction may have written the word. */
  unsure: boolean
}

const UNTRACED: Origins = { origins: [], fromEntry: false, unsure: true }

/** Traces the words of a descriptor back through copies to their origins, and constant-folds the arithmetic there. */
export class PolicyOrigins {
  private readonly found = new Map<string, Origins>()
  private depth = 0

  constructor(private readonly fn: SassFunction) {}

  /** Finds the origins of the value that `register` holds just before the instruction at `index`. */
  of(index: number, register: RegisterId): Origins {
    const { indices, fromEntry } = flowOf(this.fn).definitionsOf(index, register)
    const key = `${register} ${fromEntry} ${indices.join()}`
    return this.found.get(key) ?? (this.depth < DEEPEST_FOLD ? this.trace(index, register, key) : UNTRACED)
  }

  private trace(index: number, register: RegisterId, key: string): Origins {
    const start = expressionsOf(this.fn).reaching(index, register)
    // This placeholder ends the recursion for a value that depends on itself in a loop.
    this.found.set(key, UNTRACED)
    const result: Origins = { origins: [], fromEntry: start.fromEntry, unsure: false }
    this.depth++
    for (const expression of walkBack([start], copiesOf)) this.note(expression, result)
    this.depth--
    result.origins.sort((a, b) => a.index - b.index)
    this.found.set(key, result)
    return result
  }

  /** The bits of a register that are the same on every path. */
  bits(index: number, register: RegisterId): PartialWord {
    const { origins, fromEntry, unsure } = this.of(index, register)
    if (fromEntry || unsure) return NOTHING_KNOWN
    return agreed(origins.map((origin) => (origin.kind === 'built' ? origin.bits : NOTHING_KNOWN)))
  }

  private note(expression: Expression, result: Origins): void {
    const { index, register, isWritten } = expression
    const built = (bits = NOTHING_KNOWN): unknown => result.origins.push({ index, kind: 'built', bits })
    const copies = copiesOf(expression)
    if (!effectsOf(this.fn, index).known) result.unsure = true
    // No call returns a descriptor, so a uniform register that is read after a call is taken to be preserved.
    else if (isWritten ? copies.length === 0 : fileOf(register) !== 'UR') built(this.fold(expression))
    for (const term of copies) {
      if (term.kind === 'number') built({ value: term.value, mask: ALL_BITS })
      else if (term.kind === 'constant') result.origins.push(this.constantOrigin(term, index))
      // If the value was copied from a register that this function never writes, assume that the caller passed it in.
      // It is reported as undefined only if the descriptor register itself was never written.
      else if (term.kind === 'register' && term.expressions.length > 0) result.fromEntry ||= term.fromEntry
      else built()
    }
  }

  private constantOrigin(term: Term & { kind: 'constant' }, index: number): Origin {
    const { arch, parameters } = this.fn
    const abis = ABIS.filter((abi) => abi.defaultDescriptor !== null && (arch === null || abi === abiOf(arch)))
    // Unoptimised code indexes the bank with a register that holds a constant.
    const terms = term.plus.map((register) => this.bits(index, register))
    const bank = terms.every(({ mask }) => mask === ALL_BITS) ? term.bank : null
    const offset = terms.reduce((sum, { value }) => sum + value, term.offset)
    if (bank === 0 && abis.some(({ defaultDescriptor }) => (offset & ~4) === defaultDescriptor))
      return { index, kind: 'default' }
    if (bank !== 0 || !abis.some(({ firstParameter }) => offset >= firstParameter))
      return { index, kind: 'built', bits: NOTHING_KNOWN }
    const argument = parameters?.findIndex((each) => offset >= each.offset && offset < each.offset + each.size) ?? -1
    return { index, kind: 'parameter', argument: argument < 0 ? null : argument }
  }

  /**
   * Constant-folds an instruction's result. For a bitwise instruction, the unknown bits of each source are tried as all
   * 0 and as all 1, which shows the result bits that do not depend on them.
   */
  private fold({ index, register, instruction }: Expression): PartialWord {
    const output = outputFor(instruction, register)
    if (!output || isApproximate(output.value) || this.fn.relocations.has(instruction.offset)) return NOTHING_KNOWN
    const isBitwise = !isPredicate(register) && forForm(opcodeOf(instruction).isBitwise, instruction)
    const sources = isBitwise ? effectsOf(this.fn, index).reads : []
    const outcomes = Array.from({ length: 2 ** sources.length }, (_, ones) => {
      const filledIn = (id: RegisterId): number | null => {
        const { value, mask } = this.bits(index, id)
        if (!isBitwise) return mask === ALL_BITS ? value : null
        return (ones >> sources.indexOf(id)) & 1 ? (value | ~mask) >>> 0 : value
      }
      const value = evaluate(output, { register: filledIn, constant: () => null, special: () => null })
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
