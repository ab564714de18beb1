import { remember } from '../../lazy'
import { CONSTANT_REGISTER, type Operand } from '../model'
import { parseOperand, registersIn } from '../operand'
import { blankOf } from '../pattern'
import { BitReader, type Word } from './bit-reader'
import { caseCount, constantValue, sampleText, valueOf, valueText, widthOf } from './fields'
import type { Field, Part, Selector } from './table'

/**
 * Decodes one `Part` of a word, such as its guard or an operand. `prepare` turns a text of that part into an entry, and
 * is called only once for each key.
 */
export class PartReader<Entry> {
  private readonly bits: BitReader
  private readonly selectors: SelectorReader[] = []
  /** The entries that were prepared so far, by key. Null for a combination of bits that the table does not know. */
  private readonly entries = new Map<number, Entry | null>()

  constructor(
    private readonly part: Part,
    private readonly prepare: (text: string, fields: readonly Field[]) => Entry | null,
  ) {
    this.bits = new BitReader(part.bits)
    for (const selector of part.selectors) this.selectors.push(new SelectorReader(selector))
  }

  entryFor(word: Word): Entry | null {
    const { selectors } = this
    let key = this.bits.read(word)
    for (let nth = 0; nth < selectors.length; nth++) key = key * selectors[nth]!.count + selectors[nth]!.caseOf(word)
    const entry = this.entries.get(key)
    return entry === undefined ? this.load(key) : entry
  }

  private load(key: number): Entry | null {
    const text = this.part.texts[key]
    const entry = text === undefined ? null : this.prepare(text, this.part.fields)
    this.entries.set(key, entry)
    return entry
  }
}

class SelectorReader {
  readonly count: number
  private readonly bits: BitReader
  private readonly special: number[]
  /** If the sign matters, values from this one up are negative, and form the last case. */
  private readonly firstNegative: number

  constructor(selector: Selector) {
    this.count = caseCount(selector)
    this.bits = new BitReader(selector.bits)
    this.special = selector.special.map((value) => parseInt(value, 16))
    this.firstNegative = selector.bySign ? 2 ** (widthOf(selector.bits) - 1) : Infinity
  }

  caseOf(word: Word): number {
    const { special } = this
    const value = this.bits.read(word)
    for (let nth = 0; nth < special.length; nth++) if (special[nth] === value) return nth
    return special.length + (value >= this.firstNegative ? 1 : 0)
  }
}

/**
 * Reads a register's number from a field. A register that is fixed in the text gets a field of no bits, whose bias is
 * that number.
 */
class RegisterReader {
  private readonly bits: BitReader
  private readonly scale: number
  private readonly bias: number
  private readonly constant: number

  constructor(field: Field) {
    this.bits = new BitReader(field.bits)
    this.scale = field.scale
    this.bias = field.bias
    this.constant = constantValue(field) ?? CONSTANT_REGISTER
  }

  read(word: Word): number {
    const index = this.bits.read(word) * this.scale + this.bias
    return index === this.constant ? CONSTANT_REGISTER : index
  }
}

interface SpeltOperand {
  /** The operand's text, including the comma or the space before it. */
  text: string
  operand: Operand
}

const MOST_BITS_KEPT = 8

/** One text of an operand, such as `, desc[$0][$1.64+$2]`, whose fields a word fills in. */
export class OperandTemplate {
  /** The operand with its register numbers and immediates set to 0, as a `Pattern` holds it. */
  readonly blank: Operand
  /** A reader for each of the operand's registers, in the order of `registersIn`. */
  readonly registers: RegisterReader[] = []
  /** Literal text and the numbers of fields, in turn. */
  private readonly pieces: string[]
  private readonly fieldBits: BitReader[]
  /** Reads all the fields as one cache key. Null if they have too many bits for every spelling to be cached. */
  private readonly allBits: BitReader | null
  private readonly spelt = new Map<number, SpeltOperand>()
  /** The operand with 0 in every field. */
  private readonly sample: Operand

  constructor(
    template: string,
    private readonly fields: readonly Field[],
  ) {
    this.pieces = template.split(/\$(\d)/)
    this.fieldBits = fields.map(({ bits }) => new BitReader(bits))
    const allBits = fields.flatMap(({ bits }) => bits)
    this.allBits = widthOf(allBits) <= MOST_BITS_KEPT ? new BitReader(allBits) : null
    // To find which field each register comes from, the operand is parsed twice: with 0 in every field, and with each
    // field's position plus 1. A register that is the same both times is fixed in the text.
    this.sample = operandIn(this.filledIn((nth) => sampleText(fields[nth]!, 0)))
    const numbered = registersIn(operandIn(this.filledIn((nth) => sampleText(fields[nth]!, nth + 1))))
    this.blank = blankOf(this.sample)
    registersIn(this.sample).forEach(({ index }, slot) => {
      const spelledOut: Field = { bits: [], style: 'hex', signed: false, scale: 1, bias: index }
      const mark = numbered[slot]!.index
      this.registers.push(new RegisterReader(mark === index ? spelledOut : fields[mark - 1]!))
    })
  }

  spell(word: Word): SpeltOperand {
    const key = this.allBits?.read(word)
    return key === undefined ? this.spellAnew(word) : remember(this.spelt, key, () => this.spellAnew(word))
  }

  /** The value of an operand that is an integer. */
  integer(word: Word): bigint {
    if (this.pieces.length === 1 && this.sample.kind === 'integer') return this.sample.value
    const nth = Number(this.pieces[1])
    return valueOf(this.fieldBits[nth]!.readWide(word), this.fields[nth]!)
  }

  private spellAnew(word: Word): SpeltOperand {
    const text = this.filledIn((nth) => valueText(this.fieldBits[nth]!.readWide(word), this.fields[nth]!))
    return { text, operand: operandIn(text) }
  }

  private filledIn(fieldText: (nth: number) => string): string {
    const { pieces } = this
    let text = pieces[0]!
    for (let at = 1; at < pieces.length; at += 2) text += fieldText(Number(pieces[at])) + pieces[at + 1]!
    return text
  }
}

/** Takes the text of a part, which may start with a comma or an `@`. */
export function operandIn(text: string): Operand {
  return parseOperand(text.replace(/^[@,]/, '').trim())
}
