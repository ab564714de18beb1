import { isPadding } from '../../analysis/isa/idioms'
import { hex, hexBytes } from '../../parsers/bytes/hex'
import { groupBy } from '../../parsers/lazy'
import { maskOf } from '../decoder/parts'
import { type Instruction, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { bit, range, STALL, toCode, wordAt } from '../decoder/words'
import type { Random } from '../random'
import { decoders } from './cubin-kernels'

/** One instruction of a kernel, replaced by another. */
export interface Change {
  kernel: string
  offset: number
  /** The new instruction's bytes, in hex. */
  bytes: string
  text: string
  /** How the changed kernel behaved on a GPU, with the inputs that were recorded for the original. */
  onGpu?: 'same' | 'altered' | 'fault' | 'hang'
}

/** The bits of the guard, the operands and the modifiers. */
const CHANGEABLE_BITS = range(12, 105)
/** A NOP that sets no scoreboard. It takes the stall and the waits of the instruction that it replaces. */
const NOP = (0x3fn << 110n) | 0x7918n
const TIMING = maskOf([...STALL, [116, 6]])

const decoded = (word: bigint, { arch }: SassFunction): Instruction => decoders(arch!)!.decode(toCode([word]))[0]!
const registersIn = (text: string): string[] => text.match(/\bU?R\d+/g) ?? []

/** Which of the guard, the modifiers and the operands differ between two instructions. */
function partsChanged(old: Instruction, made: Instruction): string {
  const [before, after] = [old, made].map(({ guard, modifiers, operands }) =>
    [guard, modifiers, ...operands].map((part) =>
      JSON.stringify(part, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value)),
    ),
  )
  return after!.flatMap((part, nth) => (part === before![nth] ? [] : nth)).join()
}

/**
 * The legal words one bit away from an instruction's, by the part that they change. They use only the kernel's own
 * registers.
 */
function neighboursOf(word: bigint, sass: SassFunction): bigint[][] {
  const [old, own] = [decoded(word, sass), new Set(sass.instructions.flatMap(({ text }) => registersIn(text)))]
  const legal = CHANGEABLE_BITS.map((position) => word ^ bit(position)).filter((each) => {
    const { opcode, text, targets } = decoded(each, sass)
    const staysInKernel = String(targets) === String(old.targets) && registersIn(text).every((name) => own.has(name))
    return opcode !== UNDECODED && text !== old.text && staysInKernel
  })
  return groupBy(legal, (each) => partsChanged(old, decoded(each, sass)))
}

/**
 * Picks an instruction, and either removes it or inverts one bit of its guard, its modifiers or one of its operands.
 */
export function drawChange(sass: SassFunction, random: Random): Change {
  const { offset, text } = random.pick(sass.instructions.filter((each) => !isPadding(each)))
  const word = wordAt(sass.code!, offset)
  const made = random.pick(random.pick([...neighboursOf(word, sass), [NOP | (word & TIMING)]]))
  return {
    kernel: sass.name!,
    offset,
    bytes: hexBytes(toCode([made])),
    text: `${hex(offset)}: ${text} → ${decoded(made, sass).text}`,
  }
}

export function withChange(sass: SassFunction, { offset, bytes }: Change): SassFunction {
  const code = Uint8Array.from(sass.code!)
  code.set(Buffer.from(bytes, 'hex'), offset)
  const made = decoders(sass.arch!)!.decode(code)
  const instructions = sass.instructions.map((old, nth) =>
    old.offset === offset ? made[nth]!.copy({ targets: isPadding(made[nth]!) ? null : old.targets }) : old,
  )
  return { ...sass, code, instructions }
}
