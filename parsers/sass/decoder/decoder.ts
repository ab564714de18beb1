import { codeAddressOperand, namesTarget, undecodedInstruction, withCodeAddress } from '../instruction'
import { Instruction, INSTRUCTION_SIZE, type Operand, type OperandTable, type Spelling } from '../model'
import type { Word } from './bit-reader'
import { FormTable, Reading } from './form-table'
import { withPlainStall } from './table'

/**
 * Decodes one architecture's 128-bit words with a table that `scripts/decoder` learned from nvdisasm. It never guesses:
 * a word is either decoded exactly or left undecoded.
 */
export class Decoder {
  private readonly forms: FormTable

  constructor(table: Uint8Array) {
    this.forms = new FormTable(table)
  }

  /**
   * Takes code that starts at offset 0, and must not change afterwards. The words that the table does not account for
   * come back as `UNDECODED`.
   */
  decode(code: Uint8Array): Instruction[] {
    const table = new DecodedCode(this.forms, code)
    const instructions: Instruction[] = []
    for (let row = 0; row < table.length; row++) instructions.push(table.decodeRow(row))
    return instructions
  }
}

// Decoding is synchronous, so one buffer for the current word, and one for what was read from it, can be shared.
const word: Word = new Int32Array(4)
const reading = new Reading()

/**
 * Stores the register numbers of each decoded instruction. Everything else is decoded again from the word on demand.
 */
class DecodedCode implements OperandTable {
  readonly length: number
  private readonly view: DataView
  /** For each row, the position of its first register in `registers`. */
  private readonly starts: Int32Array
  private registers: Int16Array
  private registerCount = 0

  constructor(
    private readonly forms: FormTable,
    code: Uint8Array,
  ) {
    this.length = Math.floor(code.length / INSTRUCTION_SIZE)
    this.view = new DataView(code.buffer, code.byteOffset, code.length)
    this.starts = new Int32Array(this.length)
    this.registers = new Int16Array(4 * this.length)
  }

  decodeRow(row: number): Instruction {
    const offset = row * INSTRUCTION_SIZE
    if (!this.readWord(row)) return undecodedInstruction(offset)
    const { guard, mnemonic, operands, operandCount } = reading
    let pattern = mnemonic!.pattern
    this.starts[row] = this.registerCount
    for (let nth = 0; nth < operandCount; nth++) {
      const { blank, registers } = operands[nth]!
      pattern = pattern.followedBy(blank)
      if (this.registerCount + registers.length > this.registers.length) this.makeRoom()
      for (let slot = 0; slot < registers.length; slot++)
        this.registers[this.registerCount++] = registers[slot]!.read(word)
    }
    const instruction = new Instruction(offset, guard!.operand, pattern, this, row)
    if (mnemonic!.mayNameCode && codeAddressOperand(pattern)?.kind === 'integer' && namesTarget(pattern))
      instruction.targets = [Number(operands[operandCount - 1]!.integer(word) + BigInt(offset))]
    return instruction
  }

  registerAt(row: number, slot: number): number {
    return this.registers[this.starts[row]! + slot]!
  }

  spell(row: number): Spelling {
    this.readWord(row)
    const { pattern, mayNameCode } = reading.mnemonic!
    const operands: Operand[] = []
    let text = reading.guard!.text + reading.mnemonic!.text
    for (let nth = 0; nth < reading.operandCount; nth++) {
      const spelt = reading.operands[nth]!.spell(word)
      text += spelt.text
      operands.push(spelt.operand)
    }
    const spelling = { text, operands }
    // A table gives a code address as if the instruction were at offset 0, so its real offset is added.
    const { opcode, modifiers } = pattern
    const distance = mayNameCode ? codeAddressOperand({ opcode, modifiers, operands }) : null
    if (distance?.kind !== 'integer') return spelling
    return withCodeAddress(spelling, distance.value + BigInt(row * INSTRUCTION_SIZE))
  }

  /** Fills in `word` and `reading`. False if the word is unknown. */
  private readWord(row: number): boolean {
    const { view } = this
    const offset = row * INSTRUCTION_SIZE
    word[0] = view.getInt32(offset, true)
    word[1] = view.getInt32(offset + 4, true)
    word[2] = view.getInt32(offset + 8, true)
    word[3] = withPlainStall(view.getInt32(offset + 12, true))
    return this.forms.read(word, reading)
  }

  private makeRoom(): void {
    const larger = new Int16Array(2 * this.registers.length)
    larger.set(this.registers)
    this.registers = larger
  }
}
