import { lazy } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { ascending } from '../../../parsers/sorted'
import { flowOf } from '../../flow/flow'
import { effectTableOf } from '../../isa/effect-table'
import { registerLabel } from '../../isa/registers'
import type { Finding } from '../../model/findings'
import { canBeChecked, type Check, firstInWords, flowBlindSpots, instructionsInWords, offsetOf } from '../check'
import { findWastedWrites, groupByCause, probablyMeant, type Write } from './causes'
import { findPartlyWrittenReads, type PartlyWrittenRead } from './partly-written'
import type { Read } from './read'
import { type Doubt, findUnwrittenReads, isKernel, undecodedWords, type UnwrittenRead } from './unwritten'

const UNDEFINED = 'undefined-register'
const MAYBE_UNDEFINED = 'maybe-undefined-register'
const MOST_WRITERS_SHOWN = 4

type Description = Pick<Finding, 'rule' | 'severity' | 'offsets' | 'registers' | 'related' | 'message' | 'advice'>

export const undefinedRegisters: Check = {
  rules: [UNDEFINED, MAYBE_UNDEFINED],
  run(fn, { place }) {
    if (!canBeChecked(fn)) return { findings: [], blindSpots: flowBlindSpots(fn) }
    const kernel = isKernel(fn)
    const unwritten = findUnwrittenReads(fn, kernel)
    const wasted = lazy(() => findWastedWrites(fn))
    const withDoubt = (doubt: UnwrittenRead['doubt']): UnwrittenRead[][] =>
      groupByCause(unwritten.filter((read) => read.doubt === doubt))
    const descriptions = [
      ...withDoubt(null).map((reads) => describeProved(fn, reads, probablyMeant(fn, wasted(), reads))),
      ...(Object.keys(DOUBTS) as Doubt[]).flatMap(withDoubt).map((reads) => describeDoubted(fn, reads)),
      ...groupByCause(findPartlyWrittenReads(fn, kernel)).map((reads) => describePartlyWritten(fn, reads)),
    ]
    return {
      findings: descriptions.map((description) => ({ ...place(), ...description })),
      blindSpots: [...flowBlindSpots(fn), ...registerBlindSpots(fn, kernel)],
    }
  },
}

function registerBlindSpots(fn: SassFunction, kernel: boolean): string[] {
  const effects = effectTableOf(fn)
  const { blocks, reachable, complete } = flowOf(fn).cfg
  const callsOut = effects.vague.some((index) => effects.isKnown(index))
  const hasUncalledCode = complete && blocks.some(({ id, transfer }) => !reachable[id] && transfer?.kind === 'return')
  return [
    effects.hidesDescriptors &&
      `On sm_${fn.arch} a global access reads a descriptor that only its encoding names, and the input has no encodings.`,
    !kernel && 'In a device function, the registers that a caller may set count as written.',
    callsOut && 'After a call to code outside the function, the registers that it may set count as written.',
    callsOut && hasUncalledCode && 'Local functions that are called only through pointers are not checked.',
  ].filter((spot) => spot !== false)
}

/** Builds the fields that all three kinds of finding share, and the start of their message. */
function summarise(
  fn: SassFunction,
  reads: readonly Read[],
): { offsets: string[]; registers: string[]; opening: string; them: string } {
  const indices = [...new Set(reads.map(({ index }) => index))]
  const registers = [...new Set(reads.map(({ register }) => register))].sort(ascending).map(registerLabel)
  const isOne = registers.length === 1
  return {
    offsets: indices.map((index) => offsetOf(fn, index)),
    registers,
    opening: `${firstInWords(registers)} ${isOne ? 'is' : 'are'} read by ${instructionsInWords(fn, indices)}`,
    them: isOne ? 'it' : 'them',
  }
}

function describeProved(fn: SassFunction, reads: readonly UnwrittenRead[], meant: readonly Write[]): Description {
  const { opening, them, ...parts } = summarise(fn, reads)
  const names = [...new Set(meant.map(({ register }) => registerLabel(register)))]
  const [is, was] = names.length === 1 ? ['is', 'was'] : ['are', 'were']
  const hint =
    names.length > 0 ? ` ${firstInWords(names)} ${is} written and never read, and ${was} probably meant.` : ''
  return {
    rule: UNDEFINED,
    severity: 'error',
    ...parts,
    related: [
      ...meant.map(({ index, register }) => ({
        offset: offsetOf(fn, index),
        message: `${registerLabel(register)} is written here and never read.`,
      })),
      ...effectOf(fn, reads[0]!),
    ],
    message: `${opening}, and nothing writes ${them} before.${hint}`,
    advice: [
      'Look in the source for a variable, or an output of inline PTX, that is used before it is set.',
      'If there is none, the compiler is at fault: try another version of ptxas, and report it to NVIDIA with the PTX.',
    ],
  }
}

const DOUBTS: Record<Doubt, { ending: string; advice: string }> = {
  'unknown-instruction': {
    ending: ', unless an unknown instruction does',
    advice: 'See whether that instruction writes the register.',
  },
  'unknown-paths': {
    ending: ', unless a path that is not known does',
    advice: 'Audit the cubin, which names the targets of indirect branches.',
  },
  'undecoded-jump': {
    ending: ', unless a word that could not be decoded leads there from a write',
    advice: 'See whether that word is a branch, a call or a return.',
  },
  'may-decide': {
    ending: '. That matters only if a lane that gets the value goes on to use it',
    advice: 'If one can, give the variable a value in the source.',
  },
  saved: {
    ending: '. The value is only put on the stack, which matters if it is read from there',
    advice: 'If that is an element of a local array, give it a value in the source.',
  },
  computed: {
    ending: '. What is computed from it is never used',
    advice: 'Nothing goes wrong in this build. If a variable in the source lacks a value, give it one.',
  },
}

/** Points to the instruction at which the value takes effect, unless that is the read itself. */
function effectOf(
  fn: SassFunction,
  { index, effect }: Pick<UnwrittenRead, 'index' | 'effect'>,
): Description['related'] {
  return effect === null || effect === index
    ? []
    : [{ offset: offsetOf(fn, effect), message: 'The value takes effect here.' }]
}

function describeDoubted(fn: SassFunction, reads: readonly UnwrittenRead[]): Description {
  const { opening, them, ...parts } = summarise(fn, reads)
  const { index, register, doubt } = reads[0]!
  const flow = flowOf(fn)
  const related = (suspects: readonly number[], message: string): Description['related'] =>
    suspects.slice(-MOST_WRITERS_SHOWN).map((suspect) => ({ offset: offsetOf(fn, suspect), message }))
  const unknown = doubt === 'unknown-instruction' ? flow.definitionsInAllLanes(index, register).indices : []
  const gaps = doubt === 'unknown-paths' ? flow.cfg.gaps.map((gap) => gap.index) : []
  const undecoded = doubt === 'undecoded-jump' ? undecodedWords(fn) : []
  return {
    rule: MAYBE_UNDEFINED,
    severity: 'note',
    ...parts,
    related: [
      ...related(unknown, 'This instruction is unknown.'),
      ...related([...gaps, ...undecoded], 'Where this leads is not known.'),
      ...effectOf(fn, reads[0]!),
    ],
    message: `${opening}, and nothing writes ${them} before${DOUBTS[doubt!].ending}.`,
    advice: [DOUBTS[doubt!].advice],
  }
}

function describePartlyWritten(fn: SassFunction, reads: readonly PartlyWrittenRead[]): Description {
  const { opening, them, ...parts } = summarise(fn, reads)
  const { index, register, writers, effect } = reads[0]!
  const consequence = effect === index ? '' : ` The value goes on to ${instructionsInWords(fn, [effect])}.`
  return {
    rule: MAYBE_UNDEFINED,
    severity: 'note',
    ...parts,
    related: [
      ...writers.slice(0, MOST_WRITERS_SHOWN).map((writer) => ({
        offset: offsetOf(fn, writer),
        message: `${registerLabel(register)} is written here, but a lane can reach the read without that.`,
      })),
      ...effectOf(fn, reads[0]!),
    ],
    message: `${opening}, and on some path nothing writes ${them} before.${consequence}`,
    advice: ['If a thread can take that path, give the variable a value in the source.'],
  }
}
