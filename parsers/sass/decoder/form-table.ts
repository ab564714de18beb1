import { remember } from '../../lazy'
import { mayNameCode } from '../instruction'
import type { RegisterOperand } from '../model'
import { type PatternNode, patternOfMnemonic } from '../pattern'
import type { Word } from './bit-reader'
import { operandIn, OperandTemplate, PartReader } from './part-reader'
import { type Field, type Form, opcodeKey, type Part, type TableIndex } from './table'

interface Guard {
  text: string
  operand: RegisterOperand | null
}

interface Mnemonic {
  text: string
  pattern: PatternNode
  mayNameCode: boolean
}

/** The guard, mnemonic and operand templates that one word decodes to. The same object is reused for every word. */
export class Reading {
  guard: Guard | null = null
  mnemonic: Mnemonic | null = null
  readonly operands: OperandTemplate[] = []
  operandCount = 0
}

interface FormReader {
  checks: PartReader<true>[]
  guard: PartReader<Guard>
  mnemonic: PartReader<Mnemonic>
  operands: PartReader<OperandTemplate>[]
}

interface OpcodeForms {
  forms: Form<number>[]
  /**
   * Eight 32-bit numbers for each form: four for its mask, and four for the bits that a word must have under that mask.
   */
  fixedBits: Int32Array
  /** The readers of a form's parts, which are loaded when a word first matches that form's fixed bits. */
  readers: (FormReader | null)[]
}

const NEWLINE = 10
const UTF8 = new TextDecoder()

/** One architecture's table. Each of its lines is parsed when a word first needs it. */
export class FormTable {
  private readonly lineStarts = [0]
  private readonly index: TableIndex
  private readonly opcodes = new Map<number, OpcodeForms>()
  private readonly check = this.partsOfKind((): true => true)
  private readonly guard = this.partsOfKind((text, fields): Guard | null =>
    fields.length > 0 ? null : { text, operand: text === '' ? null : (operandIn(text) as RegisterOperand) },
  )
  private readonly mnemonic = this.partsOfKind((text, fields): Mnemonic | null => {
    const pattern = patternOfMnemonic(text)
    return fields.length > 0 ? null : { text, pattern, mayNameCode: mayNameCode(pattern.opcode) }
  })
  private readonly operand = this.partsOfKind((text, fields) =>
    text === '' ? null : new OperandTemplate(text, fields),
  )

  constructor(private readonly table: Uint8Array) {
    for (let at = table.indexOf(NEWLINE); at >= 0; at = table.indexOf(NEWLINE, at + 1)) this.lineStarts.push(at + 1)
    this.index = this.line(0) as TableIndex
  }

  /** False if no form accounts for all the bits of the word. */
  read(word: Word, reading: Reading): boolean {
    const key = opcodeKey(word[0]!, word[2]!)
    const { forms, fixedBits, readers } = this.opcodes.get(key) ?? this.loadOpcode(key)
    for (let nth = 0, at = 0; nth < forms.length; nth++, at += 8) {
      const fits =
        (word[2]! & fixedBits[at + 2]!) === fixedBits[at + 6] &&
        (word[1]! & fixedBits[at + 1]!) === fixedBits[at + 5] &&
        (word[0]! & fixedBits[at]!) === fixedBits[at + 4] &&
        (word[3]! & fixedBits[at + 3]!) === fixedBits[at + 7]
      if (fits && readParts((readers[nth] ??= this.loadForm(forms[nth]!)), word, reading)) return true
    }
    return false
  }

  private loadOpcode(key: number): OpcodeForms {
    const line = this.index.opcodes[key]
    const forms = line === undefined ? [] : (this.line(line) as Form<number>[])
    const fixedBits = new Int32Array(8 * forms.length)
    forms.forEach(({ mask, match }, nth) => {
      const digits = match.padStart(32, '0') + mask.padStart(32, '0')
      for (let at = 0; at < 8; at++) fixedBits[8 * nth + at] = parseInt(digits.slice(56 - 8 * at, 64 - 8 * at), 16)
    })
    const opcode = { forms, fixedBits, readers: Array.from(forms, () => null) }
    this.opcodes.set(key, opcode)
    return opcode
  }

  private loadForm({ checks, parts: [guard, mnemonic, ...operands] }: Form<number>): FormReader {
    return {
      checks: Array.from(checks, this.check),
      guard: this.guard(guard!),
      mnemonic: this.mnemonic(mnemonic!),
      operands: Array.from(operands, this.operand),
    }
  }

  /** Gives a function that loads the part on a line. Forms share their parts. */
  private partsOfKind<Entry>(
    prepare: (text: string, fields: readonly Field[]) => Entry | null,
  ): (line: number) => PartReader<Entry> {
    const loaded = new Map<number, PartReader<Entry>>()
    return (line) => remember(loaded, line, () => new PartReader(this.line(line) as Part, prepare))
  }

  private line(line: number): unknown {
    return JSON.parse(UTF8.decode(this.table.subarray(this.lineStarts[line], this.lineStarts[line + 1])))
  }
}

function readParts({ checks, guard, mnemonic, operands }: FormReader, word: Word, reading: Reading): boolean {
  for (let nth = 0; nth < checks.length; nth++) if (checks[nth]!.entryFor(word) === null) return false
  reading.guard = guard.entryFor(word)
  reading.mnemonic = mnemonic.entryFor(word)
  reading.operandCount = operands.length
  for (let nth = 0; nth < operands.length; nth++) {
    const template = operands[nth]!.entryFor(word)
    if (template === null) return false
    reading.operands[nth] = template
  }
  return reading.guard !== null && reading.mnemonic !== null
}
