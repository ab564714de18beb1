import { remember } from '../../lazy'
import { codeAddressOperand, resolveNumericTarget, undecodedInstruction } from '../instruction'
import { INSTRUCTION_SIZE, type Instruction, type Operand, type RegisterOperand } from '../model'
import { parseOperand } from '../operand'
import { partMask, partText } from './part'
import { type Form, opcodeKey, type Part, type TableIndex, withPlainStall } from './table'
import { type Cacheable, type Quad, toBigInt, toQuad, WordCache } from './word-cache'

interface LoadedPart extends Cacheable {
  part: Part
  isOperand: boolean
}

interface LoadedForm extends Cacheable {
  mask: Quad
  match: Quad
  guard: LoadedPart
  mnemonic: LoadedPart
  operands: LoadedPart[]
  checks: LoadedPart[]
}

/** A part's text, and what it means. */
interface Reading {
  text: string
  operand: Operand | null
  opcode: string
  modifiers: readonly string[]
}

/** A word's instruction as if it stood at offset 0, which is how tables spell a code address. */
interface Statement extends Instruction {
  namesCode: boolean
}

const NO_MODIFIERS: readonly string[] = []
const NEWLINE = 10
const UTF8 = new TextDecoder()

/** Decodes one architecture's 128-bit words by a table that `scripts/decoder` learned. It is exact, or says nothing. */
export class Decoder {
  private readonly lineStarts = [0]
  private readonly index: TableIndex
  private readonly forms = new Map<number, LoadedForm[]>()
  private readonly parts = new Map<number, LoadedPart>()
  private formsLoaded = 0
  private readonly readings = new WordCache(readPart)
  private readonly statements = new WordCache((form: LoadedForm, word) => this.readStatement(form, word))

  constructor(private readonly table: Uint8Array) {
    for (let at = table.indexOf(NEWLINE); at >= 0; at = table.indexOf(NEWLINE, at + 1)) this.lineStarts.push(at + 1)
    this.index = this.line(0) as TableIndex
  }

  /** Takes code that starts at offset 0. The words that the table does not account for come back as `UNDECODED`. */
  decode(code: Uint8Array): Instruction[] {
    const view = new DataView(code.buffer, code.byteOffset, code.length)
    const word: Quad = new Int32Array(4)
    const instructions: Instruction[] = []
    for (let offset = 0; offset + INSTRUCTION_SIZE <= code.length; offset += INSTRUCTION_SIZE) {
      word[0] = view.getInt32(offset, true)
      word[1] = view.getInt32(offset + 4, true)
      word[2] = view.getInt32(offset + 8, true)
      word[3] = withPlainStall(view.getInt32(offset + 12, true))
      const statement = this.statementOf(word)
      instructions.push(statement ? placed(statement, offset) : undecodedInstruction(offset))
    }
    return instructions
  }

  private statementOf(word: Quad): Statement | null {
    const key = opcodeKey(word[0]!, word[2]!)
    for (const form of this.forms.get(key) ?? this.loadForms(key)) {
      const statement = matches(word, form) ? this.statements.get(form, word) : null
      if (statement) return statement
    }
    return null
  }

  private readStatement(form: LoadedForm, word: Quad): Statement | null {
    const { readings } = this
    for (const check of form.checks) if (!readings.get(check, word)) return null
    const guarded = readings.get(form.guard, word)
    const mnemonic = readings.get(form.mnemonic, word)
    if (!guarded || !mnemonic) return null
    // V8 copies the pieces into one string only when that is read.
    let text = guarded.text + mnemonic.text
    const operands: Operand[] = []
    for (const part of form.operands) {
      const reading = readings.get(part, word)
      if (!reading?.operand) return null
      text += reading.text
      operands.push(reading.operand)
    }
    const { opcode, modifiers } = mnemonic
    const guard = guarded.operand as RegisterOperand | null
    const statement = { offset: 0, text, guard, opcode, modifiers, operands, targets: null, namesCode: false }
    statement.namesCode = codeAddressOperand(statement) !== null
    return statement
  }

  private loadForms(key: number): LoadedForm[] {
    const line = this.index.opcodes[key]
    const forms = line === undefined ? [] : (this.line(line) as Form<number>[]).map((form) => this.loadForm(form))
    this.forms.set(key, forms)
    return forms
  }

  private loadForm(form: Form<number>): LoadedForm {
    const parts = form.parts.map((line, slot) => this.loadPart(line, slot !== 1))
    const checks = form.checks.map((line) => this.loadPart(line, false))
    const depends: Quad = new Int32Array(4)
    for (const part of [...parts, ...checks]) part.depends.forEach((bits, index) => (depends[index]! |= bits))
    return {
      id: ++this.formsLoaded,
      depends,
      mask: toQuad(BigInt(`0x${form.mask}`)),
      match: toQuad(BigInt(`0x${form.match}`)),
      guard: parts[0]!,
      mnemonic: parts[1]!,
      operands: parts.slice(2),
      checks,
    }
  }

  private loadPart(line: number, isOperand: boolean): LoadedPart {
    return remember(this.parts, line, () => {
      const part = this.line(line) as Part
      return { id: line, depends: toQuad(partMask(part)), part, isOperand }
    })
  }

  private line(line: number): unknown {
    return JSON.parse(UTF8.decode(this.table.subarray(this.lineStarts[line], this.lineStarts[line + 1])))
  }
}

function readPart({ part, isOperand }: LoadedPart, word: Quad): Reading | null {
  const text = partText(toBigInt(word), part)
  if (text === null) return null
  if (isOperand && text !== '')
    return { text, operand: parseOperand(text.replace(/^[@,]/, '').trim()), opcode: '', modifiers: NO_MODIFIERS }
  const [opcode = '', ...modifiers] = text.split('.')
  return { text, operand: null, opcode, modifiers }
}

function placed({ text, guard, opcode, modifiers, operands, namesCode }: Statement, offset: number): Instruction {
  const instruction: Instruction = { offset, text, guard, opcode, modifiers, operands, targets: null }
  if (namesCode) resolveNumericTarget(instruction, BigInt(-offset))
  return instruction
}

function matches(word: Quad, { mask, match }: LoadedForm): boolean {
  for (let index = 0; index < 4; index++) if ((word[index]! & mask[index]!) !== match[index]) return false
  return true
}
