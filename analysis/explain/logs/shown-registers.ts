import { hex } from '../../../parsers/bytes/hex'
import type { LogRegisters } from '../../../parsers/logs/log'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { CONSTANT_REGISTER, INSTRUCTION_SIZE, type Instruction, type SassFunction } from '../../../parsers/sass/model'
import { effectsOf } from '../../isa/effects'
import { type MemoryUse, memoryUsesOf } from '../../isa/memory-uses'
import { controlOf, memoryEffectOf } from '../../isa/opcodes'
import { type RegisterId, registerLabel, registerRun } from '../../isa/registers'
import { type Confidence, weakest } from '../../model/claims'
import { type ExplainedFault, type ExplainedOperand, fact, type Fact, restingOn } from '../../model/facts'
import { ADDRESS_FAULTS, type FaultKind } from '../../model/faults'
import type { CodeLocation } from '../../workspace/code/catalog'
import type { Workspace } from '../../workspace/workspace'
import { addressMeaning } from '../address-meaning'

/** The tile in shared memory that a tensor copy reads or writes must be aligned to this many bytes. */
const TILE_ALIGNMENT = 128
const FURTHEST_STOP = 64
/** An Xid gives a faulting address without its low 12 bits. */
const PAGE_SIZE = 4096n
/** No GPU gives a block more shared memory than this. */
const MOST_SHARED_BYTES = 256n << 10n

/**
 * Lists the instructions from the faulting one up to where the warp stopped. `isWhole` is true if they are all present,
 * known and free of control flow, so that nothing else ran in between.
 */
function stretchFrom(
  sass: SassFunction,
  index: number,
  stopOffset: number | null,
): { indices: number[]; isWhole: boolean } {
  const indices = [index]
  const { instructions } = sass
  const stop = stopOffset === null ? -1 : indexAtOffset(sass, stopOffset)
  if (stop < index || stop > index + FURTHEST_STOP) return { indices, isWhole: false }
  for (let next = index + 1; next < stop; next++) indices.push(next)
  const hasNoGap = stopOffset! - instructions[index]!.offset === (stop - index) * INSTRUCTION_SIZE
  return {
    indices,
    isWhole: hasNoGap && indices.every((at) => effectsOf(sass, at).known && !controlOf(instructions[at]!)),
  }
}

/** The faulting instruction's operands, from the registers that a debugger showed once the warp had stopped. */
export async function withShownRegisters(
  workspace: Workspace,
  { kind, access }: ExplainedFault,
  registers: LogRegisters,
  faulting: CodeLocation,
  stopped: CodeLocation | null,
): Promise<Partial<ExplainedFault> | null> {
  const { sass } = await workspace.loader.load(faulting.fn)
  const index = indexAtOffset(sass, faulting.offset)
  if (index < 0) return null
  const { indices, isWhole } = stretchFrom(sass, index, stopped?.fn === faulting.fn ? stopped.offset : null)

  function operandOf(id: RegisterId): ExplainedOperand[] {
    const name = registerLabel(id)
    const value = registers[name]
    if (value === undefined) return []
    const writer = indices.find((at) => effectsOf(sass, at).writes.includes(id))
    if (writer === undefined)
      return [
        {
          name,
          value: hex(value),
          confidence: isWhole ? 'derived' : 'suspected',
          note: { kind: 'atStop', data: { isKept: isWhole } },
        },
      ]
    return [
      {
        name,
        value: null,
        confidence: null,
        note: { kind: 'staleInLog', data: { at: sass.instructions[writer]!.offset } },
      },
    ]
  }
  const operands = [...new Set(effectsOf(sass, index).reads)].flatMap(operandOf)
  const instruction = sass.instructions[index]!
  const addressed = ADDRESS_FAULTS.includes(kind) && !access ? withAddress(kind, instruction, operands) : null
  return { operands, ...addressed, facts: [...misalignment(kind, instruction, operands), ...(addressed?.facts ?? [])] }
}

function misalignment(kind: FaultKind, instruction: Instruction, operands: ExplainedOperand[]): Fact[] {
  const isTensorCopy =
    memoryEffectOf(instruction)?.kind === 'tensor-copy' && /^UTMA(?:LDG|STG|REDG)$/.test(instruction.opcode)
  if (kind !== 'misaligned-address' && !(isTensorCopy && kind === 'illegal-instruction')) return []
  const uses = isTensorCopy ? [{ operand: 0, size: TILE_ALIGNMENT }] : memoryUsesOf(instruction)
  return uses.flatMap(({ operand, size }) => {
    const address = instruction.operands[operand]
    if (address?.kind !== 'memory' || address.symbolic) return []
    const terms = address.registers.filter(({ index }) => index !== CONSTANT_REGISTER)
    const known = terms.map((term) => operands.find(({ name }) => name === registerLabel(registerRun(term, 1)[0]!)))
    const isScaled = terms.some(({ suffixes }) => suffixes.some((suffix) => suffix.startsWith('X')))
    if (terms.length === 0 || isScaled || known.some((each) => !each?.value)) return []
    const excess = (known.reduce((sum, each) => sum + Number(each!.value), address.displacement) >>> 0) % size
    const data = { registers: known.map((each) => `${each!.name} is ${each!.value}`), excess, size, isTensorCopy }
    return excess === 0
      ? []
      : fact('shownMisaligned', weakest('derived', ...known.map((each) => each!.confidence!)), data)
  })
}

/** The address of a memory operand. Null unless every register of it was shown, and its width is certain. */
function addressOf(
  instruction: Instruction,
  { operand, space }: MemoryUse,
  operands: ExplainedOperand[],
): { address: bigint; confidence: Confidence } | null {
  const memory = instruction.operands[operand]
  if (memory?.kind !== 'memory' || memory.symbolic) return null
  const isWide = space === 'global' || space === 'generic'
  const terms = memory.registers.filter(({ index }) => index !== CONSTANT_REGISTER)
  const used: ExplainedOperand[] = []
  let sum = BigInt(memory.displacement)
  for (const term of terms) {
    // `.E` makes each register of a global address a pair, unless it is marked as an unsigned 32-bit offset.
    const isPair =
      term.suffixes.includes('64') || (isWide && instruction.modifiers.includes('E') && !term.suffixes.includes('U32'))
    const parts = registerRun(term, isPair ? 2 : 1).map((id) => operands.find(({ name }) => name === registerLabel(id)))
    if (parts.some((part) => !part?.value)) return null
    const scale = BigInt(term.suffixes.find((suffix) => /^X\d+$/.test(suffix))?.slice(1) ?? 1)
    sum += scale * parts.reduceRight((high, part) => (high << 32n) + BigInt(part!.value!), 0n)
    used.push(...(parts as ExplainedOperand[]))
  }
  const confidence = weakest('derived', ...used.map((each) => each.confidence!))
  return terms.length === 0 ? null : { address: BigInt.asUintN(isWide ? 64 : 32, sum), confidence }
}

/**
 * Computes the faulting address from the registers that a debugger showed. They belong to the thread in focus, and
 * another lane may be the one that faulted, so the address is only suspected.
 */
function withAddress(
  kind: FaultKind,
  instruction: Instruction,
  operands: ExplainedOperand[],
): Pick<ExplainedFault, 'access' | 'facts'> | null {
  // Of a copy's two addresses, only the global one can be illegal, and only the shared one out of range.
  const uses = memoryUsesOf(instruction)
  const [use, other] =
    uses.length > 1 && kind !== 'misaligned-address'
      ? uses.filter(({ space }) => (space === 'global') === (kind === 'illegal-address'))
      : uses
  const found = use && !other && addressOf(instruction, use, operands)
  if (!found) return null
  const { address, confidence } = found
  const { size, space, direction } = use
  const looksFine =
    kind === 'misaligned-address' ? address % BigInt(size) === 0n : space === 'shared' && address < MOST_SHARED_BYTES
  return {
    access: looksFine
      ? null
      : { address: hex(address), size, space, direction, argument: null, confidence: 'suspected' },
    facts: [
      fact('shownAddress', confidence, { address }),
      ...(kind === 'illegal-address' ? restingOn('suspected', addressMeaning(address, {})) : []),
    ],
  }
}

/**
 * Finds a pair of registers that points into the page of an MMU fault. That gives the exact address even without the
 * instruction.
 */
export function registersInFaultedPage({ inputs }: Workspace, kind: FaultKind, registers: LogRegisters): Fact[] {
  const pairs = Object.entries(registers).flatMap(([low, value]) => {
    const [, file, index] = /^(U?R)(\d*[02468])$/.exec(low) ?? []
    const high = `${file}${Number(index) + 1}`
    // A pair whose upper register is zero is skipped. Otherwise any small number could be mistaken for a pointer into a
    // low page.
    return registers[high] ? { name: `${low}:${high}`, address: (BigInt(registers[high]) << 32n) + BigInt(value) } : []
  })
  if (kind !== 'illegal-address' || pairs.length === 0) return []
  return inputs
    .flatMap(({ log }) => log?.events ?? [])
    .flatMap(({ reporter, access }) => {
      const page = reporter === 'xid' ? (access?.address ?? null) : null
      const inside = pairs.filter(({ address }) => page !== null && address / PAGE_SIZE === page / PAGE_SIZE)
      return inside.length > 0 ? fact('inFaultedPage', 'suspected', { pairs: inside }) : []
    })
}
