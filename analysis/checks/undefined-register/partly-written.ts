import { lazy } from '../../../parsers/lazy'
import type { Instruction, SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { postDominance } from '../../flow/post-dominance'
import { FROM_ENTRY } from '../../flow/uses'
import { ALWAYS, guardOf, predicatesIn } from '../../isa/conditions'
import { effectTableOf } from '../../isa/effect-table'
import { effectsOf, operandRoles } from '../../isa/effects'
import { memoryUsesOf } from '../../isa/memory-uses'
import { controlOf, memoryEffectOf, opcodeOf } from '../../isa/opcodes'
import { isPredicate, type RegisterId } from '../../isa/registers'
import type { Read } from './read'

import { setOnEntry } from './unwritten'

export interface PartlyWrittenRead extends Read {
  /** The definitions that reach the read on the paths where the register is written. */
  writers: number[]
  /** The instruction where the value takes effect. */
  effect: number
}

/** Each step searches the function, and the result is only a note, so the search gives up after this many steps. */
const MOST_STEPS = 256
const MOST_READS_PER_REGISTER = 8
/** More definitions than this are taken for the cases of a switch, which cover every value that occurs. */
const MOST_WRITERS = 2
/**
 * Finds the reads that some path reaches without a write, where nothing on that path keeps the value from taking
 * effect. Compilers freely compute with undefined registers in lanes whose result they will not use, and such reads are
 * left out.
 */
export function findPartlyWrittenReads(fn: SassFunction, kernel: boolean): PartlyWrittenRead[] {
  const flow = flowOf(fn)
  const effects = effectTableOf(fn)
  const given = setOnEntry(fn, kernel)
  const { blockOf } = flow.cfg
  const postDominates = lazy(() => postDominance(flow.cfg))
  let steps = 0

  /** Whether every lane that passes `earlier` goes on to read the register at `index`. */
  const isBoundToRead = ({ index, register }: Read, earlier: number, evenIfGuarded = false): boolean => {
    const guard = guardOf(fn.instructions[index]!)
    if (guard !== ALWAYS && predicatesIn(guard)[0] !== register && !evenIfGuarded) return false
    return effects.reads(index, register) && postDominates()(blockOf[index]!, blockOf[earlier]!)
  }

  /**
   * Whether a writer may set the register in every lane after all. A call or an unknown instruction may. So may a
   * predicated write in a single-block loop, which is retried until every lane has executed it.
   */
  const mayWriteAfterAll = (writer: number): boolean => {
    const { id, successors } = flow.cfg.blocks[blockOf[writer]!]!
    const isRetried = successors.includes(id) && guardOf(fn.instructions[writer]!) !== ALWAYS
    return isRetried || effects.mayWrite[writer]!.length > 0
  }

  /**
   * Like `isBoundToRead`, but a predicated global access or atomic counts too. The data-flow analysis has already taken
   * the read's own guard into account, and a guard that did not protect such an access is worth a note.
   */
  const isWorthFollowing = (read: Read, earlier: number): boolean =>
    isBoundToRead(read, earlier, publishes(fn.instructions[read.index]!))

  const effectOf = (start: Read): number | null => {
    const reads = new Map([[start.index, start.register]])
    for (const [index, register] of reads) {
      if (takesEffect(fn, index, register)) return index
      if (mayDiscard(fn, index)) continue
      for (const result of effectsOf(fn, index).writes) {
        if (steps++ > MOST_STEPS) return null
        for (const use of flow.usesOf(index, result))
          if (!reads.has(use) && isBoundToRead({ index: use, register: result }, index)) reads.set(use, result)
      }
    }
    return null
  }

  const found: PartlyWrittenRead[] = []
  for (const register of flow.liveness().before(0).members()) {
    if (given.has(register)) continue
    for (const index of flow
      .usesOf(FROM_ENTRY, register)
      .filter((use) => isWorthFollowing({ index: use, register }, use))
      .slice(0, MOST_READS_PER_REGISTER)) {
      const read = { index, register }
      const { indices: writers, fromEntry } = flow.definitionsOf(index, register)
      if (!fromEntry || writers.length === 0 || writers.length > MOST_WRITERS || writers.some(mayWriteAfterAll))
        continue
      if (!writers.every((writer) => isWorthFollowing(read, writer))) continue
      const effect = effectOf(read)
      if (effect !== null) found.push({ ...read, writers, effect })
    }
  }
  return found
}

/**
 * Whether an instruction is a global or generic access, or an atomic. Plain stores to shared and local memory do not
 * count, because compilers stage and spill unused values there along with used ones.
 */
function publishes(instruction: Instruction): boolean {
  const [use] = memoryEffectOf(instruction)?.kind ? [] : memoryUsesOf(instruction)
  return use?.direction === 'atomic' || use?.space === 'global' || use?.space === 'generic'
}

function takesEffect(fn: SassFunction, index: number, register: RegisterId): boolean {
  const instruction = fn.instructions[index]!
  const { operands } = instruction.pattern
  if (publishes(instruction) || controlOf(instruction)) return true
  return (operandRoles(fn, index) ?? []).some(
    ({ registers, descriptor }, at) =>
      operands[at]!.kind === 'memory' && [...registers, ...descriptor].includes(register),
  )
}

/**
 * Whether an instruction can drop or mask an operand, which is how compilers discard a value that they computed
 * speculatively.
 */
function mayDiscard(fn: SassFunction, index: number): boolean {
  const { operation } = opcodeOf(fn.instructions[index]!)
  return operation === 'compares' ? effectsOf(fn, index).reads.some(isPredicate) : operation !== undefined
}
