import { remember } from '../../parsers/lazy'
import type { MemoryOperand, Operand, Pattern, RegisterOperand } from '../../parsers/sass/model'
import { registersIn } from '../../parsers/sass/operand'
import { abiOf } from './abi'
import { signatureOf } from './opcodes'
import { fileRange, isPredicateOperand, isValueFile, type RegisterId, type ValueFile } from './registers'
import type { Signature, Width } from './signature'

/**
 * Consecutive registers that an operand covers. Only the index of the first differs between a pattern's instructions.
 */
export interface RegisterRun {
  /** The position of its operand. */
  readonly operand: number
  readonly use: 'read' | 'write' | 'descriptor'
  /**
   * Where to find the first register's number. `at` is an index into the instruction's register numbers (`slot`), a bit
   * position in its machine code (`encoding`), or the number itself (`fixed`).
   */
  readonly source: 'slot' | 'encoding' | 'fixed'
  readonly at: number
  readonly width: number
  /** The id of the first register in the run's register file, and the id after the last. */
  readonly fileStart: RegisterId
  readonly fileEnd: RegisterId
  /** A bit mask of the registers in the run that are part of the operand, but that the hardware need not read. */
  readonly spare: number
}

/** What the instructions of one pattern do with registers. */
export interface RegisterLayout {
  /** Whether each operand is read or written. */
  readonly roles: readonly ('read' | 'write')[]
  /** In the order of the operands. */
  readonly runs: readonly RegisterRun[]
  /**
   * True if an immediate picks the registers. The layout must then be made from each instruction, and not from its
   * pattern.
   */
  readonly hasMask: boolean
}

const layoutsByArch = new Map<number | null, WeakMap<Pattern, RegisterLayout | null>>()

/** Lays out each pattern once, however many functions have it. */
export function layoutsOf(patterns: readonly Pattern[], arch: number | null): (RegisterLayout | null)[] {
  const known = remember(layoutsByArch, arch, () => new WeakMap())
  return Array.from(patterns, (pattern) => remember(known, pattern, () => layOutRegisters(pattern, arch)))
}

/** Null if the table of opcodes lacks the instruction. */
export function layOutRegisters(pattern: Pattern, arch: number | null): RegisterLayout | null {
  const signature = signatureOf(pattern, arch)
  if (!signature) return null
  const { operands } = pattern
  const resultCount = countResults(operands, signature.results)
  const hidden = operandWithHiddenDescriptor(pattern, signature, arch)
  const runs: RegisterRun[] = []
  let hasMask = signature.hasMask === true
  let [results, sources, slot] = [0, 0, 0]

  const roles = operands.map((operand, position): 'read' | 'write' => {
    const spare = (signature.spare?.(pattern, position) ?? []).reduce((bits, nth) => bits | (1 << nth), 0)
    const add = (
      use: RegisterRun['use'],
      source: RegisterRun['source'],
      at: number,
      file: ValueFile,
      width: number,
    ): void => {
      const [fileStart, fileEnd] = fileRange(file)
      runs.push({ operand: position, use, source, at, width, fileStart, fileEnd, spare: use === 'read' ? spare : 0 })
    }

    // `PR` stands for the predicates that the last operand picks: written if it comes first, and read otherwise.
    if (operand.kind === 'word' && /^U?PR$/.test(operand.text)) {
      const role = position === 0 ? 'write' : 'read'
      hasMask = true
      for (const index of maskedPredicates(pattern)) add(role, 'fixed', index, operand.text === 'PR' ? 'P' : 'UP', 1)
      return role
    }

    const role = position < resultCount ? 'write' : 'read'
    let width = 1
    if (!isPredicateOperand(operand))
      width = measure(
        role === 'write' ? signature.resultWidths?.[results++] : signature.sourceWidths?.[sources++],
        pattern,
      )
    const widths = widthsIn(pattern, position, width, signature)
    registersIn(operand).forEach(({ file }, nth) => {
      const isDescriptor = operand.kind === 'memory' && nth === operand.registers.length
      if (isValueFile(file)) add(isDescriptor ? 'descriptor' : role, 'slot', slot, file, widths[nth]!)
      slot++
    })
    if (position === hidden) add('descriptor', 'encoding', signature.hiddenDescriptorBit!, 'UR', 2)
    return role
  })
  return { roles, runs, hasMask }
}

function countResults(operands: readonly Operand[], letters: string): number {
  let count = 0
  for (const letter of letters) {
    const operand = operands[count]
    if (operand?.kind !== 'register') break
    if (letter === 'p' ? isPredicateOperand(operand) : operand.file === 'R' || operand.file === 'UR') count++
  }
  return count
}

function measure(width: Width | undefined, pattern: Pattern): number {
  return typeof width === 'function' ? width(pattern) : (width ?? 1)
}

/**
 * Gives the width of each register that `registersIn` lists for an operand. `width` is what the signature gives that
 * operand.
 */
function widthsIn(pattern: Pattern, position: number, width: number, signature: Signature): number[] {
  const operand = pattern.operands[position]!
  switch (operand.kind) {
    case 'register': {
      const isPair = operand.suffixes.includes('F32x2') || operand.suffixes.includes('64')
      return [isPair && !isPredicateOperand(operand) ? 2 : width]
    }
    case 'constant':
      return [...operand.registers.map(() => 1), 2]
    case 'handle': {
      const widths = signature.handleWidths ?? {}
      const handleWidth = Object.hasOwn(widths, operand.space) ? measure(widths[operand.space], pattern) : width
      return operand.registers.map(() => handleWidth)
    }
    case 'memory': {
      const isWide = position === globalAddressAt(pattern, signature) && pattern.modifiers.includes('E')
      // In `LDGSTS [R9+UR4], desc[UR5][R2.64]` one field names UR4 and UR5, and the descriptor is UR5 alone.
      const sharesField = pattern.operands.some((other, at) => at !== position && hasUniformTerm(other))
      return [...operand.registers.map((term) => termWidth(term, isWide ? 2 : width)), sharesField ? 1 : 2]
    }
    default:
      return []
  }
}

/** Gives the position of the operand with the global address, or -1. Of two memory operands, it is the second. */
function globalAddressAt({ operands }: Pattern, signature: Signature): number {
  return signature.global ? operands.findLastIndex(({ kind }) => kind === 'memory') : -1
}

function hasUniformTerm(operand: Operand): boolean {
  return operand.kind === 'memory' && operand.registers.some(({ file }) => file === 'UR')
}

function termWidth({ suffixes }: RegisterOperand, unmarked: number): number {
  if (suffixes.includes('64')) return 2
  return suffixes.includes('U32') ? 1 : unmarked
}

function maskedPredicates({ operands }: Pattern): number[] {
  const last = operands.at(-1)
  const mask = last?.kind === 'integer' ? Number(last.value & 0x7fn) : 0x7f
  return [0, 1, 2, 3, 4, 5, 6].filter((bit) => mask & (1 << bit))
}

/** The position of the operand whose descriptor only the machine code names, or -1. */
function operandWithHiddenDescriptor(pattern: Pattern, signature: Signature, arch: number | null): number {
  if (!abiOf(arch)?.hidesDescriptors || signature.hiddenDescriptorBit === undefined) return -1
  // If the address adds a uniform register, that register occupies the field that would otherwise name the descriptor.
  if (pattern.operands.some(hasUniformTerm)) return -1
  const position = globalAddressAt(pattern, signature)
  const address = pattern.operands[position] as MemoryOperand | undefined
  const isPair = address?.registers.some(({ suffixes }) => suffixes.includes('64'))
  return isPair && address?.descriptor === null ? position : -1
}
