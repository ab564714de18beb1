import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { STACK_POINTER } from '../../isa/abi'
import { effectsOf } from '../../isa/effects'
import { loadsConstant } from '../../isa/idioms'
import { evaluate, outputFor } from '../../isa/values/evaluate'

/** The alignment of the stack pointer, in bytes, that a kernel launch and every caller guarantee. */
const ABI_ALIGNMENT = 8
const MOST_ALIGNMENT = 32
const MOST_DEPTH = 4

/** A power of two that the stack pointer is surely a multiple of, just before an instruction. */
export function stackAlignment(fn: SassFunction, index: number, depth = 0): number {
  const { indices, fromEntry } = flowOf(fn).definitionsOf(index, STACK_POINTER)
  const alignments = indices.map((writer) => {
    const instruction = fn.instructions[writer]!
    const { reads } = effectsOf(fn, writer)
    if (reads.length === 0 && loadsConstant(instruction)) return ABI_ALIGNMENT
    const output = outputFor(instruction, STACK_POINTER)
    if (!output || depth >= MOST_DEPTH || reads.some((id) => id !== STACK_POINTER)) return 1
    // A stack frame is allocated by adding to R1 or masking it, so the result's low bits depend only on the input's low
    // bits. Trying each possible value of those gives the alignment.
    const step = stackAlignment(fn, writer, depth + 1)
    let low = MOST_ALIGNMENT
    for (let value = 0; value < MOST_ALIGNMENT; value += step)
      low |= evaluate(output, { register: () => value, constant: () => null, special: () => null }) ?? 1
    return low & -low
  })
  return Math.min(fromEntry ? ABI_ALIGNMENT : MOST_ALIGNMENT, ...alignments)
}
