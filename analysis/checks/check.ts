import { hex, type Hex } from '../../parsers/bytes/hex'
import { INSTRUCTION_SIZE, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { flowOf } from '../flow/flow'
import { OLDEST_ARCHITECTURE } from '../isa/abi'
import { effectTableOf } from '../isa/effect-table'
import type { Audit, Finding, FunctionPlace, PolicyUse } from '../model/findings'
import { listed } from '../model/format'
import type { PtxSource } from '../workspace/code/ptx-sources'

export interface CheckContext {
  /** This is lazy because it demangles the function's name, which a function without findings does not need. */
  place: () => FunctionPlace
  /** The PTX modules that the function may have been compiled from, the likeliest first. */
  ptx: readonly PtxSource[]
}

export interface CheckResult {
  findings: Finding[]
  policies?: PolicyUse[]
  /** What the check could not see in this function. Equal sentences from several functions are shown once. */
  blindSpots: string[]
}

export interface Check {
  /** The rules that its findings may have. */
  readonly rules: readonly string[]
  run(fn: SassFunction, context: CheckContext): CheckResult
  /** Revises the combined audit of many functions. It may be given an audit that it has revised before. */
  acrossFunctions?(audit: Audit): Audit
}

export function canBeChecked(fn: SassFunction): boolean {
  return fn.complete && fn.instructions.length > 0 && (fn.arch ?? OLDEST_ARCHITECTURE) >= OLDEST_ARCHITECTURE
}

/** The gaps between a listing's instructions, such as `the line at 0x50`. Null if it has none. */
export function missingLines({ instructions }: SassFunction): string | null {
  if (instructions.some(({ offset }) => offset % INSTRUCTION_SIZE !== 0)) return null
  const gaps = instructions.slice(1).flatMap(({ offset }, nth) => {
    const [first, last] = [instructions[nth]!.offset + INSTRUCTION_SIZE, offset - INSTRUCTION_SIZE]
    return first > last ? [] : first === last ? hex(first) : `${hex(first)} to ${hex(last)}`
  })
  if (gaps.length === 0) return null
  return `${gaps.length === 1 && !gaps[0]!.includes(' ') ? 'the line' : 'the lines'} at ${firstInWords(gaps)}`
}

/** Lists what is missing or unknown in a function that limits every data-flow check on it. */
export function flowBlindSpots(fn: SassFunction): string[] {
  if (fn.arch !== null && fn.arch < OLDEST_ARCHITECTURE)
    return [`Code for sm_${fn.arch} is not analysed: instructions are known from sm_${OLDEST_ARCHITECTURE} on.`]
  if (!fn.complete) {
    const lacking = missingLines(fn)
    const why = 'the missing code may write any register and rejoin any warp.'
    return [
      lacking
        ? `A function whose listing lacks ${lacking} is not checked: ${why}`
        : `Fragments are not checked: ${why}`,
    ]
  }

  const spots = new Set<string>()
  for (const index of effectTableOf(fn).unknown) {
    const { opcode } = fn.instructions[index]!
    const what = opcode === UNDECODED ? 'Some words could not be decoded' : `The instruction ${opcode} is unknown`
    spots.add(`${what}, so findings that depend on the effect are softened.`)
  }
  for (const { reason } of flowOf(fn).cfg.gaps)
    spots.add(
      reason === 'unknown-targets'
        ? 'The targets of an indirect branch are not given, so some paths are unknown. The cubin has them.'
        : 'Control can leave the code that is given, so some paths are unknown.',
    )
  return [...spots]
}

const LONGEST_LIST = 6

export function offsetOf(fn: SassFunction, index: number): Hex {
  return hex(fn.instructions[index]!.offset)
}

/** Joins items as `a`, `a and b` or `a, b and c`. A long list is cut short. */
export function firstInWords(items: readonly string[]): string {
  const rest = items.length - LONGEST_LIST + 1
  return listed(rest > 1 ? [...items.slice(0, LONGEST_LIST - 1), `${rest} more`] : items)
}

/** Names instructions, as in `LDGSTS at 0x190 and 0x1a0`. */
export function instructionsInWords(fn: SassFunction, indices: readonly number[]): string {
  const opcodes = new Set(indices.map((index) => fn.instructions[index]!.opcode))
  const places = firstInWords(indices.map((index) => offsetOf(fn, index)))
  return `${opcodes.size === 1 ? [...opcodes][0] : 'the instructions'} at ${places}`
}
