import { hex } from '../bytes/hex'
import { cachedByText } from '../lazy'
import { lastAtOrBefore } from '../sorted'
import {
  Instruction,
  INSTRUCTION_SIZE,
  type Operand,
  type OperandTable,
  type Pattern,
  type RegisterOperand,
  type SassFunction,
  type Spelling,
  UNDECODED,
} from './model'
import { parseOperand, registersIn } from './operand'
import { blankOf, patternOfMnemonic } from './pattern'

const STATEMENT = /^(?:@(!?U?P[\dT])\s+)?([A-Z][A-Z\d_]*(?:\.\w+)*)(?:\s+(.*))?$/

/** Opcodes whose last operand, when it is a number or a label, is an address in the code. */
const NAMES_CODE_ADDRESS = new Set(
  'BRA BSSY CALL RET LEPC ULEPC WARPSYNC SSY PBK PCNT PRET CAL PEXIT'.split(' '), // the last six are pre-Volta
)

/**
 * An instruction that was parsed from text. Identical lines of a listing share one such object. It implements
 * `OperandTable` as a table with a single row.
 */
class Statement implements OperandTable, Spelling {
  readonly pattern: Pattern
  private readonly registers: number[]

  constructor(
    readonly text: string,
    readonly guard: RegisterOperand | null,
    mnemonic: string,
    readonly operands: readonly Operand[],
  ) {
    this.pattern = operands.reduce((start, operand) => start.followedBy(blankOf(operand)), patternOfMnemonic(mnemonic))
    this.registers = operands.flatMap(registersIn).map(({ index }) => index)
  }

  registerAt(_row: number, slot: number): number {
    return this.registers[slot]!
  }

  spell(): Spelling {
    return this
  }

  placedAt(offset: number): Instruction {
    return new Instruction(offset, this.guard, this.pattern, this, 0)
  }
}

const NO_STATEMENT = new Statement(UNDECODED, null, UNDECODED, [])
const statementOf = cachedByText(parseStatement)

/** Parses one statement, such as `@P0 LDG.E R6, desc[UR4][R6.64]`. Null if the text has another shape. */
export function parseInstruction(statement: string, offset: number): Instruction | null {
  return statementOf(statement)?.placedAt(offset) ?? null
}

function parseStatement(statement: string): Statement | null {
  const match = STATEMENT.exec(statement)
  if (!match) return null
  const [, guard, mnemonic = '', rest = ''] = match
  const operands: Operand[] = []
  const spelled = splitOperands(rest, operands)
  const predicate = guard ? parseOperand(guard) : null
  if ((predicate && predicate.kind !== 'register') || operands.some(isGarbledRegister)) return null
  const text = `${guard ? `@${guard} ` : ''}${mnemonic}${spelled && ` ${spelled}`}`
  // `text` usually equals the input string `statement`. In that case store the input, because V8 represents a
  // concatenated string as a tree of its pieces, which takes several times the memory.
  return new Statement(text === statement ? statement : text, predicate, mnemonic, operands.slice())
}

/**
 * Recognises a malformed register operand, such as `R300` or `[R2.64+`. If it were accepted as a mere word, the
 * instruction would seem not to use that register.
 */
function isGarbledRegister(operand: Operand): boolean {
  // nvdisasm itself prints ??? for a reserved value.
  return operand.kind === 'word' && /(?:^|[[+!|~-])U?[RP]\d/.test(operand.text) && !operand.text.includes('???')
}

export function undecodedInstruction(offset: number): Instruction {
  return NO_STATEMENT.placedAt(offset)
}

/** Splits at commas and spaces outside brackets, and returns the operands with nvdisasm's spacing. */
function splitOperands(text: string, operands: Operand[]): string {
  let spelled = ''
  let separator = ''
  let depth = 0
  let start = 0
  for (let at = 0; at <= text.length; at++) {
    const character = text[at]
    if (character === '[' || character === '(' || character === '{') depth++
    else if (character === ']' || character === ')' || character === '}') depth--
    else if (
      character === undefined ||
      (depth === 0 && (character === ',' || character === ' ' || character === '\t'))
    ) {
      // nvdisasm sometimes prints `c[0x0] [0x160]`.
      if (
        character === ' ' &&
        text[at - 1] === ']' &&
        text[at + 1] === '[' &&
        /^[-|~]*cx?\[[^[]*$/.test(text.slice(start, at))
      )
        continue
      if (at > start) {
        const token = text.slice(start, at)
        operands.push(parseOperand(token))
        spelled += separator + token
        separator = ' '
      }
      if (character === ',') separator = ', '
      start = at + 1
    }
  }
  return spelled
}

export const mayNameCode = (opcode: string): boolean => NAMES_CODE_ADDRESS.has(opcode)

/** The operand that is an address in the code, if the instruction has one. */
export function codeAddressOperand(instruction: Pattern): Operand | null {
  const { opcode, modifiers } = instruction
  if (!mayNameCode(opcode)) return null
  if (opcode === 'WARPSYNC' && !modifiers.includes('COLLECTIVE')) return null
  const last = instruction.operands.at(-1)
  if (last?.kind === 'symbol') return last
  return last?.kind === 'integer' && !modifiers.includes('ABS') ? last : null
}

/**
 * Whether an instruction's code address is where control goes. In a RET it is only a base that the register is added
 * to.
 */
export function namesTarget({ opcode, operands }: Pattern): boolean {
  if (opcode === 'CALL') return !operands.some((operand) => operand.kind === 'register' && operand.file.endsWith('R'))
  return opcode !== 'RET'
}

/** Turns a numeric code address, printed for code that starts at `base`, into an offset, and records the target. */
export function resolveNumericTarget(instruction: Instruction, base: bigint): void {
  const operand = codeAddressOperand(instruction)
  if (operand?.kind !== 'integer') return
  const offset = operand.value - base
  if (base !== 0n) instruction.respell(withCodeAddress(instruction, offset))
  if (namesTarget(instruction)) instruction.targets = [Number(offset)]
}

/** Replaces the number that an instruction ends in. */
export function withCodeAddress({ text, operands }: Spelling, value: bigint): Spelling {
  return {
    text: text.replace(/-?0x[\da-f]+$/i, hex(value)),
    operands: [...operands.slice(0, -1), { kind: 'integer', value }],
  }
}

/** The index of the instruction that starts at an offset, or -1. */
export function indexAtOffset({ instructions }: Pick<SassFunction, 'instructions'>, offset: number): number {
  // Only a fragment, or code from before sm_70, needs the search.
  if (instructions[offset / INSTRUCTION_SIZE]?.offset === offset) return offset / INSTRUCTION_SIZE
  const index = lastAtOrBefore(instructions, offset, (instruction) => instruction.offset)
  return instructions[index]?.offset === offset ? index : -1
}

export function instructionAt(code: Pick<SassFunction, 'instructions'>, offset: number): Instruction | null {
  return code.instructions[indexAtOffset(code, offset)] ?? null
}
